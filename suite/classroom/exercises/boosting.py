"""Lesson 4: a stump, and AdaBoost."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng

Stump = tuple[int, float, int]


def _predict(stump: Stump, X: Array) -> Array:
    variable, cut, sign = stump
    return np.where(X[:, variable] > cut, sign, -sign)


def _best_stump(X: Array, t: Array, weight: Array, signs: tuple[int, ...] = (1, -1)) -> Stump:
    stumps = [
        (variable, cut, sign)
        for variable, x in enumerate(X.T)
        for cut in np.linspace(x.min(), x.max(), 22)[1:-1]
        for sign in signs
    ]
    return min(stumps, key=lambda stump: weight[_predict(stump, X) != t].sum())


def _events(rng: Rng, slopes: Any) -> tuple[Array, Array, Array]:
    X = rng.uniform(-1, 1, (600, 3))
    t = np.where(X @ slopes + rng.normal(0, 0.4, len(X)) > 0, 1, -1)
    return X, t, rng.lognormal(0, 1, len(X)) * np.where(t > 0, 3, 1)


def _try_stump(answer: Any, rng: Rng) -> Any:
    return [answer(*_events(rng, slopes)) for slopes in ([1, 0, 0.2], [0, 0.2, -1], [0, 1, 0])]


def _boost(weight: Array, wrong: Array, half: float = 0.5) -> tuple[float, Array]:
    error = weight[wrong].sum() / weight.sum()
    return _reweighted(half * np.log((1 - error) / error), weight, wrong)


def _reweighted(alpha: float, weight: Array, wrong: Array) -> tuple[float, Array]:
    boosted = weight * np.exp(np.where(wrong, alpha, -alpha))
    return alpha, boosted / boosted.sum()


def _unnormalised(weight: Array, wrong: Array) -> tuple[float, Array]:
    alpha, _ = _boost(weight, wrong)
    return alpha, weight * np.exp(np.where(wrong, alpha, -alpha))


def _try_boost(answer: Any, rng: Rng) -> Any:
    weight = rng.lognormal(0, 1, 40)
    return answer(weight / weight.sum(), np.arange(40) % 5 == 0)


class _AdaBoost:
    def __init__(
        self,
        n_stumps: int,
        step: Callable[[Array, Array], tuple[float, Array]] = _boost,
        total: Callable[[Array], Array] = lambda score: score,
    ) -> None:
        self.n_stumps, self.step, self.total = n_stumps, step, total

    def fit(self, X: Array, y: Array, sample_weight: Array) -> Self:
        t, weight, self.votes = 2 * y - 1, sample_weight / sample_weight.sum(), []
        for _ in range(self.n_stumps):
            stump = _best_stump(X, t, weight)
            alpha, weight = self.step(weight, _predict(stump, X) != t)
            self.votes.append((alpha, stump))
        return self

    def decision_function(self, X: Array) -> Array:
        return self.total(np.sum([a * _predict(stump, X) for a, stump in self.votes], axis=0))


def _try_adaboost(answer: Any, rng: Rng) -> Any:
    X, t, weight = _events(rng, [1, -0.7, 0.5])
    model = answer(n_stumps=6)
    model.fit(X, (t + 1) // 2, sample_weight=weight)
    return model.decision_function(X[:50])


EXERCISES = [
    Exercise(
        name="best_stump",
        solution=_best_stump,
        trial=_try_stump,
        hint="Loop over every column, every cut in `candidate_cuts(X[:, variable])` and both "
        "signs. Return `(variable, cut, sign)` with the least weight of wrong events.",
        mistakes={
            "That counts the wrong events. Sum their weights: boosting works through them.": (
                lambda X, t, w: _best_stump(X, t, np.ones(len(t)))
            ),
            "Try `sign = -1` too: the signal may lie below the cut.": (
                partial(_best_stump, signs=(1,))
            ),
            "That is the worst stump. Look for the least error.": (
                lambda X, t, w: _best_stump(X, -t, w)
            ),
            "Only the first variable is tried. Is the `return` inside the loop?": (
                lambda X, t, w: _best_stump(X[:, :1], t, w)
            ),
        },
    ),
    Exercise(
        name="boost",
        solution=_boost,
        trial=_try_boost,
        hint="The error is `weight[wrong].sum()`. Return α first, then all the new weights.",
        mistakes={
            "The new weights must sum to 1 again.": _unnormalised,
            "α lacks its factor ½.": partial(_boost, half=1),
            "α is right, but it is the wrong events that must gain weight.": (
                lambda w, wrong: _reweighted(_boost(w, wrong)[0], w, ~wrong)
            ),
            "α has the wrong sign: a good stump, with an error below ½, gets a positive vote.": (
                partial(_boost, half=-0.5)
            ),
            "The error counts events. It must sum their weights.": (
                lambda w, wrong: _reweighted(_boost(np.ones(len(w)), wrong)[0], w, wrong)
            ),
        },
    ),
    Exercise(
        name="AdaBoost",
        solution=_AdaBoost,
        trial=_try_adaboost,
        hint="Solve the two exercises above first. In each round find the stump, then its vote and "
        "the new weights, and append `(alpha, stump)`. The score is the sum of α × prediction.",
        mistakes={
            "Every round finds the same stump. Carry the new weights into the next round.": (
                partial(_AdaBoost, step=lambda w, wrong: (_boost(w, wrong)[0], w))
            ),
            "All stumps have the same say. Multiply each prediction by its α.": (
                partial(_AdaBoost, step=lambda w, wrong: (1, _boost(w, wrong)[1]))
            ),
            "Return the sum, not its sign: a ROC curve needs more than one threshold.": (
                partial(_AdaBoost, total=np.sign)
            ),
        },
    ),
]
