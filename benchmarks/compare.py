"""Times a folder of cases on a GPU: Kiln, Triton on the same IR, PyTorch and a device copy.

docs/benchmarks.md describes the method.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import torch
import triton

from benchmarks import gpu, library, triton_peer
from benchmarks.isolation import Failure, call_all, call_one
from benchmarks.triton_peer import Config
from utils import tools
from utils.bundles import compile_bundles, find_bundles
from utils.cases import Case, Json, find_cases, report

Buffers = dict[int, torch.Tensor]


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
    def convert(index: int, argument: object) -> object:
        if isinstance(argument, dict):
            return buffers[argument.get("same_as", index)][argument.get("offset", 0) :]
        return float(argument) if isinstance(argument, str) else argument

    return [convert(*entry) for entry in enumerate(case.launch["args"])]


def write_launch(case: Case, buffers: Buffers, folder: Path) -> Path:
    """Writes a launch file that gives Kiln the same random inputs as Triton."""
    launch = case.launch
    for index, argument in case.buffers():
        if "file" in argument or argument["fill"] == "normal":
            path = folder / f"input{index}.npy"
            gpu.save(path, buffers[index], argument["dtype"])
            kept = {key: argument[key] for key in argument.keys() - {"count", "fill"}}
            launch["args"][index] = kept | {"file": path.name}
    (folder / "launch.json").write_text(json.dumps(launch))
    return folder / "launch.json"


def check_and_time(case: Case, bundle: Path, launch_file: Path, expected: Buffers) -> float:
    out = launch_file.with_name("out")
    shutil.rmtree(out, ignore_errors=True)
    tools.run("kiln-launch", bundle, "--launch", launch_file, "--out", out)
    for index, argument in case.buffers():
        dtype, precision = argument["dtype"], case.facts.get("precision")
        got = gpu.load(out / f"arg{index}.npy", dtype)
        if wrong := gpu.count_wrong(got, expected[index], dtype, precision, argument.get("fill")):
            raise RuntimeError(f"{wrong} of argument {index}'s {got.numel()} differ from Triton's")
    return gpu.kiln_ms(bundle, launch_file)


def measure(
    case: Case, configs: Sequence[Config], capability: int, bundles: dict[str, Path], folder: Path
) -> list[Row]:
    torch.manual_seed(0)
    buffers = {index: gpu.make_buffer(argument, case.folder) for index, argument in case.buffers()}
    launch_file = write_launch(case, buffers, folder)

    # Timing runs a kernel many times, and one may accumulate or work in place.
    copies = {index: buffer.clone() for index, buffer in buffers.items()}
    arguments = kernel_arguments(case, copies)
    best = triton_peer.fastest(case, configs, capability, arguments)
    launch = triton_peer.launcher(case, best, capability)
    launch(*kernel_arguments(case, buffers))
    torch.cuda.synchronize()

    rows = [
        attempt("Kiln", label, partial(check_and_time, case, bundle, launch_file, buffers))
        for label, bundle in bundles.items()
    ] or [Row("Kiln", error="no bundle")]
    rows.append(Row("Triton", str(best), gpu.median_ms(partial(launch, *arguments))))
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


def compile_with_triton(cases: Sequence[Case], capability: int) -> dict[Case, list[Config]]:
    """Compiles on all cores, and returns the configurations that worked."""
    triton_peer.prepare_to_fork()
    jobs = [(case, config) for case in cases for config in triton_peer.configs(case)]
    calls = [partial(triton_peer.fill_cache, *job, capability) for job in jobs]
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
    with gpu.scratch_folder() as scratch:
        if not options.bundles:
            options.bundles = Path(scratch)
            target = f"sm_{capability}{'a' if capability >= 90 else ''}"
            report(compile_bundles(cases, target, {}, options.bundles))
        print(f"{'case':<53}{'ms':>8}{'vs Triton':>10}{'GB/s':>7}{'TFLOP/s':>9}", flush=True)
        for case in cases:
            bundles = find_bundles(case, options.bundles)
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                call = partial(measure, case, configs[case], capability, bundles, Path(folder))
                result = call_one(call, options.timeout)
            rows = [Row("all", error=str(result))] if isinstance(result, Failure) else result
            print_rows(case, rows)
            failed |= any(row.error and row.contestant != "PyTorch" for row in rows)
            # Written after each case, so that a run that is cut short leaves its results.
            results[case.name] = case.facts | {"rows": [asdict(row) for row in rows]}
            options.json.write_text(json.dumps(machine | {"cases": results}, indent=1) + "\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
