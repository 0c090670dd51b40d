"""The host's time for one launch: the driver's, Kiln's from C and from Python, and Triton's."""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import triton

import kiln
from benchmarks import gpu, kernels
from utils import tools

ROUNDS, LAUNCHES = 101, 200


def host_us(launch: Callable[[], object]) -> float:
    """The median over rounds that are short enough never to fill the driver's queue."""
    times = []
    for _ in range(ROUNDS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(LAUNCHES):
            launch()
        times.append((time.perf_counter() - start) * 1e6 / LAUNCHES)
    return statistics.median(times)


def main() -> None:
    function, n = kernels.layer_norm, 1000
    tensors = [torch.randn(n, dtype=torch.bfloat16, device=gpu.DEVICE) for _ in range(4)]
    arguments = [*tensors, n]
    types = ["*bf16:16"] * 4 + ["i32", 1024]
    major, minor = torch.cuda.get_device_capability()

    with tempfile.TemporaryDirectory() as scratch:
        source, bundle, launch = (Path(scratch, name) for name in ("k.ttir", "k.kiln", "k.json"))
        source.write_text(kiln.get_ir(function, dict(zip(function.arg_names, types, strict=True))))
        entries = [{"dtype": "bf16", "count": n}] * 4 + [n]
        launch.write_text(json.dumps({"grid": [1], "args": entries}))
        tools.run("kiln", "compile", source, "--target", f"sm_{major}{minor}", "-o", bundle)
        rows = json.loads(tools.run("kiln-launch-cost", bundle, launch))
        (kernel,) = kiln.load(bundle).values()

    compiled = function[1,](*arguments, 1024)[1, 1, 1]
    rows["Kiln from Python"] = host_us(lambda: kernel[1](*arguments))
    rows[f"Triton {triton.__version__}"] = host_us(lambda: function[1,](*arguments, 1024))
    rows["Triton, a compiled kernel"] = host_us(lambda: compiled(*arguments, 1024))
    kiln.enable()
    rows["Kiln, a @triton.jit function"] = host_us(lambda: function[1,](*arguments, 1024))
    for name, microseconds in rows.items():
        print(f"{microseconds:6.2f} µs  {name}")


if __name__ == "__main__":
    main()
