"""Reads what Intel's compiler makes of a kernel, from the files that it dumps."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from utils import tools

REGISTER_BYTES = 64
# What Intel's disassembler calls the chips.
PLATFORMS = {"dg2": "xehpg", "pvc": "xehpc"}
# What docs/visa.md calls the arguments of a zebin.
INPUT_KINDS = {
    "arg_bypointer": "buffer",
    "arg_byvalue": "value",
    "enqueued_local_size": "local_size",
    "local_size": "local_size",
    "group_count": "group_count",
}


@dataclass(frozen=True)
class Finalized:
    """One entry point."""

    entry: str
    visa: str
    instructions: int
    # For each hardware thread.
    spilled_bytes: int


def _find_number(label: str, assembly: str) -> int:
    found = re.search(rf"^//\.{label} (\d+)", assembly, re.MULTILINE)
    return int(found[1]) if found else 0


def _read_dump(path: Path) -> Finalized:
    assembly = path.read_text()
    return Finalized(
        entry=assembly.split()[1],
        visa=path.with_suffix(".visaasm").read_text(),
        instructions=_find_number("instCount", assembly),
        spilled_bytes=_find_number("spill size", assembly),
    )


def finalize(kernel: Path, folder: Path, *flags: str) -> list[Finalized]:
    """Compiles to `folder`/bundle for pvc, and returns the first kernel's variants in order."""
    folder.mkdir(parents=True)
    bundle = folder / "bundle"
    command = ("compile", kernel, "--target", "pvc", *flags, "-o", bundle)
    dumping = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(folder)}
    tools.run("kiln", *command, timeout=1800, environment=dumping)
    # After spills the compiler tries again, and keeps the better code.
    dumps = sorted(
        map(_read_dump, folder.glob("*.asm")),
        key=lambda dump: (dump.spilled_bytes, dump.instructions),
    )
    plan = json.loads(tools.run("kiln", "inspect", "--json", bundle))["kernels"][0]["targets"][0]
    return [
        next(dump for dump in dumps if dump.entry == variant["entry"])
        for variant in plan["variants"]
    ]


def disassemble(zebin: Path, chip: str) -> list[str]:
    """The machine code of each entry point."""
    sections = re.findall(r" (\.text\.\w+) ", tools.run("llvm-readelf", "--sections", zebin))
    code = zebin.with_suffix(".bin")
    entries = []
    for section in sections:
        # The compiler adds this kernel to hold the addresses of constants.
        if section != ".text.Intel_Symbol_Table_Void_Program":
            tools.run("llvm-objcopy", f"--dump-section={section}={code}", zebin, os.devnull)
            entries.append(tools.run("iga64", "-d", f"-p={PLATFORMS[chip]}", code))
    return entries


def _read_payload(zebin: bytes, entry: str) -> Iterator[dict[str, str]]:
    """The arguments that the YAML in a zebin lists for `entry`."""
    text = zebin.decode("latin-1")
    start = re.search(rf"- name: +'?{re.escape(entry)}'?\n.*?payload_arguments:\n", text, re.DOTALL)
    block = re.match(r"(?: {6}.*\n)*", text[start.end() :]) if start else None
    for item in block[0].split("- ")[1:] if block else []:
        yield dict(re.findall(r"(\w+): +(\S+)", item))


def annotate(finalized: Finalized, zebin: bytes) -> str:
    """Intel's own vISA, with the lines that tell Kiln's executor what its inputs are."""
    per_thread = _find_attribute("PerThreadInputSize", finalized.visa)
    # The only constants in these cases are the zeros that masked-off lanes read.
    lines = [".kernel_attr SLMSize=128", f"// constants {bytes(16).hex()}"]
    for axis in range(per_thread // REGISTER_BYTES):
        lines.append(
            f".input %null offset={(1 + axis) * REGISTER_BYTES} size=32 // local_id {axis}"
        )
    for argument in _read_payload(zebin, finalized.entry):
        kind = INPUT_KINDS.get(argument["arg_type"])
        if kind and argument["size"] != "0":
            offset = REGISTER_BYTES + per_thread + int(argument["offset"])
            index = argument.get("arg_index", 0)
            lines.append(f".input %null offset={offset} size={argument['size']} // {kind} {index}")
    return finalized.visa + "\n".join(["", *lines, ""])


def _find_attribute(name: str, visa: str) -> int:
    found = re.search(rf"\.kernel_attr {name}=(\d+)", visa)
    return int(found[1]) if found else 0
