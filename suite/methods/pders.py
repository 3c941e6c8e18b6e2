"""PDE-RS: probability density estimation by range search."""

from typing import Literal

import numpy as np

from suite.methods.base import Method, TaskOption, task_option
from suite.methods.moments import class_moments, moments, pooled_covariance
from suite.methods.options import option
from suite.methods.reference import keep_events, weighted_mean
from suite.methods.search import Neighbours

# The search counts in 32-bit integers, so an event's weight is rounded to a number of places.
_PLACES_PER_EVENT = 64
_MOST_PLACES = 2**29
_LEAST_RADIUS2 = np.float32(1e-30)


class PDERS(Method):
    """Counts the training events in a box around an event, to estimate each class's density there:

        p = Σ w K(d) / Σ w (whole class),    score = p_S / (p_S + p_B)

    d is an event's distance from the centre: 0 there, and 1 in a corner. K is 1 ("box"),
    exp(−d²/2σ²) ("gauss") or 1 − d ("teepee"). An empty box scores 1/2. In regression the score is
    the box's mean target (T. Carli and B. Koblitz, Nucl. Instrum. Meth. A 501 (2003) 576).

    A box of fixed size is empty in the tails and too coarse in the peak. The adaptive one keeps its
    proportions, those of the variables' RMS, and grows until it holds the weight of `n_events`.
    Either way it sees every correlation, but needs very many events beyond ten or so variables.

    Negative weights are sound in classification: they cancel among the many events of a box, and a
    negative density counts as zero.
    """

    volume: Literal["adaptive", "rms", "minmax", "unscaled"] = option(
        "adaptive", "The box holds `n_events`, or its sides are `volume_size` of these units."
    )
    volume_size: float = option(3.0, "The side of a fixed box.", gt=0)
    n_events: int = option(150, "The weight in an adaptive box, in average events.", ge=1)
    kernel: Literal["box", "gauss", "teepee"] = option("box", "How a vote falls with distance.")
    gauss_sigma: float = option(0.1, "The Gaussian's width; a corner is at 1.", gt=0)
    task: TaskOption = task_option()

    tasks = ("binary", "regression")

    @property
    def accepts_negative_weights(self) -> bool:
        return not self.regresses

    @property
    def neutral_score(self) -> float:
        return 0.5

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        if self.regresses:
            _, centre, covariance = moments(X, weight, n_jobs=self.n_jobs, diagonal=True)
            width = _rms(covariance)
        else:
            background, signal = class_moments(X, y, weight, self.n_jobs, diagonal=True)
            centre = (signal.mean + background.mean) / 2
            width = (_rms(signal.covariance) + _rms(background.covariance)) / 2
            width = np.where(width > 0, width, _rms(pooled_covariance(signal, background)))
            weight = weight / np.array([background.total, signal.total])[y]
        if self.volume == "minmax":
            width = X.max(axis=0).astype(np.float64) - X.min(axis=0)
        elif self.volume == "unscaled":
            width = (width > 0).astype(np.float64)
        size = np.abs(weight)
        resolution = min(_PLACES_PER_EVENT, max(_MOST_PLACES // len(X), 1))
        places = np.maximum(np.rint(size * (resolution / size.mean())), 1)
        # TMVA's unit is a signal event; where those are rare, that would make the box everything.
        unit = places.mean() if self.regresses else min(places.mean(), places[y == 1].mean())
        self.places_in_box_ = round(self.n_events * float(unit))
        self.reference_ = keep_events(X, y, weight, places, centre, width, cube=True)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        adaptive = self.volume == "adaptive"
        k, radius = (self.places_in_box_, None) if adaptive else (None, self.volume_size / 2)
        votes = self.reference_.vote(X, self._weigh, self.n_jobs, k=k, radius=radius)
        if self.regresses:
            return weighted_mean(votes, self.reference_)
        background, signal = np.maximum(votes, 0).T
        total = signal + background
        return np.divide(signal, total, out=np.full(len(X), 0.5), where=total > 0)

    def _weigh(self, queries: np.ndarray, near: Neighbours) -> np.ndarray:
        if self.kernel == "box":
            return near.share
        n_variables = max(int(np.count_nonzero(self.reference_.scale)), 1)
        corner2 = n_variables * np.maximum(near.radius2, _LEAST_RADIUS2)
        d2 = near.distance2 / near.for_each_neighbour(corner2)
        if self.kernel == "teepee":
            return near.share * np.maximum(1 - np.sqrt(d2), 0)
        return near.share * np.exp(d2 * np.float32(-0.5 / self.gauss_sigma**2))


def _rms(covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(np.abs(np.diag(covariance)))
