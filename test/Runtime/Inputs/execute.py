"""Does a launch of the stand-in for CUDA on the simulator: execute.py RECORDED_BUNDLE.

Standard input has a line each for the entry and the grid, the parameters in hexadecimal, and the
buffers' addresses and files. Then comes the PTX, by which the kernel's IR is found in the bundle.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import kiln
from kiln._dtypes import BY_NAME
from kiln._runtime import Recording


def find_kernels(bundle, ptx):
    """The IR, the arguments and the chip's plan of each that has this code."""
    recording = Recording(os.fsencode(bundle))
    for index, notes in enumerate(map(json.loads, recording.notes)):
        for _, chip in notes["keys"]:
            single = recording.extract(index, chip)
            (kernel,) = kiln.load(single).values()
            if any(binary.data == ptx for binary in kernel.binaries):
                command = ["kiln", "inspect", "--json", "-"]
                (entry,) = json.loads(subprocess.check_output(command, input=single))["kernels"]
                yield notes["ir"], entry["arguments"], entry["targets"][0]


def find_grid(variant, blocks, params):
    """A variant that runs other blocks than the caller's is told the caller's."""
    told = {plan.get("value"): param for plan, param in zip(variant["params"], params, strict=True)}
    return [
        int(blocks[axis])
        if variant["grid"][axis] == f"grid({axis})"
        else int.from_bytes(told[f"grid({axis})"], "little")
        for axis in range(3)
    ]


def main():
    heading, params, buffers, ptx = sys.stdin.buffer.read().split(b"\n", 3)
    name, *blocks = heading.decode().split()
    params = [bytes.fromhex(text) for text in params.decode().split()]
    files = {int(at, 16): path for at, path in (b.split("=") for b in buffers.decode().split())}
    # Kernels share their code if it makes no use of the hints that they differ in.
    kernels = find_kernels(sys.argv[1], ptx)
    ir, arguments, target = min(kernels, key=lambda kernel: kernel[0].count("tt.divisibility"))
    (variant,) = (each for each in target["variants"] if each["entry"] == name)
    given = [p for plan, p in zip(variant["params"], params, strict=True) if "index" in plan]

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        entries, owners = [], {}
        for index, (argument, param) in enumerate(zip(arguments, given, strict=True)):
            storage = BY_NAME[argument["dtype"]].storage
            if argument["kind"] == "scalar":
                entries.append(np.frombuffer(param, storage).item())
                continue
            path = files[int.from_bytes(param, "little")]
            if owners.setdefault(path, index) != index:
                entries.append({"same_as": owners[path]})
                continue
            np.save(f"{index}.npy", np.fromfile(path, storage))
            entries.append({"dtype": argument["dtype"], "file": f"{index}.npy"})
        launch = {"grid": find_grid(variant, blocks, params), "args": entries}
        Path("launch.json").write_text(json.dumps(launch))
        options = ["--launch", "launch.json", "--out", "out", "--device", f"sim:{target['chip']}"]
        subprocess.run(["kiln", "run", "-", *options], input=ir.encode(), check=True)
        for path, index in owners.items():
            np.load(f"out/arg{index}.npy").tofile(path)


main()
