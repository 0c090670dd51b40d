"""Runs the SPIR-V of the math functions with OpenCL, and compares it with the simulator.

Given a device of `kiln run`, it compares that instead.
The simulator uses the host's library, and shares no formula with a back end.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from utils import tools
from utils.cases import report
from utils.dtypes import Array

TYPES = {"i": "i32", "l": "i64", "f": "f32", "d": "f64"}
THREADS = 256
# The relative error allowed outside the group "exact", in multiples of the type's epsilon.
EPSILONS = 16
# Where docs/visa.md says that libclc is less accurate than that.
LIBCLC_EPSILONS = {"tgamma": 1000}
LIBCLC_FLUSHES = {"expf", "erfcf"}

# Names by the types of the result and the operands. With `x` there is a function on f64, and one on
# f32 whose name ends in `f`. A name that ends in `_` takes each rounding mode.
GROUPS = {
    "library": {
        "x:x": "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc exp exp10 exp2 "
        "expm1 fabs floor lgamma log log10 log1p log2 logb nearbyint rint round rsqrt sin sinh "
        "sinpi sqrt tan tanh tgamma trunc",
        "x:xx": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
        "x:xxx": "fma",
    },
    "formulas": {
        "x:x": "cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv j0 j1 normcdf normcdfinv rcbrt "
        "y0 y1",
        "x:xx": "rhypot",
        "x:xxx": "norm3d rnorm3d",
        "x:xxxx": "norm4d rnorm4d",
    },
    "exact": {
        "x:xi": "ldexp scalbn",
        "i:x": "ilogb",
        "l:x": "llrint llround",
        "f:f": "frcp_rn fsqrt_rn saturatef",
        "f:ff": "fadd_rn fdiv_rn fmul_rn fsub_rn",
        "i:i": "abs brev clz ffs popc",
        "i:ii": "hadd max min mul24 mulhi rhadd uhadd umax umin umul24 umulhi urhadd",
        "i:iii": "byte_perm sad usad",
        "i:l": "clzll ffsll popcll",
        "l:l": "brevll llabs",
        "l:ll": "mul64hi umul64hi",
        "i:f": "finitef float2int_ float2uint_ isinff isnanf signbitf",
        "i:d": "double2int_ double2uint_ isfinited isinfd isnand signbitd",
        "l:f": "float2ll_ float2ull_",
        "l:d": "double2ll_ double2ull_",
        "f:i": "int2float_ uint2float_",
        "f:l": "ll2float_ ull2float_",
        "f:d": "double2float_",
        "d:l": "ll2double_ ull2double_",
    },
}


def functions(group: str) -> list[tuple[str, str]]:
    """Each function's name, with the letters of its result and its operands."""
    found = []
    for signature, stems in GROUPS[group].items():
        letters = signature.replace(":", "")
        for stem in stems.split():
            if stem.endswith("_"):
                found += [(stem + mode, letters) for mode in ("rn", "rz", "rd", "ru")]
            else:
                found.append((stem, letters.replace("x", "d")))
            if "x" in letters:
                found.append((stem + "f", letters.replace("x", "f")))
    return found


def draw(letter: str, random: np.random.Generator) -> Array:
    """Special values, both sides of each border between formulas, and the tails."""
    if letter in "il":
        half = 1 << int(TYPES[letter][1:]) - 1
        wide = random.integers(-half, half, THREADS) >> random.integers(0, 32, THREADS)
        return np.array([0, 1, -1, -half, half - 1, *wide][:THREADS], "int" + TYPES[letter][1:])
    tiny = 1e-36 if letter == "f" else 1e-300
    sizes = [0, np.inf, np.nan, 0.5, 1, 2, 2.5, 8, 10, 20, 25, 90, 711, 1e4, 1e12, 1e-9, tiny]
    values = [*sizes, *np.negative(sizes), 1 - 1e-6, 2 - 1e-6, *random.uniform(-1, 2, 60)]
    return np.array([*values, *random.uniform(-6, 30, THREADS - len(values))], letter)


