"""Imports Kiln if the environment asks for it, and else nothing.

Python loads this at start through kiln.pth. That file works only in a site directory, so Triton
loads this too, as a back end that is never active.
"""

import os

if os.environ.get("KILN") or os.environ.get("KILN_COMPARE"):
    import kiln  # noqa: F401
