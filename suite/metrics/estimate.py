"""A figure of merit with its statistical error, in a form that can be compared event by event.

To first order an estimate departs from its true value by a sum of independent terms, one for each
event: its influence φ. So its variance is Σφ², and that of the difference between two methods on
the same events is Σ(φ₁ − φ₂)². This is DeLong's argument for the AUC, and it holds for any smooth
metric. It describes the test events alone, not how training would vary with other events.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from suite.errors import DataError


@dataclass(frozen=True, eq=False)
class Estimate:
    """Subtract two that were made on the same events to get their paired difference."""

    value: float
    influence: np.ndarray = field(repr=False)

    @property
    def error(self) -> float:
        return float(np.sqrt(self.influence @ self.influence))

    def grouped(self, event: np.ndarray, n_events: int = 0) -> Self:
        """The same estimate, where rows with one `event` number (0, 1, ...) vary together."""
        return type(self)(self.value, np.bincount(event, self.influence, minlength=n_events))

    def __sub__(self, other: Self) -> Self:
        if len(self.influence) != len(other.influence):
            raise DataError("A paired difference needs two estimates from the same events.")
        return type(self)(self.value - other.value, self.influence - other.influence)

    def __repr__(self) -> str:
        return f"{self.value:.6g} ± {self.error:.2g}"


def weighted_mean(values: np.ndarray, weight: np.ndarray) -> Estimate:
    share = weight / weight.sum()
    mean = float(share @ values)
    return Estimate(mean, share * (values - mean))


def effective_size(weight: np.ndarray) -> float:
    """Kish's (Σw)²/Σw²: the number of unweighted events that would give the same precision."""
    squares = float(weight @ weight)
    return float(weight.sum()) ** 2 / squares if squares else 0.0
