import model
import torch

import kiln

device = "cuda" if torch.cuda.is_available() else "cpu"
with kiln.record("block.kiln", ["sm_90a", "gfx942"], dry_run=device == "cpu"):
    for dtype in torch.float16, torch.bfloat16:
        for head in 32, 64:
            model.block(head, *model.make_inputs(256, dtype, device))
