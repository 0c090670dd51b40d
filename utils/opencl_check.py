"""Checks the SPIR-V of a folder of cases: by running it on a CPU with OpenCL, and by spirv-val.

A CPU has no matrix instructions, so code that has them is only validated.
"""

import argparse
import contextlib
import re
import sys
import tempfile
from pathlib import Path

from utils import tools
from utils.bundles import compile_bundles
from utils.cases import Case, find_cases, judge, report

CASES_PER_PROCESS = 16
# SPIR-V promises 255. Runtimes limit the bytes of all parameters instead.
MAX_PARAMETERS = 4096
MATRIX_FUNCTION = re.compile(rb"intel_sub_group_\w+_matrix_mad_|__builtin_IB_\w+dpas_")


def launch(cases: list[Case], folder: Path) -> None:
    arguments: list[object] = []
    for case in cases:
        out = folder / case.name
        arguments += [f"{out}.kiln", "--launch", case.launch_file, "--out", out]
    tools.run("kiln-opencl", *arguments, timeout=600)


def validate(spirv: Path) -> None:
    tools.run("spirv-val", "--max-function-args", MAX_PARAMETERS, spirv)


def has_matrix_instructions(case: Case, folder: Path) -> bool:
    return bool(MATRIX_FUNCTION.search((folder / f"{case.name}.kiln").read_bytes()))


def check_form(case: Case, target: str, folder: Path) -> str | None:
    spirv = folder / f"{case.name}.spv"
    try:
        tools.run("kiln", "compile", case.kernel, "--target", target, "-o", spirv)
        validate(spirv)
    except tools.ToolError as error:
        return str(error)
    return None


def check(case: Case, folder: Path) -> str | None:
    spirv = folder / case.name / "kernel.spv"
    try:
        if not spirv.exists():  # Its batch stopped at or before it.
            launch([case], folder)
        validate(spirv)
    except tools.ToolError as error:
        return str(error)
    return judge(case, spirv.parent)


def check_batch(cases: list[Case], folder: Path) -> dict[str, str | None]:
    with contextlib.suppress(tools.ToolError):
        launch(cases, folder)
    return {case.name: check(case, folder) for case in cases}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument("--target", default="pvc")
    options = parser.parse_args()

    cases = find_cases(options.cases, options.only)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        faults = compile_bundles(cases, options.target, {}, folder)
        built = [case for case in cases if not faults[case.name]]
        unfit = [case for case in built if has_matrix_instructions(case, folder)]
        forms = tools.in_parallel(lambda case: check_form(case, options.target, folder), unfit)
        faults |= {case.name: fault for case, fault in zip(unfit, forms, strict=True)}
        print(f"{len(unfit)} with matrix instructions are validated, but not run")

        runnable = [case for case in built if case not in unfit]
        starts = range(0, len(runnable), CASES_PER_PROCESS)
        batches = [runnable[start : start + CASES_PER_PROCESS] for start in starts]
        for verdicts in tools.in_parallel(lambda batch: check_batch(batch, folder), batches):
            faults |= verdicts
    return report(faults)


if __name__ == "__main__":
    sys.exit(main())
