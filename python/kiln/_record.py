"""Gathers the kernels of a run in one bundle."""

import atexit
import os
import sys
from collections.abc import Sequence

from kiln import _switch
from kiln._patches import Patches
from kiln._runtime import describe_chip
from kiln._types import Error


class Recording:
    """Ends with its `with` block, or else when the process does."""

    def __init__(self, path: str, chips: Sequence[str], generalize: bool, dry_run: bool) -> None:
        _switch.import_triton()
        from kiln import _inductor
        from kiln._triton import frontend, recorder, watching

        self._path, self._recorder = path, recorder.Recorder(chips, generalize)
        with Patches() as patches:
            if not _switch.is_on():
                _switch.enable()
                patches.callback(_switch.disable)
            if not _switch.is_on():
                raise Error("kiln.record needs the switch, which KILN_COMPARE keeps off")
            if dry_run:
                watching.skip_launches(patches, frontend.get_target(chips[0]))
            watching.watch(patches, self._recorder.note)
            _inductor.record(patches, self._recorder.note)
            atexit.register(self._end_with_process)
            patches.callback(atexit.unregister, self._end_with_process)
            self._patches = patches.pop_all()

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: object, _traceback: object) -> None:
        try:
            self._patches.close()
            if error is None or (isinstance(error, SystemExit) and not error.code):
                self._recorder.write(self._path)
        finally:
            self._recorder.close()

    def _end_with_process(self) -> None:
        # Python sets this when an exception ends the program.
        if not hasattr(sys, "last_value") or hasattr(sys, "ps1"):
            self._recorder.write(self._path)


def record(
    file: str | os.PathLike[str],
    targets: str | Sequence[str] = (),
    *,
    generalize: bool = True,
    dry_run: bool = False,
) -> Recording:
    """Runs Triton's and torch.compile's kernels on Kiln, and gathers them in the bundle `file`.

    That is written at the end of a `with` block, or without one when the process ends. `targets`
    are by default the GPU's. With `generalize`, each kernel is also compiled for sizes that did
    not occur. With `dry_run`, nothing is launched or tuned, so there need be no GPU.
    """
    path = os.path.abspath(file)
    if os.path.isdir(path) or not os.access(os.path.dirname(path), os.W_OK):
        raise Error(f"cannot write '{path}'")
    names = targets.split(",") if isinstance(targets, str) else targets
    chips = list(dict.fromkeys(describe_chip(os.fsencode(name.strip()))[0] for name in names))
    if dry_run and not chips:
        raise ValueError("a dry run needs targets")
    return Recording(path, chips, generalize, dry_run)
