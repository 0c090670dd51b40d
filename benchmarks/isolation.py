"""Calls functions in child processes.

One faulting kernel ruins a CUDA context, and a compiler may crash or hang. The parent never touches
the GPU, so it can fork, and its children do not pay for importing PyTorch again.
"""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Generic, TypeVar

T = TypeVar("T")


class Failure(Exception):
    """Stands for the result of a call that raised, crashed or ran out of time."""


class _Child(Generic[T]):
    """A process that makes some calls in order, and allows each `timeout` seconds."""

    def __init__(self, calls: Sequence[Callable[[], T]], timeout: float) -> None:
        self.pipe, sender = multiprocessing.Pipe(duplex=False)
        self.process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(calls, sender)
        )
        self.process.start()
        sender.close()
        self.timeout = timeout
        self.deadline = time.monotonic() + timeout

    @staticmethod
    def _serve(calls: Sequence[Callable[[], T]], sender: Connection) -> None:
        os.setpgid(0, 0)  # So that the programs it starts can be stopped with it.
        try:
            for call in calls:
                sender.send(call())
        except Exception as error:
            sender.send(Failure(f"{type(error).__name__}: {error}"))

    def is_over(self) -> bool:
        return self.pipe.poll() or time.monotonic() > self.deadline

    def stop(self) -> None:
        if self.process.pid and self.process.is_alive():
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.join()

    def receive(self) -> T | Failure:
        """Waits for the next call's result."""
        try:
            ready = self.pipe.poll(max(self.deadline - time.monotonic(), 0))
            result: T | Failure = self.pipe.recv() if ready else Failure("timed out")
        except EOFError:
            result = Failure("crashed")
        self.deadline = time.monotonic() + self.timeout
        return result


def call_all(calls: Sequence[Callable[[], T]], jobs: int, timeout: float) -> list[T | Failure]:
    """Makes each call in its own process, `jobs` at a time, and allows each `timeout` seconds."""
    waiting = list(enumerate(calls))
    running: dict[int, _Child[T]] = {}
    results: dict[int, T | Failure] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                index, call = waiting.pop(0)
                running[index] = _Child([call], timeout)
            wait([child.pipe for child in running.values()], timeout=1)
            for index in [index for index, child in running.items() if child.is_over()]:
                results[index] = running[index].receive()
                running.pop(index).stop()
    finally:
        for child in running.values():
            child.stop()
    return [results[index] for index in range(len(calls))]


def call_in_turn(calls: Sequence[Callable[[], T]], timeout: float) -> Iterator[T | Failure]:
    """Makes the calls in one process, which starts the GPU once, and in another after a failure."""
    done = 0
    while done < len(calls):
        child = _Child(calls[done:], timeout)
        try:
            for _ in calls[done:]:
                result = child.receive()
                done += 1
                yield result
                if isinstance(result, Failure):
                    break
        finally:
            child.stop()


def call_one(call: Callable[[], T], timeout: float) -> T | Failure:
    return call_all([call], 1, timeout)[0]
