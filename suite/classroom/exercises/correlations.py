"""Lesson 3: the projective likelihood, and decorrelation."""

from typing import Any

import numpy as np

from suite.classroom.exercise import Exercise, numbers_of
from suite.classroom.exercises import Array, Rng, own_sample


def _ratios(X: Array, signal: list[Any], background: list[Any]) -> Array:
    return np.array([s(x) / b(x) for x, s, b in zip(X.T, signal, background, strict=True)])


def _projective(*given: Any) -> Array:
    return np.log(_ratios(*given)).sum(axis=0)


def _try_projective(answer: Any, rng: Rng) -> Any:
    def exponential(slope: float) -> Any:
        return lambda x: slope * np.exp(-slope * x)

    signal, background = ([exponential(s) for s in row] for row in rng.uniform(0.5, 2, (2, 3)))
    return answer(rng.exponential(size=(8, 3)), signal, background)


def _about(centre: Any, X: Array, weight: Array) -> Array:
    return (X - centre).T * weight @ (X - centre) / weight.sum()


def _covariance(X: Array, weight: Array) -> Array:
    return _about(np.average(X, axis=0, weights=weight), X, weight)


def _try_covariance(answer: Any, rng: Rng) -> Any:
    X = rng.normal(1, 2, (3000, 3)) + rng.normal(0, 2, (3000, 1))
    return answer(X, np.exp(X[:, 0] / 4 - (X[:, 1] / 4) ** 2))


def _power(covariance: Array, power: float) -> Array:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * values**power @ vectors.T


def _try_decorrelating(answer: Any, rng: Rng) -> Any:
    """Any matrix that leaves the unit covariance is right."""
    mixing = rng.uniform(0.5, 2, (3, 3))
    covariance = mixing @ mixing.T + np.eye(3)
    matrix = numbers_of(answer(covariance.copy()))
    if matrix.size != covariance.size:
        return matrix
    return matrix.reshape(3, 3) @ covariance @ matrix.reshape(3, 3).T


def _correlation(seed: int, power: int = 2, part: str = "background") -> float:
    sample = own_sample("rings", seed, events=10_000)
    return np.corrcoef(getattr(sample, part, sample).X.T ** power)[0, 1]


EXERCISES = [
    Exercise(
        name="projective_log_ratio",
        solution=_projective,
        trial=_try_projective,
        hint="For each variable j, `signal_pdfs[j](X[:, j])` is one factor of the numerator. "
        "The check has three variables.",
        mistakes={
            "That is the ratio itself. Return its logarithm.": (
                lambda *given: _ratios(*given).prod(axis=0)
            ),
            "That is upside down: signal goes on top.": lambda X, s, b: _projective(X, b, s),
            "Independent probabilities multiply. It is their logarithms that add.": (
                lambda *given: np.log(_ratios(*given).sum(axis=0))
            ),
            "You add the ratios. Add their logarithms.": lambda *given: _ratios(*given).sum(axis=0),
            "That uses two variables. Loop over all the columns of `X`.": (
                lambda X, s, b: _projective(X[:, :2], s[:2], b[:2])
            ),
        },
    ),
    Exercise(
        name="covariance",
        solution=_covariance,
        trial=_try_covariance,
        relative_tolerance=3e-3,  # admits Bessel's correction
        hint="Subtract the weighted mean from each column, giving D. Then `D.T * weight @ D` is "
        "the sum over events.",
        mistakes={
            "The weights are left out.": lambda X, w: np.cov(X.T),
            "Subtract the mean first.": lambda X, w: _about(0, X, w),
            "The mean needs the weights too.": lambda X, w: _about(X.mean(axis=0), X, w),
            "Divide by the sum of the weights, not by the number of events.": (
                lambda X, w: _covariance(X, w) * w.mean()
            ),
        },
    ),
    Exercise(
        name="decorrelating_matrix",
        solution=lambda C: _power(C, -0.5),
        trial=_try_decorrelating,
        absolute_tolerance=1e-6,
        hint="`A @ C @ A.T` should be the unit matrix. `values, V = np.linalg.eigh(C)` has the "
        "eigenvectors in the columns of `V`.",
        mistakes={
            "That takes the root of each element. Take it of the eigenvalues.": lambda C: C**-0.5,
            "`np.sqrt` works element by element. Take the root of the eigenvalues.": (
                lambda C: np.linalg.inv(np.sqrt(C))
            ),
            "That is the inverse. A acts twice in `A C Aᵀ`, so it needs half that power.": (
                np.linalg.inv
            ),
            "That is the square root. You need its inverse.": lambda C: _power(C, 0.5),
            "That removes the correlations, but leaves the variances unequal. Scale them to 1.": (
                lambda C: np.linalg.eigh(C)[1].T
            ),
        },
    ),
    Exercise(
        name="hidden_correlation",
        solution=_correlation,
        absolute_tolerance=6e-4,
        hint="Square the columns of `rings.background.X`, and take C₁₂/√(C₁₁C₂₂) of their "
        "covariance. Give at least three decimals.",
        mistakes={
            "That is the correlation of x₁ with x₂. Square them first.": (
                lambda seed: _correlation(seed, power=1)
            ),
            "That mixes the classes. Take the background alone.": (
                lambda seed: _correlation(seed, part="all")
            ),
            "That is the signal's. Take the background.": (
                lambda seed: _correlation(seed, part="signal")
            ),
        },
    ),
]
