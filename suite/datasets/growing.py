"""An array that rows are added to in place, so that a sample is never held twice."""

import math
from functools import cache
from typing import Any

import numpy as np
import psutil


@cache
def _most_bytes() -> int:
    """A system refuses even untouched room that is larger than its memory."""
    return psutil.virtual_memory().total // 3


class Growing:
    """Room for `expected` rows costs no memory until they are written, so an upper bound will do.

    Growing past it may copy the array.
    """

    def __init__(self, dtype: Any, expected: int, width: tuple[int, ...] = ()):
        most = _most_bytes() // (np.dtype(dtype).itemsize * max(math.prod(width), 1))
        self.array = np.empty((min(expected, most), *width), dtype)
        self.used = 0

    def extend(self, rows: int) -> np.ndarray:
        """A view of that many new rows, to be filled before the next call."""
        self.used += rows
        if self.used > len(self.array):
            self._resize(max(self.used, len(self.array) * 9 // 8))
        return self.array[self.used - rows : self.used]

    def widen(self, dtype: Any) -> None:
        """Change to a type that also holds values of `dtype`."""
        common = np.result_type(self.array.dtype, dtype)
        if common != self.array.dtype:
            wider = np.empty(self.array.shape, common)
            wider[: self.used] = self.array[: self.used]
            self.array = wider

    def finish(self) -> np.ndarray:
        self._resize(self.used)
        return self.array

    def _resize(self, rows: int) -> None:
        self.array.resize((rows, *self.array.shape[1:]), refcheck=False)
