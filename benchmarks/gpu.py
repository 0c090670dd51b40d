"""Buffers, timing and comparison on the GPU, through PyTorch."""

import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from utils import tools
from utils.cases import Json, agrees, tolerance, typical_size
from utils.dtypes import STORAGE, is_float

DEVICE = "cuda"

FLUSH_BYTES = 256 << 20
MIN_SAMPLES, MAX_SAMPLES = 5, 101

TORCH_TYPES = {
    "i1": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E5M2": torch.float8_e5m2,
    "bf16": torch.bfloat16,
    "f16": torch.float16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def _sample(launch: Callable[[], object], count: int) -> list[float]:
    """The sorted times of `count` launches, with the L2 cache overwritten before each."""
    flush = torch.empty(FLUSH_BYTES // 4, dtype=torch.int32, device=DEVICE)
    events = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
    # Nothing waits inside the loop, so the host stays ahead and its own time is not measured.
    for start, end in events:
        flush.zero_()
        start.record()
        launch()
        end.record()
    torch.cuda.synchronize()
    return sorted(start.elapsed_time(end) for start, end in events)


def median_ms(launch: Callable[[], object], budget_ms: float = 100) -> float:
    """Times `launch` as `kiln-launch --bench` does: an estimate, a warm-up, the measurement."""
    launch()
    times = _sample(launch, 1)
    for round_ms in (budget_ms / 4, budget_ms):
        times = _sample(launch, min(max(int(round_ms / times[0]), MIN_SAMPLES), MAX_SAMPLES) | 1)
    return times[len(times) // 2]


def kiln_ms(bundle: Path, launch_file: Path) -> float:
    output = tools.run("kiln-launch", bundle, "--launch", launch_file, "--bench")
    return float(json.loads(output)["median_ms"])


def copy_ms(traffic: int) -> float:
    """The time of a device copy that reads and writes `traffic` bytes in all."""
    source = torch.randint(256, [traffic // 2], dtype=torch.uint8, device=DEVICE)
    destination = torch.empty_like(source)
    return median_ms(lambda: destination.copy_(source))


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A place for the buffers that go to and from kiln-launch: in memory, if there is room."""
    has_room = Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free > 8 << 30
    return tempfile.TemporaryDirectory(prefix="kiln-", dir="/dev/shm" if has_room else None)


def save(path: Path, tensor: torch.Tensor, dtype: str) -> None:
    np.save(path, tensor.view(torch.uint8).cpu().numpy().view(STORAGE[dtype]))


def load(path: Path, dtype: str) -> torch.Tensor:
    stored = np.load(path, mmap_mode="c").ravel().view(np.uint8)
    return torch.from_numpy(stored).to(DEVICE).view(TORCH_TYPES[dtype])


def make_buffer(argument: Json, folder: Path) -> torch.Tensor:
    """The initial contents of a launch file's buffer."""
    dtype = argument["dtype"]
    if "file" in argument:
        return load(folder / argument["file"], dtype)
    count, fill = argument["count"], argument["fill"]
    if fill == "normal":
        return torch.randn(count, device=DEVICE).to(TORCH_TYPES[dtype])
    value = (
        torch.tensor(float(fill), dtype=torch.float64) if is_float(dtype) else torch.tensor(fill)
    )
    return value.to(TORCH_TYPES[dtype]).to(DEVICE).repeat(count)


def count_wrong(
    got: torch.Tensor, want: torch.Tensor, dtype: str, precision: str | None, fill: object
) -> int:
    """The number of elements that differ by more than a case's results may."""
    if torch.equal(got.view(torch.uint8), want.view(torch.uint8)):
        return 0
    if not is_float(dtype):
        return int((got != want).sum())
    # An odd step does not keep to the same columns of a matrix.
    sample = want[:: want.numel() >> 18 | 1].double().cpu().numpy()
    relative, typical = tolerance(dtype, precision), typical_size(sample, fill)
    pieces = zip(got.split(1 << 26), want.split(1 << 26), strict=True)
    return sum(int((~agrees(a.double(), b.double(), relative, typical)).sum()) for a, b in pieces)
