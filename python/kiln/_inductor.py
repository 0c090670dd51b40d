"""The adapter for Inductor, in PyTorch 2.10 to 2.16. No other code knows its insides.

Inductor compiles through `triton.compile`, so the switch has only to keep it from loading binaries
itself, and from mixing the two compilers' results in its caches.
"""

import contextlib
import functools
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import triton

from kiln._compile import get_fingerprint
from kiln._intercept import Call, Interceptor
from kiln._options import SCHEDULING_OPTIONS
from kiln._patches import Patches
from kiln._triton import autotuner, backend, kernels, launches, replay, watching

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_LAUNCH_HOOKS = re.compile(r"bin\.launch_metadata\(.*|launch_(enter|exit)_hook")


def _switch_keys(patches: Patches, compatibility: Any) -> None:
    # This is part of the keys of graphs and of templates' times, and of each kernel's source.
    @patches.wrap(compatibility, "triton_key")
    def triton_key(original: Any) -> str:
        return f"{original()}-kiln-{get_fingerprint()}"


def _identify_tuning(tuner: Any) -> str:
    meta = tuner.triton_meta
    return replay.identify(tuner.fn, meta["signature"], meta["constants"], tuner.size_hints)


def _find_recorded(tuner: Any, configs: Sequence[Any]) -> list[Any]:
    """The one configuration that KILN_BUNDLE has for `tuner`, if any."""
    choice = replay.is_active() and replay.find_choice(_identify_tuning(tuner))
    if not choice:
        return []
    config = next((each for each in configs if autotuner.describe_config(each) == choice), None)
    if config is None:  # Inductor's search had found it.
        options = {name: choice[name] for name in ("num_warps", "num_stages") if name in choice}
        tiles = {name: choice[name] for name in tuner.fn.arg_names if name in choice}
        config = triton.Config(tiles, **options)
    config.found_by_coordesc = True
    return [config]


