"""Puts a kernel's text together."""

import re
import subprocess
from collections.abc import Iterator

from suite.case import Case

Cases = Iterator[tuple[str, Case]]

SHARED = "#gpu.address_space<workgroup>"


def constants(body: str) -> str:
    """Defines each index `%cN` that `body` uses."""
    numbers = sorted({int(digits) for digits in re.findall(r"%c(\d+)\b", body)})
    return "".join(f"\n    %c{n} = arith.constant {n} : index" for n in numbers)


def kernel(parameters: str, body: str, buffers: str = "", symbols: str = "") -> str:
    """The body can use `%thread`, `%block` and `%cN`."""
    return f"""gpu.module @kernels {{{symbols}
  gpu.func @k({parameters}) {buffers} kernel {{{constants(body)}
    %thread = gpu.thread_id x
    %block = gpu.block_id x{body}
    gpu.return
  }}
}}
"""


def mlir_opt(text: str, *passes: str) -> str:
    return subprocess.check_output(["mlir-opt", *passes], input=text, text=True)
