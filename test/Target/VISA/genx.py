"""Runs GenX kernels on the executor, and compares them with numpy and LLVM's constant folder."""

import itertools
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from utils import tools
from utils.cases import report
from utils.dtypes import decode

np.seterr(all="ignore")
RANDOM = np.random.default_rng(0)
NUMPY = {"half": "f2", "bfloat": "u2", "float": "f4", "double": "f8"}


def run(body, buffers, head=""):
    """Runs a kernel whose pointers %p0, %p1, ... point to `buffers`, and returns those."""
    parameters = ", ".join(f"ptr addrspace(1) %p{index}" for index in range(len(buffers)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.ll").write_text(f"{head}\n{kernel(parameters, body)}")
        for index, buffer in enumerate(buffers):
            np.save(folder / f"{index}.npy", np.frombuffer(buffer.tobytes(), np.int8))
        arguments = [{"dtype": "i8", "file": f"{index}.npy"} for index in range(len(buffers))]
        (folder / "launch.json").write_text(json.dumps({"grid": [1], "args": arguments}))
        flags = ["--launch", folder / "launch.json", "--device", "visa:xe3p", "--out", folder]
        tools.run("kiln", "run", folder / "k.ll", *flags)
        return [np.load(folder / f"arg{i}.npy").view(b.dtype) for i, b in enumerate(buffers)]


def kernel(parameters, body):
    return f"define dllexport void @k({parameters}) {{\n{body}\nret void\n}}\n"


def load(index, type):
    return f"%v{index} = load {type}, ptr addrspace(1) %p{index}, align 4\n"


def store(index, type, value):
    return f"store {type} {value}, ptr addrspace(1) %p{index}, align 4\n"


def call(result, type, name, *arguments):
    """A call of a GenX intrinsic, and its declaration."""
    types = ", ".join(re.match(r"<.*?>|\S+", argument)[0] for argument in arguments)
    callee = f"{type} @llvm.genx.{name}"
    return f"{result} = call {callee}({', '.join(arguments)})\n", f"declare {callee}({types})\n"


def verdict(got, want):
    same = (got == want) | ((got != got) & (want != want))
    return None if same.all() else f"gives {got[~same][:4]}, not {want[~same][:4]}"


# DPAS

# Each precision's code and bits, and the number that each pattern stands for.
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
PRECISIONS = {
    **{
        f"{sign}{bits}": (code + (sign == "s"), bits, np.roll(np.arange(1 << bits) - half, half))
        for code, bits in [(3, 2), (5, 4), (7, 8)]
        for sign, half in [("u", 0), ("s", 1 << bits - 1)]
    },
    "bf": (9, 16, decode(np.arange(1 << 16, dtype="u2"), "bf16")),
    "hf": (10, 16, np.arange(1 << 16, dtype="u2").view("f2").astype(float)),
    "bf8": (11, 8, decode(np.arange(256, dtype="u1"), "f8E5M2")),
    "tf32": (12, 32, (np.arange(1 << 16, dtype="u4") << 16).view("f4").astype(float)),
    "hf8": (14, 8, decode(np.arange(256, dtype="u1"), "f8E4M3FN")),
    "e2m1": (15, 4, np.concatenate([E2M1, -E2M1])),
}


def draw_dpas_operand(precision, shape):
    """Numbers whose sums of products are exact, and their dwords along the last axis."""
    _, bits, numbers = PRECISIONS[precision]
    usable = (abs(numbers) <= (6 if precision[0] not in "us" else 255)) & (numbers * 2 % 1 == 0)
    patterns = RANDOM.choice(np.flatnonzero(usable), shape)
    fields = patterns.reshape(shape[0], -1, 32 // bits) << (16 if bits == 32 else 0)
    return numbers[patterns], (fields << np.arange(0, 32, bits)).sum(-1).astype("u4")


def check_dpas(name, of_b, of_a, rows, acc):
    (code_b, bits_b, _), (code_a, bits_a, _) = PRECISIONS[of_b], PRECISIONS[of_a]
    k = 8 * min(8, 32 // max(bits_a, bits_b))
    (a, packed_a), (b, packed_b) = (
        draw_dpas_operand(of_a, (rows, k)),
        draw_dpas_operand(of_b, (16, k)),
    )
    c = RANDOM.integers(-9, 9, (rows, 16)).astype({"i32": "i4", **NUMPY}[acc])
    buffers = [c, packed_b.T, packed_a]
    types = [f"<{c.size} x {acc}>", f"<{packed_b.size} x i32>", f"<{packed_a.size} x i32>"]
    fields = [code_b, code_a, 8, rows]
    if name == "bdpas":
        for matrix in (b, a):
            exponents = RANDOM.integers(-2, 3, (max(k // 32, 1), len(matrix)))
            matrix *= np.repeat(2.0**exponents.T, min(k, 32), axis=1)
            buffers.append((127 + exponents).astype("u1"))
            types.append(f"<{exponents.size} x i8>")
    elif name == "dpas2":
        fields += [1, 1]
    else:
        fields = [sum(field << 8 * index for index, field in enumerate(fields))]
    operands = [f"{type} %v{index}" for index, type in enumerate(types)]
    skipped = int(name == "dpas.nosrc0")
    line, head = call("%d", types[0], name, *operands[skipped:], *(f"i32 {f}" for f in fields))
    body = "".join(itertools.starmap(load, enumerate(types))) + line + store(0, types[0], "%d")
    want = a @ b.T + (0 if skipped else c)
    return verdict(run(body, buffers, head)[0], want.astype(c.dtype).ravel())


def check_all_dpas():
    integers = [name for name in PRECISIONS if name[0] in "us"]
    names = itertools.cycle(["dpas", "dpas2", "dpas.nosrc0"])
    rows = itertools.cycle([8, 1, 4, 3, 2])
    cases = [(next(names), b, a, next(rows), "i32") for b in integers for a in integers]
    floats = [*itertools.product(["bf8", "hf8"], repeat=2), ("bf",) * 2, ("hf",) * 2, ("e2m1",) * 2]
    cases += [(next(names), b, a, next(rows), "float") for b, a in [*floats, ("tf32", "tf32")]]
    cases += [("bdpas", b, a, 8, "float") for b, a in floats] + [("bdpas", "hf", "hf", 8, "half")]
    return {str(case): check_dpas(*case) for case in cases}


# Regions


def check_region(bits, row_stride, width, stride, rows, offsets):
    """Adds a region to itself under a mask. `offsets` says what is known of them when compiling."""
    length, size = 96, rows * width
    whole = RANDOM.integers(0, 60, length).astype(f"i{bits // 8}")
    mask = RANDOM.integers(0, 2, size).astype("i4")
    start = 4 if offsets == "aligned" else 3
    starts = start + row_stride * np.arange(rows)
    indices = (starts[:, None] + stride * np.arange(width)).ravel()
    vector, part, flags = f"<{length} x i{bits}>", f"<{size} x i{bits}>", f"<{size} x i32>"
    offset_type = f"<{rows} x i16>" if offsets == "by row" else "i16"
    body = load(0, vector) + load(1, flags) + load(2, offset_type)
    body += f"%m = icmp ne {flags} %v1, zeroinitializer\n"
    offset = f"i16 {start * bits // 8}" if offsets == "constant" else f"{offset_type} %v2"
    if offsets == "aligned":
        body, offset = body + f"%o = and i16 %v2, -{start * bits // 8}\n", "i16 %o"
    shape = [f"i32 {row_stride}", f"i32 {width}", f"i32 {stride}", offset, "i32 undef"]
    read, head = call("%r", part, "rdregioni", f"{vector} %v0", *shape)
    write, other = call(
        "%w", vector, "wrregioni", f"{vector} %v0", f"{part} %s", *shape, f"<{size} x i1> %m"
    )
    body += f"{read}%s = add {part} %r, %r\n{write}{store(0, vector, '%w')}"
    got = run(body, [whole, mask, (starts * bits // 8).astype("i2")], head + other)[0]
    whole[indices[mask != 0]] *= 2
    return verdict(got, whole)


def check_regions():
    shapes = itertools.cycle(
        [(16, 8, 1, 4), (0, 20, 3, 1), (12, 4, 2, 7), (7, 1, 0, 9), (8, 8, 1, 8)]
    )
    kinds = ["constant", "unknown", "aligned", "by row"]
    cases = [(bits, *next(shapes), kind) for bits in (8, 16, 32, 64) * 3 for kind in kinds]
    return {str(case): check_region(*case) for case in cases}


# Control flow, with a global and values that swap places in a loop.

GCD = """
  %x = load i32, ptr addrspace(1) %p0
  %y = load i32, ptr addrspace(1) %p1
  br label %loop
loop:
  %a = phi i32 [%x, %0], [%b, %step]
  %b = phi i32 [%y, %0], [%rest, %step]
  switch i32 %b, label %step [i32 0, label %done]
step:
  %rest = urem i32 %a, %b
  %steps = load volatile i32, ptr @steps
  %more = add i32 %steps, 1
  store volatile i32 %more, ptr @steps
  br label %loop
done:
  store i32 %a, ptr addrspace(1) %p0
  %total = load volatile i32, ptr @steps
  store i32 %total, ptr addrspace(1) %p1
"""


def check_control_flow():
    got = run(GCD, [np.array([1071], "i4"), np.array([462], "i4")], "@steps = global i32 10")
    return {"gcd": verdict(np.concatenate(got), np.array([21, 13]))}


# Arithmetic. `{t}` is the operands' type, and `{r}` the result's.

LANES = 24
INTEGER_OPS = [
    *(f"{op} {{t}} %x, %y" for op in ["add", "sub", "mul", "and", "or", "xor"]),
    *(f"{op} {{t}} %x, %count" for op in ["shl", "lshr", "ashr"]),
    *(
        f"{op} {{t}} %x, splat ({{e}} {divisor})"
        for op in ["sdiv", "udiv", "srem", "urem"]
        for divisor in (1, 3, 7, 16, 100, -4, -7)
    ),
    *(
        f"call {{t}} @llvm.{name}({{t}} %x, {{t}} %y)"
        for name in [
            "smin",
            "smax",
            "umin",
            "umax",
            "sadd.sat",
            "uadd.sat",
            "ssub.sat",
            "usub.sat",
            "scmp",
            "ucmp",
        ]
    ),
    *(f"call {{t}} @llvm.{name}({{t}} %x, i1 0)" for name in ["abs", "ctlz", "cttz"]),
    *(f"call {{t}} @llvm.{name}({{t}} %x)" for name in ["ctpop", "bitreverse"]),
    *(
        f"call {{t}} @llvm.{n}({{t}} %x, {{t}} %{o}, {{t}} %y)"
        for n in ("fshl", "fshr")
        for o in "xy"
    ),
]
FLOAT_OPS = [
    *(f"{op} {{t}} %x, %y" for op in ["fadd", "fsub", "fmul", "fdiv"]),
    "fneg {t} %x",
    *(f"call {{t}} @llvm.{n}({{t}} %x, {{t}} %y)" for n in ["copysign", "maximum", "minimum"]),
    *(
        f"call {{t}} @llvm.{name}({{t}} %x)"
        for name in ["fabs", "floor", "ceil", "trunc", "round", "roundeven"]
    ),
]
INTEGER_TESTS = [
    f"icmp {how} {{t}} %x, %y"
    for how in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
]
FLOAT_TESTS = [
    *(
        f"fcmp {order}{how} {{t}} %x, %y"
        for order in "ou"
        for how in ["eq", "ne", "lt", "le", "gt", "ge"]
    ),
    *(f"fcmp {how} {{t}} %x, %y" for how in ("ord", "uno")),
]


def draw_operand(type):
    if type not in NUMPY:
        bits = int(type[1:])
        half = 1 << bits - 1
        drawn = RANDOM.integers(-half, half, LANES) >> RANDOM.integers(0, bits // 2, LANES)
        return RANDOM.permutation([0, 1, -1, half - 1, 1 - half, *drawn[5:]]).astype(
            f"i{bits // 8}"
        )
    special = [0, -0.0, np.inf, np.nan, 0.5, -1.5, 2.5, -0.25, 1 + 2.0**-11 + 2.0**-40, 1e-7]
    values = RANDOM.permutation([*special, *RANDOM.normal(0, 50, LANES - len(special))])
    if type == "bfloat":
        return (values.astype("f4").view("u4") >> 16).astype("u2")
    return values.astype(NUMPY[type])


def get_operations(type):
    """Pairs of a result's element and an instruction."""
    is_float = type in NUMPY
    found = [(type, op) for op in (FLOAT_OPS if is_float else INTEGER_OPS)]
    found += [("i1", op) for op in (FLOAT_TESTS if is_float else INTEGER_TESTS)]
    if type in ("i8", "i16", "i32"):
        found += [(type, f"{op} {{t}} %x, %odd") for op in ["sdiv", "udiv", "srem", "urem"]]
    size = np.dtype(NUMPY.get(type) or f"i{int(type[1:]) // 8}").itemsize
    for other, other_size in {"half": 2, "bfloat": 2, "float": 4, "double": 8}.items():
        if not is_float:
            found += [(other, f"{op} {{t}} %x to {{r}}") for op in ("sitofp", "uitofp")]
        elif size != other_size:
            found.append(
                (other, f"{'fpext' if size < other_size else 'fptrunc'} {{t}} %x to {{r}}")
            )
    for bits in (8, 16, 24, 32, 64):
        if is_float:
            found += [(f"i{bits}", f"call {{r}} @llvm.fpto{s}i.sat({{t}} %x)") for s in "su"]
        elif bits != 8 * size:
            casts = ["trunc"] if bits < 8 * size else ["sext", "zext"]
            found += [(f"i{bits}", f"{op} {{t}} %x to {{r}}") for op in casts]
    # LLVM folds no intrinsic on bf16.
    return [(result, op) for result, op in found if type != "bfloat" or "call" not in op]


def check_arithmetic(type):
    operands = [draw_operand(type), draw_operand(type)]
    operands[1][:2] = operands[0][:2]
    vector, wide = f"<{LANES} x {type}>", f"<{LANES} x i64>"
    body = f"%x = freeze {vector} %v0\n%y = freeze {vector} %v1\n"
    if type not in NUMPY:
        body += f"%count = and {vector} %y, splat ({type} {int(type[1:]) - 1})\n"
        body += f"%odd = or {vector} %y, splat ({type} 1)\n"
    operations = get_operations(type)
    for index, (element, operation) in enumerate(operations):
        result = f"<{LANES} x {element}>"
        body += f"%r{index} = {operation.format(t=vector, e=type, r=result)}\n"
        if element in NUMPY:
            # A bit pattern, but the same for every NaN.
            bits = f"<{LANES} x i{8 * np.dtype(NUMPY[element]).itemsize}>"
            body += f"%b{index} = bitcast {result} %r{index} to {bits}\n"
            body += f"%n{index} = fcmp uno {result} %r{index}, %r{index}\n"
            body += f"%s{index} = select <{LANES} x i1> %n{index}, {bits} splat ({bits[6:-1]} 1), "
            body += f"{bits} %b{index}\n"
            result = bits
        value = f"%{'s' if element in NUMPY else 'r'}{index}"
        body += (
            f"%w{index} = {'bitcast' if result == wide else 'sext'} {result} {value} to {wide}\n"
        )
        body += f"%q{index} = getelementptr i64, ptr addrspace(1) %p2, i32 {index * LANES}\n"
        body += f"store {wide} %w{index}, ptr addrspace(1) %q{index}, align 8\n"
    output = np.zeros(len(operations) * LANES, "i8")
    got = run(load(0, vector) + load(1, vector) + body, [*operands, output])[2]

    known = ""
    for index, operand in enumerate(operands):
        integer = f"i{8 * operand.itemsize}"
        elements = ", ".join(f"{integer} {n}" for n in operand.view(f"i{operand.itemsize}"))
        known += f"%v{index} = bitcast <{LANES} x {integer}> <{elements}> to {vector}\n"
    folder = ["opt", "-S", "-passes=scalarizer,instsimplify"]
    source = kernel("ptr addrspace(1) %p2", known + body)
    folded = subprocess.run(folder, input=source, capture_output=True, text=True, check=True).stdout
    faults = {}
    rows = re.findall(r"store <.*?> (.*), ptr", folded)
    for (element, operation), row, numbers in zip(
        operations, got.reshape(-1, LANES), rows, strict=True
    ):
        want = [int(number) for number in re.findall(r"i64 (-?\d+)", numbers)]
        assert want or numbers == "zeroinitializer", f"LLVM did not fold {operation} on {type}"
        name = operation.format(t=type, e=type, r=element)
        faults[name] = verdict(row, np.broadcast_to(want or 0, LANES))
    return faults


def main():
    faults = check_all_dpas() | check_regions() | check_control_flow()
    for type in ["i8", "i16", "i32", "i64", *NUMPY]:
        faults |= check_arithmetic(type)
    return report(faults)


if __name__ == "__main__":
    sys.exit(main())
