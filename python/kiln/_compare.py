"""KILN_COMPARE: repeats each of Triton's launches with Kiln, on the same IR and tensors."""

import atexit
import contextlib
import dataclasses
import json
import math
import os
import re
import statistics
import sys
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import kiln
from kiln._dtypes import is_descriptor, view_bytes
from kiln._intercept import Call, find_tensors, intercept
from kiln._options import compile_for_triton, get_flags
from kiln._progress import show_progress
from kiln._runtime import Device, Launcher
from kiln._settings import Refusal, raise_if_strict

TOLERANCE = 0.02
SAMPLES = 15
# A sum that cancels is all rounding, so smaller values count as this large.
_NOISE = 1e-6
_FLUSH_BYTES = 256 << 20
_CHUNK_BYTES = 64 << 20
Launch = Callable[[], object]


@dataclasses.dataclass
class Row:
    """One launch, as a line of the file."""

    kernel: str
    grid: Sequence[int]
    integers: Sequence[int]
    bytes: int
    status: str
    """One of "agrees", "differs", "refused", "skipped" and "failed"."""
    reason: str | None = None
    difference: float | None = None
    triton_us: float | None = None
    kiln_us: float | None = None


class Buffers:
    """The storages of a launch's tensors, with their contents at one time."""

    def __init__(self, tensors: Iterable[Any]) -> None:
        storages = {each.untyped_storage().data_ptr(): each for each in tensors if each.numel()}
        self.tensors = list(storages.values())
        self.copies = [view_bytes(tensor).clone() for tensor in self.tensors]

    def find_changed(self) -> list[Any]:
        pairs = zip(self.tensors, self.copies, strict=True)
        return [tensor for tensor, copy in pairs if not view_bytes(tensor).equal(copy)]

    def get_copy(self, tensor: Any) -> Any:
        return next(c for t, c in zip(self.tensors, self.copies, strict=True) if t is tensor)

    def restore(self, tensors: Iterable[Any]) -> None:
        for tensor in tensors:
            view_bytes(tensor).copy_(self.get_copy(tensor))


def _measure_difference(got: Any, want: Any, before: Any, dtype: Any) -> float:
    """Compares bytes as elements, of which only those count that either launch changed.

    For floats this is |got - want| / |want|, or 1 if NaNs or infinities differ. For integers it is
    the share that differs.
    """
    import torch

    if got.equal(want):
        return 0.0
    bits = getattr(torch, f"int{8 * min(dtype.itemsize, 8)}")
    whole = len(got) - len(got) % dtype.itemsize
    error = size = 0.0
    for chunks in zip(*(x[:whole].split(_CHUNK_BYTES) for x in (got, want, before)), strict=True):
        a, b, old = (chunk.view(bits) for chunk in chunks)
        changed = (a != old) | (b != old)
        if not dtype.is_floating_point:
            error, size = error + int((a != b).sum()), size + int(changed.sum())
            continue
        a, b = (x.view(dtype).double().where(changed, 0) for x in (a, b))
        finite = a.isfinite() & b.isfinite()
        if not (finite | (a == b) | (a.isnan() & b.isnan())).all():
            return 1.0
        error += float((a - b).where(finite, 0).square().sum())
        size += float(b.where(finite, 0).square().sum()) + _NOISE**2 * int(changed.sum())
    share = min(1.0, error / size) if size else 1.0
    return math.sqrt(share) if dtype.is_floating_point else share


