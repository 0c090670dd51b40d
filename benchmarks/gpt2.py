"""Times Kiln against Triton on each kernel that torch.compile generates to train GPT-2."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers

import kiln
from benchmarks import gpu
from kiln import _dtypes
from kiln._capture import describe_launch, get_flags, get_precision, identify, view_storage
from kiln._intercept import Call, intercept
from utils import tools

BATCH, LENGTH = 8, 1024
Step = Callable[[], object]


def make_steps() -> dict[str, Step]:
    """The two halves of a training step of the model with 124 million parameters."""
    torch.manual_seed(0)
    with torch.device(gpu.DEVICE):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False)).train()
        tokens = torch.randint(model.config.vocab_size, [BATCH, LENGTH])
    # Left to find this out, the model logs a warning that splits the graph.
    model.loss_type = "ForCausalLM"
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True, capturable=True)
    optimizer.step()  # Makes its state.
    compiled = torch.compile(model)

    def find_gradients() -> None:
        model.zero_grad()
        with torch.autocast(gpu.DEVICE, torch.bfloat16):
            loss = compiled(input_ids=tokens, labels=tokens).loss
        loss.backward()

    return {"model": find_gradients, "optimizer": torch.compile(lambda: optimizer.step())}


@dataclass
class Row:
    """A kernel with one grid and one set of sizes."""

    name: str
    folder: Path
    flags: list[str]
    launches: int = 0
    triton_us: float = 0
    kiln_us: dict[str, float] = field(default_factory=dict)
    """For each set of extra flags."""
    fault: str = ""

    def bundle(self, variant: str) -> Path:
        return self.folder / f"kernel{variant.replace(' ', '')}.kiln"


def save_case(call: Call, folder: Path) -> None:
    """Leaves a case for `benchmarks.compare`, with random floats and zero integers."""
    launch, tensors = describe_launch(call)
    for index, tensor in tensors.items():
        entry = launch["args"][index]
        del entry["file"]
        entry["count"] = view_storage(tensor).numel()
        entry["fill"] = "normal" if tensor.is_floating_point() else 0
    size = sum(tensor.untyped_storage().nbytes() for tensor in tensors.values())
    facts = {"bytes": size, "flops": 0, "library": None, "num_warps": call.options["num_warps"]}
    folder.mkdir(parents=True)
    (folder / "kernel.ttir").write_text(call.ir)
    (folder / "launch.json").write_text(json.dumps(launch))
    (folder / "case.json").write_text(json.dumps(facts))


def find_rows(step: Step, root: Path) -> dict[Hashable, Row]:
    rows: dict[Hashable, Row] = {}

    def note(call: Call) -> None:
        key = identify(call, *describe_launch(call))
        if key not in rows:
            rows[key] = Row(call.name, root / f"{len(rows):02}-{call.name[:60]}", get_flags(call))
            save_case(call, rows[key].folder)
        rows[key].launches += 1
        call.run()

    with intercept(note):
        step()
    return rows


def compile_rows(rows: Sequence[Row], variants: Sequence[str]) -> None:
    major, minor = torch.cuda.get_device_capability()
    target = f"sm_{major}{minor}" + "a" * (major >= 9)

    def build(job: tuple[Row, str]) -> None:
        row, variant = job
        flags = ["--target", target, *row.flags, *variant.split()]
        try:
            tools.run(
                "kiln", "compile", row.folder / "kernel.ttir", *flags, "-o", row.bundle(variant)
            )
        except tools.ToolError as error:
            row.fault += f"{variant} {error}"

    tools.in_parallel(build, [(row, variant) for row in rows for variant in variants])


def measure(call: Call, row: Row, variants: Sequence[str]) -> None:
    """Runs both compilers' code on the step's own tensors, and leaves Triton's results there."""
    tensors = describe_launch(call)[1]
    buffers = [view_storage(tensor) for tensor in tensors.values()]
    inputs = [buffer.clone() for buffer in buffers]

    def copy_from(sources: Sequence[Any]) -> None:
        for buffer, source in zip(buffers, sources, strict=True):
            buffer.copy_(source)

    call.run()
    results = [buffer.clone() for buffer in buffers]
    copy_from(inputs)
    row.triton_us = 1e3 * gpu.median_ms(call.run, budget_ms=20)
    for variant in filter(lambda variant: row.bundle(variant).exists(), variants):
        (kernel,) = kiln.load(row.bundle(variant)).values()
        launch = partial(kernel[call.grid], *call.arguments)
        copy_from(inputs)
        launch()
        for index, got, want in zip(tensors, buffers, results, strict=True):
            dtype = _dtypes.of_tensor(want).name.removeprefix("u")
            if wrong := gpu.count_wrong(got, want, dtype, get_precision(call), 0):
                row.fault += f"{variant} argument {index} has {wrong} of {want.numel()} wrong. "
        copy_from(inputs)
        row.kiln_us[variant] = 1e3 * gpu.median_ms(launch, budget_ms=20)
    copy_from(results)


def time_rows(step: Step, rows: dict[Hashable, Row], variants: Sequence[str]) -> None:
    def time_once(call: Call) -> None:
        row = rows[identify(call, *describe_launch(call))]
        if row.triton_us:
            call.run()
        else:
            measure(call, row, variants)

    with intercept(time_once):
        step()


def report(rows: Sequence[Row], variants: Sequence[str]) -> None:
    print("launches  Triton µs    Kiln µs  ratio  kernel, then the times with", variants[1:])
    for row in sorted(rows, key=lambda row: -row.launches * row.triton_us):
        own, *others = (row.kiln_us.get(variant, float("nan")) for variant in variants)
        figures = f"{row.launches:8} {row.triton_us:10.1f} {own:10.1f} {own / row.triton_us:6.2f}"
        print(figures, "", row.folder.name, *(f"{time:.1f}" for time in others), row.fault)
    theirs = sum(row.launches * row.triton_us for row in rows)
    ours = sum(row.launches * row.kiln_us.get("", float("nan")) for row in rows)
    launches = sum(row.launches for row in rows)
    print(f"{launches:8} {theirs:10.1f} {ours:10.1f} {ours / theirs:6.2f}  all {len(rows)} kernels")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="a new folder that keeps each kernel as a case")
    parser.add_argument("--variant", action="append", default=[], help="more flags to time")
    options = parser.parse_args()
    variants = ["", *options.variant]
    everything: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, step in make_steps().items():
            rows = find_rows(step, (options.out or Path(scratch)) / name)
            compile_rows(list(rows.values()), variants)
            time_rows(step, rows, variants)
            everything += rows.values()
    report(everything, variants)
    return 1 if any(row.fault for row in everything) else 0


if __name__ == "__main__":
    sys.exit(main())