def write(group: str, folder: Path) -> int:
    """Writes a kernel with an output for each function, and returns the first one's position."""
    random = np.random.default_rng(0)
    parameters, body = [], ["%t = gpu.thread_id x"]
    arguments: list[object] = []
    for letter in "ilfd":
        values = draw(letter, random)
        for position in range(4):
            name, buffer = f"{letter}{position}", f"memref<{THREADS}x{TYPES[letter]}>"
            np.save(folder / f"{name}.npy", random.permutation(values))
            arguments.append({"dtype": TYPES[letter], "file": f"{name}.npy"})
            parameters.append(f"%in.{name}: {buffer}")
            body.append(f"%{name} = memref.load %in.{name}[%t] : {buffer}")
    first_output = len(arguments)
    for name, (result, *letters) in functions(group):
        operands = ", ".join(f"%{letter}{position}" for position, letter in enumerate(letters))
        types = ", ".join(TYPES[letter] for letter in letters)
        buffer = f"memref<{THREADS}x{TYPES[result]}>"
        arguments.append({"dtype": TYPES[result], "count": THREADS, "fill": 0})
        parameters.append(f"%out.{name}: {buffer}")
        body.append(f'%r.{name} = simt.math "{name}"({operands}) : ({types}) -> {TYPES[result]}')
        body.append(f"memref.store %r.{name}, %out.{name}[%t] : {buffer}")

    kernel, launch = folder / "kernel.mlir", folder / "launch.json"
    head = f"gpu.module @m {{ gpu.func @k({', '.join(parameters)}) kernel {{"
    kernel.write_text("\n".join([head, *body, "gpu.return } }"]))
    launch.write_text(json.dumps({"grid": [1], "block": [THREADS], "args": arguments}))
    return first_output


def compare(name: str, got: Array, want: Array, epsilons: int) -> str | None:
    right = (got == want) | ((got != got) & (want != want))
    if want.dtype.kind == "f":
        # Near the roots of J and Y, only the absolute error is bounded.
        size = np.maximum(abs(want), 0.1 if name[0] in "jy" else 0)
        right |= np.isfinite(want) & (abs(got - want) <= epsilons * np.finfo(want.dtype).eps * size)
    return None if right.all() else f"gives {got[~right]}, not {want[~right]}"


def check(group: str, folder: Path) -> dict[str, str | None]:
    first_output = write(group, folder)
    kernel, bundle = folder / "kernel.mlir", folder / "kernel.kiln"
    launch = ["--launch", folder / "launch.json", "--out"]
    tools.run("kiln", "run", kernel, "--device", "sim:pvc", *launch, folder / "want")
    if sys.argv[1:]:
        tools.run("kiln", "run", kernel, "--device", sys.argv[1], *launch, folder / "got")
    else:
        tools.run("kiln", "compile", kernel, "--target", "pvc", "-o", bundle)
        tools.run("kiln-opencl", bundle, *launch, folder / "got", timeout=600)
        tools.run("spirv-val", folder / "got" / "kernel.spv")
    faults = {}
    for index, (name, _) in enumerate(functions(group), first_output):
        got, want = (np.load(folder / side / f"arg{index}.npy") for side in ("got", "want"))
        epsilons = 0 if group == "exact" else EPSILONS
        if sys.argv[1:]:
            epsilons = LIBCLC_EPSILONS.get(name, epsilons)
            if name in LIBCLC_FLUSHES:
                want[(got == 0) & (abs(want) < np.finfo(want.dtype).tiny)] = 0
        faults[name] = compare(name, got, want, epsilons)
    return faults


def main() -> int:
    np.seterr(invalid="ignore")
    faults: dict[str, str | None] = {}
    for group in GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            faults |= check(group, Path(folder))
    return report(faults)


if __name__ == "__main__":
    sys.exit(main())
