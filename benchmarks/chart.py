"""Makes a table and a chart of the cases that memory limits, from benchmarks.compare's JSON."""

import argparse
import json
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from utils.cases import Json

COLOURS = {"Kiln": "#c8501e", "Triton": "#8a94a0"}


@dataclass(frozen=True)
class Result:
    """Milliseconds. `tuned` is the best of Kiln's bundles, if there are several."""

    name: str
    kiln: float
    triton: float
    floor: float
    tuned: float | None


def read_results(cases: Json) -> list[Result]:
    """Refuses a run with a failure, which a chart would hide."""
    results = []
    for name, case in cases.items():
        if case["flops"]:
            continue
        rows = [row for row in case["rows"] if row["contestant"] != "PyTorch"]
        if errors := [row["error"] for row in rows if row["error"]]:
            raise SystemExit(f"error: {name} failed: {errors[0]}")
        kiln = {row["detail"]: row["ms"] for row in rows if row["contestant"] == "Kiln"}
        others = {row["contestant"]: row["ms"] for row in rows}
        tuned = min(kiln.values()) if len(kiln) > 1 else None
        results.append(Result(name, kiln[""], others["Triton"], others["copy"], tuned))
    if not results:
        raise SystemExit("error: no case is limited by memory")
    return results


def tabulate(results: Sequence[Result]) -> str:
    heads = "case", "Kiln, ms", "Triton, ms", "copy, ms", "Kiln / copy", "speed-up", "tuning gains"
    rows = [heads, ("---", *["---:"] * (len(heads) - 1))]
    rows += [
        (
            each.name,
            *(f"{ms:.3f}" for ms in (each.kiln, each.triton, each.floor)),
            f"{each.kiln / each.floor:.2f}",
            f"{each.triton / each.kiln:.2f}",
            f"{each.kiln / each.tuned - 1:.0%}" if each.tuned else "",
        )
        for each in results
    ]
    columns = len(heads) if any(each.tuned for each in results) else len(heads) - 1
    return "\n".join(f"| {' | '.join(row[:columns])} |" for row in rows)


def draw(results: Sequence[Result], title: str) -> str:
    """An SVG of each time as a multiple of its floor."""
    left, top, span, bar, pitch = 190, 56, 500, 11, 30
    longest = math.ceil(max(max(each.kiln, each.triton) / each.floor for each in results))
    bottom = top + pitch * len(results)
    shapes = []

    def rectangle(x: float, y: float, width: float, height: float, colour: str) -> None:
        size = f'width="{width:.1f}" height="{height}"'
        shapes.append(f'<rect x="{x:.1f}" y="{y}" {size} fill="{colour}"/>')

    def label(x: float, y: float, text: str, anchor: str = "start") -> None:
        shapes.append(f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>')

    width, height = left + span + 50, bottom + 26
    rectangle(0, 0, width, height, "white")
    label(left, 20, title)
    for index, (contestant, colour) in enumerate(COLOURS.items()):
        rectangle(left + 80 * index, 31, bar, bar, colour)
        label(left + 80 * index + bar + 5, 41, contestant)
    for multiple in range(1, longest + 1):
        x = left + span * multiple / longest
        rectangle(x, top - 4, 1, bottom - top + 4, "#dddddd")
        label(x, bottom + 16, str(multiple), "middle")
    for index, each in enumerate(results):
        y = top + pitch * index
        label(left - 8, y + bar + 4, each.name, "end")
        for ms, colour in zip((each.kiln, each.triton), COLOURS.values(), strict=True):
            length = span * ms / each.floor / longest
            rectangle(left, y, length, bar, colour)
            label(left + length + 4, y + bar - 1, f"{ms / each.floor:.2f}")
            y += bar + 1
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
        ' font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, *shapes, "</svg>", ""])


def draw_bandwidth(results: Sequence[Result], gpu: str) -> str:
    return draw(results, f"Time as a multiple of a device copy's, on an {gpu}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    run = json.loads(options.json.read_text())
    results = read_results(run["cases"])
    print(tabulate(results))
    if options.chart:
        options.chart.write_text(draw_bandwidth(results, run["gpu"]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
