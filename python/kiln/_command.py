"""The `kiln` command."""

import os
import sys

from kiln import _compiler
from kiln._compile import encode_flags


def main() -> int:
    return _compiler.run_command([b"kiln", *map(os.fsencode, sys.argv[1:])], encode_flags({}))
