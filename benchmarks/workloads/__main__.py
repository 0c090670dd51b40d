"""Compares Kiln with Triton on every launch of real workloads, each in a process of its own."""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import chart
from benchmarks.workloads import report


def spawn(name: str, options: argparse.Namespace) -> int:
    command = [sys.executable, "-m", "benchmarks.workloads", "--out", options.out, "--child", name]
    (options.out / f"{name}.jsonl").unlink(missing_ok=True)
    with (options.out / f"{name}.log").open("w") as log:
        status = subprocess.run(
            ["timeout", str(options.timeout), *command],
            stdout=log,
            stderr=log,
            # Triton must do the tuning. Threads of Inductor's own would be too many.
            env={
                **os.environ,
                "KILN": "0",
                "KILN_COMPARE": "",
                "TORCHINDUCTOR_COMPILE_THREADS": "1",
            },
        ).returncode
    print(f"{name}: {'failed' if status else 'done'}", file=sys.stderr, flush=True)
    return status


def measure_all(options: argparse.Namespace) -> None:
    from benchmarks.workloads import catalog, measure

    names = [n for n in catalog.WORKLOADS if any(fnmatch.fnmatch(n, glob) for glob in options.only)]
    if not names:
        raise SystemExit(f"error: no workload matches; there are {', '.join(catalog.WORKLOADS)}")
    options.out.mkdir(parents=True, exist_ok=True)
    rates = measure.measure_rates()
    with ThreadPoolExecutor(options.jobs) as pool:
        statuses = dict(zip(names, pool.map(lambda name: spawn(name, options), names), strict=True))
    (options.out / "run.json").write_text(json.dumps({"rates": rates, "statuses": statuses}))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.workloads", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("build/workloads"), help="the run's folder"
    )
    parser.add_argument("--only", nargs="+", default=["*"], metavar="GLOB")
    parser.add_argument("--jobs", type=int, default=4, help="workloads at once")
    parser.add_argument("--timeout", type=int, default=1800, help="seconds for each workload")
    parser.add_argument("--kernels", action="store_true", help="print a row for each kernel")
    parser.add_argument("--report", action="store_true", help="only print the folder's last run")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        from benchmarks.workloads import measure

        measure.run(options.child, options.out)
        return 0
    if not options.report:
        measure_all(options)
    run = report.Run.read(options.out)
    print(report.tabulate(run.get_kernels() if options.kernels else run.get_workloads()))
    print(run.summarize())
    if run.rows:
        title = f"Time as a multiple of the floor, on an {run.rates['gpu']}"
        (options.out / "chart.svg").write_text(chart.draw(run.get_workloads(), title))
    return bool(run.faults)


if __name__ == "__main__":
    sys.exit(main())
