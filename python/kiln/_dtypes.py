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
TORCH_NAMES = {dtype: name for name, dtype in _BY_TORCH_NAME.items()}


@functools.cache
def of_torch(dtype: object) -> DType:
    name = str(dtype).removeprefix("torch.")
    if name not in _BY_TORCH_NAME:
        raise TypeError(f"Kiln has no type for a tensor of {dtype}")
    return _BY_TORCH_NAME[name]


def is_tensor(value: object) -> bool:
    return hasattr(value, "data_ptr")


def is_descriptor(value: object) -> bool:
    """Whether `value` is laid out as Triton's TensorDescriptor is."""
    return hasattr(value, "strides") and is_tensor(getattr(value, "base", None))


def view_bytes(tensor: Any) -> Any:
    """All of the tensor's storage."""
    import torch

    return torch.empty(0, dtype=torch.uint8, device=tensor.device).set_(tensor.untyped_storage())
