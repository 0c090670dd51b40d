"""One line on the terminal that says what Kiln is busy with, once that has taken a while."""

import contextlib
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

PATIENCE_SECONDS = 1.0
_ERASE = "\r\x1b[K"
_line = threading.Lock()


@dataclass
class Activity:
    text: str


def _has_terminal() -> bool:
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    # Compile workers share their parent's terminal.
    return is_terminal and os.environ.get("TERM") != "dumb" and not multiprocessing.parent_process()


def _draw(activity: Activity, done: threading.Event) -> None:
    start = time.monotonic()
    if done.wait(PATIENCE_SECONDS):
        return
    while not done.is_set():
        text = f"kiln: {time.monotonic() - start:.0f} s, {activity.text}"
        # A line that wraps cannot be erased.
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(_ERASE + text[: columns - 1], end="", file=sys.stderr, flush=True)
        done.wait(0.25)
    print(_ERASE, end="", file=sys.stderr, flush=True)


@contextlib.contextmanager
def show_progress(text: str) -> Iterator[Activity]:
    """The line belongs to the activity that began first, and is erased at its end."""
    activity = Activity(text)
    with contextlib.ExitStack() as stack:
        if _has_terminal() and _line.acquire(blocking=False):
            stack.callback(_line.release)
            done = threading.Event()
            drawer = threading.Thread(target=_draw, args=(activity, done), daemon=True)
            drawer.start()
            stack.callback(drawer.join)
            stack.callback(done.set)
        yield activity
