"""Lesson 2: the likelihood ratio, and Fisher's discriminant."""

from statistics import NormalDist
from typing import Any

import numpy as np

from suite.classroom.exercise import Exercise, numbers_of
from suite.classroom.exercises import Array, Rng, own_sample

_PHI = NormalDist().cdf


def _distances(X: Array, mean: Array, metric: Array) -> Array:
    return np.sum((X - mean) @ metric * (X - mean), axis=1)


def _log_norm(covariance: Array) -> float:
    return np.log(np.linalg.det(2 * np.pi * covariance)) / 2


def _log_gaussian(X: Array, mean: Array, covariance: Array) -> Array:
    return -_distances(X, mean, np.linalg.inv(covariance)) / 2 - _log_norm(covariance)


def _try_gaussian(answer: Any, rng: Rng) -> Any:
    mixing = rng.normal(size=(3, 3))
    return answer(rng.normal(size=(8, 3)), rng.normal(size=3), mixing @ mixing.T + np.eye(3))


def _moments(signal: Array, background: Array) -> tuple[Array, Array]:
    """The shift of the means, and the covariance within a class."""
    return signal.mean(0) - background.mean(0), (np.cov(signal.T) + np.cov(background.T)) / 2


def _fisher(signal: Array, background: Array, power: int = -1) -> Array:
    shift, within = _moments(signal, background)
    return np.linalg.matrix_power(within, power) @ shift


def _try_fisher(answer: Any, rng: Rng) -> Any:
    mixing = np.array([[1.0, 0.8, 0.3], [0, 0.6, -0.5], [0, 0, 2]])
    signal, background = rng.normal(size=(2, 300, 3)) @ mixing
    direction = numbers_of(answer(signal + np.array([1, 0.2, 0.5]), background))
    return direction / np.linalg.norm(direction)


def _distance(seed: int, power: int = -1) -> float:
    train = own_sample("gaussians", seed, dimensions=2, events=8000, correlation=0.9).split()[0]
    classes = train.signal.X, train.background.X
    return np.sqrt(_moments(*classes)[0] @ _fisher(*classes, power))


def _quadratic(X: Array) -> Array:
    return np.column_stack([X, X**2, X.prod(axis=1)])


def _try_quadratic(answer: Any, rng: Rng) -> Any:
    """The columns may come in any order."""
    columns = answer(rng.normal(size=(7, 2)))
    return columns if np.ndim(columns) != 2 else np.sort(columns, axis=1)


EXERCISES = [
    Exercise(
        name="log_gaussian",
        solution=_log_gaussian,
        trial=_try_gaussian,
        hint="Return one number for each row of `X`, for any number of variables. With "
        "`d = X - mean`, the quadratic form of every row is `np.sum(d @ inverse * d, axis=1)`.",
        mistakes={
            "The normalisation is missing. It cancels only if the classes share a covariance.": (
                lambda X, mean, C: _log_gaussian(X, mean, C) + _log_norm(C)
            ),
            "Nearly: the 2π belongs inside the determinant, so it enters once a variable.": (
                lambda X, mean, C: _log_gaussian(X, mean, C) + np.log(2 * np.pi) * (len(C) - 1) / 2
            ),
            "Only the 2π is missing: the determinant is that of 2πC.": (
                lambda X, mean, C: _log_gaussian(X, mean, C) + np.log(2 * np.pi) * len(C) / 2
            ),
            "The quadratic form needs the inverse of the covariance.": (
                lambda X, mean, C: -_distances(X, mean, C) / 2 - _log_norm(C)
            ),
            "`1 / covariance` inverts each element. Use `np.linalg.inv`.": (
                lambda X, mean, C: -_distances(X, mean, 1 / C) / 2 - _log_norm(C)
            ),
            "That is the density. Return its logarithm.": (
                lambda *given: np.exp(_log_gaussian(*given))
            ),
        },
        relative_tolerance=1e-6,
        absolute_tolerance=0,
    ),
    Exercise(
        name="fisher_direction",
        solution=_fisher,
        trial=_try_fisher,
        hint="Events are rows, so the means are `X.mean(axis=0)` and a covariance is "
        "`np.cov(X.T)`. Average the two classes' covariances.",
        mistakes={
            "That is the line between the means. Multiply it by the inverse covariance.": (
                lambda s, b: _fisher(s, b, power=0)
            ),
            "You multiply by the covariance. It takes the inverse.": (
                lambda s, b: _fisher(s, b, power=1)
            ),
            "It points towards the background. Take signal minus background.": (
                lambda s, b: _fisher(b, s)
            ),
            "That uses the signal's covariance alone. Average the two.": (
                lambda s, b: np.linalg.solve(np.cov(s.T), _moments(s, b)[0])
            ),
        },
    ),
    Exercise(
        name="predicted_auc",
        solution=lambda seed: _PHI(_distance(seed) / np.sqrt(2)),
        relative_tolerance=6e-4,
        hint="Δ² is the shift of the means, dotted with the direction as the formula gives it, not "
        "normalised. Use the training events, and give at least three decimals.",
        mistakes={
            "That is Φ(Δ). The difference of two unit Gaussians has the width √2.": (
                lambda seed: _PHI(_distance(seed))
            ),
            "That has Δ² in place of Δ.": lambda seed: _PHI(_distance(seed) ** 2 / np.sqrt(2)),
            "That is Φ(Δ/2), the accuracy of the best cut. For the AUC, divide by √2.": (
                lambda seed: _PHI(_distance(seed) / 2)
            ),
            "That is the plain distance of the means. Δ measures it with the inverse covariance.": (
                lambda seed: _PHI(_distance(seed, power=0) / np.sqrt(2))
            ),
        },
    ),
    Exercise(
        name="quadratic_features",
        solution=_quadratic,
        trial=_try_quadratic,
        hint="A quadratic in two variables has five terms besides the constant. Give each a "
        "column, with no factor, by `np.column_stack`.",
        mistakes={
            "The cross term is missing. Without it, the ellipses cannot tilt.": (
                lambda X: _quadratic(X)[:, :4]
            ),
            "Keep x₁ and x₂ as well: the means might differ too.": lambda X: _quadratic(X)[:, 2:],
            "Events must be rows. Use `np.column_stack`.": lambda X: _quadratic(X).T,
        },
    ),
]
