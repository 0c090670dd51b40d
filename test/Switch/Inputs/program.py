"""A user's program that never names Kiln. It prints what ran, and how much was compiled."""

import os

import samples
import torch

import machine  # isort: skip

machine.install()
x, y, tuned = torch.arange(100.0), torch.zeros(100), samples.make_tuned()
tuned[2,](x, y, 3.0, 100)
assert y.equal(3 * x)
print(*(who for who, _ in machine.launched), f"compiled={len(machine.compiled)}", flush=True)
os._exit(0)  # See machine.main.
