"""Checks that Kiln reads back each field of the manifests of bundles: whole.py BUNDLE..."""

import json
import struct
import sys
from pathlib import Path

from utils import tools


def check(stored, read, place):
    """Later releases may report more keys."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            check(value, read[key], f"{place}.{key}")
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(stored, read, strict=True)):
            check(*pair, f"{place}[{index}]")
    else:
        assert stored == read, f"{place} was {stored}, and reads as {read}"


for path in sys.argv[1:]:
    data = Path(path).read_bytes()
    (size,) = struct.unpack_from("<I", data, 12)
    # A compressed bundle has a copy of its manifest beside it, without the notes.
    text = data[24 : 24 + size] if data[8] == 1 else Path(f"{path}.json").read_bytes()
    manifest = json.loads(text)
    check(manifest, json.loads(tools.run("kiln", "inspect", "--json", path)), path)
