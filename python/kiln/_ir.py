"""Triton IR as text."""

import re
from collections.abc import Mapping
from typing import Any

_VALUE = r"%[\w.$-]+"
_READS = re.compile(rf"\s*{_VALUE} = tt\.(descriptor_)?load ")
_DERIVES = re.compile(
    rf"\s*({_VALUE}) = tt\.(addptr|bitcast|broadcast|expand_dims|reshape|splat|trans) "
)


def find_inputs(ir: str, count: int) -> set[int]:
    """Those of the kernel's `count` arguments that it surely does nothing with but load."""
    header, _, body = ir.partition("tt.func public")[2].partition("\n")
    names = re.findall(f"({_VALUE}): ", header)
    uses: dict[str, list[str]] = {}
    for line in body.splitlines():
        for name in re.findall(f"{_VALUE}(?![\\w.$-]| = )", line):
            uses.setdefault(name, []).append(line)

    def is_input(name: str) -> bool:
        reached = [name]
        for line in (line for value in reached for line in uses.get(value, [])):
            if derived := _DERIVES.match(line):
                reached += {derived[1]}.difference(reached)
            elif not _READS.match(line):
                return False
        return True

    return {index for index, name in enumerate(names) if len(names) == count and is_input(name)}


def get_ir(function: Any, signature: Mapping[str, object], *, debug: bool = False) -> str:
    """The Triton IR of `function`, for `kiln compile`. This needs no GPU.

    `signature` gives each parameter a type in Triton's spelling, as "*fp16" or "i32", or a value
    to fold in. A type that ends in ":16" promises a multiple of 16. Nothing else is assumed, so
    a size of 1 or of 1,024 takes the same code. A `tl.constexpr` takes a value, or its default.
    `debug` keeps `tl.device_assert`.
    """
    from triton import JITFunction
    from triton._C.libtriton import ir
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.language import str_to_ty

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

    # For this chip Triton keeps descriptors and 8-bit floats as they are. Kiln takes the result
    # to any other.
    target = GPUTarget("cuda", 90, 32)
    backend = make_backend(target)
    options = backend.parse_options({"debug": debug, "sanitize_overflow": False})
    source = ASTSource(function, types, constants, hints)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    generators = backend.get_codegen_implementation(options)
    module = source.make_ir(target, options, generators, backend.get_module_map(), context)
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, source.language)
    return str(stages["ttir"](module, {}))
