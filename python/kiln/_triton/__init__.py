"""The adapter for Triton 3.6 to 3.9. No other code knows Triton's insides.

backend     compiles Triton IR with Kiln, inside Triton's own `compile` and cache
kernels     loads and launches what that returns
autotuner   merges configurations, compiles them in parallel, and stores the choice
previews    finds the plan that a call would run
launches    shows launches to `intercept`
frontend    makes a function's IR for any chip
signatures  reads the signatures of `get_ir`
parameters  maps a function's parameters to its IR's arguments
callsites   reads the source of a launch
tracing     turns grids and heuristics into a plan's expressions
watching    shows launches to `record`, with what chose their constants
recorder    makes a bundle of those
replay      finds them in it again
"""

from kiln._patches import Patches


def switch(patches: Patches) -> None:
    from kiln._triton import autotuner, backend, kernels

    backend.switch(patches)
    kernels.switch(patches)
    autotuner.switch(patches)
