"""Lesson 5: overtraining, and the three samples."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from suite.api.samples import LoadedSample
from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng, own_sample
from suite.metrics import roc_auc


@dataclass(frozen=True)
class _Column:
    """Stands in for a fitted model."""

    column: int

    def decision_function(self, X: Array) -> Array:
        return X[:, self.column]

    def predict(self, X: Array) -> Array:
        return (self.decision_function(X) > 0).astype(int)


def _parts(rng: Rng) -> list[LoadedSample]:
    """Training, validation and test events, in which the first, second and third column is best."""
    parts = own_sample("gaussians", int(rng.integers(2**32)), dimensions=3, events=6000).split()
    shifts = 0.5 + np.diag([1.5, 1.0, 0.6])
    return [
        replace(part, features=rng.normal(np.outer(part.y, shift)))
        for part, shift in zip(parts, shifts, strict=True)
    ]


def _auc(model: Any, sample: LoadedSample) -> float:
    return roc_auc(sample.y, model.decision_function(sample.X), sample.weight)


def _hard_auc(model: Any, sample: LoadedSample) -> float:
    return roc_auc(sample.y, model.predict(sample.X), sample.weight)


def _choose(models: dict[int, Any], by: LoadedSample, quoted: LoadedSample) -> tuple[int, float]:
    best = max(models, key=lambda key: _auc(models[key], by))
    return best, _auc(models[best], quoted)


def _kept(model: Any, chosen: LoadedSample, share: float, *counted: LoadedSample) -> list[float]:
    cut = np.quantile(model.decision_function(chosen.X), 1 - share)
    return [np.mean(model.decision_function(sample.X) >= cut) for sample in counted]


@cache
def _noise_aucs(seed: int) -> Array:
    """On validation and test events, for each variable."""
    noise = own_sample("gaussians", seed, dimensions=200, separation=0, correlation=0, events=1000)
    parts = noise.split()[1:]
    return np.array([[roc_auc(part.y, x) for x in part.X.T] for part in parts])


def _luck(seed: int) -> float:
    validation, test = _noise_aucs(seed)
    return validation.max() - test[validation.argmax()]


EXERCISES = [
    Exercise(
        name="auc_gap",
        solution=lambda model, train, test: _auc(model, train) - _auc(model, test),
        trial=lambda answer, rng: answer(_Column(0), *_parts(rng)[::2]),
        hint="For each sample, `roc_auc(sample.y, model.decision_function(sample.X), "
        "sample.weight)`. The model is already fitted.",
        mistakes={
            "The sign is wrong: training minus test.": (
                lambda model, train, test: _auc(model, test) - _auc(model, train)
            ),
            "`predict` gives only 0 or 1. The AUC needs the `decision_function`.": (
                lambda model, train, test: _hard_auc(model, train) - _hard_auc(model, test)
            ),
        },
    ),
    Exercise(
        name="background_kept",
        solution=lambda m, a, b, share: _kept(m, a.signal, share, a.background, b.background),
        trial=lambda answer, rng: answer(_Column(0), *_parts(rng)[::2], 0.9),
        absolute_tolerance=0.015,
        hint="Take the threshold from the scores of `train.signal.X`, and apply that one threshold "
        "to the background of both samples. Return the training efficiency first.",
        mistakes={
            "To keep a share s of the signal, cut at its quantile 1 − s.": (
                lambda m, a, b, share: _kept(m, a.signal, 1 - share, a.background, b.background)
            ),
            "The threshold comes from all training events. Take the signal alone.": (
                lambda m, a, b, share: _kept(m, a, share, a.background, b.background)
            ),
            "The test sample got a threshold of its own. Freeze the one from training.": (
                lambda m, a, b, share: [_kept(m, x.signal, share, x.background) for x in (a, b)]
            ),
            "Those are the signal's efficiencies. Count the background.": (
                lambda m, a, b, share: _kept(m, a.signal, share, a.signal, b.signal)
            ),
        },
    ),
    Exercise(
        name="luck",
        solution=_luck,
        absolute_tolerance=6e-4,
        hint="Find the column of `noise_validation.X` with the highest AUC, then take the AUC of "
        "that same column in `noise_test`. Give at least three decimals.",
        mistakes={
            "You chose again on the test events. Keep the variable that won on validation.": (
                lambda seed: -np.diff(_noise_aucs(seed).max(axis=1))
            ),
            "That is the winner's validation AUC. Now subtract its test AUC.": (
                lambda seed: _noise_aucs(seed)[0].max()
            ),
            "The sign is wrong: validation minus test.": lambda seed: -_luck(seed),
        },
    ),
    Exercise(
        name="choose_and_quote",
        solution=lambda models, train, validation, test: _choose(models, validation, test),
        trial=lambda answer, rng: answer({2 * i + 2: _Column(i) for i in range(3)}, *_parts(rng)),
        hint="Return the key of the chosen model, and then one AUC. One sample chooses, and "
        "another is quoted.",
        mistakes={
            "You chose on the test events, so their AUC is no longer honest.": (
                lambda models, train, validation, test: _choose(models, test, test)
            ),
            "The choice is right, but the AUC that won it is flattered. Quote fresh events.": (
                lambda models, train, validation, test: _choose(models, validation, validation)
            ),
            "You chose on the training events, where the most flexible model always wins.": (
                lambda models, train, validation, test: _choose(models, train, test)
            ),
        },
    ),
]
