"""Compiles damaged copies of cases' kernels. Each must succeed or be refused with a message."""

import argparse
import os
import re
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

from utils import tools
from utils.cases import find_cases, report

SECONDS = 20
BYTES = 2 << 30
OUTPUTS = [("sm_90a", "ptx"), ("sm_80", "ptx"), ("gfx942", "amdgcn"), ("pvc", "spirv")]

INTEGERS = ["i1", "i4", "i8", "i16", "i32", "i64", "i128", "ui8", "index"]
FLOATS = ["f4E2M1FN", "f8E5M2", "f16", "bf16", "f32", "f64", "f80"]
SIZES = [0, 1, 2, 3, 4, 8, 16, 32, 64, 128, 1 << 21, 1 << 40]
NUMBERS = [0, 1, -1, 2, 3, 7, 32, 255, 1 << 16, (1 << 31) - 1, -(1 << 31), (1 << 63) - 1]

TYPE = r"(?:(?<=\dx)|\b)(?:i\d+|b?f\d\w*)\b"
SIZE = r"(?<=[<x])\d+(?=x)"
NUMBER = r"(?:(?<== )|(?<=constant )|(?<=dense<)|(?<=, )|(?<=: ))-?\d+\b(?![.x])"
VALUE = r"%[\w#]+"
USE = rf"(?<=[\w,] ){VALUE}(?=,| :)"
OP = r"\b(?:arith|math)\.\w+"


def replace_one(random: Random, text: str, pattern: str, choices: Sequence[object] = ()) -> str:
    """Changes one match, by default into one of those just before it."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    index = random.randrange(len(matches))
    new = random.choice(choices or [match[0] for match in matches[max(index - 12, 0) : index + 1]])
    return f"{text[: matches[index].start()]}{new}{text[matches[index].end() :]}"


def replace_type(random: Random, text: str) -> str:
    """Changes every mention of a type, so that the kernel often stays valid."""
    old = random.choice(re.findall(TYPE, text) or ["i32"])
    new = random.choice(FLOATS if "f" in old else INTEGERS)
    return re.sub(rf"(?<!\d : )(?<!array<)(?:(?<=\dx)|\b){old}\b", new, text)


def replace_size(random: Random, text: str) -> str:
    """Changes every axis of one size, with the ranges along it."""
    old = random.choice(re.findall(SIZE, text) or ["1"])
    pattern = rf"(?<=[<x]){old}(?=x)|(?<=end = ){old}\b"
    return re.sub(pattern, str(random.choice(SIZES)), text)


def drop_line(random: Random, text: str) -> str:
    """What used the line's result takes one of its operands."""
    lines = text.splitlines(keepends=True)
    values = re.findall(VALUE, lines.pop(random.randrange(len(lines))))
    text = "".join(lines)
    return re.sub(rf"{values[0]}\b", random.choice(values[1:]), text) if values[1:] else text


MUTATIONS: list[Callable[[Random, str], str]] = [
    *[drop_line, replace_type, replace_size] * 2,  # These get furthest.
    lambda random, text: replace_one(random, text, TYPE, INTEGERS + FLOATS),
    lambda random, text: replace_one(random, text, SIZE, SIZES),
    lambda random, text: replace_one(random, text, NUMBER, NUMBERS),
    lambda random, text: replace_one(random, text, r" \{[^{}\n]*\}", [""]),
    lambda random, text: replace_one(random, text, USE),
    lambda random, text: replace_one(random, text, OP),
]


def mutate(random: Random, original: str) -> str:
    # Locations are half of the lines, and no pass reads them.
    original = re.sub(r"(?m)^#loc.*\n| loc\((?:[^()]|\([^()]*\))*\)", "", original)
    text = original
    while text == original or random.random() < 0.2:
        text = random.choice(MUTATIONS)(random, text)
    return text


def mutate_bytecode(random: Random, kernel: Path) -> bytes:
    """A number whose first byte ends in zeros takes in the next bytes, and so is often huge."""
    command = [tools.find("kiln-opt"), str(kernel), "--emit-bytecode"]
    data = bytearray(subprocess.run(command, capture_output=True, check=True).stdout)
    data[random.randrange(len(data))] = random.choice([0, 16, 128, random.randrange(256)])
    return bytes(data)


def outcome(kernel: Path, target: str, kind: str) -> str:
    """Is "compiled", "refused", or else a fault."""
    command = ["compile", str(kernel), "--target", target, "--emit", kind, "-o", os.devnull]
    try:
        done = subprocess.run(
            [tools.find("kiln"), *command], capture_output=True, timeout=SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return f"no answer in {SECONDS} s for {target}"
    errors = done.stderr.decode(errors="replace")
    if done.returncode == 0:
        return "compiled"
    if done.returncode == 1 and "error: " in errors and "internal error" not in errors:
        return "refused"
    return f"status {done.returncode} for {target}: {errors.strip()[:300]}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="keeps the kernels that fail")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--bytecode", action="store_true", help="changes a byte of the bytecode")
    options = parser.parse_args()

    cases = find_cases(options.cases)
    options.out.mkdir(parents=True, exist_ok=True)
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))  # The compiler inherits it.

    def attempt(seed: int) -> str:
        random = Random(seed)
        original = random.choice(cases).kernel
        if options.bytecode:
            kernel = options.out / f"{seed}.mlirbc"
            kernel.write_bytes(mutate_bytecode(random, original))
        else:
            kernel = options.out / f"{seed}{original.suffix}"
            kernel.write_text(mutate(random, original.read_text()))
        result = outcome(kernel, *random.choice(OUTPUTS))
        if result in ("compiled", "refused"):
            kernel.unlink()
        return result

    seeds = range(options.first, options.first + options.count)
    outcomes = tools.in_parallel(attempt, seeds)
    counts = Counter(outcomes)
    print(f"{counts['compiled']} compiled, {counts['refused']} were refused")
    return report(
        {
            f"seed {seed}": None if result in ("compiled", "refused") else result
            for seed, result in zip(seeds, outcomes, strict=True)
        }
    )


if __name__ == "__main__":
    sys.exit(main())
