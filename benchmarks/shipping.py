"""Times what a C++ project pays for many kernels: shipping.py CASES."""

import argparse
import ctypes
import os
import resource
import subprocess
import tempfile
from pathlib import Path

from utils import tools
from utils.cases import find_cases

_INCLUDE = tools.ROOT / "include"
_TARGETS = "sm_80,sm_86,sm_89,sm_90a,gfx90a,gfx942,gfx1100"


def _get_cpu_seconds() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def show(what: str, output: str, *command: object) -> None:
    """CPU time is disturbed less by other work."""
    start = _get_cpu_seconds()
    subprocess.run([*map(str, command), "-o", output], check=True)
    seconds, size = _get_cpu_seconds() - start, os.path.getsize(output)
    print(f"{seconds:6.2f} s {size / 1000:9.0f} kB  {what}", flush=True)


def time_reading(path: str) -> None:
    library = ctypes.CDLL(str(Path(tools.find("kiln")).parent.parent / "lib/libkiln-runtime.so"))
    start = _get_cpu_seconds()
    if library.kiln_bundle_from_file(path.encode(), ctypes.byref(ctypes.c_void_p())):
        raise RuntimeError(f"cannot read {path}")
    print(f"{_get_cpu_seconds() - start:6.2f} s {'':12}  the runtime reads the bundle")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a folder of cases, whose kernels are taken")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--target", default=_TARGETS)
    options = parser.parse_args()
    cases = find_cases(options.cases.absolute(), [])
    cases = cases[:: max(len(cases) // options.count, 1)][: options.count]
    kiln = tools.find("kiln")

    def compile_one(number: int) -> str:
        flags = "--target", options.target, "--name", f"kernel{number}"
        tools.run("kiln", "compile", cases[number].kernel, *flags, "-o", f"{number}.kiln")
        return f"{number}.kiln"

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        parts = list(tools.in_parallel(compile_one, range(len(cases))))
        print(f"{len(parts)} kernels for {options.target}")
        print(f"{'':8} {sum(map(os.path.getsize, parts)) / 1000:9.0f} kB  their own bundles")
        merge = kiln, "compile", *parts
        show("merge to a compressed bundle", "all.kiln", *merge, "--compress")
        show("merge to C and declarations", "data.c", *merge, "--header", "short.h")
        show("merge to one header", "whole.h", *merge)
        show("gcc compiles the C", "data.o", "gcc", "-O2", "-c", "data.c")
        for name in "short", "whole":
            source = f'#include "{name}.h"\nauto load = {name}_load;\n'
            Path("user.cpp").write_text(source)
            command = "g++", "-O2", "-I", _INCLUDE, "-c", "user.cpp"
            show(f"g++ compiles a file that includes {name}.h", "user.o", *command)
        time_reading("all.kiln")


if __name__ == "__main__":
    main()
