"""Matrix arithmetic on blocks of events: in the cache, and the same on any number of threads."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import LibController, ThreadpoolController

from suite.threads import map_ranges

T = TypeVar("T")

_VALUES_PER_BLOCK = 32_768
_LEAST_ROWS = 128
_LEAST_BLOCKS_PER_THREAD = 16


class _BlasLimit:
    """The limit is the whole process's: the first thread in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._users = 0

    @cached_property
    def _libraries(self) -> list[LibController]:
        return ThreadpoolController().select(user_api="blas").lib_controllers

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                counts = ((library, library.num_threads) for library in self._libraries)
                self._limited = [(library, count) for library, count in counts if count != 1]
                for library, _ in self._limited:
                    library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                for library, count in self._limited:
                    library.set_num_threads(count)


_BLAS_LIMIT = _BlasLimit()


def serial_blas() -> AbstractContextManager[None]:
    """Left alone, BLAS ignores `n_jobs`, and its rounding depends on its number of threads."""
    return _BLAS_LIMIT


def blocks_of(n: int, width: int) -> list[slice]:
    """Consecutive blocks of `n` events, each of which takes `width` numbers."""
    size = max(_LEAST_ROWS, _VALUES_PER_BLOCK // width)
    return [slice(start, start + size) for start in range(0, n, size)]


def map_blocks(work: Callable[[slice], T], n: int, width: int, n_jobs: int | None) -> list[T]:
    """`work(rows)` for each of `blocks_of(n, width)`."""
    blocks = blocks_of(n, width)

    def work_through(first: int, last: int) -> list[T]:
        return [work(rows) for rows in blocks[first:last]]

    with serial_blas():
        parts = map_ranges(work_through, len(blocks), n_jobs, _LEAST_BLOCKS_PER_THREAD)
    return [result for part in parts for result in part]


def map_events(
    respond: Callable[[np.ndarray], np.ndarray], X: np.ndarray, n_jobs: int | None, width: int = 0
) -> np.ndarray:
    """`respond(X)`, block by block. `width` is the numbers an event takes, if more than in `X`."""
    if len(X) <= 1:
        return respond(X)
    width = max(width, X.shape[1])
    return np.concatenate(map_blocks(lambda rows: respond(X[rows]), len(X), width, n_jobs))


def columns_of(X: np.ndarray) -> np.ndarray:
    """A copy with a row for each variable, made in blocks that stay in the cache."""
    columns = np.empty(X.shape[::-1], X.dtype)
    for rows in blocks_of(*X.shape):
        columns[:, rows] = X[rows].T
    return columns
