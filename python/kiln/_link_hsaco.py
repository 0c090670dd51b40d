"""Stands in for `ld.lld` on a machine without one, with the lld that Triton's wheel holds.

It takes the command line that the compiler gives its linker: an object file's path comes last, and
the hsaco goes to standard output. It is a program of its own because lld is not thread-safe.
"""

import sys
import tempfile


def main() -> None:
    from triton._C.libtriton import amd

    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/linked.hsaco"
        amd.link_hsaco(sys.argv[-1], path)
        with open(path, "rb") as hsaco:
            sys.stdout.buffer.write(hsaco.read())
