"""torch.compile under the switch. Inductor is made to write Triton kernels for CPU tensors."""

import contextlib
import pickle
import warnings
from types import SimpleNamespace
from unittest import mock

import machine
import torch
import triton
from machine import compiled, launched
from torch._dynamo import device_interface
from torch._inductor import config
from torch._inductor.codecache import PyCodeCache
from torch._inductor.runtime import hints, triton_heuristics
from torch._inductor.runtime.benchmarking import benchmarker
from torch._inductor.select_algorithm import AlgorithmSelectorCache

import kiln

X = torch.randn(8, 40)


def install():
    machine.install()
    h100 = hints.DeviceProperties("cuda", 0, 132, 90, 9, 65536, 2048, 1024, 32)
    hints.DeviceProperties.create = lambda device: h100
    # Without a GPU, the keys of Inductor's graphs would leave out Triton's.
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_properties = lambda device: SimpleNamespace(gcnArchName="H100")
    triton.backends.backends["cpu"] = triton.backends.backends["kiln"]
    triton_heuristics.CachingAutotuner.get_device_interface = lambda tuner: mock.Mock()
    device_interface.DeviceGuard = lambda *arguments: contextlib.nullcontext()
    type(benchmarker).benchmark = lambda _, fn, *a, **k: machine.time_by_order(fn, None)[0]
    type(benchmarker).benchmark_cpu = type(benchmarker).benchmark
    config.cpu_backend = "triton"
    config.compile_threads = 1


def normalize(x):
    return (x.exp() * 2).softmax(1)


def find_tuners():
    values = (value for module in PyCodeCache.modules for value in vars(module).values())
    return [value for value in values if isinstance(value, triton_heuristics.CachingAutotuner)]


class Test(machine.TestCase):
    def setUp(self):
        super().setUp()
        torch._dynamo.reset()
        torch._inductor.utils.clear_caches()
        # Inductor's own launcher needs a GPU. Under the switch it must not be tried.
        self.static = self.enterContext(
            mock.patch.object(triton_heuristics.StaticTritonCompileResult, "can_statically_launch")
        )
        self.static.return_value = None
        self.addCleanup(kiln.disable)

    def check(self, function, x=X):
        """Returns the compilers whose kernels ran."""
        launched.clear()
        self.assert_equal(function(x), normalize(x))
        return {who for who, _ in launched}

    def test_a_compiled_function_follows_the_switch(self):
        function = torch.compile(normalize)
        for _ in range(2):  # The second time, graphs come from Inductor's cache.
            kiln.enable()
            self.static.reset_mock()
            self.assertEqual(self.check(function), {"Kiln"})
            self.static.assert_not_called()
            kiln.disable()
            self.assertEqual(self.check(function), {"Triton"})
        self.assertEqual(torch._dynamo.utils.counters["inductor"]["fxgraph_cache_hit"], 2)

    def test_a_recording_spares_compiling_and_tuning(self):
        path = str(self.folder / "model.kiln")
        function = torch.compile(normalize, options={"coordinate_descent_tuning": True})
        with kiln.record(path):
            self.check(function)
        self.assertGreater(len(launched), 1)
        clean = dict.fromkeys(["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], f"{path}.caches")
        self.set_environment(KILN_BUNDLE=path, **clean)
        kiln._options._compile.cache_clear()
        compiled.clear()
        kiln.enable()
        self.check(function)
        self.assertEqual((len(launched), compiled), (1, []))

    def test_dynamic_shapes(self):
        kiln.enable()
        function = torch.compile(normalize, dynamic=True)
        for x in X, torch.randn(5, 33):
            self.assertEqual(self.check(function, x), {"Kiln"})

    def test_a_kernel_comes_back_from_a_worker(self):
        kiln.enable()
        torch.compile(torch.exp)(X)
        tuner = find_tuners()[-1]
        tuner.compile_results = [tuner._precompile_config(tuner.launchers[0].config)]
        dropped = tuner.prepare_for_pickle()
        tuner.save_cache_hook = None
        original, tuner = tuner, pickle.loads(pickle.dumps(tuner))
        original.restore_after_unpickle(dropped)
        tuner.restore_after_unpickle(None)
        tuner._reload_kernel = lambda: original
        with kiln.record(self.folder / "exp.kiln", "gfx942"):
            tuner.run(X, y := torch.zeros_like(X), X.numel(), stream=0)
        self.assert_equal(y, X.exp())
        self.assertEqual(launched[-1][0], "Kiln")
        (recorded,) = kiln.load(self.folder / "exp.kiln").values()
        self.assertEqual(recorded.binaries[0].target, "gfx942")

    def test_the_cpp_wrapper_gets_tritons_code(self):
        kiln.enable()
        with (
            config.patch({"triton.store_cubin": True}),
            mock.patch("torch._inductor.codecache.CudaKernelParamCache.set"),
            warnings.catch_warnings(record=True) as caught,
        ):
            self.assertEqual(self.check(torch.compile(normalize)), {"Triton"})
        self.assertIn("launches binaries itself", " ".join(str(each.message) for each in caught))

    def multiply(self):
        options = {"max_autotune": True, "max_autotune_gemm_backends": "TRITON"}
        a = torch.randn(32, 32)
        product = torch.compile(lambda a: a @ a, options=options)(a)
        torch.testing.assert_close(product, a @ a, atol=1e-3, rtol=1e-3)

    def test_templates_that_differ_in_warps_are_one(self):
        kiln.enable()
        tune = AlgorithmSelectorCache.make_precompile_fn
        with mock.patch.object(AlgorithmSelectorCache, "make_precompile_fn", autospec=True) as spy:
            spy.side_effect = tune
            self.multiply()
        tiles = [choice.description.partition("num_stages")[0] for choice in spy.call_args[0][1]]
        self.assertEqual(len(tiles), len(set(tiles)))
        self.assertEqual({who for who, _ in launched}, {"Kiln"})
        self.assertTrue(compiled)

    def test_templates_follow_the_switch(self):
        self.multiply()
        launched.clear()
        kiln.enable()
        self.multiply()
        self.assertEqual({who for who, _ in launched}, {"Kiln"})

    def test_capture_leaves_out_the_trials_of_templates(self):
        kiln.enable()
        with kiln.capture(self.folder / "cases") as cases:
            self.multiply()
        self.assertGreater(len(launched), 1)
        self.assertEqual(len(cases), 1)

    def test_capture_sees_kernels_that_have_run(self):
        function = torch.compile(normalize)
        self.check(function)
        self.check(function)
        # From PyTorch 2.13 on, this is a copy with a `runner` of its own.
        for tuner in find_tuners():
            (launcher,) = tuner.launchers
            tuner._cached_launcher = type(launcher)(launcher.__code__, dict(launcher.__globals__))
        with kiln.capture(self.folder / "cases") as cases:
            self.check(function)
        self.assertEqual(len(cases), len(launched))


if __name__ == "__main__":
    install()
    machine.main()