def _switch_kernels(patches: Patches, heuristics: Any) -> None:
    tuner_class, result_class = heuristics.CachingAutotuner, heuristics.TritonCompileResult
    never = staticmethod(lambda *arguments: None)
    patches.set(heuristics.StaticTritonCompileResult, "can_statically_launch", never)

    def find_obstacle(tuner: Any) -> str | None:
        is_embedded = tuner.inductor_meta.get("store_cubin")
        return "Inductor's C++ wrapper launches binaries itself" if is_embedded else None

    @patches.wrap(tuner_class, "_precompile_worker")
    def precompile(original: Any, tuner: Any) -> None:
        configs = tuner.configs
        if not configs or find_obstacle(tuner):
            original(tuner)
            return
        tuner.configs = _find_recorded(tuner, configs) or autotuner.merge_configs(tuner.fn, configs)
        original(tuner)
        # Warps and stages do matter to a kernel that falls to Triton.
        if any(backend.is_refused(result.kernel) for result in tuner.compile_results):
            tuner.configs, tuner.compile_results = configs, []
            original(tuner)

    # This would add configurations, to be compiled and timed.
    @patches.wrap(tuner_class, "_dynamic_scale_rblock")
    def scale_blocks(original: Any, tuner: Any) -> None:
        if not _find_recorded(tuner, []):
            original(tuner)

    @patches.wrap(tuner_class, "_precompile_config")
    def precompile_config(original: Any, tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        with backend.refusing(find_obstacle(tuner)):
            return original(tuner, *arguments, **keywords)

    # Even with no hooks, their arguments take longer to make than the launch.
    def generate(result: Any, scope: Any, parameters: Any, arguments: Any, **keywords: Any) -> Any:
        if not kernels.has_launch_hooks():
            arguments = ["None" if _LAUNCH_HOOKS.fullmatch(text) else text for text in arguments]
        generate = super(result_class, result)._gen_launcher_code
        return generate(scope, parameters, arguments, **keywords)

    patches.set(result_class, "_gen_launcher_code", generate)


def _switch_templates(patches: Patches, algorithms: Any) -> None:
    def identify(choice: Any) -> object:
        is_for_triton = algorithms.config.triton.store_cubin
        if is_for_triton or not isinstance(choice, algorithms.TritonTemplateCaller):
            return id(choice)
        settings = choice.description.split(", ")
        kept = [each for each in settings if each.partition("=")[0] not in SCHEDULING_OPTIONS]
        return choice.name.rpartition("_")[0], choice.hint_override, *kept

    @patches.wrap(algorithms.AlgorithmSelectorCache, "__call__")
    def select(original: Any, cache: Any, name: str, choices: Any, *rest: Any, **named: Any) -> Any:
        merged: dict[object, Any] = {}
        for choice in choices:
            merged.setdefault(identify(choice), choice)
        return original(cache, name, list(merged.values()), *rest, **named)


def switch(patches: Patches) -> None:
    for module, patch in [
        ("torch._inductor.runtime.triton_compat", _switch_keys),
        (_HEURISTICS, _switch_kernels),
        ("torch._inductor.select_algorithm", _switch_templates),
    ]:
        patches.when_imported(module, functools.partial(patch, patches))


def forget_compilations() -> None:
    """Drops all in this process that was made for the other compiler."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.reset()
    if utilities := sys.modules.get("torch.utils._triton"):
        utilities.triton_hash_with_backend.cache_clear()
    if caches := sys.modules.get("torch._inductor.codecache"):
        if hasattr(caches, "triton_key"):  # Later releases keep a copy of the key.
            caches.triton_key.clear()
        caches.CacheBase.get_system.cache_clear()
        caches.CacheBase.get_local_cache_path.cache_clear()
    if utilities := sys.modules.get("torch._inductor.utils"):
        utilities.clear_caches()
    # New workers start when they are needed, and read the environment.
    if workers := sys.modules.get("torch._inductor.async_compile"):
        workers.shutdown_compile_workers()
    if tuning := sys.modules.get("torch._inductor.autotune_process"):
        if tuning.get_tuning_process_pool.cache_info().currsize:
            tuning.get_tuning_process_pool().shutdown()
        tuning.get_tuning_process_pool.cache_clear()


def _describe_static(
    tuner: Any, launcher: Any, arguments: Sequence[Any], run: Callable[[], object]
) -> Call:
    """Reads the arguments of Inductor's own launcher, which leaves the IR in Triton's cache."""
    from torch._inductor.runtime.runtime_utils import triton_cache_dir

    cache = Path(triton_cache_dir(tuner.triton_meta.get("device") or 0))
    ir, options = launches.read_cache(cache / launcher.cache_hash, tuner.fn.__name__)
    folded = {**tuner.triton_meta["constants"], **launcher.config.kwargs}
    grid, stream, values = tuple(arguments[:3]), arguments[3], list(arguments[4:])
    return Call(options["name"], ir, grid, stream, values, folded, options, run)


@contextlib.contextmanager
def _watch_launcher(interceptor: Interceptor, tuner: Any, launcher: Any) -> Iterator[None]:
    """Inductor's launchers are generated functions that call a global `runner`."""
    scope = launcher.__globals__
    runner = scope["runner"]
    if "bin" in scope:
        scope["runner"] = launches.wrap_runner(interceptor, scope["bin"], runner)
    else:
        describe = functools.partial(_describe_static, tuner, launcher)
        scope["runner"] = interceptor.wrap(runner, describe)
    try:
        yield
    finally:
        scope["runner"] = runner


def _is_compiling() -> bool:
    """Whatever runs while Inductor compiles a graph is a trial, as those of max-autotune."""
    from torch._inductor.virtualized import NullHandler, V

    return not isinstance(V.graph, NullHandler)


def _watch_kernels(patches: Patches, interceptor: Interceptor, heuristics: Any) -> None:
    running = threading.local()

    @patches.wrap(heuristics.CachingAutotuner, "run")
    def run(original: Any, tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if _is_compiling():
            return interceptor.pause(original, tuner, *arguments, **keywords)
        with Patches() as watched:

            def watch(launcher: Any) -> None:
                watched.enter_context(_watch_launcher(interceptor, tuner, launcher))

            for launcher in tuner.launchers:
                watch(launcher)
            watched.set(running, "watch", watch)
            # From 2.13 on, a kernel that has run keeps a faster copy of its launcher.
            watched.set(tuner, "_cached_launcher", None)
            return original(tuner, *arguments, **keywords)

    # A kernel's first run may make more launchers.
    @patches.wrap(heuristics.CompileResult, "_gen_launcher_code")
    def generate(original: Any, *arguments: Any, **keywords: Any) -> Any:
        launcher = original(*arguments, **keywords)
        if hasattr(running, "watch"):
            running.watch(launcher)
        return launcher

    patches.wrap(heuristics.CachingAutotuner, "bench")(interceptor.undo)


def watch(patches: Patches, interceptor: Interceptor) -> None:
    patches.when_imported(_HEURISTICS, functools.partial(_watch_kernels, patches, interceptor))


def record(patches: Patches, note: Callable[[watching.Launch], None]) -> None:
    def run(original: Any, tuner: Any, /, *arguments: Any, **keywords: Any) -> Any:
        result = original(tuner, *arguments, **keywords)
        if not _is_compiling() and not keywords.get("benchmark_run"):
            launcher = tuner.launchers[0]
            kernel = launcher.__globals__["bin"]
            # A worker sends it back without the function, which other chips' IR is made from.
            if kernel.src.fn.fn is None:
                kernel.src.fn = tuner._reload_kernel().fn
            choices = {_identify_tuning(tuner): autotuner.describe_config(launcher.config)}
            note(watching.Launch(kernel, [*launcher.config.kwargs], choices))
        return result

    patches.when_imported(_HEURISTICS, lambda m: patches.wrap(m.CachingAutotuner, "run")(run))
