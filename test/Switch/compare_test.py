"""KILN_COMPARE, with Kiln's side on the simulator and made-up times."""

import json
from unittest import mock

import machine
import samples
import torch
import triton
import triton.language as tl

import kiln
from kiln import _compare
from kiln._intercept import intercept


def time_launches(launches, prepare):
    for launch in launches:
        prepare()
        launch()
    return [10.0, 25.0]


class Test(machine.TestCase):
    def setUp(self):
        super().setUp()
        self.fault = lambda: None
        self.timer = mock.Mock(wraps=time_launches)
        self.enterContext(mock.patch.multiple(_compare, time_launches=self.timer, bind=self.bind))
        self.enterContext(mock.patch.object(_compare, "_on_stream"))
        self.path = self.folder / "rows.jsonl"
        self.comparison = _compare.Comparison(self.path)
        self.enterContext(intercept(self.comparison))

    def bind(self, code, call):
        return lambda: (machine.execute(call, "sim:sm_90a"), self.fault())

    def read(self, key):
        return [json.loads(line)[key] for line in self.path.read_text().splitlines()]

    def test_an_update_in_place_happens_once(self):
        x, scale = torch.ones(50), samples.make_scale()
        for _ in range(2):
            scale[1,](x, x, 2.0, 50)
        self.assert_equal(x, torch.full([50], 4.0))
        self.assertEqual(self.read("status"), ["agrees"] * 2)
        self.assertEqual((self.read("kiln_us"), self.timer.call_count), ([10, 10], 1))
        self.assertRegex(_compare.tabulate(self.comparison.rows), r"2 +50.0 +20.0 +2.50 .* scale")

    def test_faults_are_found_and_not_kept(self):
        x, y, scale = torch.ones(50), torch.full([5000], 1e30), samples.make_scale()
        for self.fault in (
            lambda: y[:50].mul_(1.05),
            lambda: y[7].fill_(torch.nan),
            lambda: y[60].fill_(0),
            lambda: x[3].fill_(0),
        ):
            y.fill_(1e30)
            scale[1,](x, y, 2.0, 50)
            self.assertEqual((x.sum(), y[:50].sum(), y[60]), (50, 100, y[61]))
        self.assertEqual(self.read("status"), ["differs"] * 4)
        self.assertIn("differs: scale", _compare.tabulate(self.comparison.rows))

    def test_one_wrong_integer_counts(self):
        x = torch.ones(64, dtype=torch.int32)
        self.fault = lambda: x[0].add_(1)
        samples.make_scale()[1,](x, x, 1000, 64)
        self.assertEqual(self.read("status"), ["differs"])

    def test_trials_are_left_out(self):
        configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
        triton.autotune(configs, key=[])(samples.make_scale())[1,](*torch.ones(2, 8), 2.0, 8)
        self.assertEqual(self.read("kernel"), ["scale"])

    def test_what_cannot_be_compared_still_runs(self):
        @triton.jit
        def indirect(table, flag):
            tl.store(tl.load(table).to(tl.pointer_type(tl.float32)), 1.0, flag)

        samples.make_refused()[1,](x := torch.ones(4))
        indirect[1,](torch.zeros(1, dtype=torch.int64), False)
        self.assertEqual((x[0], len(machine.launched)), (4, 2))
        self.assertEqual(self.read("status"), ["refused", "skipped"])
        self.set_environment(KILN_STRICT="1")
        self.assertRaisesRegex(kiln.Error, "cannot take", samples.make_refused()[1,], x)


if __name__ == "__main__":
    machine.install()
    machine.main()
