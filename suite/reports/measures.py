"""The figures of merit that the report quotes for each task, and the events they are taken on."""

import hashlib
import warnings
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suite.metrics import Estimate, Roc, accuracy, f1, log_loss, rmse
from suite.sample import Sample, Task

# TMVA's three working points.
WORKING_POINTS = {
    "efficiency_at_1pct": 0.01,
    "efficiency_at_10pct": 0.1,
    "efficiency_at_30pct": 0.3,
}

# Each task's columns, with their names in a sentence. Methods are ranked by the first.
MEASURES: dict[Task, dict[str, str]] = {
    "binary": {"auc": "AUC"} | {key: f"εS at {b:.0%} εB" for key, b in WORKING_POINTS.items()},
    "multiclass": {"log_loss": "log loss", "accuracy": "accuracy", "f1": "F1"},
    "regression": {"rmse": "RMSE"},
}


class Value(NamedTuple):
    value: float
    error: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Value":
        return cls(estimate.value, estimate.error)


class Events:
    """A sample, and which of its rows belong to one event and so vary together."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.ranked_by = next(iter(MEASURES[sample.task]))

    @cached_property
    def _event(self) -> np.ndarray | None:
        """For each row, the first row of its event; `None` if each row is an event."""
        ids = self.sample.groups()
        if np.all(ids[1:] > ids[:-1]):
            return None
        _, first, number = np.unique(ids, return_index=True, return_inverse=True)
        return None if len(first) == len(ids) else first[number]

    def digest(self, rows: np.ndarray) -> str:
        """Of the ids and classes; a real-valued target may be rounded differently elsewhere."""
        classes = 0 if self.sample.task == "regression" else self.sample.target[rows]
        content = np.c_[self.sample.event_id[rows], np.broadcast_to(classes, len(rows))]
        return hashlib.sha256(content.astype("<i8").data).hexdigest()[:16]

    def independent(self, rows: np.ndarray) -> np.ndarray:
        """One of `rows` for each event and process: each process's files may count from 1."""
        if self._event is None:
            return rows
        key = self._event[rows] * len(self.sample.process_names) + self.sample.process[rows]
        return rows[np.unique(key, return_index=True)[1]]

    def measure(
        self, rows: np.ndarray, score: np.ndarray, ranking_only: bool = False
    ) -> dict[str, Estimate]:
        """Each estimate has an influence for every event of the sample, so any two pair up."""
        task, target, weight = self.sample.task, self.sample.target[rows], self.sample.weight[rows]
        if task == "binary":
            roc = Roc(target == 1, score, weight)
            points = {} if ranking_only else WORKING_POINTS
            with warnings.catch_warnings():  # the verdict says if an AUC is above 1
                warnings.filterwarnings("ignore", "Negative weights take the AUC")
                auc = roc.auc()
            found = {"auc": auc} | {key: roc.efficiency_at(b) for key, b in points.items()}
        elif task == "multiclass":
            functions = (log_loss,) if ranking_only else (log_loss, accuracy, f1)
            found = {function.__name__: function(target, score, weight) for function in functions}
        else:
            found = {"rmse": rmse(target, score, weight)}
        event = rows if self._event is None else self._event[rows]
        return {key: estimate.grouped(event, len(self.sample)) for key, estimate in found.items()}


def mean_estimate(estimates: list[Estimate]) -> Estimate:
    """The mean over splits of one sample. An event tested in several counts as the one it is."""
    if len(estimates) == 1:
        return estimates[0]
    influence = np.sum([estimate.influence for estimate in estimates], axis=0) / len(estimates)
    return Estimate(float(np.mean([estimate.value for estimate in estimates])), influence)
