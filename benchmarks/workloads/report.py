"""Tables and a chart of a run's folder. This needs no GPU."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import chart
from utils.cases import Json


def add_up(name: str, rows: Iterable[Json], rates: Json) -> chart.Result:
    kiln = triton = floor = 0.0
    for row in rows:
        kiln, triton = kiln + row["kiln_us"], triton + row["triton_us"]
        estimate = max(row["bytes"] / rates["bytes"], row["operations"] / rates["operations"])
        # A kernel may touch only a part of its tensors.
        floor += min(estimate, row["kiln_us"], row["triton_us"])
    return chart.Result(name, kiln / 1e3, triton / 1e3, floor / 1e3, None)


@dataclass
class Run:
    rates: Json
    rows: dict[str, list[Json]]
    """Each workload's launches that were timed."""
    faults: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        facts = json.loads((folder / "run.json").read_text())
        run = cls(facts["rates"], {}, [])
        for name, status in sorted(facts["statuses"].items()):
            if status:
                run.faults.append(f"{name} ended with status {status}; see {folder / name}.log")
                continue
            rows = list(map(json.loads, (folder / f"{name}.jsonl").read_text().splitlines()))
            run.faults += dict.fromkeys(
                f"{name}, {row['kernel']}: {row['status']}: {row['reason'] or row['difference']}"
                for row in rows
                if row["status"] != "agrees"
            )
            if timed := [row for row in rows if row["kiln_us"]]:
                run.rows[name] = timed
        return run

    def get_workloads(self) -> list[chart.Result]:
        return [add_up(name, rows, self.rates) for name, rows in self.rows.items()]

    def get_kernels(self) -> list[chart.Result]:
        return [
            add_up(f"{name}: {kernel}", (r for r in rows if r["kernel"] == kernel), self.rates)
            for name, rows in self.rows.items()
            for kernel in dict.fromkeys(row["kernel"] for row in rows)
        ]

    def summarize(self) -> str:
        speedups = [each.triton / each.kiln for each in self.get_workloads()]
        mean = f"{statistics.geometric_mean(speedups):.2f}" if speedups else "unknown"
        where = f"on an {self.rates['gpu']} with Triton {self.rates['triton']}"
        lines = [f"The geometric mean of {len(speedups)} workloads is {mean}, {where}."]
        return "\n".join(lines + [f"FAULT: {fault}" for fault in self.faults])


def tabulate(results: Iterable[chart.Result]) -> str:
    lines = ["| | Triton, µs | Kiln, µs | floor, µs | speed-up |", "| --- |" + " ---: |" * 4]
    for each in results:
        times = " | ".join(f"{1e3 * ms:,.0f}" for ms in (each.triton, each.kiln, each.floor))
        lines.append(f"| {each.name} | {times} | {each.triton / each.kiln:.2f} |")
    return "\n".join(lines)
