"""Reads what a kernel costs from the assembly that LLVM's AMDGPU back end prints for it."""

import math
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

ACCESS = re.compile(
    r"(?:global|buffer|flat)_(load|store)_(?:lds_)?[su]?(byte|short|dword\w*)(?:_d16\w*)?"
)
MFMA = re.compile(r"v_mfma_\w+?_(\d+)x(\d+)x(\d+)\w*")
LDS_READ = re.compile(r"ds_read(2?)(?:st64)?_[biu](\d+)\w*")
# In gfx9's names for them.
ACCESS_BYTES = {"byte": 1, "short": 2, "dword": 4, "dwordx2": 8, "dwordx3": 12, "dwordx4": 16}


@dataclass
class Block:
    label: str
    successors: set[str] = field(default_factory=set)
    # "load" or "store", and the width in bytes.
    accesses: list[tuple[str, int]] = field(default_factory=list)
    instructions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Costs:
    registers: int
    spilled_registers: int
    # The widest access in each main loop that has any of that kind.
    load_bytes: list[int]
    store_bytes: list[int]


@dataclass(frozen=True)
class MatrixLoop:
    """The longest way round the innermost loop with the most multiplications."""

    instructions: int
    mfmas: int
    multiplications: int
    # The commonest widths, in bytes.
    global_load_bytes: int
    lds_read_bytes: int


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
            continue
        if not words[0].startswith("."):
            blocks[-1].instructions.append(words[0])
        if access := ACCESS.fullmatch(words[0]):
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


def _read_kernel(assembly: str, entry: str) -> list[Block]:
    code = assembly.partition(f"\n{entry}:")[2].partition(".amdhsa_kernel")[0]
    if not code:
        raise ValueError(f"the assembly has no kernel '{entry}'")
    return _read_blocks(code)


def _count_multiplications(blocks: list[Block]) -> list[int]:
    """For each MFMA."""
    shapes = (MFMA.fullmatch(name) for block in blocks for name in block.instructions)
    return [math.prod(map(int, shape.groups())) for shape in shapes if shape]


def _find_longest_path(block: Block, others: list[Block]) -> list[Block]:
    """From `block` through some of `others`."""
    by_label = {other.label: other for other in others}
    paths: dict[str, list[Block]] = {}

    def follow(start: Block) -> list[Block]:
        if start.label not in paths:
            paths[start.label] = []  # A loop within counts once.
            rests = [follow(by_label[name]) for name in sorted(start.successors & set(by_label))]
            rest = max(rests, key=lambda path: sum(len(b.instructions) for b in path), default=[])
            paths[start.label] = [start, *rest]
        return paths[start.label]

    return follow(block)


def _find_matrix_loops(blocks: list[Block]) -> Iterator[list[Block]]:
    """A path round each innermost loop with MFMAs. Without its header, a loop falls apart."""
    for loop in _find_loops(blocks):
        inside = {block.label for block in loop}
        entries = {name for b in blocks if b.label not in inside for name in b.successors}
        header = next((block for block in loop if block.label in entries), loop[0])
        body = [block for block in loop if block is not header]
        inner = list(_find_matrix_loops(body))
        yield from inner or filter(_count_multiplications, [_find_longest_path(header, body)])


def read_matrix_loop(assembly: str, entry: str) -> MatrixLoop | None:
    loops = _find_matrix_loops(_read_kernel(assembly, entry))
    loop = max(loops, key=lambda loop: sum(_count_multiplications(loop)), default=None)
    if loop is None:
        return None
    names = [name for block in loop for name in block.instructions]
    loads = [n for block in loop for kind, n in block.accesses if kind == "load"]
    reads = [int(m[2]) // 8 * int(m[1] or 1) for m in map(LDS_READ.fullmatch, names) if m]
    counts = _count_multiplications(loop)
    widths = (statistics.mode(found or [0]) for found in (loads, reads))
    return MatrixLoop(len(names), len(counts), sum(counts), *widths)


def read_costs(assembly: str, entry: str) -> Costs:
    blocks = _read_kernel(assembly, entry)
    # The metadata's keys are sorted, so these counts follow their kernel's name.
    metadata = re.split(rf"\.name: +{re.escape(entry)}\n", assembly)[1]

    def count(key: str) -> int:
        return int(metadata.partition(f".{key}:")[2].split()[0])

    return Costs(
        count("vgpr_count"),
        count("vgpr_spill_count"),
        _find_widths(blocks, "load"),
        _find_widths(blocks, "store"),
    )
