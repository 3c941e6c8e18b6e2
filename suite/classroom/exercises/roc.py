"""Lesson 1: cuts, efficiency and the ROC curve."""

from typing import Any

import numpy as np

from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng, own_sample


def _efficiency(x: Array, weight: Array, cut: float) -> float:
    return weight[x > cut].sum() / weight.sum()


def _roc_curve(x: Array, y: Array, weight: Array, cuts: Array) -> Array:
    return np.array([[_efficiency(x[y == c], weight[y == c], cut) for cut in cuts] for c in (1, 0)])


def _pair_auc(signal: Array, background: Array, tie: float = 0.5) -> float:
    return np.heaviside(signal[:, None] - background, tie).mean()


def _events(rng: Rng) -> tuple[Array, Array, Array]:
    y = (np.arange(200) % 3 == 0).astype(int)
    return rng.normal(y), y, rng.lognormal(0, 1, len(y))


def _try_efficiency(answer: Any, rng: Rng) -> Any:
    x, _, weight = _events(rng)
    return [answer(x, weight, cut) for cut in (-0.5, 0.2, 1.0)]


def _yields(seed: int) -> Array:
    sample = own_sample("gaussians", seed, dimensions=2, events=10_000, weight_spread=0.5)
    return _roc_curve(sample["x2"], sample.y, sample.weight, np.ones(1))[:, 0] * [100, 10_000]


def _purity(yields: Array) -> float:
    return yields[0] / yields.sum()


EXERCISES = [
    Exercise(
        name="efficiency",
        solution=_efficiency,
        trial=_try_efficiency,
        hint="Sum the weights of the events with `x > cut`, and divide by the sum of all weights.",
        mistakes={
            "That counts events. Sum weights instead, both of those that pass and of all.": (
                lambda x, w, cut: np.mean(x > cut)
            ),
            "That is the share that fails the cut. Keep the events with `x > cut`.": (
                lambda x, w, cut: 1 - _efficiency(x, w, cut)
            ),
            "That is the weight that passes. Now divide by the weight of all events.": (
                lambda x, w, cut: w[x > cut].sum()
            ),
            "You divide by the number of events. Divide by the sum of their weights.": (
                lambda x, w, cut: w[x > cut].sum() / len(x)
            ),
            "That sums the values of `x` that pass. Sum the weights of those events.": (
                lambda x, w, cut: x[x > cut].sum() / x.sum()
            ),
            "Give a fraction between 0 and 1, not a percentage.": (
                lambda x, w, cut: 100 * _efficiency(x, w, cut)
            ),
        },
    ),
    Exercise(
        name="roc_curve",
        solution=_roc_curve,
        trial=lambda answer, rng: answer(*_events(rng), np.linspace(-1, 2, 7)),
        hint="Return two sequences, each with one efficiency for each cut. The signal's comes from "
        "`x[y == 1]` and `weight[y == 1]`.",
        mistakes={
            "The two are swapped. Signal is `y == 1`, and comes first.": (
                lambda *events: _roc_curve(*events)[::-1]
            ),
            "The second is the rejection, 1 − εB. Return the efficiency εB itself.": (
                lambda *events: _roc_curve(*events) * [[1], [-1]] + [[0], [1]]
            ),
            "You divide by the weight of all events. Each class has its own denominator.": (
                lambda x, y, w, cuts: _roc_curve(x, y, w, cuts) * [[w @ y], [w @ (1 - y)]] / w.sum()
            ),
            "The weights are left out. Pass them on to `efficiency`.": (
                lambda x, y, w, cuts: _roc_curve(x, y, np.ones(len(x)), cuts)
            ),
            "That is a pair for each cut. Return all the εS, and then all the εB.": (
                lambda *events: _roc_curve(*events).T
            ),
        },
    ),
    Exercise(
        name="pair_auc",
        solution=_pair_auc,
        trial=lambda answer, rng: answer(rng.poisson(4, 60) * 1.0, rng.poisson(2, 90) * 1.0),
        hint="Compare every signal value with every background value. The two arrays differ in "
        "length: `signal[:, None] > background` is the table of all pairs.",
        mistakes={
            "Ties are lost. The check's values are whole numbers, and a tie counts one half.": (
                lambda s, b: _pair_auc(s, b, tie=0)
            ),
            "A tie counts as a win. It should count one half.": lambda s, b: _pair_auc(s, b, tie=1),
            "That is the chance that the background wins.": lambda s, b: _pair_auc(b, s),
            "That is the number of pairs won. Divide by the number of pairs.": (
                lambda s, b: _pair_auc(s, b) * len(s) * len(b)
            ),
        },
    ),
    Exercise(
        name="purity",
        solution=lambda seed: _purity(_yields(seed)),
        relative_tolerance=4e-3,
        hint="S = 100 εS and B = 10,000 εB, with the efficiencies of `x2 > 1` in your sample. "
        "Give at least three significant figures.",
        mistakes={
            "That is the purity if both classes were equally common. Bring in 100 and 10,000.": (
                lambda seed: _purity(_yields(seed) / [100, 10_000])
            ),
            "That is S/B. The purity is the signal's share of all that passes.": (
                lambda seed: _yields(seed)[0] / _yields(seed)[1]
            ),
            "Give a fraction between 0 and 1, not a percentage.": (
                lambda seed: 100 * _purity(_yields(seed))
            ),
        },
    ),
]
