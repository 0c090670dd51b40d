"""Compiles a folder of cases to bundles, for a machine that has a GPU but not `kiln`."""

import argparse
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from utils import tools
from utils.cases import Case, find_cases, report


def compile_bundles(
    cases: Sequence[Case],
    target: str,
    variants: Mapping[str, Sequence[str]],
    folder: Path,
    common_flags: Sequence[str] = (),
) -> dict[str, str | None]:
    """Writes CASE.kiln, and CASE.LABEL.kiln for each variant's flags. Returns each one's fault."""
    for case in cases:  # An earlier build's bundle must not be taken for this one's.
        for old in find_bundles(case, folder).values():
            old.unlink()
    jobs = {case.name: (case, case.flags) for case in cases}
    for label, flags in variants.items():
        jobs |= {f"{case.name}.{label}": (case, [*case.flags, *flags]) for case in cases}

    def compile_one(name: str) -> str | None:
        case, flags = jobs[name]
        bundle = folder / f"{name}.kiln"
        bundle.parent.mkdir(parents=True, exist_ok=True)
        try:
            tools.run(
                "kiln",
                "compile",
                case.kernel,
                "--target",
                target,
                *flags,
                *common_flags,
                "-o",
                bundle,
            )
        except tools.ToolError as error:
            return str(error)
        return None

    return dict(zip(jobs, tools.in_parallel(compile_one, jobs), strict=True))


def find_bundles(case: Case, folder: Path) -> dict[str, Path]:
    """The bundles of a case by label, which is empty for the default one."""
    stem = folder / case.name
    return {
        path.stem.removeprefix(stem.name).lstrip("."): path
        for path in sorted(stem.parent.glob("*.kiln"), key=lambda path: path.stem)
        if path.name.startswith(f"{stem.name}.")
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--target", default="sm_90a")
    parser.add_argument("--only", nargs="+", default=[], metavar="GLOB", help="cases to keep")
    parser.add_argument(
        "--variant",
        action="append",
        default=[],
        metavar="LABEL=FLAGS",
        help="also compile with these flags, as in 'w8=--num-warps 8'",
    )
    options = parser.parse_args()
    variants = {}
    for variant in options.variant:
        label, _, flags = variant.partition("=")
        variants[label] = shlex.split(flags)
    cases = find_cases(options.cases, options.only)
    return report(compile_bundles(cases, options.target, variants, options.out))


if __name__ == "__main__":
    sys.exit(main())
