import os
import time
import unittest
from collections.abc import Callable

from benchmarks.isolation import call_all, call_in_turn


class IsolationTest(unittest.TestCase):
    def test_a_failure_spares_the_other_calls(self) -> None:
        calls: list[Callable[[], object]] = [
            lambda: time.sleep(60),
            lambda: os._exit(3),
            lambda: os.environ["NO SUCH"],
            lambda: 42,
        ]
        results = [str(result) for result in call_all(calls, jobs=2, timeout=1.5)]
        self.assertEqual(results, ["timed out", "crashed", "KeyError: 'NO SUCH'", "42"])

    def test_calls_in_turn_share_a_process_until_one_fails(self) -> None:
        calls: list[Callable[[], object]] = [os.getpid, os.getpid, lambda: os._exit(3), os.getpid]
        first, second, crash, last = call_in_turn(calls, timeout=60)
        self.assertEqual((first, str(crash)), (second, "crashed"))
        self.assertIsInstance(last, int)
        self.assertNotIn(last, (first, os.getpid()))
