"""Sharing tasks of a few microseconds among threads, without ever waiting for an idle one.

The leader posts a number of tasks, and each thread, the leader too, takes the next until none is
left. Unlike at OpenMP's barriers, a helper that the system has put aside holds nobody up unless it
is in mid-task, and one that has nothing to do offers its core to other programs.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread

import numpy as np

from suite.methods.trees.intrinsics import (
    atomic_add,
    atomic_read,
    atomic_write,
    borrowing,
    yield_core,
)

_UNCLAIMED, _UNFINISHED, _DISMISSED = 0, 16, 32  # each in a cache line of its own
_SPINS = 4000  # about two microseconds


def new_signals() -> np.ndarray:
    return np.zeros(48, np.int64)


@contextmanager
def helpers(serve: Callable[[int], object], signals: np.ndarray, n_threads: int) -> Iterator[None]:
    """Run `serve(thread)` in threads 1, 2, ... They end with the block, so a fork is safe later."""
    started = []
    try:
        for number in range(1, n_threads):
            thread = Thread(target=serve, args=(number,), daemon=True)
            thread.start()
            started.append(thread)
        yield
    finally:
        signals[_DISMISSED] = 1
        for thread in started:
            thread.join()


@borrowing(inner=True)
def post(signals: np.ndarray, n_tasks: int) -> None:
    """Offer tasks 1 to `n_tasks - 1`. Task 0 is the leader's, whose cache is likely to suit it."""
    atomic_write(signals, _UNFINISHED, n_tasks)
    atomic_write(signals, _UNCLAIMED, n_tasks - 1)


@borrowing(inner=True)
def finish_and_claim(signals: np.ndarray) -> int:
    """The next task, or 0 if none is left."""
    atomic_add(signals, _UNFINISHED, -1)
    return _claim(signals)


@borrowing(inner=True)
def _claim(signals: np.ndarray) -> int:
    if atomic_read(signals, _UNCLAIMED) <= 0:
        return 0
    return max(atomic_add(signals, _UNCLAIMED, -1), 0)


@borrowing(inner=True)
def await_task(signals: np.ndarray) -> int:
    """A helper's next task, or 0 once it is dismissed."""
    task = spins = 0
    while task == 0 and not atomic_read(signals, _DISMISSED):
        spins += 1
        if spins % _SPINS == 0:
            yield_core()
        task = _claim(signals)
    return task


@borrowing(inner=True)
def await_all(signals: np.ndarray) -> None:
    spins = 0
    while atomic_read(signals, _UNFINISHED):
        spins += 1
        if spins > 50 * _SPINS:  # so long that the helper may be waiting for this very core
            yield_core()
