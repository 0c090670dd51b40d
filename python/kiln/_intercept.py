"""Hands each launch by Triton or by torch.compile to a function, in place of running it.

Neither has a hook that sees a launch's arguments, so this replaces a few of their methods for
a while. It is the only module that knows their insides.
"""

import contextlib
import functools
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from kiln._dtypes import is_descriptor, is_tensor, view_bytes


@dataclass
class Call:
    name: str
    ir: str
    grid: tuple[int, ...]
    arguments: list[Any]
    """One for each argument in the IR."""
    folded: dict[str, Any]
    """The function's other arguments, whose values are part of the IR."""
    options: dict[str, Any]
    """Triton's record of the compilation."""
    run: Callable[[], object]
    """Launches Triton's code."""


def _flatten(value: Any, ir: str) -> list[Any]:
    """The IR's arguments for one of the function's."""
    if is_descriptor(value):
        view = [*value.shape, *value.strides]
        if "!tt.tensordesc" in ir:
            return [value, *view]
        # For a chip without a copy engine, Triton has rewritten it to a pointer.
        return [value.base, *view, value.padding == "nan", *view]
    # `triton.reinterpret` wraps a tensor.
    return [getattr(value, "base", value) if is_tensor(value) else value]


def _find_tensors(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [tensor for item in value for tensor in _find_tensors(item)]
    return [getattr(value, "base", value)] if is_tensor(value) or is_descriptor(value) else []


def _describe_compiled(kernel: Any, arguments: Sequence[Any], run: Callable[[], object]) -> Call:
    """Reads the arguments of `CompiledKernel.run`."""
    source, ir = kernel.src, kernel.asm["ttir"]
    grid, values = tuple(arguments[:3]), arguments[9:]
    call = Call(kernel.name, ir, grid, [], {}, kernel.metadata._asdict(), run)
    constants = getattr(source, "constants", {})

    def add(value: Any, path: tuple[int, ...], name: str) -> None:
        if path in constants:
            call.folded[name] = constants[path]
        elif isinstance(value, tuple):
            for index, item in enumerate(value):
                add(item, (*path, index), f"{name}[{index}]")
        else:
            call.arguments += _flatten(value, ir)

    # A kernel that was compiled from a file of IR has no function.
    names = source.fn.arg_names if hasattr(source, "fn") else [""] * len(values)
    for index, (value, name) in enumerate(zip(values, names, strict=True)):
        add(value, (index,), name)
    return call


@functools.cache
def _read_cache(folder: Path, name: str) -> tuple[str, dict[str, Any]]:
    stem = name[:150]  # Triton's limit for a file's name.
    ir = (folder / f"{stem}.ttir").read_text(encoding="utf-8")
    return ir, json.loads((folder / f"{stem}.json").read_bytes())


def _describe_static(
    tuner: Any, launcher: Any, kernel: Any, arguments: Sequence[Any], run: Callable[[], object]
) -> Call:
    """Reads the arguments of Inductor's own launcher, which leaves the IR in Triton's cache."""
    from torch._inductor.runtime.runtime_utils import triton_cache_dir

    cache = Path(triton_cache_dir(tuner.triton_meta.get("device") or 0))
    ir, options = _read_cache(cache / launcher.cache_hash, kernel.name)
    folded = {**tuner.triton_meta["constants"], **launcher.config.kwargs}
    return Call(kernel.name, ir, tuple(arguments[:3]), list(arguments[4:]), folded, options, run)


class _Thread(threading.local):
    is_paused = False
    watch_launcher: Callable[[Any], Any] | None = None
    """Set while one of Inductor's kernels runs."""


class _Interceptor:
    def __init__(self, handle: Callable[[Call], None]) -> None:
        self.handle = handle
        self.is_open = True
        self.thread = _Thread()

    def paused(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """`function`, with its launches left alone."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            was_paused, self.thread.is_paused = self.thread.is_paused, True
            try:
                return function(*arguments, **keywords)
            finally:
                self.thread.is_paused = was_paused

        return call

    def undone(self, trial: Callable[..., Any]) -> Callable[..., Any]:
        """An autotuner's `trial`, which must not leave the results that the launch is to write."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            buffers = list(map(view_bytes, _find_tensors((*arguments, *keywords.values()))))
            originals = [buffer.clone() for buffer in buffers]
            try:
                return self.paused(trial)(*arguments, **keywords)
            finally:
                for buffer, original in zip(buffers, originals, strict=True):
                    buffer.copy_(original)

        return call

    def wrap(self, runner: Callable[..., Any], describe: Callable[..., Call]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            import torch

            # A graph that is being recorded runs nothing, and allows no copy.
            in_graph = torch.cuda.is_available() and torch.cuda.is_current_stream_capturing()
            if not self.is_open or self.thread.is_paused or in_graph:
                return runner(*arguments)
            call = describe(arguments, functools.partial(runner, *arguments))
            return self.paused(self.handle)(call)

        return run

    def patch_triton(self) -> Iterator[Any]:
        from triton.compiler import CompiledKernel
        from triton.runtime.autotuner import Autotuner

        get_runner = CompiledKernel.run.fget

        def get_wrapped(kernel: Any) -> Any:
            if "ttir" not in kernel.asm:  # Gluon starts at a lower level.
                return get_runner(kernel)
            return self.wrap(get_runner(kernel), functools.partial(_describe_compiled, kernel))

        yield mock.patch.object(CompiledKernel, "run", property(get_wrapped))
        yield mock.patch.object(Autotuner, "_bench", self.undone(Autotuner._bench))

    def patch_launcher(self, tuner: Any, launcher: Any) -> Any:
        """Inductor's launchers are generated functions that call a global `runner`."""
        scope = launcher.__globals__
        runner = scope["runner"]
        describe = (
            functools.partial(_describe_compiled, scope["bin"])
            if "bin" in scope
            else functools.partial(_describe_static, tuner, launcher, runner.__self__)
        )
        return _replaced(scope, "runner", self.wrap(runner, describe))

    def patch_inductor(self) -> Iterator[Any]:
        from torch._inductor.runtime.triton_heuristics import CachingAutotuner, CompileResult

        run, generate = CachingAutotuner.run, CompileResult._gen_launcher_code

        def run_watched(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
            with contextlib.ExitStack() as patches:

                def watch(launcher: Any) -> None:
                    patches.enter_context(self.patch_launcher(tuner, launcher))

                for launcher in tuner.launchers:
                    watch(launcher)
                patches.callback(setattr, self.thread, "watch_launcher", None)
                self.thread.watch_launcher = watch
                return run(tuner, *arguments, **keywords)

        # A kernel's first run may make more launchers.
        def generate_watched(*arguments: Any) -> Any:
            launcher = generate(*arguments)
            if self.thread.watch_launcher:
                self.thread.watch_launcher(launcher)
            return launcher

        yield mock.patch.object(CachingAutotuner, "run", run_watched)
        yield mock.patch.object(CachingAutotuner, "bench", self.undone(CachingAutotuner.bench))
        yield mock.patch.object(CompileResult, "_gen_launcher_code", generate_watched)


@contextlib.contextmanager
def _replaced(scope: dict[str, Any], name: str, value: object) -> Iterator[None]:
    original, scope[name] = scope[name], value
    try:
        yield
    finally:
        scope[name] = original


@contextlib.contextmanager
def intercept(handle: Callable[[Call], None]) -> Iterator[None]:
    """Gives `handle` each launch on any thread, but autotuners' trials. It must call `run`."""
    interceptor = _Interceptor(handle)
    with contextlib.ExitStack() as patches:
        # A launcher that is made meanwhile keeps its wrapper for good.
        patches.callback(setattr, interceptor, "is_open", False)
        for patch in *interceptor.patch_triton(), *interceptor.patch_inductor():
            patches.enter_context(patch)
        yield
