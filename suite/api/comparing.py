"""`suite.compare`: models or scores in memory, in the form that the report's figures draw."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from suite.api.display import card
from suite.cell import Cell
from suite.errors import DataError
from suite.methods.booking import Booking
from suite.methods.foreign import respond
from suite.metrics.inputs import as_signal_mask, as_weights
from suite.reports.comparison import Comparison
from suite.reports.outcome import Outcome
from suite.reports.palette import looks
from suite.reports.wording import with_error
from suite.result import Result, Scores
from suite.runner.diagnostics import learning_curve, with_plane
from suite.sample import Dataset, Sample
from suite.split import Role, SplitRule
from suite.store import Run, Store

_MOST_PANELS = 24


class _MemoryStore(Store):
    def __init__(self, sample: Sample, scores: dict[str, Scores]) -> None:
        super().__init__(Path())
        self._dataset, self._scores = Dataset(sample), scores

    def dataset(self, key: str) -> Dataset:
        return self._dataset

    def scores(self, cell: Cell) -> Scores:
        return self._scores[cell.method]


class ShownComparison(Comparison):
    def to_frame(self) -> pd.DataFrame:
        """A row for each method, the best first: its figures of merit and their errors."""
        rows = [
            {"method": entry.name, "standing": entry.standing}
            | {key: found.value for key, found in entry.quality.items()}
            | {f"{key}_error": found.error for key, found in entry.quality.items()}
            for entry in self.ranked
        ]
        return pd.DataFrame(rows)

    def _repr_html_(self) -> str:
        rows = [
            {"method": entry.name, self.measure_name: with_error(entry.rank_value)}
            | ({"training − test": with_error(entry.gap, sign="+")} if entry.gap else {})
            | {"behind the best": with_error(entry.behind) if entry.behind else ""}
            | ({"behind the best": ""} if entry.standing == "best" else {})
            | {"standing": entry.standing}
            for entry in self.ranked
        ]
        notes = []
        if self.optimum:
            notes.append(f"The true likelihood ratio has an AUC of {with_error(self.optimum[0])}.")
        return card(f"{self.name}, on test events", notes, pd.DataFrame(rows))


def compare(
    methods: Mapping[str, Any], test: Any, train: Sample | None = None, weight: Any = None
) -> ShownComparison:
    """Judge fitted models on the same events, for `suite.plot` to draw. Nothing is trained.

    Args:
        methods: By name: a fitted estimator, a `Reader`, a function of the features, or an array
            with the score of each test event.
        test: A sample from `suite.load`; or, for arrays of scores, the labels (1 is signal).
        train: The events that the models were fitted to, to show overtraining.
        weight: The events' weights, if `test` is an array of labels.
    """
    if not isinstance(methods, Mapping):
        raise DataError('Give the methods by name, as in suite.compare({"bdt": model}, test).')
    if not isinstance(test, Sample):
        test = _labelled(test, weight)
    elif weight is not None:
        raise DataError("A sample brings its own weights. Leave `weight` out.")
    sample = test if train is None else _joined(test, train)
    roles = np.where(np.arange(len(sample)) < len(test), Role.TEST, Role.TRAIN).astype(np.int8)
    scores, outcomes = {}, []
    for key, method in methods.items():
        name = str(key)
        scores[name] = _scores(name, method, sample, roles)
        is_staged = isinstance(method, Booking) and train is not None
        curve = learning_curve(method, sample, scores[name]) if is_staged else {}
        outcomes.append(Outcome(_cell(name), "ok", result=Result("ok", learning_curve=curve)))
    outcomes = outcomes or [Outcome(_cell(""), "skipped", result=Result("skipped"))]
    name, store = getattr(test, "name", "sample"), _MemoryStore(sample, scores)
    styles = looks(outcome.cell for outcome in outcomes)
    found = ShownComparison(name, store, outcomes, styles, _MOST_PANELS, Run(name))
    for outcome in outcomes:
        if outcome.reason:
            raise DataError(f"{outcome.cell.method}: {outcome.reason}")
    return found


def _cell(name: str) -> Cell:
    return Cell("", name, name, "", {}, SplitRule(), "cpu", 1, 0, np.inf, None, "", data="memory")


def _scores(name: str, method: Any, sample: Sample, roles: np.ndarray) -> Scores:
    if hasattr(method, "fit") or hasattr(method, "variables") or callable(method):
        if not sample.names:
            raise DataError(f"{name} is a model, so `test` must be a sample from `suite.load`.")

        def scorer(X: np.ndarray) -> np.ndarray:
            return _respond(method, X, sample)

        return with_plane(Scores(roles, scorer(sample.features)), scorer, sample)
    score, n_test = np.asarray(method, dtype=np.float64), np.count_nonzero(roles == Role.TEST)
    if score.shape[:1] != (n_test,):
        raise DataError(f"{name} has scores of shape {score.shape}, for {n_test:,} test events.")
    missing = np.full((len(roles) - n_test, *score.shape[1:]), np.nan)
    tested = np.where(roles == Role.TEST, roles, Role.UNUSED).astype(np.int8)
    return Scores(tested, np.concatenate([score, missing]))


def _respond(method: Any, X: np.ndarray, sample: Sample) -> np.ndarray:
    if hasattr(method, "fit"):
        named = getattr(method, "feature_names_in_", None)
        table = X if named is None else pd.DataFrame(X, columns=sample.names)[list(named)]
        return respond(method, table, sample.task)
    if callable(method):
        return np.asarray(method(X), dtype=np.float64)
    if set(method.variables) <= set(sample.names):  # a Reader, whose order may be another
        return method.score(X[:, [sample.names.index(name) for name in method.variables]])
    return method.score(dict(zip(sample.names, X.T, strict=True)))


def _labelled(labels: Any, weight: Any) -> Sample:
    target = as_signal_mask(labels).astype(np.int32)
    n = len(target)
    classes = ("background", "signal")
    weights, process = as_weights(weight, n), target.astype(np.int16)
    return Sample(np.empty((n, 0)), (), target, weights, np.arange(n), process, classes)


def _joined(test: Sample, train: Sample) -> Sample:
    if not isinstance(train, Sample) or train.names != test.names:
        raise DataError("`train` and `test` must be samples with the same variables.")
    other = train.arrays()
    arrays: dict[str, Any] = {
        key: np.concatenate([array, other[key]]) if key in other else None
        for key, array in test.arrays().items()
    }
    # Two generated samples number their events alike, yet those are not the same events.
    first, second = (np.unique(part.event_id, return_inverse=True)[1] for part in (test, train))
    arrays["event_id"] = np.concatenate([first, second + len(first)])
    spectators = {
        name: np.concatenate([values, train.spectators[name]])
        for name, values in test.spectators.items()
        if name in train.spectators
    }
    return replace(test, **arrays, spectators=spectators)
