"""Copies a text file with CRLF line ends, in the given encoding."""

import sys
from pathlib import Path

source, destination, encoding = sys.argv[1:]
Path(destination).write_text(Path(source).read_text(), encoding, newline="\r\n")
