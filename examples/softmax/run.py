"""Runs the three kernels of softmax.ttir in turn, and compares the result with numpy's.

`kiln` must be on the PATH. Arguments go to `kiln run`, as in `--device sim:gfx942`.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for kernel in ("summarize", "combine", "normalize"):
            # A launch file finds the earlier kernels' buffers relative to itself.
            launch = shutil.copy(HERE / f"{kernel}.json", folder)
            command = ["kiln", "run", str(HERE / "softmax.ttir"), "--launch", launch]
            if status := subprocess.call([*command, "--out", f"{folder}/{kernel}", *sys.argv[1:]]):
                return status
        x = np.load(Path(folder, "normalize", "arg0.npy")).astype(np.float64)
        y = np.load(Path(folder, "normalize", "arg3.npy"))

    exps = np.exp(x - x.max())
    error = np.abs(y / (exps / exps.sum()) - 1).max()
    with np.printoptions(precision=4):
        print(f"x          = {x}")
        print(f"softmax(x) = {y}")
    print(f"{y.size} values, sum {y.sum():.5f}, largest relative error {error:.1e}")
    return 0 if error < 1e-5 else 1


if __name__ == "__main__":
    sys.exit(main())
