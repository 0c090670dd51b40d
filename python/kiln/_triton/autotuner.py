"""A short cold start for @triton.autotune."""

import contextlib
import contextvars
import functools
import hashlib
import json
import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import triton
from triton import JITFunction, knobs
from triton.runtime import Autotuner, _async_compile, driver
from triton.runtime.cache import get_cache_manager

from kiln._compile import get_fingerprint
from kiln._options import SCHEDULING_OPTIONS
from kiln._patches import Patches
from kiln._progress import show_progress
from kiln._settings import Refusal
from kiln._triton import backend, replay
from kiln._triton.kernels import keep_apart
from kiln._triton.previews import Preview, preview

# Triton times each configuration for 125 ms, which would be most of a cold start with Kiln.
_WARMUP_MS, _TIMING_MS = 1, 8


def _read_settings(function: Any, config: Any) -> dict[str, Any]:
    """What `config` sets, but for what Kiln chooses itself."""
    unread = SCHEDULING_OPTIONS.difference(function.arg_names)
    if re.search(r"\bnum_(warps|threads)\(", function.src):
        unread -= {"num_warps"}
    values = {name: value for name, value in config.all_kwargs().items() if name not in unread}
    return values | {"pre_hook": config.pre_hook}


def merge_configs(function: Any, configs: Sequence[Any]) -> list[Any]:
    """Keeps the first of the configurations that differ only in what Kiln chooses itself."""
    merged: list[Any] = []
    seen = []
    for config in configs:
        if (settings := _read_settings(function, config)) not in seen:
            seen.append(settings)
            merged.append(config)
    return merged


def _merge_retiled(function: Any, previewed: list[tuple[Any, Preview]]) -> Iterator[Any]:
    """The re-tiled configurations that differ from all others in more than the source's tiles.

    Of several that do not, the one nearest to their plan stays, as it also serves the launches
    that are not re-tiled.
    """

    def is_tile_size(name: str) -> bool:
        return all(config.kwargs.get(name) in each.source_extents for config, each in previewed)

    seen = []
    for config, each in sorted(previewed, key=lambda pair: (pair[1].is_retiled, pair[1].distance)):
        settings = _read_settings(function, config).items()
        rest = {name: value for name, value in settings if not is_tile_size(name)}
        if each.is_retiled and (each.plan, rest) not in seen:
            yield config
        seen.append((each.plan, rest))


def describe_config(config: Any) -> dict[str, Any]:
    """As a recording holds it."""
    values = config.all_kwargs().items()
    return {name: value if isinstance(value, int) else str(value) for name, value in values}


def unwrap(tuner: Any) -> Iterator[Any]:
    """The heuristics and autotuners inside `tuner`, and last its function."""
    while not isinstance(tuner, JITFunction):
        tuner = tuner.fn
        yield tuner


def _refuse() -> None:
    raise Refusal


