"""Runs Triton's front end alone."""

from collections.abc import Mapping
from typing import Any

from triton import JITFunction
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import ASTSource, make_backend
from triton.language import str_to_ty


def optimize_ir(module: Any, options: Any) -> Any:
    """Triton's first stage, as for compute capability 90. That keeps descriptors as they are."""
    return CUDABackend.make_ttir(module, {}, options, 90)


def make_ir(function: Any, signature: Mapping[str, object], debug: bool) -> str:
    # Autotuners and heuristics wrap the function.
    while not isinstance(function, JITFunction):
        if not hasattr(function, "fn"):
            raise TypeError(f"{function!r} is not a @triton.jit function")
        function = function.fn
    if unknown := [name for name in signature if name not in function.arg_names]:
        raise TypeError(f"{function.__name__} has no parameter '{unknown[0]}'")

    types, constants, hints = {}, {}, {}
    for index, parameter in enumerate(function.params):
        name = parameter.name
        if name not in signature and not (parameter.is_constexpr and parameter.has_default):
            raise TypeError(f"the signature lacks {function.__name__}'s parameter '{name}'")
        entry = signature.get(name, parameter.default)
        if parameter.is_constexpr or not isinstance(entry, str):
            types[name], constants[name] = "constexpr", entry
            continue
        types[name], colon, multiple = (part.strip() for part in entry.partition(":"))
        try:
            str_to_ty(types[name], None)
        except (KeyError, IndexError):
            raise ValueError(f"'{name}': Triton has no type '{types[name]}'") from None
        if colon and not (multiple.isdecimal() and int(multiple).bit_count() == 1):
            raise ValueError(f"'{name}': a power of two must follow the colon in '{entry}'")
        if colon:
            hints[(index,)] = [["tt.divisibility", int(multiple)]]

    # For this chip Triton keeps 8-bit floats as they are. Kiln takes the result to any other.
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    options = backend.parse_options({"debug": debug, "sanitize_overflow": False})
    source = ASTSource(function, types, constants, hints)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    generators = backend.get_codegen_implementation(options)
    module = source.make_ir(target, options, generators, backend.get_module_map(), context)
    return str(optimize_ir(module, options))
