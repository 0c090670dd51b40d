"""Times the first call of workloads, with empty caches and then with full ones."""

import argparse
import os
import subprocess
import sys
import tempfile
import time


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["fla-gated-delta", "fla-gla", "vllm-mamba2"])
    parser.add_argument("--only", choices=["Triton", "Kiln"])
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(time_first_call(*options.names))
        return
    for name in options.names:
        for compiler in [options.only] if options.only else ["Triton", "Kiln"]:
            with tempfile.TemporaryDirectory() as cache:
                caches = dict.fromkeys(["TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"], cache)
                variables = {**os.environ, **caches, "KILN": str(int(compiler == "Kiln"))}
                command = [sys.executable, "-m", "benchmarks.cold_start", "--child", name]
                for state in "empty", "full":
                    seconds = float(subprocess.check_output(command, env=variables).split()[-1])
                    print(f"{seconds:7.2f} s  {name}, {compiler}, {state} caches", flush=True)


if __name__ == "__main__":
    main()
