"""Loads and launches the kernels that Kiln has compiled for Triton."""

import functools
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from triton import JITFunction, knobs
from triton.backends.nvidia.driver import CudaUtils
from triton.compiler import CompiledKernel
from triton.runtime import driver

from kiln._intercept import interceptors
from kiln._patches import Patches
from kiln._runtime import Device, Dispatcher, Launcher
from kiln._settings import warn_of_fallback
from kiln._triton import backend


def _load(kernel: Any) -> None:
    """Sets what Triton's `_init_handles` would, but no `module`, which Triton would unload."""
    facts = None, None, kernel.name, kernel.metadata_group, kernel.hash
    if hook := knobs.runtime.kernel_load_start_hook:
        hook(*facts)
    code, metadata = backend.get_code(kernel), kernel.metadata
    device = Device.get(metadata.target.backend, driver.active.get_current_device())
    # Hosts multiply this by the warps that they asked for, to get a block's registers.
    registers = max(variant.registers * variant.warps for variant in code.variants)
    kernel.n_regs = min(max(registers // metadata.num_warps, 1), 255)
    kernel.n_spills = code.variants[0].spill_bytes // 4
    kernel.n_max_threads = 1024
    kernel._run = Launcher(code, device, tuple(kernel.src.signature.values()))
    if hook := knobs.runtime.kernel_load_end_hook:
        hook(*facts)


def _get_device_properties(utilities: Any, device: int) -> Any:
    if "torch" not in sys.modules:
        return utilities.__getattr__("get_device_properties")(device)
    properties = sys.modules["torch"].cuda.get_device_properties(device)
    return {
        "max_shared_mem": properties.shared_memory_per_block_optin,
        "max_num_regs": properties.regs_per_multiprocessor,
        "multiprocessor_count": properties.multi_processor_count,
        "warpSize": properties.warp_size,
        "sm_clock_rate": properties.clock_rate,
        "mem_clock_rate": properties.memory_clock_rate,
        "mem_bus_width": properties.memory_bus_width,
    }


@functools.cache
def _install() -> None:
    """These outlast the switch, as kernels and the driver do."""
    load_with_triton, build_utilities = CompiledKernel._init_handles, CudaUtils.__init__

    def load(kernel: Any) -> None:
        if kernel._run is None and backend.is_kilns(kernel):
            _load(kernel)
        elif kernel.module is None and not backend.is_kilns(kernel):
            if backend.is_refused(kernel):
                warn_of_fallback(kernel.kiln_refusal)
            _ = driver.active.utils.load_binary  # Triton's launchers take them to be built.
            load_with_triton(kernel)

    def build_and_get(utilities: Any, name: str) -> Any:
        build_utilities(utilities)
        return object.__getattribute__(utilities, name)

    CompiledKernel._init_handles = load
    # Triton's driver starts by running a C compiler, for utilities that Kiln's kernels do not need.
    CudaUtils.__init__ = lambda utilities: None
    CudaUtils.__getattr__ = build_and_get
    CudaUtils.get_device_properties = _get_device_properties


def keep_apart(name: str, make: Callable[[Any], dict[Any, Any]]) -> property:
    """A property that hides an object's dictionary of Triton's results behind one of Kiln's."""
    ours = f"kiln_{name}"

    def get(owner: Any) -> Any:
        try:
            return owner.__dict__[ours]
        except KeyError:
            return owner.__dict__.setdefault(ours, make(owner))

    def assign(owner: Any, value: dict[Any, Any]) -> None:
        owner.__dict__[name] = value
        owner.__dict__.pop(ours, None)
        if value:
            get(owner).update(value)

    return property(get, assign)


class _Kernels(dict[str, Any]):
    """A function's kernels on one device, and the dispatcher that repeats their launches."""

    def __init__(self, function: Any, vendor: Any) -> None:
        parameters = function.signature.parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        classify_tensor = getattr(vendor, "is_within_2gb", None)
        scalars = [p.num for p in function.params if p.annotation_type and "*" not in p.annotation]
        self.dispatcher = Dispatcher(
            function.arg_names, function.constexprs, defaults, classify_tensor, scalars
        )
        self.can_dispatch = all(
            p.kind == inspect.Parameter.POSITIONAL_OR_KEYWORD for p in parameters
        )
        self.settings: tuple[object, ...] = ()

    def clear(self) -> None:
        super().clear()
        self.dispatcher.clear()


def _create_binder(function: Any) -> tuple[Any, ...]:
    _, keys, target, vendor, binder = function.create_binder()
    return _Kernels(function, vendor), keys, target, vendor, binder


def has_launch_hooks() -> bool:
    enter, leave = knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook
    return bool(getattr(enter, "calls", enter) or getattr(leave, "calls", leave))


def _has_same_globals(function: Any) -> bool:
    for (name, _), (value, scope) in function.used_global_vals.items():
        if scope.get(name) is not value and scope.get(name) != value:
            return False
    return True


def switch(patches: Patches) -> None:
    _install()
    run_with_triton = JITFunction.run

    # Most of the time of Triton's `run` goes to finding the kernel. The dispatcher does that in
    # C++, for any call like one that has been through Triton's.
    @functools.wraps(run_with_triton)
    def run(function: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        if warmup or interceptors or function.pre_run_hooks or has_launch_hooks():
            return run_with_triton(function, *args, grid=grid, warmup=warmup, **kwargs)
        active, runtime = driver.active, knobs.runtime
        device = active.get_current_device()
        kernels = function.device_caches[device][0]
        settings = (
            function.debug,
            runtime.debug,
            runtime.add_stages_inspection_hook,
            knobs.compilation.instrumentation_mode,
        )
        if settings != kernels.settings:
            kernels.dispatcher.clear()
            kernels.settings = settings
        elif not function.used_global_vals or _has_same_globals(function):
            stream = active.get_current_stream(device)
            if (kernel := kernels.dispatcher.launch(grid, stream, args, kwargs)) is not None:
                return kernel
        kernel = run_with_triton(function, *args, grid=grid, warmup=False, **kwargs)
        if kernels.can_dispatch and isinstance(kernel, CompiledKernel) and backend.is_kilns(kernel):
            kernels.dispatcher.remember(args, kwargs, kernel._run, kernel)
        return kernel

    def make_caches(function: Any) -> dict[Any, Any]:
        return defaultdict(functools.partial(_create_binder, function))

    patches.set(JITFunction, "device_caches", keep_apart("device_caches", make_caches))
    patches.set(JITFunction, "run", run)
