"""Writes the kernels that torch.compile generates to train GPT-2, as cases for `compare`."""

import argparse
import json
import re
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks import gpu
from kiln._capture import describe_kernel, describe_launch, identify
from kiln._dtypes import view_bytes
from kiln._intercept import Call, intercept
from utils.cases import Json

BATCH, LENGTH = 8, 1024
# Holds a batch's tokens, whose values decide which addresses a kernel touches.
MAX_FILE_BYTES = 128 << 10
Step = Callable[[], object]


def make_model() -> Any:
    """The one with 124 million parameters."""
    torch.manual_seed(0)
    with torch.device(gpu.DEVICE):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    # Left to find this out, the model logs a warning that splits the graph.
    model.loss_type = "ForCausalLM"
    return model.train()


def find_gradients(model: Any) -> Step:
    tokens = torch.randint(model.config.vocab_size, [BATCH, LENGTH], device=gpu.DEVICE)

    def step() -> None:
        with torch.autocast(gpu.DEVICE, torch.bfloat16):
            loss = torch.compile(model)(input_ids=tokens, labels=tokens).loss
        loss.backward()

    return step


def update_weights(model: Any) -> Step:
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    optimizer = torch.optim.AdamW(model.parameters(), foreach=True, capturable=True)
    optimizer.step()  # Makes its state.
    step: Step = torch.compile(lambda: optimizer.step())
    return step


PARTS = {"model": find_gradients, "optimizer": update_weights}


def describe_buffer(values: torch.Tensor, entry: Json, folder: Path) -> None:
    """Saves the indices, and has anything else filled with values that take the same paths."""
    if not values.is_floating_point() and values.nbytes <= MAX_FILE_BYTES:
        gpu.save(folder / entry["file"], values, entry["dtype"])
        return
    del entry["file"]
    entry["count"] = values.numel()
    entry["fill"] = "normal" if values.is_floating_point() and (values < 0).any() else 1


def save_case(call: Call, folder: Path) -> Json:
    """Returns the contents of case.json."""
    folder.mkdir(parents=True)
    launch, tensors = describe_launch(call)
    buffers = {index: view_bytes(tensor).view(tensor.dtype) for index, tensor in tensors.items()}
    for index, values in buffers.items():
        describe_buffer(values, launch["args"][index], folder)
    (folder / "kernel.ttir").write_text(call.ir)
    (folder / "launch.json").write_text(json.dumps(launch))
    size = sum(values.nbytes for values in buffers.values())
    return describe_kernel(call) | {"bytes": size, "flops": 0, "launches": 0}


def save_cases(step: Step, stem: Path) -> None:
    cases: dict[Hashable, tuple[Path, Json]] = {}

    def count(call: Call) -> None:
        key = identify(call, *describe_launch(call))
        if key not in cases:
            words = "-".join(re.findall("[^_]+", re.sub("^triton|fused", "", call.name)))
            folder = stem.with_name(f"{stem.name}-{len(cases):02}-{words}"[:24].rstrip("-"))
            cases[key] = folder, save_case(call, folder)
        folder, facts = cases[key]
        facts["launches"] += 1
        (folder / "case.json").write_text(json.dumps(facts))
        call.run()

    with intercept(count):
        step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder to write to")
    parser.add_argument("--only", choices=PARTS, help="one part of the step")
    options = parser.parse_args()
    for part in [options.only] if options.only else PARTS:
        save_cases(PARTS[part](make_model()), options.out / part)


if __name__ == "__main__":
    main()
