"""Compiles on a terminal with a ptxas that fails, but only once something has been shown."""

import contextlib
import os
import pty
import subprocess
import sys
from pathlib import Path

ptxas = Path("ptxas").absolute()
ptxas.write_text("#!/bin/sh\nuntil [ -e shown ]; do sleep 0.1; done\nexit 1\n")
ptxas.chmod(0o755)
ours, theirs = pty.openpty()
command = ["kiln", "compile", sys.argv[1], "--target=sm_80", f"--ptxas={ptxas}", "-o=k.cubin"]
with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
    os.close(theirs)
    shown = os.read(ours, 1000)
    Path("shown").touch()
    # Reading a terminal that has been closed is an error.
    with contextlib.suppress(OSError):
        while more := os.read(ours, 1000):
            shown += more
print(shown)
