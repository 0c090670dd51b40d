"""PyTorch's tensors, and the element types that it shares with Kiln."""

import functools
from typing import Any, NamedTuple


class DType(NamedTuple):
    name: str
    """Kiln's."""
    storage: str
    """The type that holds it, as both numpy and `struct` spell it."""
    size: int

    @property
    def is_float(self) -> bool:
        return "f" in self.name

    def stands_for(self, other: "DType") -> bool:
        """IR does not record signedness, and reaches booleans and 8-bit floats through i8."""
        floats = self.is_float + other.is_float
        return self == other or (self.size == other.size and floats <= (self.size == 1))


_BY_TORCH_NAME = {
    "bool": DType("i1", "B", 1),
    "int8": DType("i8", "b", 1),
    "int16": DType("i16", "h", 2),
    "int32": DType("i32", "i", 4),
    "int64": DType("i64", "q", 8),
    "uint8": DType("ui8", "B", 1),
    "uint16": DType("ui16", "H", 2),
    "uint32": DType("ui32", "I", 4),
    "uint64": DType("ui64", "Q", 8),
    "float8_e4m3fn": DType("f8E4M3FN", "B", 1),
    "float8_e4m3fnuz": DType("f8E4M3FNUZ", "B", 1),
    "float8_e5m2": DType("f8E5M2", "B", 1),
    "float8_e5m2fnuz": DType("f8E5M2FNUZ", "B", 1),
    "bfloat16": DType("bf16", "H", 2),
    "float16": DType("f16", "e", 2),
    "float32": DType("f32", "f", 4),
    "float64": DType("f64", "d", 8),
}
_NOT_IN_TORCH = [DType("f8E4M3B11FNUZ", "B", 1)]
BY_NAME = {dtype.name: dtype for dtype in [*_BY_TORCH_NAME.values(), *_NOT_IN_TORCH]}

# `triton.reinterpret` takes Triton's types too. It names integers as PyTorch does.
_BY_TRITON_NAME = {
    "int1": BY_NAME["i1"],
    "fp8e4nv": BY_NAME["f8E4M3FN"],
    "fp8e4b8": BY_NAME["f8E4M3FNUZ"],
    "fp8e4b15": BY_NAME["i8"],
    "fp8e5": BY_NAME["f8E5M2"],
    "fp8e5b16": BY_NAME["f8E5M2FNUZ"],
    "bf16": BY_NAME["bf16"],
    "fp16": BY_NAME["f16"],
    "fp32": BY_NAME["f32"],
    "fp64": BY_NAME["f64"],
}


@functools.cache
def of_torch(dtype: object) -> DType:
    name = str(dtype).removeprefix("torch.")
    if found := _BY_TORCH_NAME.get(name) or _BY_TRITON_NAME.get(name):
        return found
    raise TypeError(f"Kiln has no type for a tensor of {dtype}")


def check(tensor_dtype: object, wanted: str) -> None:
    """Refuses a tensor that cannot stand for a pointer to `wanted`, which is empty for any type."""
    given = of_torch(tensor_dtype)
    if not given.stands_for(BY_NAME.get(wanted, given)):
        raise TypeError(f"the kernel takes {wanted}, but the tensor holds {given.name}")


def is_tensor(value: object) -> bool:
    return hasattr(value, "data_ptr")


def is_descriptor(value: object) -> bool:
    """Whether `value` is laid out as Triton's TensorDescriptor is."""
    return hasattr(value, "strides") and is_tensor(getattr(value, "base", None))


def view_bytes(tensor: Any) -> Any:
    """All of the tensor's storage."""
    import torch

    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())


def reinterpret(tensor: Any, dtype: object) -> Any:
    """A view with PyTorch's type for Triton's `dtype`, if there is one of the tensor's width."""
    import torch

    wanted = of_torch(dtype)
    name = next(name for name, each in _BY_TORCH_NAME.items() if each == wanted)
    return tensor.view(getattr(torch, name)) if wanted.size == tensor.element_size() else tensor
