"""Reads bundles. The extension module launches their kernels."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kiln._runtime import Family, Kernel, read_bytes, read_file


class Bundle(Mapping[str, Any]):
    """Each name's `Kernel`, or its `Family` of specializations. `load` makes one."""

    def __init__(self, kernels: Iterable[Kernel | Family]) -> None:
        self._kernels = {kernel.name: kernel for kernel in kernels}

    def __getitem__(self, name: str) -> Any:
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
        return Bundle(read_bytes(source))
    return Bundle(read_file(os.fsencode(source)))
