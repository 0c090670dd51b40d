"""Prints a kernel that calls math functions on constants, with the checks for its LLVM IR.

LLVM folds each composed function to a number, and ocml must define each of the others.
"""

import struct

NAN, INF = float("nan"), float("inf")
TYPES = {"h": "i16", "i": "i32", "l": "i64", "f": "f32", "d": "f64"}

# The name, the types of the result and the operands, the operands, and the result.
COMPOSED: list[tuple[str, str, list[float], float]] = [
    ("abs", "i:i", [-7], 7),
    ("brev", "i:i", [6], 0x60000000),
    ("clzll", "i:l", [0], 64),
    ("ffs", "i:i", [0], 0),
    ("ffsll", "i:l", [1 << 40], 41),
    ("popcll", "i:l", [-1], 64),
    ("min", "i:ii", [-1, 1], -1),
    ("umin", "i:ii", [-1, 1], 1),
    ("mulhi", "i:ii", [-1, 2], -1),
    ("umul64hi", "l:ll", [-1, 2], 1),
    ("mul24", "i:ii", [0x1FFFFFF, 3], -3),
    ("umul24", "i:ii", [0x1FFFFFF, 3], 0x2FFFFFD),
    ("hadd", "i:ii", [-4, 1], -2),
    ("urhadd", "i:ii", [-1, -2], -1),
    ("sad", "i:iii", [-2, 3, 10], 15),
    ("usad", "i:iii", [-2, 3, 10], 5),
    ("byte_perm", "i:iii", [0x33221100, 0x77665544, 0x270D], 0x22770055),
    ("hiloint2double", "d:ii", [0x40080000, 1], 3 + 2**-51),
    ("double2hiint", "i:d", [3], 0x40080000),
    ("float_as_int", "i:f", [1], 0x3F800000),
    ("float2half_rn", "h:f", [1.5], 0x3E00),
    ("half2float", "f:h", [0x3E00], 1.5),
    ("float2int_rn", "i:f", [2.5], 2),
    ("float2int_rd", "i:f", [-2.5], -3),
    ("float2int_rz", "i:f", [NAN], 0),
    ("double2int_ru", "i:d", [1e30], 2**31 - 1),
    ("double2ull_ru", "l:d", [-5], 0),
    ("uint2float_rn", "f:i", [-1], 2.0**32),
    ("llroundf", "l:f", [2.5], 3),
    ("ilogbf", "i:f", [0.75], -1),
    ("ilogb", "i:d", [NAN], -(2**31)),
    ("ilogb", "i:d", [INF], 2**31 - 1),
    ("saturatef", "f:f", [NAN], 0),
    ("saturatef", "f:f", [7], 1),
    ("frsqrt_rn", "f:f", [16], 0.25),
    ("drcp_rn", "d:d", [8], 0.125),
]

# Those that ocml has under another name.
RENAMED = {
    "f:f": "cyl_bessel_i0f normcdff fast_cosf fast_exp10f fast_expf fast_log10f fast_log2f "
    "fast_logf fast_sinf fast_tanf fast_tanhf",
    "d:d": "cyl_bessel_i1 normcdfinv",
    "f:ff": "fast_powf",
    "f:fi": "powif",
    "f:fff": "norm3df rnorm3df",
    "d:dddd": "norm4d rnorm4d",
    "i:f": "finitef isinff isnanf signbitf",
    "i:d": "isfinited isinfd isnand signbitd",
}


def bits(letter: str, value: float) -> int:
    """The signed integer that has the bits of `value`."""
    if letter not in "fd":
        return int(value)
    return int.from_bytes(struct.pack("<" + letter, value), "little", signed=True)


def call(label: str, name: str, signature: str, operands: list[str]) -> None:
    result = TYPES[signature[0]]
    word = "i" + result[1:]
    types = ", ".join(TYPES[letter] for letter in signature[2:])
    print(f'%{label} = simt.math "{name}"({", ".join(operands)}) : ({types}) -> {result}')
    print(f"%{label}.bits = arith.bitcast %{label} : {result} to {word}")
    # The barrier keeps the next store from replacing this one.
    print(f"simt.store %out, %{label}.bits : !llvm.ptr<1>, {word}\ngpu.barrier")


def main() -> None:
    print("gpu.module @m { gpu.func @k(%out: !llvm.ptr<1>, %i: i32, %f: f32, %d: f64) kernel {")
    for row, (name, signature, values, expected) in enumerate(COMPOSED):
        operands = [f"%x{row}.{position}" for position in range(len(values))]
        for operand, letter, value in zip(operands, signature[2:], values, strict=True):
            word = "i" + TYPES[letter][1:]
            print(f"{operand}.bits = arith.constant {bits(letter, value)} : {word}")
            print(f"{operand} = arith.bitcast {operand}.bits : {word} to {TYPES[letter]}")
        call(f"y{row}", name, signature, operands)
        print(f"// CHECK: store i{TYPES[signature[0]][1:]} {bits(signature[0], expected)},")
    for signature, names in RENAMED.items():
        for name in names.split():
            call(name, name, signature, [f"%{letter}" for letter in signature[2:]])
    print("gpu.return } }")


if __name__ == "__main__":
    main()
