"""Matmuls whose operands come as blocks of a surface, on the chips that load those."""

from suite import ir
from suite.case import Buffer, Case, Random, cases, ceil_div, output
from suite.ir import Value
from suite.matrix import Matrix, small, strided, sum_type

PITCH = 208


@cases(
    ["f16", "rows", "masks", 72],
    ["bf16", "columns", "masks", 130],
    ["i8", "rows", "masks", 132],
    ["i8", "columns", "masks", 64],
    ["f16", "rows", "blocks", 2],
    ["f16", "columns", "descriptors", 80],
    # The launch goes to another variant, as rows end within a word.
    ["f16", "rows", "masks", 33],
)
def matmul(random: Random, dtype: str, order: str, style: str, depth: int) -> Case:
    """No size fills its tiles, and nothing follows an operand's last element."""
    height, width, step = 32, 32, 64 if dtype == "i8" else 32
    rows, columns = 41, 44

    def kernel(a: Value, b: Value, c: Value, m: Value, n: Value, k: Value, pitch: Value) -> None:
        row, column = ir.program_id("x") * height, ir.program_id("y") * width

        def multiply(at: Value, total: Value) -> Value:
            left = Matrix(a, (m, k), pitch, (height, step), style).load(row, at)
            if order == "rows":
                right = Matrix(b, (k, n), pitch, (step, width), style).load(at, column)
            else:
                right = (
                    Matrix(b, (n, k), pitch, (width, step), style).load(column, at).permute(1, 0)
                )
            return ir.dot(left, right, total)

        total = ir.loop(0, k, step, multiply, ir.full((height, width), 0, sum_type(dtype)))[0]
        Matrix(c, (m, n), n, (height, width)).store(row, column, total)

    a, b = small(random, rows, depth), small(random, depth, columns)
    operands = (Buffer(dtype, strided(each, PITCH)) for each in (a, b if order == "rows" else b.T))
    grid = ceil_div(rows, height) + 1, ceil_div(columns, width), 1
    result = output(sum_type(dtype), a @ b)
    return Case(kernel, grid, *operands, result, rows, columns, depth, PITCH)
