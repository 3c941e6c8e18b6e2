"""Figures of merit for many classes. `target` holds class numbers, and `score` a column for each.

Scores whose rows are not negative and sum to 1 are probabilities; any others are taken for
logarithms of probabilities, up to a constant in each row.
"""

import numpy as np
from numpy.typing import ArrayLike

from suite.errors import DataError
from suite.metrics.estimate import Estimate, weighted_mean
from suite.metrics.inputs import UndefinedError, as_values, as_weights, require_positive

# Keeps the loss finite for a method that is certain and wrong.
_LEAST_PROBABILITY = 1e-15


def probabilities(score: np.ndarray) -> np.ndarray:
    if score.min(initial=0) < 0 or not np.allclose(score.sum(axis=1), 1, atol=1e-4):
        score = np.exp(score - score.max(axis=1, keepdims=True))
    return score / score.sum(axis=1, keepdims=True)


def log_loss(target: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> Estimate:
    """The mean of −ln p, where p is the probability given to the event's true class."""
    truth, scores, weights = _checked(target, score, weight)
    probability = probabilities(scores)[np.arange(len(truth)), truth]
    return weighted_mean(-np.log(np.maximum(probability, _LEAST_PROBABILITY)), weights)


def accuracy(target: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> Estimate:
    """The share of events whose true class has the highest score."""
    truth, scores, weights = _checked(target, score, weight)
    return weighted_mean(scores.argmax(axis=1) == truth, weights)


def f1(target: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> Estimate:
    """2 × right / (true + predicted) for each class that occurs, averaged over those classes."""
    truth, scores, weights = _checked(target, score, weight)
    predicted = scores.argmax(axis=1)
    matrix = _confusion(truth, predicted, weights, scores.shape[1])
    totals = matrix.sum(axis=0) + matrix.sum(axis=1)
    n_classes = np.count_nonzero(totals)
    inverse = np.divide(1, totals, out=np.zeros_like(totals), where=totals != 0)
    each = 2 * np.diag(matrix) * inverse
    slope = (2 * (truth == predicted) - each[truth]) * inverse[truth] - (each * inverse)[predicted]
    return Estimate(float(each.sum() / n_classes), weights * slope / n_classes)


def confusion_matrix(
    target: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None
) -> np.ndarray:
    """The weight of the events of each true class (row) that go to each class (column)."""
    truth, scores, weights = _checked(target, score, weight)
    return _confusion(truth, scores.argmax(axis=1), weights, scores.shape[1])


def _confusion(truth: np.ndarray, predicted: np.ndarray, weight: np.ndarray, n: int) -> np.ndarray:
    return np.bincount(truth * n + predicted, weight, minlength=n * n).reshape(n, n)


def _checked(
    target: ArrayLike, score: ArrayLike, weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    truth, scores = as_values(target, "target"), np.asarray(score, dtype=np.float64)
    if scores.ndim != 2 or len(scores) != len(truth):
        raise DataError(
            f"`score` has shape {scores.shape}, but should have a row for each of the "
            f"{len(truth):,} events and a column for each class."
        )
    if not np.isin(truth, np.arange(scores.shape[1])).all():
        raise DataError(f"`target` must hold class numbers from 0 to {scores.shape[1] - 1}.")
    if np.isnan(scores).any():
        raise UndefinedError(
            "`score` is NaN for some events. Give them a value, or leave them out."
        )
    weights = as_weights(weight, len(truth))
    require_positive(weights.sum(), "sample")
    return truth.astype(np.intp), scores, weights