class _Tuning:
    """The choice of a configuration for one call."""

    def __init__(self, tuner: Any, configs: Sequence[Any]) -> None:
        self.tuner, self.configs = tuner, configs
        self.args, self.kwargs = tuner.kiln_call
        *self.wrappers, self.function = unwrap(tuner)
        # For work in Python, which would also disturb a trial's times.
        self.turn = threading.Lock()

    def bind(self, config: Any) -> dict[str, Any]:
        return {**self.tuner.nargs, **self.kwargs, **config.all_kwargs()}

    def prepare(self, config: Any) -> dict[str, Any]:
        """The keywords of a call with `config`."""
        if config.pre_hook:  # It may set a descriptor's block, which is part of its type.
            config.pre_hook(self.bind(config))
        return {**self.kwargs, **config.all_kwargs()}

    def find_job(self, config: Any) -> Callable[[], object]:
        """The compilation that `config` needs. It raises `Refusal` if Triton has had to do that."""
        _async_compile.active_mode.set(None)
        try:
            options = self.prepare(config) | {"warmup": True}
            with backend.deferring():
                kernel = self.tuner.fn.run(*self.args, **options)
        except backend.Deferred as deferred:
            return deferred.job
        return _refuse if backend.is_refused(kernel) else lambda: None

    def compile(self, configs: list[Any]) -> Iterator[Any]:
        """Yields each that Kiln does not refuse, once it is ready. Other errors recur later."""
        jobs = [contextvars.copy_context().run(self.find_job, config) for config in configs]
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            futures = [pool.submit(self.run_in_turn, job) for job in jobs]
            for future in as_completed(futures):
                if not isinstance(future.exception(), Refusal):
                    yield configs[futures.index(future)]
        finally:
            pool.shutdown(cancel_futures=True)

    def run_in_turn(self, job: Callable[[], object]) -> None:
        """Side by side, Triton's front ends would all end late, as they share Python's lock."""
        with contextlib.ExitStack() as turn, backend.after_front_end(turn.close):
            turn.enter_context(self.turn)
            job()

    def drop_repeats(self, configs: Iterable[Any]) -> Iterator[Any]:
        """Gives one trial to those whose tiles Kiln re-tiles to the same plan."""
        previewed = []
        for config in configs:
            found = None
            with contextlib.suppress(Exception):  # The trial meets it again.
                found = preview(self.tuner.fn, self.function, self.args, self.prepare(config))
            if found:
                previewed.append((config, found))
            if not found or not found.is_retiled:
                yield config
        # They were ready in any order, which must not decide.
        previewed.sort(key=lambda pair: self.configs.index(pair[0]))
        yield from _merge_retiled(self.function, previewed)

    def select(self, configs: list[Any]) -> Iterable[Any]:
        """Those that are worth a trial, each once it is ready."""
        if any(isinstance(wrapper, Autotuner) for wrapper in self.wrappers):
            return configs
        compiled = self.compile(configs)
        return self.drop_repeats(compiled) if len(configs) > 1 else compiled

    def measure(self) -> dict[int, Any]:
        """The times of the configurations that are worth a trial, by their positions."""
        name, times = self.function.__name__, {}
        with show_progress(f"compiling for {name}") as activity:

            def try_all(configs: Iterable[Any], count: int) -> None:
                for config in configs:
                    trial = [math.nan] * 3
                    if count > 1:
                        with self.turn:
                            trial = self.tuner._bench(*self.args, config=config, **self.kwargs)
                    times[self.configs.index(config)] = trial
                    activity.text = f"timed {len(times)} of {count} for {name}"

            merged = merge_configs(self.function, self.configs)
            try_all(self.select(merged), len(merged))
            if not times:  # Triton gets all of them if Kiln takes none.
                try_all(self.configs, len(self.configs))
        return dict(sorted(times.items()))

    def hash(self, key: object) -> str:
        # A key may omit constants under which another process's choice would not even compile.
        bound = {**self.tuner.nargs, **self.kwargs}
        constants = [bound.get(self.function.arg_names[i]) for i in self.function.constexprs]
        facts = [
            get_fingerprint(),
            triton.__version__,
            driver.active.get_current_target(),
            self.function.cache_key,
            key,
            constants,
            *map(str, self.configs),
        ]
        return hashlib.sha256(repr(facts).encode()).hexdigest()

    def find_recorded(self) -> dict[int, Any]:
        """As `measure`, for the choice that KILN_BUNDLE has, if the tuner still offers it."""
        if not replay.is_active():
            return {}
        values = {**self.tuner.nargs, **self.kwargs}
        choice = replay.find_choice(replay.identify_tuning(self.tuner, self.function, values))
        offered = [describe_config(config) for config in self.configs]
        return {offered.index(choice): [math.nan] * 3} if choice in offered else {}

    def find_times(self, key: object) -> tuple[dict[int, Any], bool]:
        """Also says whether they were stored."""
        if times := self.find_recorded():
            return times, True
        cache, file = get_cache_manager(self.hash(key)), "kiln.choice.json"
        if path := cache.get_file(file):
            with open(path) as stored:
                return dict(json.load(stored)), True
        times = self.measure()
        cache.put(json.dumps(list(times.items()), default=float), file, binary=False)
        return times, False

    def choose(self, key: object) -> bool:
        """Does the work of Triton's `check_disk_cache`. Returns whether the choice was stored."""
        tuner, start = self.tuner, time.monotonic()
        times, was_stored = self.find_times(key)
        best = self.configs[min(times, key=times.__getitem__)]
        tuner.cache[key] = best
        tuner.configs_timings = {self.configs[index]: times[index] for index in times}
        tuner.bench_time = time.monotonic() - start
        # As after Triton's trials, the first launch finds its `reset_to_zero` arguments cleared.
        tuner.pre_hook(self.bind(best), reset_only=True)
        return was_stored


def switch(patches: Patches) -> None:
    @patches.wrap(Autotuner, "run")
    def run(original: Any, tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The trials of a warm-up launch nothing, so their times must not be stored.
        tuner.kiln_call = None if kwargs.get("warmup") else (args, kwargs)
        try:
            return original(tuner, *args, **kwargs)
        finally:
            tuner.kiln_call = None

    def choose(tuner: Any, key: object, configs: Any, benchmark: Callable[[], None]) -> bool:
        if getattr(tuner, "kiln_call", None):
            return _Tuning(tuner, list(configs)).choose(key)
        benchmark()
        return False

    def get_benchmarker(tuner: Any) -> Any:
        if own := vars(tuner).get("do_bench") or tuner._do_bench:
            return own
        return functools.partial(driver.active.get_benchmarker(), warmup=_WARMUP_MS, rep=_TIMING_MS)

    def override(name: str, get: Callable[[Any], object]) -> None:
        patches.set(Autotuner, name, property(get, lambda t, value: vars(t).update({name: value})))

    override("cache_results", lambda tuner: not knobs.runtime.interpret)
    override("do_bench", get_benchmarker)
    patches.set(Autotuner, "check_disk_cache", choose)
    patches.set(Autotuner, "cache", keep_apart("cache", lambda tuner: {}))
