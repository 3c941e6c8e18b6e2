"""What only a live model can tell: which variables it leans on, and how it learnt. Never timed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from suite.methods.booking import Booking
from suite.metrics import higher_is_better, quality
from suite.result import Scores
from suite.sample import Sample
from suite.split import Role

MOST_RANKED_VARIABLES = 300
_IMPORTANCE_EVENTS, _IMPORTANCE_BATCHES = 3000, 5
_CURVE_EVENTS, _CURVE_POINTS = 20_000, 16
_PLANE_POINTS, _PLANE_TAIL = 72, 0.002


def permutation_importance(booking: Booking, sample: Sample, scores: Scores) -> list[list[float]]:
    """For each variable, the quality lost when it is shuffled among test events, and its error.

    The error is that of the mean over disjoint batches of events, so it covers both the choice of
    events and the shuffle.
    """
    if len(sample.names) > MOST_RANKED_VARIABLES:
        return []
    rng = np.random.default_rng(0)
    rows = _some_of_each_class(sample, scores.rows(Role.TEST), _IMPORTANCE_EVENTS, rng)
    if len(rows) < 10 * _IMPORTANCE_BATCHES:
        return []
    features, donors = sample.features[rows], rng.permutation(rows)
    batches = [slice(first, None, _IMPORTANCE_BATCHES) for first in range(_IMPORTANCE_BATCHES)]
    target, weight = sample.target[rows], sample.weight[rows]

    def qualities(score: np.ndarray) -> np.ndarray:
        return np.array([_quality(sample, target[b], score[b], weight[b]) for b in batches])

    unshuffled = qualities(scores.score[rows])
    if np.isnan(unshuffled).any():
        return []
    sign, importance = 1 if higher_is_better(sample.task) else -1, []
    for column in range(features.shape[1]):
        original = features[:, column].copy()
        features[:, column] = sample.features[donors, column]
        loss = sign * (unshuffled - qualities(booking.raw_score(features)))
        features[:, column] = original
        importance.append([float(loss.mean()), float(loss.std(ddof=1) / np.sqrt(len(loss)))])
    return importance


def learning_curve(booking: Booking, sample: Sample, scores: Scores) -> dict[str, Any]:
    stage_name = booking.method().stage_name
    if stage_name is None:
        return {}
    curve: dict[str, Any] = {"stage_name": stage_name}
    for part, role in (("train", Role.TRAIN), ("test", Role.TEST)):
        rows = _some_of_each_class(
            sample, scores.rows(role), _CURVE_EVENTS, np.random.default_rng(0)
        )
        target, weight = sample.target[rows], sample.weight[rows]
        points = {
            int(stage): _quality(sample, target, score, weight)
            for stage, score in booking.staged_score(sample.features[rows], _CURVE_POINTS)
        }
        curve |= {"stages": list(points), part: list(points.values())}
    return curve if len(curve["stages"]) > 1 else {}


def with_plane(
    scores: Scores, scorer: Callable[[np.ndarray], np.ndarray], sample: Sample
) -> Scores:
    """For a classifier of two numeric variables, add the response on a grid over their bulk."""
    if len(sample.names) != 2 or sample.task == "regression" or sample.categories:
        return scores
    whole = sample.features[np.isfinite(sample.features).all(axis=1)]
    if not len(whole):
        return scores
    low, high = np.quantile(whole, [_PLANE_TAIL, 1 - _PLANE_TAIL], axis=0).astype(np.float64)
    axes = np.linspace(low, high, _PLANE_POINTS, axis=1)
    try:
        plane = scorer(np.dstack(np.meshgrid(*axes)).reshape(-1, 2).astype(whole.dtype))
    except ValueError:  # a user's estimator may take only the values that it was trained on
        return scores
    if (low == high).any() or not np.isfinite(plane).all():
        return scores
    shape = (_PLANE_POINTS, _PLANE_POINTS, *plane.shape[1:])
    return replace(scores, plane_axes=axes, plane=plane.reshape(shape))


def _quality(sample: Sample, target: np.ndarray, score: np.ndarray, weight: np.ndarray) -> float:
    try:
        return float(quality(sample.task, target, score, weight))
    except ValueError:  # a class has no positive total among so few events
        return np.nan


def _some_of_each_class(
    sample: Sample, rows: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    """Up to `most` of `rows`, class after class. AUC ignores the classes' proportion, so a rare
    one is kept whole; the other measures of quality need the true proportion."""
    rows = rng.permutation(rows)
    if sample.task == "binary":
        return np.concatenate([rows[sample.target[rows] == value][: most // 2] for value in (0, 1)])
    return rows[:most][np.argsort(sample.target[rows[:most]], kind="stable")]
