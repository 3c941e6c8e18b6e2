"""Lesson 7: systematic errors, one at a time and jointly."""

from collections.abc import Callable
from typing import Any

import numpy as np

from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng
from suite.classroom.exercises.hww import hand_cut_yields

Response = Callable[[Array], float]


def _response(rng: Rng) -> Response:
    """A yield with slopes, a curvature and an interaction."""
    slopes = rng.uniform(0.9, 1.1, 3) * [4, -3, 5]

    def expected(theta: Array) -> float:
        theta = np.asarray(theta)
        return 100 + slopes @ theta + 3 * theta[:2] @ theta[:2] + 3 * theta[0] * theta[2]

    return expected


def _shifts(f: Response, n: int, low: float = -1) -> Array:
    return np.array([(f(unit) - f(low * unit)) / (1 - low) for unit in np.eye(n)])


def _yields(f: Response, thetas: Array) -> Array:
    return np.array([f(theta) for theta in thetas])


def _normal_yields(f: Response, n: int, draws: int, rng: Rng) -> Array:
    return _yields(f, rng.standard_normal((draws, n)))


def _try_correlated(answer: Any, rng: Rng) -> Any:
    correlation = np.array([[1, 0.6, 0.1], [0.6, 1, -0.3], [0.1, -0.3, 1]])
    return answer(rng.uniform(2, 5, 3) * [1, -1, 1], correlation)


def _z(seed: int, variance: Callable[[float], float]) -> float:
    signal, background = hand_cut_yields(seed)
    return signal / np.sqrt(variance(background))


EXERCISES = [
    Exercise(
        name="one_at_a_time",
        solution=lambda f, n: np.linalg.norm(_shifts(f, n)),
        trial=lambda answer, rng: answer(_response(rng), 3),
        hint="The rows of `np.eye(n)` are the points with one nuisance at +1 and the rest at 0.",
        mistakes={
            "You add the shifts linearly. Independent ones add in quadrature.": (
                lambda f, n: np.abs(_shifts(f, n)).sum()
            ),
            "Shifts of opposite sign cancel in your sum. Square them first.": (
                lambda f, n: _shifts(f, n).sum()
            ),
            "From −1 to +1 is two standard deviations. Halve the difference.": (
                lambda f, n: 2 * np.linalg.norm(_shifts(f, n))
            ),
            "That shifts upwards only. Take half the difference of up and down.": (
                lambda f, n: np.linalg.norm(_shifts(f, n, low=0))
            ),
            "That is the variance. Take its root.": lambda f, n: np.sum(_shifts(f, n) ** 2),
        },
    ),
    Exercise(
        name="jointly",
        solution=lambda *given: _normal_yields(*given).std(),
        trial=lambda answer, rng: answer(_response(rng), 3, 10_000, rng),
        relative_tolerance=0.07,  # the draws need not be the solution's
        hint="Each draw is a whole vector of n independent standard normal numbers. Return the "
        "standard deviation of the yields.",
        mistakes={
            "That is the spread about the nominal yield, which includes the shift of the mean. "
            "Take it about the mean.": lambda f, n, *rest: np.sqrt(
                np.mean((_normal_yields(f, n, *rest) - f(np.zeros(n))) ** 2)
            ),
            "That is the variance. Take its root.": lambda *given: _normal_yields(*given).var(),
            "That is the error of the mean, which more draws would shrink. We want the spread.": (
                lambda f, n, draws, rng: _normal_yields(f, n, draws, rng).std() / np.sqrt(draws)
            ),
            "The nuisances are Gaussian, not uniform: use `rng.standard_normal`.": (
                lambda f, n, draws, rng: _yields(f, rng.uniform(-1, 1, (draws, n))).std()
            ),
        },
    ),
    Exercise(
        name="correlated_sigma",
        solution=lambda g, C: np.sqrt(g @ C @ g),
        trial=_try_correlated,
        hint="`slopes @ correlation @ slopes` is the double sum.",
        mistakes={
            "The correlations are left out.": lambda g, C: np.linalg.norm(g),
            "Keep the slopes' signs: correlated effects can cancel.": (
                lambda g, C: np.sqrt(abs(g) @ C @ abs(g))
            ),
            "Each pair counts twice, as (j, k) and as (k, j).": (
                lambda g, C: np.sqrt(g @ np.triu(C) @ g)
            ),
            "That is the variance. Take its root.": lambda g, C: g @ C @ g,
        },
    ),
    Exercise(
        name="z_limit",
        solution=lambda seed: _z(seed, lambda b: (0.15 * b) ** 2),
        relative_tolerance=5e-3,
        hint="Put kS, kB and σ = 0.15 kB in the formula. Which term wins as k grows?",
        mistakes={
            "That is Z for the present data. Now let the luminosity grow without end.": (
                lambda seed: _z(seed, lambda b: b + (0.15 * b) ** 2)
            ),
            "σ is a number of events: 15% of B, not 0.15.": lambda seed: _z(
                seed, lambda b: 0.15**2
            ),
            "σ stands squared under the root.": lambda seed: _z(seed, lambda b: 0.15 * b),
        },
    ),
]
