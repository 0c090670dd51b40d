"""Traced arithmetic gives Python's values when the runtime evaluates it."""

import math
import unittest

from mocks import load, main, printed_by

import kiln
from kiln._symbolic import Symbol, ceildiv, explore, get_text, next_power_of_2, without_branches

SOURCE = "tt.func public @k(%a: i32, %b: i32) { tt.return }"
FUNCTIONS = [
    lambda a, b: 90 + (a - 40) // b + (a - 40) % b - -a % 7,
    lambda a, b: ceildiv(a, b) + math.ceil(a / 4) + math.ceil(100 / b) + (a << 2) + (a >> 1),
    lambda a, b: 2 if a else 3,
    lambda a, b: (a % 4 and b) or 9,
    lambda a, b: 1 + (a > b) + 2 * (a >= 5 >= b) + 4 * (a in (0, 33)) + 8 * (a != b),
    lambda a, b: max(a, 1, b) + without_branches(min)(a, b),
    lambda a, b: next_power_of_2(a) + 1,
]


class Test(unittest.TestCase):
    def test_every_path_agrees_with_python(self):
        code = kiln.compile(SOURCE, "sm_80")
        for function in FUNCTIONS:

            def run(path, function=function):
                return get_text(function(Symbol(path, "arg(0)", 33), Symbol(path, "arg(1)", 5)))

            paths = list(explore(run))
            grid = " + ".join(f"({path.guard}) * {text}" for path, text in paths)
            family = load(code, grid=grid)["k"]
            for a, b in (0, 1), (5, 5), (8, 3), (33, 5), (50, 70), (64, 2), (65, 9):
                line = printed_by(lambda a=a, b=b, family=family: family(a, b))
                # A path that has assumed a range says nothing outside it.
                if paths[0][0].pins and not 32 < a <= 64:
                    self.assertEqual(line, "")
                else:
                    self.assertIn(f"grid={function(a, b)},", line, grid)

    def test_what_a_plan_cannot_compute_has_no_result(self):
        numbers = lambda a: a * 0.5, lambda a: a / 2 > 1, lambda a: a < 1 << 64
        for function in int, str, hash, lambda a: [0][a], *numbers:
            ((_, result),) = explore(lambda path, f=function: f(Symbol(path, "arg(0)", 0)))
            self.assertIsNone(result)

    def test_a_loop_ends_the_search(self):
        def halve(path):
            size = Symbol(path, "arg(0)", 8)
            while size != 1:
                size //= 2
            return size

        self.assertIsNone(list(explore(halve))[-1][1])


if __name__ == "__main__":
    main()
