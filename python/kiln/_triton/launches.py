"""Shows Triton's launches to an interceptor. None of Triton's hooks sees their arguments."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from triton.compiler import CompiledKernel
from triton.runtime import Autotuner

from kiln._intercept import Call, Interceptor
from kiln._patches import Patches


def _describe(kernel: Any, arguments: Sequence[Any], run: Callable[[], object]) -> Call:
    """Reads the arguments of `CompiledKernel.run`."""
    grid, stream, values = tuple(arguments[:3]), arguments[3], arguments[9:]
    call = Call(
        kernel.name, kernel.asm["ttir"], grid, stream, [], {}, kernel.metadata._asdict(), run
    )

    def add(value: Any, kind: Any, name: str) -> None:
        if kind == "constexpr":
            call.folded[name] = value
        elif isinstance(kind, tuple):
            for index, (item, item_kind) in enumerate(zip(value, kind, strict=True)):
                add(item, item_kind, f"{name}[{index}]")
        else:
            call.values.append(value)

    for value, (name, kind) in zip(values, kernel.src.signature.items(), strict=True):
        add(value, kind, name)
    return call


def wrap_runner(interceptor: Interceptor, kernel: Any, runner: Callable[..., Any]) -> Any:
    if "ttir" not in kernel.asm:  # Gluon starts at a lower level.
        return runner
    return interceptor.wrap(runner, functools.partial(_describe, kernel))


@functools.cache
def read_cache(folder: Path, name: str) -> tuple[str, dict[str, Any]]:
    """The IR and the options of a kernel, from its folder in Triton's cache."""
    stem = name[:150]  # Triton's limit for a file's name.
    ir = (folder / f"{stem}.ttir").read_text(encoding="utf-8")
    return ir, json.loads((folder / f"{stem}.json").read_bytes())


def watch(patches: Patches, interceptor: Interceptor) -> None:
    get_runner = CompiledKernel.run.fget
    wrapped = property(lambda kernel: wrap_runner(interceptor, kernel, get_runner(kernel)))
    patches.set(CompiledKernel, "run", wrapped)
    patches.wrap(Autotuner, "_bench")(interceptor.undo)
