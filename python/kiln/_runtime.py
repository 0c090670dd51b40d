"""Launches the kernels of a bundle on PyTorch's tensors."""

import ctypes
import functools
import math
import operator
import os
import struct
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kiln import _dtypes
from kiln._library import Descriptor, Dim3, Error, check, create, library

_KINDS = ["pointer", "scalar", "vector", "descriptor"]
_ANY_SIZE = 0, (1 << 64) - 1


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str
    """"pointer", "scalar", "vector" or "descriptor"."""
    dtype: str
    """Of the scalar or the elements, as "f32"; empty for a pointer to anything."""
    length: int
    """A vector's lanes, or a descriptor's dimensions."""
    _sizes: tuple[int, int] = field(repr=False)


def _get_bits(value: Any, dtype: _dtypes.DType) -> int:
    if not dtype.is_float:
        number, bits = operator.index(value), 1 if dtype.name == "i1" else 8 * dtype.size
        # The IR does not say whether an integer is signed.
        if not -(1 << bits - 1) <= number < 1 << bits:
            raise ValueError(f"{number} does not fit {dtype.name}")
        return number % (1 << bits)
    if dtype.storage in "efd":
        return int.from_bytes(struct.pack("<" + dtype.storage, value), "little")
    return _get_narrow_bits(value, dtype)


def _get_narrow_bits(value: Any, dtype: _dtypes.DType) -> int:
    """For the floats that `struct` lacks."""
    import torch

    if dtype not in _dtypes.TORCH_NAMES:
        raise TypeError(f"PyTorch has no {dtype.name}")
    torch_dtype = getattr(torch, _dtypes.TORCH_NAMES[dtype])
    # PyTorch converts a number that is too large without a word.
    is_infinity = math.isinf(value) and dtype.name in ("bf16", "f8E5M2")
    if abs(value) > torch.finfo(torch_dtype).max and not is_infinity:
        raise ValueError(f"{value} does not fit {dtype.name}")
    rounded = torch.tensor([value], dtype=torch_dtype)
    return int.from_bytes(rounded.view(torch.uint8).tolist(), "little")


@functools.cache
def _check_dtype(tensor_dtype: object, wanted: str) -> None:
    given = _dtypes.of_torch(tensor_dtype)
    if not given.stands_for(_dtypes.BY_NAME.get(wanted, given)):
        raise TypeError(f"the kernel takes {wanted}, but the tensor holds {given.name}")


def _get_address(tensor: Any, argument: Argument, devices: set[int]) -> int:
    if not _dtypes.is_tensor(tensor):
        raise TypeError(f"the kernel takes a tensor, not {type(tensor).__name__}")
    if not tensor.is_cuda:
        raise ValueError(f"the tensor is on {tensor.device}, not on a GPU of NVIDIA or AMD")
    _check_dtype(tensor.dtype, argument.dtype)
    if argument._sizes != _ANY_SIZE:
        size = tensor.untyped_storage().nbytes() - tensor.storage_offset() * tensor.element_size()
        least, most = argument._sizes
        if not least <= size <= most:
            raise ValueError(
                f"the kernel assumes {least} to {most} bytes, but the tensor has {size}"
            )
    devices.add(tensor.get_device())
    return int(tensor.data_ptr())


def _pack(value: Any, argument: Argument, devices: set[int]) -> Any:
    """What kiln_launch takes the address of."""
    if argument.kind == "pointer":
        return ctypes.c_void_p(None if value is None else _get_address(value, argument, devices))
    if argument.kind == "descriptor":
        is_view = _dtypes.is_descriptor(value)
        address = _get_address(value.base if is_view else value, argument, devices)
        shape, strides = value.shape, value.strides if is_view else value.stride()
        if not len(shape) == len(strides) == argument.length:
            raise ValueError(f"the kernel takes {argument.length} dimensions, not {len(shape)}")
        array = ctypes.c_int64 * argument.length
        return Descriptor(address, array(*shape), array(*strides))
    dtype = _dtypes.BY_NAME[argument.dtype]
    if argument.kind == "scalar":
        return ctypes.c_uint64(_get_bits(value, dtype))
    if len(value) != argument.length:
        raise ValueError(f"the kernel takes {argument.length} values, not {len(value)}")
    lanes = (_get_bits(lane, dtype).to_bytes(dtype.size, "little") for lane in value)
    return ctypes.create_string_buffer(b"".join(lanes))


