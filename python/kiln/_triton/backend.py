"""Kiln as a back end of Triton, whose stages are Triton IR and then a bundle."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import triton
from triton import knobs
from triton.backends.compiler import GPUTarget, Language
from triton.compiler import ASTSource, CompiledKernel, make_backend
from triton.language.semantic import TritonSemantic
from triton.runtime.cache import get_cache_key

import kiln
from _kiln_plugin.driver import InactiveDriver
from kiln._compile import get_fingerprint
from kiln._options import compile_for_triton
from kiln._patches import Patches
from kiln._progress import show_progress
from kiln._settings import Refusal, raise_if_strict
from kiln._triton import replay
from kiln._triton.frontend import optimize_ir, parse_options

_PREFIX = "kiln-"
_compile_with_triton = triton.compile
_is_on = False
_is_deferring = ContextVar("is_deferring", default=False)
_after_front_end: ContextVar[Callable[[], object]] = ContextVar("after", default=lambda: None)
_callers_obstacle: ContextVar[str | None] = ContextVar("callers_obstacle", default=None)


class _Backend:
    """Serves the targets that start with the prefix. Their hash keeps Kiln's code apart from
    Triton's in the cache. Options and the front end are the vendor's."""

    binary_ext = "kiln"

    @staticmethod
    def supports_target(target: Any) -> bool:
        return bool(target.backend.startswith(_PREFIX))

    def __init__(self, target: Any) -> None:
        vendor = target.backend.removeprefix(_PREFIX)
        self.vendor = make_backend(dataclasses.replace(target, backend=vendor))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.vendor, name)

    def hash(self) -> str:
        return f"{_PREFIX}{get_fingerprint()}-{self.vendor.target}"

    def pack_metadata(self, metadata: Any) -> None:
        return None

    def add_stages(self, stages: dict[str, Any], options: Any, language: Any) -> None:
        stages["ttir"] = lambda module, metadata: optimize_ir(module, options)
        stages["kiln"] = _make_bundle


def _describe_bundle(bundle: bytes) -> dict[str, Any]:
    (kernel,) = kiln.load(bundle).values()
    # Hosts divide by this, to see how many blocks fit a multiprocessor.
    shared = max(1, *(variant.shared_bytes for variant in kernel.variants))
    scratch = {"global_scratch_size": 0, "profile_scratch_size": 0}
    return {"name": kernel.name, "shared": shared, **scratch}


def _make_bundle(module: Any, metadata: dict[str, Any]) -> bytes:
    ir = str(module)
    _after_front_end.get()()
    bundle = compile_for_triton(ir, metadata)
    metadata.update(_describe_bundle(bundle))
    return bundle


def _find_recorded(source: Any, target: Any, given: Mapping[str, Any]) -> Any:
    """The kernel as `triton.compile` would give it, if KILN_BUNDLE has it."""
    is_overridden = knobs.compilation.override or given.get("ir_override")
    if not replay.is_active() or not isinstance(source, ASTSource) or is_overridden:
        return None
    options = parse_options(target, given)
    code = replay.find_kernel(source, options)
    if code is None:
        return None
    digest = hashlib.sha256(code.bundle).hexdigest()
    facts = {"hash": digest, "target": target, "triton_version": triton.__version__}
    metadata = json.dumps(vars(options) | facts | _describe_bundle(code.bundle), default=vars)
    files = {"k.json": metadata.encode(), "k.ttir": code.ir.encode(), "k.kiln": code.bundle}
    # It is made only from files. Triton's cache is for what this compiler gives.
    with tempfile.TemporaryDirectory() as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        return CompiledKernel(source, {name: Path(folder, name) for name in files}, digest)


def _find_obstacle(source: Any, target: Any, options: Mapping[str, Any]) -> str | None:
    """Why the kernel needs Triton's later stages."""
    file = source if isinstance(source, str) else options.get("ir_override") or ".ttir"
    obstacles = {
        f"Kiln has no runtime for '{target.backend}'": target.backend not in ("cuda", "hip"),
        "it is written in Gluon": getattr(source, "language", None) == Language.GLUON,
        f"'{file}' is not Triton IR": not file.endswith(".ttir"),
        "it is to be instrumented": options.get("instrumentation_mode"),
        "a hook changes Triton's stages": knobs.runtime.add_stages_inspection_hook,
        "TRITON_STORE_BINARY_ONLY would drop its bundle": knobs.compilation.store_binary_only,
    }
    return next((why for why, holds in obstacles.items() if holds), _callers_obstacle.get())


