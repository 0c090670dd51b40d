"""Times a folder of cases on a GPU: Kiln, Triton on the same IR, PyTorch and a device copy.

docs/benchmarks.md describes the method.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch
import triton

from benchmarks import chart, gpu, kiln_peer, library, triton_peer
from benchmarks.isolation import Failure, call_all, call_in_turn, call_one
from benchmarks.triton_peer import Config
from utils import tools
from utils.bundles import compile_bundles, find_bundles
from utils.cases import Case, Json, find_cases, report

Buffers = dict[int, torch.Tensor]

# A shorter time is largely the launch's.
LONG_MS = 0.02


@dataclass
class Row:
    """One contestant's time on one case, or why it has none."""

    contestant: str
    detail: str = ""
    ms: float | None = None
    error: str | None = None


def attempt(contestant: str, detail: str, measure: Callable[[], float]) -> Row:
    try:
        return Row(contestant, detail, ms=measure())
    except (RuntimeError, tools.ToolError) as error:
        return Row(contestant, detail, error=str(error))


def kernel_arguments(case: Case, buffers: Buffers) -> list[object]:
    entries = case.launch["args"]

    def locate(index: int) -> tuple[int, int]:
        """A pointer's buffer, and its offset there."""
        entry = entries[index]
        buffer, offset = locate(entry["same_as"]) if "same_as" in entry else (index, 0)
        return buffer, offset + entry.get("offset", 0)

    def convert(index: int, entry: object) -> object:
        if isinstance(entry, dict):
            buffer, offset = locate(index)
            return buffers[buffer][offset:]
        return float(entry) if isinstance(entry, str) else entry

    return [convert(*entry) for entry in enumerate(entries)]


def run_once(case: Case, launch: Callable[..., None], initial: Buffers) -> Buffers:
    buffers = {index: buffer.clone() for index, buffer in initial.items()}
    launch(*kernel_arguments(case, buffers))
    torch.cuda.synchronize()
    return buffers


def check(case: Case, got: Buffers, expected: Buffers) -> None:
    for index, argument in case.buffers():
        judging = argument["dtype"], case.facts.get("precision"), argument.get("fill")
        if wrong := gpu.count_wrong(got[index], expected[index], *judging):
            raise RuntimeError(
                f"{wrong} of argument {index}'s {got[index].numel()} differ from Triton's"
            )


def measure(
    case: Case, configs: Sequence[Config], capability: int, bundles: dict[str, Path]
) -> list[Row]:
    torch.manual_seed(0)
    initial = {index: gpu.make_buffer(argument, case.folder) for index, argument in case.buffers()}

    # Timing runs a kernel many times, and one may accumulate or work in place.
    copies = {index: buffer.clone() for index, buffer in initial.items()}
    arguments = kernel_arguments(case, copies)
    best = triton_peer.fastest(case, configs, capability, arguments)
    peer = triton_peer.launcher(case, best, capability)
    expected = run_once(case, peer, initial)

    def check_and_time(bundle: Path) -> float:
        launch = kiln_peer.launcher(case, bundle)
        check(case, run_once(case, launch, initial), expected)
        return gpu.median_ms(partial(launch, *arguments))

    rows = [
        attempt("Kiln", label, partial(check_and_time, bundle)) for label, bundle in bundles.items()
    ] or [Row("Kiln", error="no bundle")]
    if faults := [f"{row.detail}: {row.error}" for row in rows if "CUDA error" in str(row.error)]:
        raise RuntimeError(f"Kiln {faults[0]}")
    rows.append(Row("Triton", str(best), gpu.median_ms(partial(peer, *arguments))))
    rows.append(Row("copy", ms=gpu.copy_ms(case.facts["bytes"])))
    if entry := case.facts.get("library"):
        for name, call in library.CALLS[entry[0]](list(copies.values()), *entry[1:]).items():
            rows.append(attempt("PyTorch", name, partial(gpu.median_ms, call)))
    return rows


def print_rows(case: Case, rows: Sequence[Row]) -> None:
    triton_ms = next((row.ms for row in rows if row.contestant == "Triton"), None)
    for row in rows:
        line = f"{case.name:<25}{row.contestant:<8}{row.detail:<20}"
        if row.ms and triton_ms:
            line += (
                f"{row.ms:8.4f}{triton_ms / row.ms:9.2f}x{case.facts['bytes'] / row.ms / 1e6:7.0f}"
            )
            if case.facts["flops"] and row.contestant != "copy":
                line += f"{case.facts['flops'] / row.ms / 1e9:9.0f}"
        else:
            line += f"FAILED: {' '.join(str(row.error).split())[:200]}"
        print(line, flush=True)


