"""Reads what a kernel costs from the assembly that LLVM's AMDGPU back end prints for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

ACCESS = re.compile(r"(?:global|buffer|flat)_(load|store)_[su]?(byte|short|dword\w*)(?:_d16\w*)?")
# In gfx9's names for them.
ACCESS_BYTES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}


@dataclass
class Block:
    label: str
    successors: set[str] = field(default_factory=set)
    # "load" or "store", and the width in bytes.
    accesses: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Costs:
    registers: int
    spilled_registers: int
    # The widest access in each main loop that has any of that kind.
    load_bytes: list[int]
    store_bytes: list[int]


def _read_blocks(code: str) -> list[Block]:
    blocks = [Block("entry")]
    falls_through = True

    def start(label: str) -> None:
        if falls_through:
            blocks[-1].successors.add(label)
        blocks.append(Block(label))

    for words in filter(None, (line.partition(";")[0].split() for line in code.splitlines())):
        if words[0].endswith(":"):
            start(words[0][:-1])
            falls_through = True
        elif access := ACCESS.fullmatch(words[0]):
            blocks[-1].accesses.append((access[1], ACCESS_BYTES[access[2]]))
        elif words[0].startswith(("s_branch", "s_cbranch", "s_endpgm")):
            blocks[-1].successors.update(words[1:2])
            falls_through = words[0].startswith("s_cbranch")
            start(f"after {len(blocks)}")
    return blocks


def _find_loops(blocks: list[Block]) -> Iterator[list[Block]]:
    """The outermost loops: the largest sets of blocks that all reach each other."""
    reach = {block.label: set(block.successors) for block in blocks}
    for middle, beyond in reach.items():
        for reached in reach.values():
            if middle in reached:
                reached |= beyond
    seen: set[str] = set()
    for head in reach:
        loop = [b for b in blocks if b.label in reach[head] and head in reach[b.label]]
        if loop and head not in seen:
            seen.update(block.label for block in loop)
            yield loop


def _find_widths(blocks: list[Block], kind: str) -> list[int]:
    """If no loop has such an access, the whole kernel stands for the main loop."""

    def widest(region: list[Block]) -> int:
        return max((n for block in region for k, n in block.accesses if k == kind), default=0)

    return list(filter(None, map(widest, _find_loops(blocks)))) or [widest(blocks)]


def read_costs(assembly: str, entry: str) -> Costs:
    code = assembly.partition(f"\n{entry}:")[2].partition(".amdhsa_kernel")[0]
    if not code:
        raise ValueError(f"the assembly has no kernel '{entry}'")
    # The metadata's keys are sorted, so these counts follow their kernel's name.
    metadata = re.split(rf"\.name: +{re.escape(entry)}\n", assembly)[1]

    def count(key: str) -> int:
        return int(metadata.partition(f".{key}:")[2].split()[0])

    blocks = _read_blocks(code)
    return Costs(
        count("vgpr_count"),
        count("vgpr_spill_count"),
        _find_widths(blocks, "load"),
        _find_widths(blocks, "store"),
    )
