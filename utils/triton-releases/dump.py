#!/usr/bin/env python3
"""Dumps kernels.py as Triton IR, with the Triton release on PYTHONPATH.

No GPU is needed. For example:

    pip install --no-deps --target triton-3.1 triton==3.1.0
    PYTHONPATH=triton-3.1 utils/triton-releases/dump.py dumps/3.1
"""

import argparse
import multiprocessing
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NoReturn

# Asserts are dropped without this, and it is read when Triton is imported.
os.environ["TRITON_DEBUG"] = "1"
# Triton 2 asks PyTorch whether the GPU is AMD's.
NO_TORCH: Any = SimpleNamespace(version=SimpleNamespace(hip=None))
sys.modules.setdefault("torch", NO_TORCH)

import triton  # noqa: E402
from kernels import KERNELS  # noqa: E402
from triton.compiler import compiler  # noqa: E402

RELEASE = tuple(int(part) for part in triton.__version__.split(".")[:2])
CAPABILITY = 90


class Dumped(Exception):
    """Stops a compilation, and carries its Triton IR."""


def stop(module: Any, *_: Any) -> NoReturn:
    raise Dumped(str(module))


def dump_with_front_end(function: Any, signature: list[str]) -> str:
    """Up to 2.2, compiling needs a driver, but its first steps do not."""
    target: Any = CAPABILITY
    if RELEASE == (2, 2):
        target = compiler.CudaTargetDescriptor(CAPABILITY, 4, True)
    hints = compiler.instance_descriptor(*[()] * len(compiler.instance_descriptor._fields))
    module = compiler.ast_to_ttir(function, ",".join(signature), hints, {}, True, target)
    return str(compiler.optimize_ttir(module, target))


def dump_with_backend(function: Any, signature: list[str]) -> str:
    if RELEASE < (3, 0):
        from triton.compiler.backends.cuda import CUDABackend as Backend

        target = ("cuda", CAPABILITY)
    else:
        from triton.backends import backends
        from triton.backends.compiler import GPUTarget

        Backend = backends["nvidia"].compiler
        target = GPUTarget("cuda", CAPABILITY, 32)
    Backend.make_ttgir = staticmethod(stop)
    keys = range(len(signature)) if RELEASE < (3, 2) else function.arg_names
    source = compiler.ASTSource(function, dict(zip(keys, signature, strict=True)))
    options: dict[str, bool] = {"debug": True}
    if RELEASE >= (3, 2):
        options["sanitize_overflow"] = False
    try:
        triton.compile(source, target=target, options=options)
    except Dumped as dumped:
        return str(dumped)
    raise RuntimeError("the compilation came from a cache")


def write_dump(name: str, directory: Path) -> None:
    dump = dump_with_front_end if RELEASE < (2, 3) else dump_with_backend
    try:
        text = dump(*KERNELS[name])
    except Exception as error:
        print(f"{name}: left out: {str(error).strip().splitlines()[-1:]}")
        return
    for root in Path(triton.__file__).parents[1], Path(__file__).parent:
        text = text.replace(f"{root.absolute()}/", "")
    (directory / f"{name}.ttir").write_text(text.rstrip() + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="receives NAME.ttir")
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)

    # Triton aborts on some kernels that it cannot compile.
    for name in KERNELS:
        process = multiprocessing.Process(target=write_dump, args=(name, directory))
        process.start()
        process.join()
        if process.exitcode:
            print(f"{name}: left out: Triton crashed")


if __name__ == "__main__":
    main()