def print_totals(results: Json) -> None:
    """Adds up the cases that are the launches of one program, if all have both times."""
    counts = {name: case["launches"] for name, case in results.items() if "launches" in case}
    times = {
        (name, row["contestant"]): row["ms"]
        for name in counts
        for row in results[name]["rows"]
        if row["ms"] and not (row["contestant"] == "Kiln" and row["detail"])
    }
    if not counts or any((name, "Kiln") not in times for name in counts):
        return
    ours, theirs = (
        sum(count * times[name, contestant] for name, count in counts.items())
        for contestant in ("Kiln", "Triton")
    )
    print(f"{sum(counts.values())} launches of {len(counts)} kernels:", end=" ")
    print(f"Kiln {ours:.3f} ms, Triton {theirs:.3f} ms")
    long = [name for name in counts if max(times[name, "Kiln"], times[name, "Triton"]) > LONG_MS]
    if ratios := {name: times[name, "Kiln"] / times[name, "Triton"] for name in long}:
        worst = max(ratios, key=ratios.__getitem__)
        print(f"Kiln's worst above {LONG_MS} ms: {worst}, {ratios[worst]:.3f} of Triton's time")


def compile_with_triton(cases: Sequence[Case], capability: int) -> dict[Case, list[Config]]:
    """Compiles on all cores, and returns the configurations that worked."""
    triton_peer.prepare_to_fork()
    jobs = [(case, config) for case in cases for config in triton_peer.configs(case)]
    # The first of a case's jobs takes longest, as it also builds the launcher that all share.
    firsts = {case: triton_peer.configs(case)[0] for case in cases}
    jobs.sort(key=lambda job: job[1] != firsts[job[0]])
    calls = [
        partial(triton_peer.fill_cache, case, config, capability, config == firsts[case])
        for case, config in jobs
    ]
    compiled: dict[Case, list[Config]] = {case: [] for case in cases}
    for (case, config), result in zip(jobs, call_all(calls, tools.CORES, 60), strict=True):
        if isinstance(result, Failure):
            print(f"Triton cannot compile {case.name} with {config}: {result!s:.80}")
        else:
            compiled[case].append(config)
    return compiled


def describe_machine() -> Json:
    major, minor = torch.cuda.get_device_capability()
    return {
        "gpu": torch.cuda.get_device_name(),
        "capability": 10 * major + minor,
        "triton": triton.__version__,
        "torch": str(torch.__version__),
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=Path(__file__).with_name("cases"))
    parser.add_argument("--bundles", type=Path, help="what utils.bundles wrote; else compile")
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--json", type=Path, default=Path("benchmarks.json"))
    parser.add_argument("--chart", type=Path, help="an SVG file for the cases that memory limits")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each case")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    cases = find_cases(options.cases, options.only)
    machine = call_one(describe_machine, options.timeout)
    if isinstance(machine, Failure):
        sys.exit(f"error: no GPU: {machine}")
    print("{gpu}, Triton {triton}, PyTorch {torch}".format(**machine), flush=True)
    capability = machine["capability"]
    configs = compile_with_triton(cases, capability)

    results: Json = {}
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        if not options.bundles:
            options.bundles = Path(scratch)
            target = f"sm_{capability}{'a' if capability >= 90 else ''}"
            report(compile_bundles(cases, target, {}, options.bundles))
        print(f"{'case':<53}{'ms':>8}{'vs Triton':>10}{'GB/s':>7}{'TFLOP/s':>9}", flush=True)
        calls = [
            partial(measure, case, configs[case], capability, find_bundles(case, options.bundles))
            for case in cases
        ]
        for case, result in zip(cases, call_in_turn(calls, options.timeout), strict=True):
            rows = [Row("all", error=str(result))] if isinstance(result, Failure) else result
            print_rows(case, rows)
            failed |= any(row.error and row.contestant != "PyTorch" for row in rows)
            # Written after each case, so that a run that is cut short leaves its results.
            results[case.name] = case.facts | {"rows": [asdict(row) for row in rows]}
            options.json.write_text(json.dumps(machine | {"cases": results}, indent=1) + "\n")
    print_totals(results)
    if options.chart:
        options.chart.write_text(chart.draw_bandwidth(chart.read_results(results), machine["gpu"]))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
