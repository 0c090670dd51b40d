import unittest
from xml.etree import ElementTree

from benchmarks.chart import COLOURS, Result, draw, read_results, tabulate
from utils.cases import Json


def row(contestant: str, ms: float | None, detail: str = "", error: str | None = None) -> Json:
    return {"contestant": contestant, "detail": detail, "ms": ms, "error": error}


PEERS = [row("Triton", 3.0, "4 warps"), row("copy", 1.0), row("PyTorch", None, error="none")]


class ChartTest(unittest.TestCase):
    def test_the_default_bundle_stands_for_kiln(self) -> None:
        rows = [row("Kiln", 1.5), row("Kiln", 1.2, "w8"), *PEERS]
        results = read_results({"a": {"flops": 0, "rows": rows}, "b": {"flops": 1, "rows": rows}})
        self.assertEqual(
            tabulate(results).splitlines()[2:],
            ["| a | 1.500 | 3.000 | 1.000 | 1.50 | 2.00 | 25% |"],
        )

    def test_a_wrong_result_is_not_hidden(self) -> None:
        rows = [row("Kiln", 1.5), row("Kiln", None, "w8", "3 differ"), *PEERS]
        with self.assertRaisesRegex(SystemExit, "a failed: 3 differ"):
            read_results({"a": {"flops": 0, "rows": rows}})

    def test_bars_are_to_scale_and_names_stay_text(self) -> None:
        svg = ElementTree.fromstring(draw([Result("<a&b>", 1.5, 3.0, 1.0, None)], "H100"))
        widths = {shape.get("fill"): float(shape.get("width", 0)) for shape in svg}
        self.assertEqual(widths[COLOURS["Triton"]], 2 * widths[COLOURS["Kiln"]])
        self.assertIn("<a&b>", [shape.text for shape in svg])
