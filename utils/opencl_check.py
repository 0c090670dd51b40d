"""Checks the SPIR-V of a folder of cases: by spirv-val, and by running it on a CPU with OpenCL."""

import argparse
import sys
import tempfile
from pathlib import Path

from utils import tools
from utils.cases import Case, find_cases, judge, report


def run(case: Case, flags: list[str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        bundle, spirv = out / "kernel.kiln", out / "kernel.spv"
        launch = ["--launch", case.launch_file, "--out", out, "--save-spirv", spirv]
        try:
            tools.run("kiln", "compile", case.kernel, *flags, "-o", bundle)
            tools.run("kiln-opencl", bundle, *launch)
            tools.run("spirv-val", spirv)
        except tools.ToolError as error:
            return str(error)
        return judge(case, out)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--target", default="pvc")
    options = parser.parse_args()

    cases = find_cases(options.cases, options.only)
    faults = tools.in_parallel(lambda case: run(case, ["--target", options.target]), cases)
    return report({case.name: fault for case, fault in zip(cases, faults, strict=True)})


if __name__ == "__main__":
    sys.exit(main())
