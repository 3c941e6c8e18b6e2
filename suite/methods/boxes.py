"""Sets of rectangular cuts from loose to tight: their score, and how they read in ROOT."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from suite.errors import DataError
from suite.jit import kernel
from suite.methods.stored import stored
from suite.threads import map_ranges

_LEAST_EVENTS_A_THREAD = 20_000


@stored
class NestedBoxes:
    """Boxes lower < x ≤ upper, each inside the last. A missing value fails any cut on it.

    Attributes:
        lower, upper: A row for each box and a column for each variable; infinite for no cut.
        scores: Rising. An event gets the score of the tightest box that holds it, or else 0.
        signal_efficiency, background_efficiency: Of each box, on the training events.
    """

    lower: np.ndarray
    upper: np.ndarray
    scores: np.ndarray
    signal_efficiency: np.ndarray
    background_efficiency: np.ndarray

    @classmethod
    def single(
        cls,
        lower: np.ndarray,
        upper: np.ndarray,
        signal_efficiency: float = np.nan,
        background_efficiency: float = np.nan,
    ) -> "NestedBoxes":
        """One box, which scores 1 inside and 0 outside."""
        fields = lower, upper, 1.0, signal_efficiency, background_efficiency
        return cls(*(np.array([field], np.float64) for field in fields))

    def apply(self, X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return np.append(0.0, self.scores)[self.n_passed(X, n_jobs)]

    def n_passed(self, X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """How many of the boxes hold each event."""
        if X.shape[1] != self.lower.shape[1]:
            raise ValueError(f"The cuts take {self.lower.shape[1]} variables, not {X.shape[1]}.")
        passed = np.empty(len(X), np.intp)

        def count(start: int, stop: int) -> None:
            _count_passed(X[start:stop], *self._cut_variables, passed[start:stop])

        map_ranges(count, len(X), n_jobs, _LEAST_EVENTS_A_THREAD)
        return passed

    def nearest(self, signal_efficiency: float) -> int:
        """The box whose signal efficiency in training is closest to this."""
        if not 0 <= signal_efficiency <= 1:
            raise DataError(
                f"A signal efficiency of {signal_efficiency} is impossible. "
                "Give a fraction from 0 to 1, such as 0.5 for 50%."
            )
        return int(np.abs(self.signal_efficiency - signal_efficiency).argmin())

    def only(self, signal_efficiency: float) -> "NestedBoxes":
        """The `nearest` box alone, which scores 0 or 1."""
        box = self.nearest(signal_efficiency)
        fields = self.lower, self.upper, self.signal_efficiency, self.background_efficiency
        return self.single(*(field[box] for field in fields))

    def selection(self, box: int, names: Sequence[str] | None = None) -> str:
        """A box as a ROOT selection. Every digit is printed, so it selects the very same events."""
        n_variables = self.lower.shape[1]
        if names is None:
            names = [f"x{variable}" for variable in range(n_variables)]
        if len(names) != n_variables:
            raise DataError(
                f"Got {len(names)} names. Give one for each of {n_variables} variables."
            )
        terms = [
            f"{name if re.fullmatch(r'[A-Za-z_][A-Za-z0-9_]*', name) else f'({name})'} {sign} {cut}"
            for name, low, high in zip(names, self.lower[box], self.upper[box], strict=True)
            for sign, cut in ((">", float(low)), ("<=", float(high)))
            if np.isfinite(cut)
        ]
        return " && ".join(terms) or "1"

    @cached_property
    def _cut_variables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variables with any cut, and a row of bounds for each."""
        used = np.flatnonzero(np.isfinite(self.lower[-1]) | np.isfinite(self.upper[-1]))
        return used, self.lower.T[used].copy(), self.upper.T[used].copy()


@kernel(inner=True)
def _holds(low: float, high: float, x: float) -> bool:
    return ((x > low) | (low == -np.inf)) & ((x <= high) | (high == np.inf))


@kernel
def _count_passed(
    X: np.ndarray, variables: np.ndarray, lower: np.ndarray, upper: np.ndarray, passed: np.ndarray
) -> None:
    """Bisect the boxes, which works because an event that fails one fails all that follow."""
    for event in range(len(X)):
        first, n_open = 0, lower.shape[1] + 1
        while n_open > 1:
            half = n_open >> 1
            box, inside = first + half - 1, True
            for j in range(len(variables)):
                inside &= _holds(lower[j, box], upper[j, box], np.float64(X[event, variables[j]]))
            first += half * inside
            n_open -= half
        passed[event] = first
