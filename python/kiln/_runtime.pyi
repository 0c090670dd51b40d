"""kiln-c/Runtime.h, and the conversion of Python's values to a kernel's arguments."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, final

from kiln._types import Argument, Binary, Variant

_Grid: TypeAlias = int | Sequence[int]
_Signature: TypeAlias = Sequence[str | _Signature]

version: str

def read_bytes(bundle: bytes) -> list[Kernel | Family]: ...
def read_file(path: bytes) -> list[Kernel | Family]: ...

@final
class Device:
    """A GPU in the context that PyTorch uses. It stays open for the rest of the process."""

    @staticmethod
    def get(runtime: str, index: int) -> Device:
        """`runtime` is "cuda" or "hip"."""
    @property
    def description(self) -> str: ...
    @property
    def target(self) -> str | None:
        """The best one to compile for, as "sm_90a"."""

@final
class Kernel:
    """`kernel[grid](*arguments)` queues it on PyTorch's current stream, on its tensors' GPU."""

    @property
    def name(self) -> str: ...
    @property
    def arguments(self) -> tuple[Argument, ...]: ...
    @property
    def constants(self) -> dict[str, bool | int | float | str | None]: ...
    @property
    def variants(self) -> tuple[Variant, ...]: ...
    @property
    def binaries(self) -> tuple[Binary, ...]: ...
    def __getitem__(self, grid: _Grid, /) -> KernelOnGrid: ...

@final
class KernelOnGrid:
    def __call__(self, *arguments: Any, block: _Grid | None = None) -> None: ...

@final
class Family:
    """Kernels of one name. `family(*arguments)` launches the one that suits them, on its own grid.

    `family[grid](*arguments)` takes the caller's. A constant may be left out if that leaves no
    doubt.
    """

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> tuple[str, ...]: ...
    @property
    def specializations(self) -> tuple[Kernel, ...]: ...
    def choose(self, *arguments: Any, **keywords: Any) -> Kernel:
        """The one that a call would launch."""
    def __call__(self, *arguments: Any, **keywords: Any) -> None: ...
    def __getitem__(self, grid: _Grid, /) -> FamilyOnGrid: ...

@final
class FamilyOnGrid:
    def __call__(self, *arguments: Any, **keywords: Any) -> None: ...

def describe_chip(name: bytes) -> tuple[str, int]:
    """The chip's own name and the size of its subgroups."""

def write_recording(path: bytes, parts: list[tuple[bytes, bytes]]) -> None:
    """Each part is a bundle of one kernel, and JSON with the manifest's fields to set in that."""

@final
class Recording:
    """A bundle from which kernels are taken one by one."""

    def __init__(self, path: bytes) -> None: ...
    @property
    def notes(self) -> list[str]:
        """For each kernel."""
    def extract(self, index: int, chip: str) -> bytes | None:
        """A bundle of one plain kernel for one chip."""

@final
class Launcher:
    """Loads a kernel on a device, and takes its arguments as Triton's launchers do."""

    def __init__(self, kernel: Kernel, device: Device, signature: _Signature) -> None:
        """`signature` has Triton's type for each argument, and a tuple of types for a tuple.

        A "constexpr" is skipped, and a "tensordesc<...>" also gives its sizes and strides.
        """
    def __call__(
        self,
        grid_x: int,
        grid_y: int,
        grid_z: int,
        stream: int | None,
        function: object,
        kernel_metadata: object,
        launch_metadata: object,
        enter_hook: Callable[[Any], object] | None,
        exit_hook: Callable[[Any], object] | None,
        *arguments: Any,
    ) -> None: ...
    def preview(self, grid: Sequence[int], *arguments: Any) -> tuple[Variant | None, int]:
        """What a call would run, unless its grid is empty, and the number of its blocks."""

@final
class Dispatcher:
    """Repeats a function's launches on one device, without binding or specialising in Python.

    Two calls are alike if they have the same keywords and constants, and no release of Triton
    would specialise their other arguments differently.
    """

    def __init__(
        self,
        parameters: Sequence[str],
        constexprs: Sequence[int],
        defaults: Mapping[str, object],
        classify_tensor: Callable[[Any], object] | None = None,
        scalars: Iterable[int] = (),
    ) -> None:
        """`classify_tensor` tells tensors apart by more than their type and alignment."""
    def remember(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], launcher: Launcher, result: object
    ) -> None:
        """Calls like this one will go to `launcher`. A call that has no hash is not remembered."""
    def launch(
        self,
        grid: Sequence[int] | Callable[[dict[str, Any]], Sequence[int]],
        stream: int | None,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> Any:
        """The remembered result; or None, with nothing launched, for a new kind of call."""
    def clear(self) -> None: ...
