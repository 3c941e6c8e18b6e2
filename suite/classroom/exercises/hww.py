"""Lesson 6: weights, yields, significance and the working point."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from suite.asimov import asimov
from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng, own_sample
from suite.metrics import effective_size

_HAND_CUTS = (
    "n_jets == 0 and n_btags == 0 and met_proj > 40 and pt1 > 34 and pt2 > 25 and m_ll < 50 "
    "and dphi_ll < 1.047 and mt > 110 and mt < 170"
)


@cache
def hand_cut_yields(seed: int) -> tuple[float, float]:
    """S and B of the notebooks' cut analysis, on their test events."""
    kept = own_sample("hww", seed, events=60_000).split()[2].to_frame().query(_HAND_CUTS)
    return kept.weight[kept.label == 1].sum(), kept.weight[kept.label == 0].sum()


def _five_over_z(seed: int) -> float:
    return 5 / float(asimov(*hand_cut_yields(seed)))


def _working_point(
    score: Array,
    y: Array,
    weight: Array,
    thresholds: Array,
    count: Callable[[Array], float] = effective_size,
    figure: Callable[[float, float], Any] = asimov,
) -> float:
    def merit(threshold: float) -> float:
        signal, background = (weight[(score >= threshold) & (y == c)] for c in (1, 0))
        return figure(signal.sum(), background.sum()) if count(background) >= 25 else -1

    return max(thresholds, key=merit)


def _try_working_point(answer: Any, rng: Rng) -> Any:
    """The best threshold is at the limit of the background's statistics, and then well inside."""
    y, found = (np.arange(6000) % 3 == 0).astype(int), []
    for shift, signal_weight in ((4.0, 0.05), (1.3, 5.0)):
        weight = np.where(y == 1, signal_weight, rng.lognormal(0, 0.7, len(y)))
        found.append(answer(rng.normal(shift * y), y, weight, np.linspace(-1, 2.8, 153)))
    return found


EXERCISES = [
    Exercise(
        name="expected_yield",
        solution=lambda w: (w.sum(), np.sqrt(w @ w)),
        trial=lambda answer, rng: answer(rng.lognormal(1, 1, 100)),
        hint="Return the sum of the weights, and then the root of the sum of their squares.",
        mistakes={
            "√(Σw) is how much the real count will fluctuate. Here we want how well the simulation "
            "knows its mean.": lambda w: (w.sum(), np.sqrt(w.sum())),
            "That counts rows. Each row stands for as many real events as its weight.": (
                lambda w: (len(w), np.sqrt(len(w)))
            ),
            "√N is the error only if every weight is 1.": lambda w: (w.sum(), np.sqrt(len(w))),
            "Σw² is the variance. Take its root.": lambda w: (w.sum(), w @ w),
            "Square each weight before you sum.": lambda w: (w.sum(), w.sum()),
        },
    ),
    Exercise(
        name="asimov_z",
        solution=asimov,
        trial=lambda answer, rng: [answer(s, b) for s, b in rng.uniform(5, 60, (4, 2))],
        hint="Check the brackets: the 2 multiplies both terms, and S is subtracted under the root.",
        mistakes={
            "That is S/√B, the limit for S ≪ B. Use the full formula.": lambda s, b: s / np.sqrt(b),
            "That is S/√(S+B), which suits a measurement, not a discovery.": (
                lambda s, b: s / np.sqrt(s + b)
            ),
            "That is Z². Take its root.": lambda s, b: asimov(s, b) ** 2,
            "The factor 2 is missing.": lambda s, b: asimov(s, b) / np.sqrt(2),
            "The 2 multiplies the −S as well.": lambda s, b: np.sqrt(asimov(s, b) ** 2 + s),
        },
    ),
    Exercise(
        name="luminosity_for_discovery",
        solution=lambda seed: 10 * _five_over_z(seed) ** 2,
        relative_tolerance=5e-3,
        hint="Multiply S and B by a factor k, and see what becomes of Z. The sample is 10 fb⁻¹.",
        mistakes={
            "Z does not grow in proportion to the luminosity. Scale both S and B in it.": (
                lambda seed: 10 * _five_over_z(seed)
            ),
            "That is the factor on the luminosity. The sample is 10 fb⁻¹.": (
                lambda seed: _five_over_z(seed) ** 2
            ),
            "The ratio is upside down: Z is above 5 already, so less data will do.": (
                lambda seed: 10 / _five_over_z(seed) ** 2
            ),
        },
    ),
    Exercise(
        name="working_point",
        solution=_working_point,
        trial=_try_working_point,
        hint="For each threshold, take the weights of the signal and of the background with "
        "`score >= threshold`. Return the threshold, not its Z.",
        mistakes={
            "That threshold leaves too little simulated background. Require 25 effective events.": (
                partial(_working_point, count=lambda weight: np.inf if len(weight) else 0)
            ),
            "You require 25 rows. With uneven weights they are worth fewer: use (Σw)²/Σw².": (
                partial(_working_point, count=len)
            ),
            "You require B ≥ 25. The condition is on the effective events, (Σw)²/Σw².": (
                partial(_working_point, count=np.sum)
            ),
        },
    ),
]
