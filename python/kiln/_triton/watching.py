"""Shows a recorder each kernel that is launched, and what chose its constants and its grid."""

import dataclasses
import inspect
import threading
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from triton import JITFunction
from triton.compiler import CompiledKernel
from triton.runtime import Autotuner, Heuristics, KernelInterface, driver

from kiln._patches import Patches
from kiln._triton import autotuner, previews, replay

_LAUNCH = KernelInterface().__getitem__(None).__code__


class Tuning(NamedTuple):
    """The call of an autotuner."""

    tuner: Any
    positional: Sequence[str]
    keywords: Mapping[str, Any]


@dataclasses.dataclass
class Launch:
    kernel: Any
    chosen: Sequence[str] = ()
    """The constants that autotuners set."""
    choices: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """What `replay.find_choice` is to give."""
    values: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """For each parameter. This and the rest are known only for a @triton.jit function."""
    tunings: Sequence[Tuning] = ()
    heuristics: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    grid: Any = None
    caller: Any = None
    """The frame of `kernel[grid](...)`."""


class _Thread(threading.local):
    def __init__(self) -> None:
        self.wrappers: list[tuple[Any, Any, Any]] = []
        self.is_in_trial = False


def _find_caller() -> Any:
    frame = inspect.currentframe()
    while frame and frame.f_code is not _LAUNCH:
        frame = frame.f_back
    return frame and frame.f_back


def _describe(kernel: Any, function: Any, args: Any, kwargs: Any, wrappers: Any) -> Launch:
    names = function.arg_names
    values = previews.bind_parameters(function, args, kwargs)
    chosen, choices, tunings = [], {}, []
    heuristics: dict[str, Any] = {}
    for wrapper, positional, keywords in wrappers:
        if isinstance(wrapper, Heuristics):
            heuristics |= wrapper.values
            continue
        bound = dict(zip(names, positional, strict=False))
        key = replay.identify_tuning(wrapper, function, bound | keywords)
        choices[key] = autotuner.describe_config(wrapper.best_config)
        chosen += wrapper.best_config.all_kwargs()
        tunings.append(Tuning(wrapper, list(bound), keywords))
    grid = kwargs["grid"]
    return Launch(kernel, chosen, choices, values, tunings, heuristics, grid, _find_caller())


def watch(patches: Patches, note: Callable[[Launch], None]) -> None:
    thread = _Thread()

    def run_wrapper(original: Any, wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
        thread.wrappers.append((wrapper, args, dict(kwargs)))
        try:
            return original(wrapper, *args, **kwargs)
        finally:
            thread.wrappers.pop()

    def run_trials(original: Any, /, *args: Any, **kwargs: Any) -> Any:
        with Patches() as trial:
            trial.set(thread, "is_in_trial", True)
            return original(*args, **kwargs)

    for owner in Autotuner, Heuristics:
        patches.wrap(owner, "run")(run_wrapper)
    for name in "check_disk_cache", "_bench", "warmup":
        patches.wrap(Autotuner, name)(run_trials)

    @patches.wrap(JITFunction, "run")
    def run(original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        kernel = original(function, *args, **kwargs)
        if isinstance(kernel, CompiledKernel) and not thread.is_in_trial:
            # A heuristic or a hook may launch another kernel.
            own = [w for w in thread.wrappers if [*autotuner.unwrap(w[0])][-1] is function]
            note(_describe(kernel, function, args, kwargs, own))
        return kernel


def skip_launches(patches: Patches, target: Any) -> None:
    """Gives Triton a GPU on which nothing runs, and autotuners their first configuration."""
    absent = SimpleNamespace(
        get_current_target=lambda: target,
        # Functions keep their kernels by device.
        get_current_device=lambda: target,
        get_current_stream=lambda device: None,
    )
    patches.set(driver, "_active", absent)

    @patches.wrap(JITFunction, "run")
    def compile_only(original: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return original(function, *args, **kwargs | {"warmup": True})

    def choose_first(tuner: Any, key: object, configs: Any, benchmark: object) -> bool:
        patches.callback(tuner.cache.pop, key, None)
        tuner.cache[key] = configs[0]
        return True

    patches.set(Autotuner, "check_disk_cache", choose_first)
