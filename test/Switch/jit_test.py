"""@triton.jit and @triton.autotune under the switch."""

import os
import threading
import warnings
from unittest import mock

import machine
import samples
import torch
import triton
import triton.language as tl
from machine import compiled, launched
from triton.experimental import gluon
from triton.tools.tensor_descriptor import TensorDescriptor

import kiln

X = torch.arange(100.0)


def cover(arguments):
    return (triton.cdiv(arguments["n"], arguments["BLOCK"]),)


class Switch(machine.TestCase):
    def scale(self, function, **options):
        y = torch.zeros(100)
        kernel = function[cover](X, y, 3.0, 100, **options)
        self.assert_equal(y, 3 * X)
        return kernel

    def test_neither_compiler_loads_the_others_code(self):
        function = samples.make_scale()
        for _ in range(2):
            self.assertIn("ttgir", self.scale(function).asm)
            kiln.enable()
            for each in function, samples.make_scale():  # From memory, and from the disk.
                kernel = self.scale(each)
                self.assertEqual(set(kernel.asm), {"source", "ttir", "kiln", "ptx", "cubin"})
            kiln.disable()
            self.assertIn("ttgir", self.scale(samples.make_scale()).asm)
        self.assertEqual([who for who, _ in launched], ["Triton", "Kiln", "Kiln", "Triton"] * 2)
        self.assertEqual(compiled, [("sm_90a", set())])

    def test_chips_and_options(self):
        kiln.enable()
        self.scale(samples.make_scale(), enable_fp_fusion=False, launch_pdl=True)
        self.use_chip(machine.MI300)
        kernel = self.scale(samples.make_scale(), launch_cooperative_grid=True, waves_per_eu=2)
        self.assertEqual(compiled, [("sm_90a", {"no_fma", "pdl"}), ("gfx942", {"cooperative"})])
        self.assertEqual(kernel.metadata.target, machine.MI300)
        self.assertIn("hsaco", kernel.asm)

    def test_source_lines(self):
        kiln.enable()
        self.assertIn("samples.py", self.scale(samples.make_scale()).asm["ptx"])
        self.set_environment(TRITON_DISABLE_LINE_INFO="1")
        self.assertNotIn("samples.py", self.scale(samples.make_scale()).asm["ptx"])

    def test_only_debugging_tests_for_overflow(self):
        kiln.enable()
        self.assertIn("overflow detected", self.scale(samples.make_scale(), debug=True).asm["ttir"])
        self.assertNotIn("2147483647", self.scale(samples.make_scale()).asm["source"])

    def test_descriptors_on_every_chip(self):
        kiln.enable()
        x = torch.randn(6, 16)
        for target in machine.CHIPS:
            self.use_chip(target)
            y = torch.zeros(8, 16)
            source = TensorDescriptor.from_tensor(x, [8, 16], padding="nan")
            samples.make_tiles()[1,](source, TensorDescriptor.from_tensor(y, [8, 16]))
            self.assert_equal(y, torch.cat([2 * x, torch.full([2, 16], torch.nan)]))

    def test_kernels_that_know_their_warps(self):
        @triton.jit
        def number_threads(out, num_warps: tl.constexpr):
            index = tl.arange(0, tl.extra.cuda.num_threads())
            thread = tl.inline_asm_elementwise(
                "mov.u32 $0, %tid.x;", "=r,r", [index], tl.int32, True, 1
            )
            tl.store(out + index, thread + num_warps)

        kiln.enable()
        for warps in 1, 16:
            kernel = number_threads.warmup(torch.int32, num_warps=warps, grid=(1,))
            self.assertIn(f".reqntid {32 * warps}", kernel.asm["ptx"])
            self.assertIn(f"tensor<{32 * warps}xi32>", kernel.asm["ttir"])

    def test_a_host_finds_room_for_a_block(self):
        @triton.jit
        def product(x, SIZE: tl.constexpr):
            x += tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)
            tl.store(x, tl.dot(tl.load(x), tl.load(x)))

        kiln.enable()
        for kernel in (
            samples.make_scale().warmup(X, X, 1.0, 9, num_warps=32, grid=(1,)),
            product.warmup(torch.float16, 128, num_warps=32, grid=(1,)),
        ):
            kernel._init_handles()
            self.assertGreater(65536 // (kernel.n_regs * 32 * 32), 0)
            self.assertGreater(232448 // kernel.metadata.shared, 0)

    def test_a_file_of_ir(self):
        path = self.folder / "scale.ttir"
        signature = {"source": "*fp32", "destination": "*fp32", "factor": 3.0, "n": "i32"}
        path.write_text(kiln.get_ir(samples.make_scale(), signature))
        kiln.enable()
        y = torch.zeros(100)
        triton.compile(str(path))[2, 1, 1](X, y, 100)
        self.assert_equal(y, 3 * X)
        self.assertEqual(launched, [("Kiln", "scale")])

    def test_other_releases(self):
        for library, version in (triton, "3.5.1"), (triton, "3.10.0"), (torch, "2.9.1+cu128"):
            message = f"triton 3.6 to 3.9 and torch 2.10 to 2.16, but this is .* {version[:5]}"
            with mock.patch.object(library, "__version__", version):
                self.assertRaisesRegex(kiln.Error, message, kiln.enable)
        self.assertNotIn("KILN", os.environ)


class Fallbacks(machine.TestCase):
    def check(self, launch, reason):
        kiln.enable()
        with mock.patch.dict(os.environ, KILN_STRICT="1"):
            self.assertRaisesRegex(kiln.Error, reason, launch, 4)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            launch(4)
            launch(4)
        (ours,) = [str(each.message) for each in caught if "Kiln" in str(each.message)]
        self.assertRegex(ours, reason)
        self.assertEqual([who for who, _ in launched], ["Triton"] * 2)

    def test_a_refusal(self):
        reason = r"Kiln cannot take refused: .* error: .*\n.*samples.py:\d+:\d+: note"
        self.check(lambda n: samples.make_refused()[1,](torch.ones(n)), reason)

    def test_gluon(self):
        @gluon.jit
        def low(n):
            pass

        self.check(low[1,], "low: it is written in Gluon")

    def test_ttgir(self):
        path = self.folder / "k.ttgir"
        path.write_text(samples.make_scale().warmup(X, X, 2.0, 9, grid=(1,)).asm["ttgir"])
        self.check(lambda n: triton.compile(str(path))[1, 1, 1](X, X, 1.0, n), "is not Triton IR")


class Autotuning(machine.TestCase):
    def test_only_tiles_are_tried_and_only_once(self):
        kiln.enable()
        choices = []
        for trials in 2, 0:
            tuned, y = samples.make_tuned(), torch.zeros(100)
            launched.clear()
            tuned[cover](X, y, 3.0, 100)
            self.assert_equal(y, 3 * X)
            choices.append(tuned.best_config.kwargs)
            self.assertEqual(tuned.configs_timings[tuned.best_config], [1 / 2] * 3)
            self.assertEqual((len(compiled), len(launched)), (2, trials + 1))
        self.assertEqual(*choices)

    def find_tried(self, n, *settings):
        """The settings of a matmul that get a trial. Nothing is simulated."""
        names = "TILE", "STEP", "ORDER"
        configs = [triton.Config(dict(zip(names, each, strict=True))) for each in settings]
        tuned, matrix = triton.autotune(configs, ["n"])(samples.make_matmul()), X.half()
        kiln.enable()
        with (
            mock.patch("machine.execute"),
            mock.patch.object(torch.Tensor, "is_pinned", return_value=True),
        ):
            tuned[lambda meta: [triton.cdiv(n, meta["TILE"])] * 2](matrix, matrix, matrix, n)
        self.assertEqual(len(launched), len(tuned.configs_timings) + 1)
        return [tuple(config.kwargs.values()) for config in tuned.configs_timings]

    def test_tiles_that_become_the_same_plan_get_one_trial(self):
        tried = self.find_tried(2048, (32, 32, 0), (128, 64, 0), (64, 32, 0))
        self.assertEqual(tried, [(128, 64, 0)])

    def test_the_tile_that_others_become_gets_their_trial(self):
        """The stand-in GPU has five compute units, which nine such tiles suit."""
        self.assertEqual(self.find_tried(384, (32, 32, 0), (128, 64, 0)), [(128, 64, 0)])

    def test_tiles_that_a_small_launch_keeps_are_all_tried(self):
        settings = [(32, 64, 0), (64, 64, 0), (128, 64, 0)]
        self.assertEqual(self.find_tried(64, *settings), settings)

    def test_settings_that_are_no_tile_sizes_are_all_tried(self):
        tried = self.find_tried(2048, (32, 32, 0), (32, 32, 1), (64, 32, 1))
        self.assertEqual(tried, [(32, 32, 0), (64, 32, 1)])

    def test_a_grid_from_a_heuristic_is_launched_only_in_trials(self):
        @triton.autotune(
            [triton.Config({"BLOCK": size}) for size in (16, 32)], ["n"], restore_value=["x"]
        )
        @triton.heuristics({"grid": cover})
        @triton.jit
        def increment(x, n, BLOCK: tl.constexpr):
            i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
            tl.store(x + i, tl.load(x + i, i < n) + 1, i < n)

        x = X.clone()
        kiln.enable()
        increment[None](x, 100)
        self.assert_equal(x, X + 1)

    def test_compilations_overlap(self):
        both, compile = threading.Barrier(2, timeout=60), kiln.compile
        kiln.enable()
        with (
            mock.patch("kiln.compile", lambda *a, **k: (both.wait(), compile(*a, **k))[1]),
            mock.patch("os.sched_getaffinity", return_value={0, 1}),
        ):
            samples.make_tuned()[cover](X, torch.zeros(100), 3.0, 100)

    def test_triton_makes_its_own_choice(self):
        configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
        tuned = triton.autotune(configs, key=["n"])(samples.make_scale())
        kiln.enable()
        tuned[cover](X, torch.zeros(100), 3.0, 100)
        kiln.disable()
        tuned[cover](X, torch.zeros(100), 3.0, 100)
        self.assertEqual([who for who, _ in launched], ["Kiln", "Triton", "Triton", "Triton"])

    def test_warps_that_the_source_reads_are_tried(self):
        @triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[])
        @triton.jit
        def count(out, num_warps: tl.constexpr):
            tl.store(out, num_warps)

        kiln.enable()
        count[1,](out := torch.zeros(1))
        self.assertEqual((out.item(), len(launched)), (count.best_config.num_warps, 3))

    def test_arguments_are_reset_without_a_trial(self):
        configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
        tuned = triton.autotune(configs, [], reset_to_zero=["destination"])(samples.make_scale())
        kiln.enable()
        tuned[1,](X, y := torch.ones(4), 2.0, 2)
        self.assertEqual(y.tolist(), [0, 2, 0, 0])

    def test_refused_configurations_are_dropped(self):
        configs = [triton.Config({"REFUSE": refuse}) for refuse in (False, True)]
        self.set_environment(KILN_STRICT="1")
        kiln.enable()
        triton.autotune(configs, [], restore_value=["x"])(samples.make_refused())[1,](
            x := torch.ones(4)
        )
        self.assertEqual((x[0], launched), (4, [("Kiln", "refused")] * 2))

    def test_triton_tries_all_warps_of_a_kernel_that_falls_to_it(self):
        configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
        tuned = triton.autotune(configs, key=["n"])(samples.make_scale())
        kiln.enable()
        self.enterContext(warnings.catch_warnings(action="ignore"))
        with mock.patch("kiln._triton.backend._find_obstacle", return_value="a test says so"):
            for n in 3, 5:
                tuned[1,](X, torch.zeros(100), 3.0, n)
        self.assertEqual([who for who, _ in launched], ["Triton"] * 6)

    def test_an_assigned_benchmarker_is_used(self):
        kiln.enable()
        tuned = samples.make_tuned()
        tuned.do_bench = mock.Mock(return_value=[1] * 3)
        tuned[cover](X, torch.zeros(100), 3.0, 100)
        self.assertEqual(tuned.do_bench.call_count, 2)


if __name__ == "__main__":
    machine.install()
    machine.main()
