"""Checks the vISA back end against Intel's tools, on a folder of cases. It needs no GPU.

assemble   GenX_IR takes Kiln's vISA without an error or a warning.
load       That vISA becomes a zebin, which Intel's Level Zero driver loads and launches.
foreign    Kiln's executor gets the right results from the vISA of Intel's own compiler.
dpas       The machine code has that instruction, whether it is made from vISA or from SPIR-V.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from utils import intel, run_cases, tools
from utils.cases import Case, find_cases, report

# With these, Intel's driver takes a pvc for granted and executes nothing.
NO_GPU_MODE = {
    "NEOReadDebugKeys": "1",
    "SetCommandStreamReceiver": "1",
    "ProductFamilyOverride": "pvc",
    "HardwareInfoOverride": "1x4x8",
    "ZE_ENABLE_VALIDATION_LAYER": "1",
    "ZE_ENABLE_PARAMETER_VALIDATION": "1",
}


def assemble(case: Case, folder: Path) -> str | None:
    tools.run("kiln", "compile", case.kernel, "--target", "pvc", "-o", folder / "k.visaasm")
    command = ["GenX_IR", "k.visaasm", "-platform", "PVCXT", "-output", "-binary"]
    # What Intel's compiler tells it too: pvc adds 64 bits, and kernels keep subnormal numbers.
    command += ["-hasInt64Add", "-partialInt64", "-hasRNEandDenorm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    # It starts by repeating its command line.
    said = (done.stdout + done.stderr).replace(" ".join(command), "").strip()
    said += "".join(path.read_text() for path in folder.glob("*errors*"))
    return (
        f"GenX_IR exited with {done.returncode}: {said[:400]}" if done.returncode or said else None
    )


def load(case: Case, folder: Path) -> str | None:
    bundle = folder / "k.kiln"
    tools.run("kiln", "compile", case.kernel, "--target", "pvc", "--via-visa", "-o", bundle)
    flags = ("--device", "ze", "--launch", case.launch_file)
    # The driver records its commands, by default in the current folder.
    environment = {**NO_GPU_MODE, "AUBDumpCaptureFileName": str(folder / "commands.aub")}
    tools.run("kiln-launch", bundle, *flags, environment=environment)
    return None


def foreign(case: Case, folder: Path) -> str | None:
    variants = intel.finalize(case.kernel, folder / "dumps")
    zebin = folder / "k.zebin"
    tools.run("kiln", "compile", case.kernel, "--target", "pvc", "-o", zebin)
    assembly = folder / "intel.visaasm"
    assembly.write_text("".join(intel.annotate(each, zebin.read_bytes()) for each in variants))
    return run_cases.run(case, ["--device", "visa:pvc", "--assembly", str(assembly)])


def dpas(case: Case, folder: Path) -> str | None:
    zebin = folder / "k.zebin"
    for chip, *flags in (["pvc", "--via-visa"], ["pvc"], ["dg2"]):
        tools.run("kiln", "compile", case.kernel, "--target", chip, *flags, "-o", zebin)
        entries = intel.disassemble(zebin, chip)
        if not entries or not all(" dpas." in entry for entry in entries):
            return f"no dpas for {chip} {' '.join(flags)}"
    return None


CHECKS = {check.__name__: check for check in (assemble, load, foreign, dpas)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    options = parser.parse_args()

    def check(case: Case) -> str | None:
        with tempfile.TemporaryDirectory() as folder:
            try:
                return CHECKS[options.check](case, Path(folder))
            except tools.ToolError as error:
                return str(error)

    cases = find_cases(options.cases, options.only)
    faults = tools.in_parallel(check, cases)
    return report({case.name: fault for case, fault in zip(cases, faults, strict=True)})


if __name__ == "__main__":
    sys.exit(main())