def _compile_with_kiln(source: Any, target: Any, options: Any, *rest: Any, **keywords: Any) -> Any:
    name = os.path.basename(source) if isinstance(source, str) else source.name
    if obstacle := _find_obstacle(source, target, options or {}):
        raise Refusal(f"Kiln cannot take {name}: {obstacle}")
    ours = GPUTarget(_PREFIX + target.backend, target.arch, target.warp_size)
    try:
        with show_progress(f"compiling {name}"):
            kernel = _find_recorded(source, ours, options or {}) or _compile_with_triton(
                source, ours, options, *rest, **keywords
            )
    except kiln.CompileError as error:
        raise Refusal(f"Kiln cannot take {name}: {error}") from None
    kernel.metadata = kernel.metadata._replace(target=target)
    for binary in get_code(kernel).binaries:
        kernel.asm[binary.kind] = binary.data.decode() if binary.kind == "ptx" else binary.data
    return kernel


def is_kilns(kernel: Any) -> bool:
    return "kiln" in kernel.asm


def is_refused(kernel: Any) -> bool:
    return hasattr(kernel, "kiln_refusal")


def get_code(kernel: Any) -> kiln.Kernel:
    code: kiln.Kernel = kiln.load(kernel.asm["kiln"])[kernel.name]
    return code


class Deferred(Exception):
    """Stops a call that needs a compilation. `job` does that on any thread, or raises `Refusal`."""

    def __init__(self, job: Callable[[], object]) -> None:
        self.job = job


@contextlib.contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def deferring() -> contextlib.AbstractContextManager[None]:
    return _setting(_is_deferring, True)


def after_front_end(callback: Callable[[], object]) -> contextlib.AbstractContextManager[None]:
    return _setting(_after_front_end, callback)


def refusing(obstacle: str | None) -> contextlib.AbstractContextManager[None]:
    """Leaves this thread's compilations to Triton, if there is an `obstacle`."""
    return _setting(_callers_obstacle, obstacle)


@functools.wraps(_compile_with_triton)
def _compile(src: Any, target: Any = None, options: Any = None, *rest: Any, **keywords: Any) -> Any:
    # Functions keep a reference to this after the switch is off.
    if not _is_on:
        return _compile_with_triton(src, target, options, *rest, **keywords)
    target = target or triton.runtime.driver.active.get_current_target()
    job = functools.partial(_compile_with_kiln, src, target, options, *rest, **keywords)
    if _is_deferring.get():
        raise Deferred(job)
    try:
        return job()
    except Refusal as refusal:
        raise_if_strict(refusal)
        reason = str(refusal)
    kernel = _compile_with_triton(src, target, options, *rest, **keywords)
    # The warning waits for the load, since this may be one of Inductor's workers.
    kernel.kiln_refusal = reason
    return kernel


@functools.cache
def _hash_front_end() -> str:
    """Triton's own key reads all of its library, which takes as long as ten compilations."""
    root = Path(triton.__file__).parent
    sizes = [library.stat().st_size for library in root.glob("_C/libtriton.*")]
    digest = hashlib.sha256(repr([triton.__version__, sizes]).encode())
    for folder in "backends", "compiler", "language":
        for source in sorted((root / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()


def _get_cache_key(source: Any, backend: Any, options: Any, env_vars: Any) -> Any:
    if not isinstance(backend, _Backend):
        return get_cache_key(source, backend, options, env_vars)
    parts = source.hash(), backend.hash(), options.hash(), sorted(env_vars.items())
    return repr([_hash_front_end(), *parts])


@functools.cache
def _install() -> None:
    triton.compiler.compiler.get_cache_key = _get_cache_key
    triton.backends.backends["kiln"] = triton.backends.Backend(_Backend, InactiveDriver)
    triton.compile = triton.compiler.compile = triton.compiler.compiler.compile = _compile


def switch(patches: Patches) -> None:
    _install()
    patches.set(sys.modules[__name__], "_is_on", True)
    # Triton's Redis back end looks for its settings there, and without this fails to start.
    patches.set(type(knobs.cache), "redis", knobs.redis)

    # Without `debug` nothing reads these tests, and making them is a quarter of the front end.
    @patches.wrap(TritonSemantic, "binary_op_sanitize_overflow_impl")
    def check_overflow(original: Any, semantic: Any, /, *operands: Any) -> None:
        if semantic.builder.options.debug:
            original(semantic, *operands)
