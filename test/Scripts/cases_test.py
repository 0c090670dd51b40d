import json
import tempfile
import unittest
from pathlib import Path

import numpy as np

from utils.cases import difference, find_cases, judge
from utils.dtypes import decode, encode


def differs(got: list[float], want: list[float], dtype: str, precision: str | None = None) -> bool:
    return difference(encode(got, dtype), encode(want, dtype), dtype, precision) is not None


class DtypesTest(unittest.TestCase):
    def test_known_bits(self) -> None:
        self.assertEqual(encode([1, -2, 1e9], "f8E4M3FN").tolist(), [0x38, 0xC0, 0x7E])
        self.assertEqual(decode(np.array([1, 0x7B], "u1"), "f8E5M2").tolist(), [2**-16, 57344])
        self.assertEqual(encode([1, -np.inf], "bf16").tolist(), [0x3F80, 0xFF80])

    def test_ties_round_to_even(self) -> None:
        self.assertEqual(decode(encode([17, 19], "f8E4M3FN"), "f8E4M3FN").tolist(), [16, 20])
        self.assertEqual(decode(encode([257, 259], "bf16"), "bf16").tolist(), [256, 260])


class DifferenceTest(unittest.TestCase):
    def test_integers_are_exact(self) -> None:
        self.assertTrue(differs([2**60 + 1], [2**60], "i64"))
        self.assertTrue(differs([255], [254], "ui8"))

    def test_tolerance_follows_the_precision(self) -> None:
        self.assertFalse(differs([1.0001], [1], "f32"))
        self.assertTrue(differs([1.001], [1], "f32"))
        self.assertFalse(differs([1.001], [1], "f32", "tf32"))
        self.assertTrue(differs([1.000001], [1], "f32", "exact"))
        self.assertFalse(differs([1.125], [1], "f8E4M3FNUZ"))
        self.assertTrue(differs([-0.0], [0.0], "f32", "exact"))

    def test_a_small_value_is_judged_by_its_neighbours(self) -> None:
        self.assertFalse(differs([0.005, 100], [0, 100], "f32"))
        self.assertTrue(differs([0.005, 1], [0, 1], "f32"))

    def test_special_values_must_coincide(self) -> None:
        self.assertFalse(differs([np.nan, np.inf], [np.nan, np.inf], "f32"))
        for got, want in [(np.nan, 1), (1, np.nan), (1e38, np.inf), (-np.inf, np.inf)]:
            self.assertTrue(differs([got], [want], "f32"))


class JudgeTest(unittest.TestCase):
    def test_each_buffer_is_judged(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        buffer = {"dtype": "i32", "count": 1, "fill": 7}
        (folder / "launch.json").write_text(json.dumps({"args": [buffer, 5, buffer]}))
        (folder / "case.json").write_text("{}")
        np.save(folder / "expected2.npy", encode([8], "i32"))
        (case,) = find_cases(folder)
        self.assertEqual(judge(case, folder), "argument 0 was not saved")

        for first, last, fault in [
            (7, 8, None),
            (6, 8, "argument 0 is an input, but was changed"),
            (7, 7, "argument 2 has 1 of 1 wrong: [0] is 7, not 8"),
        ]:
            np.save(folder / "arg0.npy", encode([first], "i32"))
            np.save(folder / "arg2.npy", encode([last], "i32"))
            self.assertEqual(judge(case, folder), fault)
