"""Times the first call of workloads, with empty caches, with full ones, and from a bundle."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time

import kiln


def time_first_call(name: str) -> float:
    """Leaves out the imports and the making of inputs."""
    import torch

    from benchmarks.workloads import catalog

    step = catalog.WORKLOADS[name]()
    torch.cuda.synchronize()
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def measure(name: str, compiler: str) -> None:
    def run(cache: str, *flags: str, **settings: str) -> float:
        caches = dict.fromkeys(["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], cache)
        variables = {**os.environ, **caches, **settings, "KILN": str(int(compiler == "Kiln"))}
        command = [sys.executable, "-m", "benchmarks.cold_start", "--child", name, *flags]
        return float(subprocess.check_output(command, env=variables).split()[-1])

    def show(state: str, seconds: float) -> None:
        print(f"{seconds:7.2f} s  {name}, {compiler}, {state}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        for state in "empty caches", "full caches":
            show(state, run(f"{folder}/first"))
        if compiler == "Kiln":
            bundle = f"{folder}/run.kiln"
            run(f"{folder}/first", "--record", bundle)
            show("empty caches and KILN_BUNDLE", run(f"{folder}/second", KILN_BUNDLE=bundle))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["fla-gated-delta", "fla-gla", "vllm-mamba2"])
    parser.add_argument("--only", choices=["Triton", "Kiln"])
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--record", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        with kiln.record(options.record) if options.record else contextlib.nullcontext():
            print(time_first_call(*options.names))
        return
    for name in options.names:
        for compiler in [options.only] if options.only else ["Triton", "Kiln"]:
            measure(name, compiler)


if __name__ == "__main__":
    main()
