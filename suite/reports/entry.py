"""One method at one size, on one device and thread count: its repeats and folds taken together."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from suite.metrics import Estimate, UndefinedError
from suite.reports.measures import Events, Value, mean_estimate
from suite.reports.outcome import Outcome
from suite.reports.palette import Look
from suite.result import Result, Scores
from suite.split import Role
from suite.store import Store

# A gap marks overtraining if it is this many errors, and also large enough to matter.
_GAP_ERRORS, _LEAST_AUC_GAP, _LEAST_RELATIVE_GAP = 3.0, 0.01, 0.05


class Spread(NamedTuple):
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: list[float]) -> "Spread":
        return cls(float(np.median(values)), min(values), max(values))


@dataclass(frozen=True, eq=False)
class Responses:
    """One repeat's scores. With folds, an event is tested by the model that never saw it."""

    test_rows: np.ndarray
    test: np.ndarray
    train_rows: np.ndarray
    train: np.ndarray
    control: np.ndarray | None

    @classmethod
    def join(cls, folds: list[Scores]) -> "Responses":
        parts = []
        for role in (Role.TEST, Role.TRAIN):
            score, has_role = folds[0].score.copy(), folds[0].role == role
            for fold in folds[1:]:
                new = (fold.role == role) & ~has_role
                score[new], has_role = fold.score[new], has_role | new
            parts += [np.flatnonzero(has_role), score[has_role]]
        control = folds[0].control
        if control is not None:
            # Averaging the folds' models would narrow the distribution, so they take turns.
            control = control.copy()
            for turn, fold in enumerate(folds):
                if fold.control is not None:
                    control[turn :: len(folds)] = fold.control[turn :: len(folds)]
        return cls(parts[0], parts[1], parts[2], parts[3], control)


class Entry:
    """One row of the report's table.

    Attributes:
        quality: The mean over repeats of each figure of merit, out of fold where there are folds.
        by_repeat: The figure that it is ranked by, for each repeat that finished.
        behind: By how much that figure is worse than the best entry's, with the paired error.
        standing: "best", "tie" or "behind"; empty without a quality.
    """

    def __init__(self, store: Store, events: Events | None, outcomes: list[Outcome], look: Look):
        self.store, self.events, self.outcomes, self.look = store, events, outcomes, look
        self.cell = cell = outcomes[0].cell
        self.name = (
            cell.method if cell.device == "cpu" else f"{cell.method} ({cell.device.upper()})"
        )
        self.quality: dict[str, Value] = {}
        self.by_repeat: dict[int, float] = {}
        self.behind: Value | None = None
        self.standing = ""

    def evaluate(self) -> Estimate | None:
        """Fill in the statistics, and give the estimate that the entry is ranked by."""
        if self.events is None:
            return None
        repeats = []
        for repeat in sorted({outcome.cell.repeat for outcome in self.outcomes}):
            if found := self._evaluate_repeat(self.events, repeat):
                repeats.append(found)
                self.by_repeat[repeat] = found[self.events.ranked_by].value
        if not repeats:
            return None
        means = {key: mean_estimate([found[key] for found in repeats]) for key in repeats[0]}
        self.quality = {
            key: Value(mean.value, wider_error(mean.error, [found[key].value for found in repeats]))
            for key, mean in means.items()
        }
        return means[self.events.ranked_by]

    def _evaluate_repeat(self, events: Events, repeat: int) -> dict[str, Estimate]:
        outcomes = [outcome for outcome in self.outcomes if outcome.cell.repeat == repeat]
        folds, found = [], {}
        for outcome in outcomes:
            if (scores := outcome.read_scores(self.store)) is not None:
                found = outcome.evaluate(events, scores)
                folds.append(scores)
        if len(folds) < len(outcomes):
            return {}
        if len(folds) == 1:
            return found
        pooled = Responses.join(folds)
        try:
            return events.measure(pooled.test_rows, pooled.test)
        except UndefinedError:
            return {}

    def responses(self, repeat: int | None = None) -> Responses:
        """By default, those of the first repeat that finished. They are large, so are not kept."""
        repeat = min(self.by_repeat) if repeat is None else repeat
        cells = [outcome.cell for outcome in self.outcomes if outcome.cell.repeat == repeat]
        return Responses.join([self.store.scores(cell) for cell in cells])

    @property
    def rank_value(self) -> Value:
        return next(iter(self.quality.values()))

    @property
    def results(self) -> list[Result]:
        return [o.result for o in self.outcomes if o.status == "ok" and o.result]

    @property
    def problems(self) -> list[Outcome]:
        """The cells that gave no quality."""
        return [outcome for outcome in self.outcomes if not outcome.quality]

    @cached_property
    def machine(self) -> str:
        """The machine that ran most of its cells. Only those are timed."""
        counts = Counter(o.machine for o in self.outcomes if o.status == "ok")
        return max(counts, key=counts.__getitem__, default="")

    def cost(self, name: str) -> Spread | None:
        """One of the `Measurements`, over the entry's cells on its machine."""
        here = [o.result for o in self.outcomes if o.status == "ok" and o.machine == self.machine]
        values = [getattr(r.measurements, name) for r in here if r and r.measurements]
        values = [value for value in values if value is not None]
        return Spread.of(values) if values else None

    @property
    def disturbed(self) -> bool:
        return any(r.measurements.disturbed for r in self.results if r.measurements)

    @property
    def constant(self) -> bool:
        return any(outcome.constant for outcome in self.outcomes)

    @property
    def spread(self) -> Spread | None:
        """The ranking figure over single cells, if there are several."""
        values = [next(iter(o.quality.values())).value for o in self.outcomes if o.quality]
        return Spread.of(values) if len(values) > 1 else None

    @property
    def gap(self) -> Value | None:
        """The mean over cells. Folds test on separate events, but repeats share theirs."""
        gaps = [outcome.gap for outcome in self.outcomes if outcome.gap]
        if not gaps:
            return None
        value, error = np.mean(gaps, axis=0)
        return Value(float(value), float(error / np.sqrt(self.cell.split.folds or 1)))

    @property
    def overtrained(self) -> bool:
        gap = self.gap
        if gap is None or not self.quality:
            return False
        least = _LEAST_RELATIVE_GAP * abs(self.rank_value.value)
        if "auc" in self.quality:
            # Near 1 there is no room for a large gap: 0.999 against 0.990 is a tenth of the faults.
            least = min(_LEAST_AUC_GAP, abs(1 - self.rank_value.value) / 2)
        return gap.value > max(_GAP_ERRORS * gap.error, least)

    def ks(self, class_name: str) -> float | None:
        """The median p-value over cells."""
        values = [outcome.ks[class_name] for outcome in self.outcomes if class_name in outcome.ks]
        return float(np.median(values)) if values else None


def wider_error(from_events: float, over_repeats: list[float]) -> float:
    """The error of a mean. The scatter of repeats also holds the training's own variation."""
    if len(over_repeats) < 2:
        return from_events
    return max(from_events, float(np.std(over_repeats, ddof=1) / np.sqrt(len(over_repeats))))
