"""Saves launches as cases: folders that `kiln run --check` takes."""

import contextlib
import json
import math
import os
import re
import shutil
import threading
import warnings
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kiln import _dtypes
from kiln._intercept import Call, find_tensors, intercept
from kiln._ir import find_inputs
from kiln._options import FLAGS, get_flags

_OPTIONS = ["num_warps", "num_stages", "num_ctas", "maxnreg", "debug", "triton_version"]


def _get_flags(call: Call) -> list[str]:
    return [f"--{flag}" for flag in get_flags(call.options)]


def _as_json(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, int | float | str) else str(value)


def describe_kernel(call: Call) -> dict[str, Any]:
    """The contents of case.json."""
    names = [*_OPTIONS, *(option for option, _, _ in FLAGS)]
    facts = {
        "name": call.name,
        "num_warps": call.options.get("num_warps"),
        "flags": _get_flags(call),
        "options": {name: call.options[name] for name in names if name in call.options},
        "folded": {name: _as_json(value) for name, value in call.folded.items()},
    }
    if re.search(r"inputPrecision = tf32\b", call.ir):
        facts["precision"] = "tf32"
    return facts


def describe_launch(call: Call) -> tuple[dict[str, Any], dict[int, Any]]:
    """The launch file of `call`, and the tensor of each argument that brings a new buffer.

    A buffer is a tensor's whole storage, since a kernel may reach beyond the view that it gets.
    """
    entries: list[Any] = []
    tensors: dict[int, Any] = {}
    owners: dict[int, int] = {}
    for index, value in enumerate(call.arguments):
        if not find_tensors(value):
            entries.append(_as_json(value))
            continue
        (tensor,) = find_tensors(value)
        start = tensor.untyped_storage().data_ptr()
        # Empty storages share the address zero, but no memory.
        owner = owners.setdefault(start, index) if start else index
        entry: dict[str, Any]
        if owner == index:
            tensors[index] = tensor
            entry = {"dtype": _dtypes.of_torch(tensor.dtype).name, "file": f"arg{index}.npy"}
            offset, rest = tensor.storage_offset(), 0
        else:
            entry = {"same_as": owner}
            first = tensors[owner]
            offset, rest = divmod(_address(tensor) - _address(first), first.element_size())
        if rest:
            raise TypeError(f"argument {index} points inside an element of argument {owner}")
        if offset:
            entry["offset"] = offset
        if _dtypes.is_descriptor(value):
            entry |= _describe_view(value)
        entries.append(entry)
    return {"grid": [int(size) for size in call.grid], "args": entries}, tensors


def _describe_view(descriptor: Any) -> dict[str, Any]:
    view: dict[str, Any] = {"shape": list(descriptor.shape), "strides": list(descriptor.strides)}
    if getattr(descriptor, "padding", "zero") != "zero":
        view["padding"] = descriptor.padding
    if getattr(descriptor, "round_f32_to_tf32", False):
        view["round_f32_to_tf32"] = True
    return view


def _address(tensor: Any) -> int:
    """Unlike `data_ptr`, this holds for an empty view too."""
    start = tensor.untyped_storage().data_ptr()
    return int(start + tensor.storage_offset() * tensor.element_size())


def _read_buffer(tensor: Any) -> NDArray[Any]:
    import torch

    # The kernel may be on any stream.
    if tensor.device.type != "cpu":
        torch.accelerator.synchronize(tensor.device)
    copy: NDArray[Any] = _dtypes.view_bytes(tensor).to("cpu", copy=True).numpy()
    return copy.view(_dtypes.of_torch(tensor.dtype).storage)


def identify(call: Call, launch: dict[str, Any], tensors: dict[int, Any]) -> Hashable:
    """Equal for launches that differ only in their data, and in floats."""
    integers = [entry for entry in launch["args"] if not isinstance(entry, float)]
    sizes = [tensor.untyped_storage().nbytes() for tensor in tensors.values()]
    return call.ir, json.dumps([launch["grid"], integers, sizes, _get_flags(call)])


def _write_json(path: Path, value: dict[str, Any]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n")


class _Recorder:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.cases: list[Path] = []
        self.seen: set[Hashable] = set()
        self.lock = threading.Lock()

    def make_folder(self, name: str) -> Path:
        """Numbers follow on from the cases that are there, so that none is overwritten."""
        numbers = (re.match(r"\d+(?=-)", path.name) for path in self.root.iterdir())
        number = max((int(match[0]) for match in numbers if match), default=0) + 1
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)[:80]
        folder = self.root / f"{number:03}-{stem}"
        folder.mkdir()
        return folder

    def record(self, call: Call) -> None:
        try:
            launch, tensors = describe_launch(call)
        except TypeError as error:
            warnings.warn(f"kiln.capture leaves out {call.name}: {error}", stacklevel=1)
            call.run()
            return
        with self.lock:
            key = identify(call, launch, tensors)
            if key in self.seen:
                call.run()
                return
            folder = self.make_folder(call.name)
            try:
                _save(call, launch, tensors, folder)
            except BaseException:
                shutil.rmtree(folder)
                raise
            self.seen.add(key)
            self.cases.append(folder)


def _save(call: Call, launch: dict[str, Any], tensors: dict[int, Any], folder: Path) -> None:
    # An output that already held its results must not be taken for an input, which is checked
    # bit for bit.
    inputs = find_inputs(call.ir, len(call.arguments))
    outputs = {
        entry.get("same_as", index)
        for index, entry in enumerate(launch["args"])
        if isinstance(entry, dict) and index not in inputs
    }
    initial = {index: _read_buffer(tensor) for index, tensor in tensors.items()}
    call.run()
    for index, before in initial.items():
        np.save(folder / f"arg{index}.npy", before)
        after = _read_buffer(tensors[index])
        if index in outputs or not np.array_equal(before.view(np.uint8), after.view(np.uint8)):
            np.save(folder / f"expected{index}.npy", after)

    (folder / "kernel.ttir").write_text(call.ir, encoding="utf-8")
    _write_json(folder / "case.json", describe_kernel(call))
    _write_json(folder / "launch.json", launch)


@contextlib.contextmanager
def capture(directory: str | os.PathLike[str]) -> Iterator[list[Path]]:
    """Saves each Triton kernel that runs inside, torch.compile's too, as a case in `directory`.

    A kernel is saved once for each grid and each set of integers and sizes. The list that this
    yields gains each case's folder.
    """
    recorder = _Recorder(Path(directory).absolute())
    with intercept(recorder.record):
        yield recorder.cases
