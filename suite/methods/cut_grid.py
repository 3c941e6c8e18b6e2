"""The cuts that a search may choose from.

A *face* is one side of the box: the lower or the upper cut on one variable. Its *position* counts
inwards through that variable's candidate cuts, from 0 for no cut. A box is a position for each
face, and an event's *depth* in a face is the last position that it passes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suite.jit import kernel

MOST_CUTS = 254  # positions fit in a byte
_QUANTILE_EVENTS = 20_000


class Face(NamedTuple):
    variable: int
    is_lower: bool
    cuts: np.ndarray  # by position; the first is infinite


@dataclass(frozen=True)
class CutGrid:
    """The faces, and a row of the training events' depths for each."""

    n_variables: int
    faces: list[Face]
    depths: np.ndarray

    @property
    def last_positions(self) -> np.ndarray:
        return np.array([len(face.cuts) - 1 for face in self.faces], np.intp)

    def bounds(self, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The lower and upper cut of each box on each variable."""
        upper = np.full((len(boxes), self.n_variables), np.inf)
        lower = -upper
        for face, positions in zip(self.faces, boxes.T, strict=True):
            (lower if face.is_lower else upper)[:, face.variable] = face.cuts[positions]
        return lower, upper


def make_grid(
    X: np.ndarray,
    signal_weight: np.ndarray,
    sides: list[tuple[bool, ...]],
    ranges: tuple[np.ndarray, np.ndarray],
    n_cuts: int,
) -> CutGrid:
    """`sides` holds the `is_lower` of each variable's faces, and `ranges` the limits on cuts."""
    is_signal = np.flatnonzero(signal_weight)
    # Rows drawn evenly through the summed weight: their plain quantiles are the weighted ones.
    summed = np.cumsum(np.abs(signal_weight[is_signal]))
    draws = (np.arange(_QUANTILE_EVENTS) + 0.5) * (summed[-1] / _QUANTILE_EVENTS)
    typical = is_signal[np.searchsorted(summed, draws)]
    faces: list[Face] = []
    depths = np.empty((sum(map(len, sides)), len(X)), np.uint8)
    bins = np.empty(len(X), np.uint8)
    for variable, column in enumerate(np.ascontiguousarray(X.T)):
        cuts = _candidates(column, column[is_signal], column[typical], n_cuts)
        cuts = cuts[(cuts >= ranges[0][variable]) & (cuts <= ranges[1][variable])]
        if len(cuts) == 0:
            continue
        padded = np.append(cuts, np.full(MOST_CUTS + 1 - len(cuts), np.inf))
        _count_cuts_below(column, padded, bins)
        for is_lower in sides[variable]:
            depths[len(faces)] = bins if is_lower else (len(cuts) - bins) * ~np.isnan(column)
            inwards = np.append(-np.inf, cuts) if is_lower else np.append(np.inf, cuts[::-1])
            faces.append(Face(variable, is_lower, inwards))
    return CutGrid(X.shape[1], faces, depths[: len(faces)])


def _candidates(
    column: np.ndarray, signal: np.ndarray, typical: np.ndarray, n_cuts: int
) -> np.ndarray:
    """Cuts at the signal's quantiles, closer in its tails; each is midway between two events."""
    values, typical = _sorted_present(column), _sorted_present(typical)
    if len(typical) == 0:
        return np.empty(0)
    shares = np.sin(np.linspace(0, np.pi / 2, n_cuts - 1)) ** 2
    marks = typical[np.round(shares * (len(typical) - 1)).astype(np.intp)]
    marks[[0, -1]] = np.nanmin(signal), np.nanmax(signal)
    # A value that many events share needs a cut on either side; so does the signal's greatest.
    spikes = np.append(marks[1:][marks[1:] == marks[:-1]], marks[-1])
    gaps = np.union1d(np.searchsorted(values, marks), np.searchsorted(values, spikes, "right"))
    inner = gaps[(gaps > 0) & (gaps < len(values))]
    cuts = _printable_between(values[inner - 1], values[inner])
    if len(values) < len(column):  # cuts that only a missing value fails
        low, high = values[[0, -1]].astype(np.float64)
        margin = 2 * (max(abs(low), abs(high)) or 1.0)
        outer = _printable_between(np.array([low - margin, high]), np.array([low, high + margin]))
        cuts = np.sort(np.append(cuts, outer[[gaps[0] == 0, gaps[-1] == len(values)]]))
    return cuts


def _sorted_present(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered[: np.searchsorted(ordered, ordered.dtype.type(np.nan))]


def _printable_between(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Cuts c with below ≤ c < above: midpoints rounded to float32, and then up to nine digits.

    Such a cut splits float32 values alike whether a program compares in single or double precision.
    """
    below, above = below.astype(np.float64), above.astype(np.float64)
    middle = below / 2 + above / 2
    with np.errstate(all="ignore"):
        single = middle.astype(np.float32).astype(np.float64)
        single = np.where(single < above, single, below)
        decimals = 8 - np.floor(np.log10(np.abs(single)))
        up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)
        rounded = np.ceil(single * up / down) * down / up
    cuts = below
    for choice in (middle, rounded):  # the plain midpoint serves where float32 is too coarse
        cuts = np.where((below < choice) & (choice < above), choice, cuts)
    return cuts


@kernel
def _count_cuts_below(values: np.ndarray, cuts: np.ndarray, counts: np.ndarray) -> None:
    """A branch-free bisection of 255 sorted cuts; NaN gives 0."""
    for i in range(len(values)):
        count = np.uint64(0)
        for bit in range(7, -1, -1):
            step = np.uint64(1 << bit)
            count += step * np.uint64(cuts[count + step - np.uint64(1)] < values[i])
        counts[i] = count
