"""A node's sums of g and h in each bin of each variable: where training spends most of its time.

Once filled, a histogram is made cumulative, so that entry b is what a cut after bin b sends left;
the entry of the missing values stays apart. Only the smaller of two children is filled from its
events: the larger is the parent less the smaller.
"""

import numpy as np

from suite.methods.trees.codes import MISSING
from suite.methods.trees.intrinsics import borrowing, prefetch
from suite.methods.trees.workspace import HISTOGRAM_LENGTH

_AHEAD = 24  # events; about as long as a load from main memory takes


@borrowing(inner=True)
def clear(histogram: np.ndarray, n_bins: int) -> None:
    for code in range(n_bins):
        histogram[code] = 0
    histogram[MISSING] = 0


@borrowing(inner=True)
def fill_column(
    histogram: np.ndarray, codes: np.ndarray, packed: np.ndarray, rows: np.ndarray
) -> None:
    for i in range(len(rows)):
        histogram[codes[rows[i]]] += packed[rows[i]]


@borrowing(inner=True)
def fill_group(
    histograms: np.ndarray, group: np.ndarray, first: int, packed: np.ndarray, rows: np.ndarray
) -> None:
    """Fill up to 16 histograms at once, four from each of an event's words from the `first` on."""
    width, count = group.shape[1], len(histograms)
    for i in range(len(rows)):
        coming = rows[np.uint64(min(i + _AHEAD, len(rows) - 1))]
        prefetch(group, coming * width)
        prefetch(packed, coming)
        sums, word = packed[rows[i]], rows[i] * width + first
        _add_four(histograms, np.int64(0), group.flat[np.uint64(word)], sums)
        if count > 4:
            _add_four(histograms, np.int64(4), group.flat[np.uint64(word + 1)], sums)
        if count > 8:
            _add_four(histograms, np.int64(8), group.flat[np.uint64(word + 2)], sums)
        if count > 12:
            _add_four(histograms, np.int64(12), group.flat[np.uint64(word + 3)], sums)


@borrowing(inner=True)
def _add_four(histograms: np.ndarray, first: int, codes: int, sums: int) -> None:
    for k in range(4):
        code = (codes >> 8 * k) & 255
        histograms.flat[np.uint64((first + k) * HISTOGRAM_LENGTH + code)] += sums


@borrowing(inner=True)
def add_part(histogram: np.ndarray, part: np.ndarray, n_bins: int) -> None:
    for code in range(n_bins):
        histogram[code] += part[code]
    histogram[MISSING] += part[MISSING]


@borrowing(inner=True)
def accumulate(histogram: np.ndarray, n_bins: int) -> None:
    sums = 0
    for code in range(n_bins):
        sums += histogram[code]
        histogram[code] = sums


@borrowing(inner=True)
def subtract(histogram: np.ndarray, smaller: np.ndarray, n_bins: int) -> None:
    for code in range(n_bins):
        histogram[code] -= smaller[code]
    histogram[MISSING] -= smaller[MISSING]
