"""Reads folders of cases and judges results. docs/testing.md describes the format."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from utils.dtypes import Array, decode, is_float

Json = dict[str, Any]

# The relative error that each precision allows.
TOLERANCE = {
    "f64": 1e-11,
    "f32": 1e-4,
    "tf32": 8e-3,
    "f16": 4e-3,
    "bf16": 2e-2,
    "f8E4M3FN": 0.13,
    "f8E4M3FNUZ": 0.13,
    "f8E5M2": 0.26,
    "f8E5M2FNUZ": 0.26,
}


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path

    @property
    def kernel(self) -> Path:
        gpu_dialect = self.folder / "kernel.mlir"
        return gpu_dialect if gpu_dialect.exists() else self.folder / "kernel.ttir"

    @property
    def launch_file(self) -> Path:
        return self.folder / "launch.json"

    @property
    def launch(self) -> Json:
        return _read_json(self.launch_file)

    @property
    def facts(self) -> Json:
        return _read_json(self.folder / "case.json")

    @property
    def flags(self) -> list[str]:
        """Those of Kiln's that the kernel's meaning depends on."""
        return list(self.facts.get("flags", []))

    def buffers(self) -> Iterator[tuple[int, Json]]:
        """The arguments that own memory, with their positions."""
        for index, argument in enumerate(self.launch["args"]):
            if isinstance(argument, dict) and "dtype" in argument:
                yield index, argument


def _read_json(path: Path) -> Json:
    return dict(json.loads(path.read_bytes()))


def find_cases(root: Path, only: Sequence[str] = ()) -> list[Case]:
    """The cases under `root`, named by their paths in it, that match a glob of `only` if given."""
    folders = sorted(launch.parent for launch in root.resolve().rglob("launch.json"))
    cases = [Case(str(Path(*f.parts[len(root.resolve().parts) :] or [f.name])), f) for f in folders]
    cases = [case for case in cases if not only or any(map(Path(case.name).match, only))]
    if not cases:
        raise SystemExit(f"error: no cases under {root}" + (f" match {only}" if only else ""))
    return cases


def tolerance(dtype: str, precision: str | None) -> float:
    if precision == "exact" or not is_float(dtype):
        return 0.0
    return max(TOLERANCE[dtype], TOLERANCE[precision or dtype])


def typical_size(values: Array, fill: object) -> float:
    """The upper quartile of the magnitudes that a kernel wrote, zeros and huge ones apart."""
    magnitudes = np.abs(values[values != fill])
    magnitudes = magnitudes[(magnitudes > 0) & (magnitudes < 1e30)]
    return float(np.quantile(magnitudes, 0.75)) if magnitudes.size else 0.0


def agrees(got: Any, want: Any, relative: float, typical: float) -> Any:
    """Where two float arrays, numpy's or PyTorch's, are close or are both NaN.

    A sum that cancels keeps the rounding errors of its terms, so a small value may be off by as
    much as a typical one.
    """
    close = (abs(want) < math.inf) & (abs(got - want) <= relative * (abs(want) + typical))
    return close | (got == want) | ((got != got) & (want != want))


def difference(
    got: Array, want: Array, dtype: str, precision: str | None = None, fill: object = 0
) -> str | None:
    """Says how two buffers, as .npy files store them, differ by more than is allowed."""
    if got.nbytes != want.nbytes:
        return f"has {got.nbytes} bytes, not {want.nbytes}"
    if got.tobytes() == want.tobytes():
        return None
    got, want = decode(got, dtype), decode(want, dtype)
    if is_float(dtype):
        with np.errstate(all="ignore"):
            right = agrees(got, want, tolerance(dtype, precision), typical_size(want, fill))
        if precision == "exact":
            right &= np.isnan(want) | (np.signbit(got) == np.signbit(want))
    else:
        right = got == want
    wrong = np.flatnonzero(~right)
    if not wrong.size:
        return None
    at = wrong[0]
    return f"has {wrong.size} of {want.size} wrong: [{at}] is {got[at]}, not {want[at]}"


def _change(got: Array, argument: Json, folder: Path) -> str | None:
    """Says whether a buffer has lost its initial contents."""
    if "file" in argument:
        same = got.tobytes() == np.load(folder / argument["file"]).tobytes()
    else:
        values, fill = decode(got, argument["dtype"]), argument.get("fill", 0)
        same = values.size == argument["count"] and bool(np.all(values == fill))
    return None if same else "is an input, but was changed"


def judge(case: Case, out: Path) -> str | None:
    """Says what is wrong with the buffers that a launch of `case` left in `out`, if anything."""
    precision = case.facts.get("precision")
    for index, argument in case.buffers():
        result, expected = out / f"arg{index}.npy", case.folder / f"expected{index}.npy"
        if not result.exists():
            return f"argument {index} was not saved"
        got = np.load(result)
        if expected.exists():
            want = np.load(expected)
            fault = difference(got, want, argument["dtype"], precision, argument.get("fill", 0))
        else:
            fault = _change(got, argument, case.folder)
        if fault:
            return f"argument {index} {fault}"
    return None


def report(verdicts: dict[str, str | None]) -> int:
    """Prints the faults and a count, and returns an exit status."""
    faults = {name: fault for name, fault in verdicts.items() if fault}
    for name, fault in faults.items():
        print(f"FAIL {name}: {fault}")
    print(f"{len(verdicts) - len(faults)} passed, {len(faults)} failed", flush=True)
    return 1 if faults else 0
