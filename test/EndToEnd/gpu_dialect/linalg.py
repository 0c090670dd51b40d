"""What mlir-opt makes of linalg, at each step on the way to a kernel."""

import numpy as np

from gpu_dialect.text import Cases, mlir_opt
from suite.case import Argument, Buffer, Case, Descriptor, Random, output

TO_LAUNCH = ["--gpu-map-parallel-loops", "--convert-parallel-loops-to-gpu"]
FORMS = {
    "launch": [],
    "launch-lowered": ["--lower-affine"],
    "outlined": ["--gpu-kernel-outlining"],
    "outlined-lowered": ["--gpu-kernel-outlining", "--lower-affine"],
    "generic": ["--gpu-kernel-outlining", "--nvvm-attach-target", "--mlir-print-op-generic"],
}
M, N, K = 6, 5, 7


def product(shapes: tuple[str, str, str], fills: bool) -> str:
    x, y, z = (f"memref<{shape}xf32>" for shape in shapes)
    fill = f"%two = arith.constant 2.0 : f32\nlinalg.fill ins(%two : f32) outs(%z : {z})" * fills
    return f"""func.func @product(%x: {x}, %y: {y}, %z: {z}) {{
      {fill}
      linalg.matmul ins(%x, %y : {x}, {y}) outs(%z : {z})
      return
    }}"""


def cases(random: Random) -> Cases:
    x, y, z = (random.values("f32", *shape) for shape in [(M, K), (K, N), (M, N)])
    static = (f"{M}x{K}", f"{K}x{N}", f"{M}x{N}")
    buffers = [Buffer("f32", x), Buffer("f32", y), Buffer("f32", z, z + x @ y)]
    descriptors = [
        Descriptor(b.dtype, b.initial, b.expected, shape=shape, strides=(shape[1], 1))
        for b, shape in zip(buffers, [x.shape, y.shape, z.shape], strict=True)
    ]
    twos = output("f32", np.full((M, N), 2.0))

    # Outlining passes the loops' step and bounds, in the order in which the kernel uses them.
    launches: list[tuple[str, str, str | None, list[Argument]]] = [
        ("static", product(static, fills=False), None, [1, 0, *buffers, K]),
        ("dynamic", product(("?x?",) * 3, fills=False), None, [1, 0, *descriptors, K]),
        ("first", product(static, fills=True), "product_kernel::product_kernel", [1, 0, 2.0, twos]),
        (
            "second",
            product(static, fills=True),
            "product_kernel_0::product_kernel",
            [1, 0, *buffers, K],
        ),
    ]
    for name, source, entry, arguments in launches:
        for form, passes in FORMS.items():
            text = mlir_opt(source, "--convert-linalg-to-parallel-loops", *TO_LAUNCH, *passes)
            yield f"{name}-{form}", Case(text, (M, N, 1), *arguments, entry=entry)

    # Tiles go to blocks and their elements to threads, with a test at the edges.
    tiling = "--scf-parallel-loop-tiling=parallel-loop-tile-sizes=4,2 no-min-max-bounds"
    for form, passes in [("launch", []), ("outlined", ["--gpu-kernel-outlining"])]:
        source = product(("?x?",) * 3, fills=False)
        text = mlir_opt(source, "--convert-linalg-to-parallel-loops", tiling, *TO_LAUNCH)
        text = mlir_opt(text, "--gpu-launch-sink-index-computations", "--canonicalize", *passes)
        arguments = [descriptors[0], 0, descriptors[1], 1, descriptors[2]]
        yield f"tiled-{form}", Case(text, (2, 3, 1), *arguments)
