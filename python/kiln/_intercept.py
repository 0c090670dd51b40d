"""Hands each launch by Triton or by torch.compile to a function, in place of running it."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from kiln import _switch
from kiln._dtypes import is_descriptor, is_tensor, reinterpret, view_bytes
from kiln._patches import Patches


@dataclass
class Call:
    name: str
    ir: str
    grid: tuple[int, ...]
    stream: int | None
    values: list[Any]
    """The function's arguments that are not constants, with tuples spread out."""
    folded: dict[str, Any]
    """The function's other arguments, whose values are part of the IR."""
    options: dict[str, Any]
    """Triton's record of the compilation."""
    run: Callable[[], object]
    """Does the launch."""

    @functools.cached_property
    def arguments(self) -> list[Any]:
        """One for each argument in the IR."""
        return [argument for value in self.values for argument in self._expand(value)]

    def _expand(self, value: Any) -> list[Any]:
        if not is_descriptor(value):
            return find_tensors(value) or [value]
        (base,), view = find_tensors(value), [*value.shape, *value.strides]
        if "!tt.tensordesc" in self.ir:
            return [value, *view]
        # For a chip without TMA, Triton has rewritten it to a pointer. Rounding came with 3.7.
        rounding = [value.round_f32_to_tf32] if hasattr(value, "round_f32_to_tf32") else []
        return [base, *view, value.padding == "nan", *rounding, *view]


def find_tensors(value: Any) -> list[Any]:
    """PyTorch's tensors in tuples, in descriptors and behind `triton.reinterpret`."""
    if isinstance(value, tuple):
        return [tensor for item in value for tensor in find_tensors(item)]
    if is_descriptor(value):
        return find_tensors(value.base)
    if is_tensor(getattr(value, "base", None)):
        return [reinterpret(tensor, value.dtype) for tensor in find_tensors(value.base)]
    return [value] if is_tensor(value) else []


class _Thread(threading.local):
    is_paused = False


class Interceptor:
    """What the adapters wrap launches and autotuners' trials with."""

    def __init__(self, handle: Callable[[Call], None]) -> None:
        self.handle = handle
        self.thread = _Thread()

    def pause(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Calls `function`, and leaves its launches alone."""
        was_paused, self.thread.is_paused = self.thread.is_paused, True
        try:
            return function(*arguments, **keywords)
        finally:
            self.thread.is_paused = was_paused

    def undo(self, trial: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Calls an autotuner's `trial`, which must not leave what the launch is to write."""
        buffers = list(map(view_bytes, find_tensors((*arguments, *keywords.values()))))
        originals = [buffer.clone() for buffer in buffers]
        try:
            return self.pause(trial, *arguments, **keywords)
        finally:
            for buffer, original in zip(buffers, originals, strict=True):
                buffer.copy_(original)

    def wrap(self, runner: Callable[..., Any], describe: Callable[..., Call]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            import torch

            # A graph that is being recorded runs nothing, and allows no copy.
            in_graph = torch.cuda.is_available() and torch.cuda.is_current_stream_capturing()
            # A launcher may keep its wrapper for good.
            if self not in interceptors or self.thread.is_paused or in_graph:
                return runner(*arguments)
            return self.pause(
                self.handle, describe(arguments, functools.partial(runner, *arguments))
            )

        return run


interceptors: list[Interceptor] = []


@contextlib.contextmanager
def intercept(handle: Callable[[Call], None]) -> Iterator[None]:
    """Gives `handle` each launch on any thread, but autotuners' trials. It must call `run`."""
    _switch.import_triton()
    from kiln import _inductor
    from kiln._triton import launches

    interceptor = Interceptor(handle)
    with Patches() as patches:
        interceptors.append(interceptor)
        patches.callback(interceptors.remove, interceptor)
        launches.watch(patches, interceptor)
        _inductor.watch(patches, interceptor)
        yield