def _as_dim3(sizes: int | Sequence[int]) -> Dim3:
    axes = list(map(operator.index, sizes if isinstance(sizes, Sequence) else [sizes]))
    if not 1 <= len(axes) <= 3 or min(axes) < 0 or max(axes) >= 1 << 31:
        raise ValueError(f"a grid or a block has one to three sizes below 2^31, not {sizes}")
    return Dim3(*[*axes, 1, 1][:3])


@functools.cache
def _open_device(index: int) -> ctypes.c_void_p:
    """The GPU in the context that PyTorch uses, for the rest of the process."""
    import torch

    if torch.version.hip:
        return create(library().kiln_device_from_hip, index)
    driver, device, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_void_p()
    if code := (
        driver.cuInit(0)
        or driver.cuDeviceGet(ctypes.byref(device), index)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
    ):
        raise Error(f"cannot use GPU {index}: CUDA error {code}")
    return create(library().kiln_device_from_cuda, context)


class _Code:
    """A bundle in the runtime. Its modules stay loaded, as a graph may still launch them."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self.handle = handle
        self.modules: dict[int, ctypes.c_void_p] = {}
        weakref.finalize(self, library().kiln_bundle_destroy, handle)

    def get_module(self, gpu: int) -> ctypes.c_void_p:
        if gpu not in self.modules:
            self.modules[gpu] = create(library().kiln_module_load, _open_device(gpu), self.handle)
        return self.modules[gpu]


class Kernel:
    """`kernel[grid](*arguments)` queues it on PyTorch's current stream, on its tensors' GPU."""

    def __init__(self, code: _Code, index: int) -> None:
        self._code, self._index = code, index
        info = library().kiln_bundle_kernel(code.handle, index).contents
        self.name: str = info.name.decode(errors="replace")
        self.arguments = tuple(map(self._describe, range(info.argument_count)))

    def _describe(self, position: int) -> Argument:
        info = library().kiln_bundle_argument(self._code.handle, self._index, position).contents
        name, sizes = info.name.decode(errors="replace"), (info.min_bytes, info.max_bytes)
        return Argument(name, _KINDS[info.kind], info.type.decode(), info.length, sizes)

    def __getitem__(self, grid: int | Sequence[int]) -> Callable[..., None]:
        return functools.partial(self._launch, _as_dim3(grid))

    def _launch(self, grid: Dim3, *values: Any, block: int | Sequence[int] | None = None) -> None:
        import torch

        if len(values) != len(self.arguments):
            names = ", ".join(argument.name or argument.kind for argument in self.arguments)
            raise TypeError(
                f"{self.name} takes {len(self.arguments)} arguments ({names}), not {len(values)}"
            )
        devices: set[int] = set()
        packed = []
        for index, argument in enumerate(self.arguments):
            try:
                packed.append(_pack(values[index], argument, devices))
            except (TypeError, ValueError, OverflowError, struct.error) as error:
                kind = ValueError if isinstance(error, ValueError | OverflowError) else TypeError
                raise kind(f"{self.name}, argument {index} ('{argument.name}'): {error}") from None
        if len(devices) > 1:
            raise ValueError(f"{self.name} has tensors on several GPUs: {sorted(devices)}")
        gpu = devices.pop() if devices else torch.cuda.current_device()
        # The public way to the stream takes longer than the launch.
        module, stream = self._code.get_module(gpu), torch._C._cuda_getCurrentRawStream(gpu)
        addresses = (ctypes.c_void_p * len(packed))(*map(ctypes.addressof, packed))
        threads = None if block is None else _as_dim3(block)
        launch = library().kiln_launch
        check(launch(module, self._index, stream, grid, threads, addresses, len(packed)))


class Bundle(Mapping[str, Kernel]):
    """Compiled kernels, by name. `load` makes one."""

    def __init__(self, code: _Code) -> None:
        count = library().kiln_bundle_kernel_count(code.handle)
        kernels = [Kernel(code, index) for index in range(count)]
        self._kernels = {kernel.name: kernel for kernel in kernels}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            raise KeyError(f"no kernel '{name}'; the bundle has {', '.join(self._kernels)}")
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._kernels)

    def __len__(self) -> int:
        return len(self._kernels)


def load(source: str | os.PathLike[str] | bytes) -> Bundle:
    """Reads a bundle from a file, or from its bytes. A GPU is first needed at a launch."""
    if isinstance(source, bytes):
        return Bundle(_Code(create(library().kiln_bundle_from_memory, source, len(source))))
    return Bundle(_Code(create(library().kiln_bundle_from_file, os.fsencode(source))))
