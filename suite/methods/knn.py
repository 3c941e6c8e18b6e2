"""k-nearest neighbours."""

from typing import Literal

import numpy as np

from suite.methods.base import Method, TaskOption, task_option
from suite.methods.blocks import columns_of
from suite.methods.options import option
from suite.methods.reference import keep_events, weighted_mean
from suite.methods.search import Neighbours

# So that neighbours which a kernel rules out still decide, when it rules them all out.
_LEAST_FACTOR = np.float32(1e-20)


class KNN(Method):
    """The k training events nearest to an event vote on it, each with its weight:

        score = Σ w (signal neighbours) / Σ w (all neighbours)

    With more classes each gets its share; in regression the score is the neighbours' mean target.
    Distance is Euclidean, after each variable is divided by the width of its central values.

    With more and more events, and k growing more slowly, the score tends to the best possible one
    (Stone's theorem). But every variable counts alike, useful or not, and
    beyond ten or so of them the nearest events are no longer near.

    Negative weights are not sound: a few neighbours can sum to zero or less.
    """

    n_neighbors: int = option(20, "How many events vote.", ge=1)
    scale_fraction: float = option(
        0.8, "The central part of a variable that sets its width; 0 keeps its units.", ge=0, le=1
    )
    kernel: Literal["none", "gauss", "polynomial"] = option(
        "none", "How a vote falls with distance."
    )
    sigma_factor: float = option(1.0, "The Gaussian's width, over the neighbours' RMS.", gt=0)
    use_weights: bool = option(True, "Whether an event votes with its weight, or with 1.")
    trim: bool = option(False, "Keep as many events of each class as the smallest has.")
    task: TaskOption = task_option()

    tasks = ("binary", "multiclass", "regression")

    @property
    def neutral_score(self) -> float:
        return 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        return [("trim", "a regression has no classes to trim.")] * (self.trim and self.regresses)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        if self.trim:
            X, y, weight = _trimmed(X, y, weight, self.random_state)
        ones = np.ones(len(X))
        weight = weight if self.use_weights else ones
        self.reference_ = keep_events(X, y, weight, ones, *self._centres_and_widths(X))

    def _centres_and_widths(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns = columns_of(X)
        columns.sort()
        tail = int(len(X) * (1 - self.scale_fraction) / 2 + 1e-6)
        ranks = [0, tail, len(X) // 2, -1 - tail, -1]
        least, low, median, high, greatest = columns[:, ranks].astype(np.float64).T.copy()
        if self.scale_fraction == 0:
            return median, np.ones(X.shape[1])
        return median, np.where(high > low, high - low, greatest - least)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        votes = self.reference_.vote(X, self._weigh, self.n_jobs, k=self.n_neighbors)
        if self.regresses:
            return weighted_mean(votes, self.reference_)
        if self.task_ == "binary":
            return votes[:, 1] / (votes[:, 0] + votes[:, 1])
        return votes / votes.sum(axis=1, keepdims=True)

    def _weigh(self, queries: np.ndarray, near: Neighbours) -> np.ndarray:
        if self.kernel == "none":
            return near.share
        if self.kernel == "polynomial":  # (1 − (d/r)³)³, where r is the distance of the last one
            radius2 = near.for_each_neighbour(np.maximum(near.radius2, _LEAST_FACTOR))
            factor = (1 - (near.distance2 / radius2) ** 1.5) ** 3
        else:  # a Gaussian with, in each variable, the RMS of the neighbours' offsets
            squares = np.square(
                self.reference_.points[near.point] - near.for_each_neighbour(queries)
            )
            firsts, sizes = near.starts[:-1], np.diff(near.starts)
            variances = np.add.reduceat(squares, firsts) / sizes[:, None] + _LEAST_FACTOR
            chi2 = np.sum(squares / near.for_each_neighbour(variances), axis=1)
            chi2 -= near.for_each_neighbour(np.minimum.reduceat(chi2, firsts))
            factor = np.exp(-chi2 / (2 * self.sigma_factor**2)).astype(np.float32)
        return near.share * np.maximum(factor, _LEAST_FACTOR)


def _trimmed(
    X: np.ndarray, y: np.ndarray, weight: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Equally many events of each class, drawn at random, which carry the class's whole weight."""
    random, sizes = np.random.default_rng(seed), np.bincount(y)
    kept = np.concatenate(
        [random.permutation(np.flatnonzero(y == c))[: sizes.min()] for c in range(len(sizes))]
    )
    gain = np.bincount(y, weight) / np.bincount(y[kept], weight[kept])
    return X[kept], y[kept], weight[kept] * gain[y[kept]]
