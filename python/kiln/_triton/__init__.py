"""The adapter for Triton 3.6 to 3.9. No other code knows Triton's insides.

backend     compiles Triton IR with Kiln, inside Triton's own `compile` and cache
kernels     loads and launches what that returns
autotuner   merges configurations, compiles them in parallel, and stores the choice
launches    shows launches to `intercept`
frontend    makes a function's IR, for `get_ir`
"""

from kiln._patches import Patches


def switch(patches: Patches) -> None:
    from kiln._triton import autotuner, backend, kernels

    backend.switch(patches)
    kernels.switch(patches)
    autotuner.switch(patches)