def time_launches(launches: Sequence[Launch], prepare: Launch) -> list[float]:
    """The median microseconds of each. They take turns, and start with nothing in the L2 cache."""
    import torch

    flush = torch.empty(_FLUSH_BYTES // 4, dtype=torch.int32, device="cuda")
    samples: list[list[Any]] = [[] for _ in launches]
    torch.cuda._sleep(5_000_000)  # The host gets ahead, so that its time is not measured.
    for _ in range(SAMPLES):
        for launch, events in zip(launches, samples, strict=True):
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            prepare()
            flush.zero_()
            start.record()
            launch()
            end.record()
            events.append((start, end))
    torch.cuda.synchronize()
    return [round(1e3 * statistics.median(a.elapsed_time(b) for a, b in s), 2) for s in samples]


def bind(code: kiln.Kernel, call: Call, *extra: Any) -> Launch:
    """The launch of Kiln's `code` with the call's values, and `extra` ones."""
    from triton.runtime import driver

    device = Device.get(call.options["backend_name"], driver.active.get_current_device())
    values = [*call.values, *extra]
    launcher = Launcher(code, device, ["tensordesc" * is_descriptor(each) for each in values])
    x, y, z = call.grid
    return lambda: launcher(x, y, z, call.stream, None, None, None, None, None, *values)


def _find_obstacle(call: Call, code: kiln.Kernel) -> str | None:
    """Why running it twice would harm the program."""
    pairs = zip(code.arguments, call.arguments, strict=True)
    has_address = any(a.kind == "pointer" and isinstance(v, int) and v for a, v in pairs)
    if has_address or re.search(r"tt\.int_to_ptr|!tt\.ptr<!tt\.ptr", call.ir):
        return "it reaches memory that is in none of its tensors, and so cannot be restored"
    return "it prints" if "tt.print " in call.ir else None


class Comparison:
    """Handles launches for `intercept`. The program goes on with Triton's results."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(path)
        self.rows: list[Row] = []
        self.codes: dict[Hashable, kiln.Kernel | Refusal] = {}
        self.times: dict[Hashable, list[float]] = {}
        self.lock = threading.Lock()
        # A path that cannot be written fails before the work.
        open(self.path, "a").close()

    def compile(self, call: Call, key: Hashable) -> kiln.Kernel:
        if key not in self.codes:
            try:
                with show_progress(f"compiling {call.name}"):
                    bundle = compile_for_triton(call.ir, call.options)
                (self.codes[key],) = kiln.load(bundle).values()
            except kiln.CompileError as error:
                self.codes[key] = Refusal(f"Kiln cannot take {call.name}: {error}")
        if isinstance(code := self.codes[key], Refusal):
            raise code
        return code

    def measure(self, call: Call, launch: Launch, row: Row, key: Hashable) -> None:
        before = Buffers(find_tensors(tuple(call.values)))
        launch()
        kilns = Buffers(before.find_changed())
        before.restore(kilns.tensors)
        call.run()
        written = list({id(t): t for t in [*kilns.tensors, *before.find_changed()]}.values())
        row.difference, row.status = 0.0, "agrees"
        for tensor in written:
            old = before.get_copy(tensor)
            got = kilns.get_copy(tensor) if any(tensor is t for t in kilns.tensors) else old
            difference = _measure_difference(got, view_bytes(tensor), old, tensor.dtype)
            row.difference = max(row.difference, difference)
            if difference > (TOLERANCE if tensor.dtype.is_floating_point else 0):
                row.status = "differs"
        del kilns
        if key not in self.times:
            # Triton's runs last, and so leaves its results.
            self.times[key] = time_launches([launch, call.run], lambda: before.restore(written))
        row.kiln_us, row.triton_us = self.times[key]

    def describe(self, call: Call) -> Row:
        integers = [value for value in call.arguments if isinstance(value, int)]
        views = {t.data_ptr(): t for t in find_tensors(tuple(call.values))}.values()
        size = sum(min(view.nbytes, view.untyped_storage().nbytes()) for view in views)
        return Row(call.name, list(map(int, call.grid)), integers, size, "skipped")

    def compare(self, call: Call, row: Row) -> None:
        key = call.ir, call.options["arch"], call.options["num_warps"], *get_flags(call.options)
        try:
            code = self.compile(call, key)
            row.reason = _find_obstacle(call, code)
            if not row.reason:
                with _on_stream(call.stream):
                    self.measure(call, bind(code, call), row, (key, *row.grid, *row.integers))
                return
        except kiln.Error as error:
            row.status, row.reason = "refused", str(error)
            raise_if_strict(Refusal(row.reason))
        call.run()

    def __call__(self, call: Call) -> None:
        with self.lock:
            row = self.describe(call)
            try:
                self.compare(call, row)
            except Exception as error:
                if row.status != "refused":
                    row.status, row.reason = "failed", str(error)
                raise
            finally:
                self.rows.append(row)
                with open(self.path, "a") as file:
                    file.write(json.dumps(dataclasses.asdict(row)) + "\n")


def _on_stream(stream: int | None) -> Any:
    """Makes the launch's stream the one on which buffers are copied."""
    import torch

    return torch.cuda.stream(torch.cuda.ExternalStream(stream) if stream else None)


def tabulate(rows: Sequence[Row]) -> str:
    """The times of each kernel's launches added up, the longest first, and then what went wrong."""
    timed = [row for row in rows if row.triton_us is not None]
    groups: dict[str, list[Row]] = {}
    for row in timed:
        groups.setdefault(row.kernel, []).append(row)

    def add_up(group: list[Row]) -> tuple[float, float]:
        return sum(r.triton_us or 0 for r in group), sum(r.kiln_us or 0 for r in group)

    lines = ["launches  Triton, us    Kiln, us  speed-up  difference  kernel"]
    ordered = sorted(groups.items(), key=lambda item: add_up(item[1]), reverse=True)
    for name, group in [*ordered, ("(all)", timed)] if timed else []:
        (theirs, ours), difference = add_up(group), max(r.difference or 0 for r in group)
        speedup = theirs / ours if ours else math.nan
        lines.append(
            f"{len(group):8} {theirs:11.1f} {ours:11.1f} {speedup:9.2f} {difference:11.1e}  {name}"
        )
    faults = {(row.kernel, row.status): row.reason for row in rows if row.status != "agrees"}
    for (name, status), reason in faults.items():
        lines.append(f"{status}: {name}: {reason or 'the results are not the same as with Triton'}")
    return "\n".join(lines)


def compare_until_exit(path: str) -> None:
    comparison, process = Comparison(path), os.getpid()
    stack = contextlib.ExitStack()
    stack.enter_context(intercept(comparison))

    @atexit.register
    def finish() -> None:
        stack.close()
        if comparison.rows and os.getpid() == process:
            print(tabulate(comparison.rows), file=sys.stderr)
