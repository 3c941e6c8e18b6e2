"""Matrix arithmetic on blocks of events: in the cache, and the same on any number of threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from suite.threads import map_ranges

T = TypeVar("T")

_VALUES_PER_BLOCK = 32_768
_LEAST_ROWS = 128
_LEAST_BLOCKS_PER_THREAD = 16
_LIMITING = RLock()  # the limit is the whole process's, so two callers must not interleave


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Left alone, BLAS ignores `n_jobs`, and its rounding depends on its number of threads."""
    with _LIMITING, _blas().limit(limits=1):
        yield


def map_blocks(work: Callable[[slice], T], n: int, width: int, n_jobs: int | None) -> list[T]:
    """`work(rows)` for consecutive blocks of `n` events, each of which takes `width` numbers."""
    size = max(_LEAST_ROWS, _VALUES_PER_BLOCK // width)
    if n <= 1:
        return [work(slice(None))]

    def work_through(first: int, last: int) -> list[T]:
        return [work(slice(block * size, (block + 1) * size)) for block in range(first, last)]

    with serial_blas():
        parts = map_ranges(work_through, -(-n // size), n_jobs, _LEAST_BLOCKS_PER_THREAD)
    return [result for part in parts for result in part]


def map_events(
    respond: Callable[[np.ndarray], np.ndarray], X: np.ndarray, n_jobs: int | None, width: int = 0
) -> np.ndarray:
    """`respond(X)`, block by block. `width` is the numbers an event takes, if more than in `X`."""
    if len(X) <= 1:
        return respond(X)
    width = max(width, X.shape[1])
    return np.concatenate(map_blocks(lambda rows: respond(X[rows]), len(X), width, n_jobs))
