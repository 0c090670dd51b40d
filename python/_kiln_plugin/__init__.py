"""Imports Kiln if the environment asks for it, and else nothing.

Python loads this at start through kiln.pth. That file works only in a site directory, so Triton
loads this too, as a back end that is never active.
"""

import os

if any(map(os.environ.get, ["KILN", "KILN_BUNDLE", "KILN_COMPARE"])):
    import kiln  # noqa: F401
