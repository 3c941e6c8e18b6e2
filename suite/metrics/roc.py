"""The ROC curve of weighted events, and the figures that are read from it.

With signal weights w (sum W), background weights v (sum V), and ψ = 1, ½ or 0 as the signal event's
score is above, equal to or below the background event's, AUC = Σᵢⱼ wᵢ vⱼ ψᵢⱼ / (W V).

Negative weights keep their sign. The curve may then turn back on itself, and with few events the
AUC may leave [0, 1]; it is never clipped.
"""

import warnings
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from suite.errors import DataError
from suite.metrics.estimate import Estimate
from suite.metrics.inputs import as_signal_mask, as_values, as_weights, require_positive
from suite.metrics.ordering import sort_scores, tie_starts


class Roc:
    """The curve has a point for each distinct score, from (0, 0) to (1, 1)."""

    def __init__(self, y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> None:
        is_signal = as_signal_mask(y)
        order, ordered = sort_scores(as_values(score, "score", len(is_signal)))
        self._order, self._is_signal = order, is_signal.take(order)
        weights = as_weights(weight, len(order))
        self._weight = weights if weight is None else weights.take(order)
        signal = self._weight * self._is_signal
        background = self._weight - signal
        self._starts = None
        if (ordered[1:] == ordered[:-1]).any():
            self._starts = tie_starts(ordered)
            ordered = ordered[self._starts]
            signal = np.add.reduceat(signal, self._starts)
            background = np.add.reduceat(background, self._starts)
        self._signal_total = require_positive(signal.sum(), "signal")
        self._background_total = require_positive(background.sum(), "background")
        # In rising order: each distinct score, and the weight of each class that has it.
        self._scores, self._signal, self._background = ordered, signal, background

    @cached_property
    def threshold(self) -> np.ndarray:
        """Each point keeps the events whose score is at least this."""
        return np.r_[np.inf, self._scores[::-1]]

    @cached_property
    def signal_efficiency(self) -> np.ndarray:
        return np.r_[0.0, np.cumsum(self._signal[::-1])] / self._signal_total

    @cached_property
    def background_efficiency(self) -> np.ndarray:
        return np.r_[0.0, np.cumsum(self._background[::-1])] / self._background_total

    @cached_property
    def area(self) -> float:
        """The AUC alone, which is quicker than with its error."""
        wins = self._signal @ np.cumsum(self._background) - self._signal @ self._background / 2
        area = float(wins / self._signal_total / self._background_total)
        if -1e-9 < area < 1 + 1e-9:
            return min(max(area, 0.0), 1.0)  # only rounding is removed
        message = f"Negative weights take the AUC to {area:.6g}, outside [0, 1]. Use more events."
        warnings.warn(message, RuntimeWarning, stacklevel=4)
        return area

    def auc(self) -> Estimate:
        """The AUC with DeLong's error (Biometrics 44 (1988) 837), extended to weights."""
        background_below = np.cumsum(self._background) - self._background / 2
        signal_below = np.cumsum(self._signal) - self._signal / 2
        return self._estimate(
            self.area,
            of_signal=background_below / self._background_total - self.area,
            of_background=1 - signal_below / self._signal_total - self.area,
        )

    def efficiency_at(self, background: float) -> Estimate:
        """The signal efficiency where the background efficiency first passes `background`.

        Tied events are kept at random, which makes the curve straight between its points. The
        error includes that of the threshold, through the slope of the curve around it.
        """
        if not 0 < background < 1:
            raise DataError(f"`background` is {background}, but must lie between 0 and 1.")
        efficiency, point, share = self._crossing(background)
        kept = np.zeros(len(self._scores))
        kept[::-1][: point - 1] = 1
        kept[::-1][point - 1] = share
        threshold_only = self._estimate(0.0, np.zeros_like(kept), kept - background)
        # The slope is taken over the range within which the threshold is uncertain.
        reach = max(2 * threshold_only.error, 1e-9)
        low, high = max(background - reach, 0.0), min(background + reach, 1 - 1e-9)
        slope = (self._crossing(high)[0] - self._crossing(low)[0]) / (high - low)
        return self._estimate(efficiency, kept - efficiency, -slope * (kept - background))

    def _crossing(self, background: float) -> tuple[float, int, float]:
        """The signal efficiency there, the next point, and how far it lies towards that point."""
        passed, signal = self.background_efficiency, self.signal_efficiency
        point = int(np.argmax(passed > background))
        share = (background - passed[point - 1]) / (passed[point] - passed[point - 1])
        return float(signal[point - 1] + share * (signal[point] - signal[point - 1])), point, share

    def _estimate(self, value: float, of_signal: np.ndarray, of_background: np.ndarray) -> Estimate:
        """Spread the influence of a unit share of weight at each score over the events."""
        if self._starts is not None:
            ties = np.diff(self._starts, append=len(self._order))
            of_signal, of_background = np.repeat(of_signal, ties), np.repeat(of_background, ties)
        influence = np.empty(len(self._order))
        influence[self._order] = self._weight * np.where(
            self._is_signal, of_signal / self._signal_total, of_background / self._background_total
        )
        return Estimate(value, influence)


def roc_auc(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The probability that a signal event (y = 1) scores above a background event.

    Raises `UndefinedError` if a class is absent or its weights do not sum to more than 0.
    """
    return Roc(y, score, weight).area
