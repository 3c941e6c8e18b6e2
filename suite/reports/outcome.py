"""One cell, with what its stored scores say of it."""

from dataclasses import dataclass, field

import numpy as np

from suite.cell import Cell
from suite.metrics import Estimate, UndefinedError, higher_is_better, ks_test, separation
from suite.reports.measures import Events, Value
from suite.result import Result, Scores
from suite.sample import BACKGROUND, SIGNAL
from suite.split import Role
from suite.store import DamagedError, Store


@dataclass(eq=False)
class Outcome:
    """A cell, its result if it has one, and its statistics once it has been evaluated.

    Attributes:
        status: The result's, or "not_run" or "damaged" where there is none to read.
        reason: Why the status is not "ok", or why the quality is undefined.
        gap: By how much the quality is better on training events than on test events.
        ks: For each class, the p-value of its training responses against its test responses.
        test_digest: Equal for cells that tested on the same events, in whichever run.
    """

    cell: Cell
    status: str
    reason: str = ""
    result: Result | None = None
    quality: dict[str, Value] = field(default_factory=dict)
    train_quality: float | None = None
    gap: Value | None = None
    ks: dict[str, float] = field(default_factory=dict)
    separation: float | None = None
    constant: bool = False
    test_digest: str = ""

    @classmethod
    def read(cls, store: Store, cell: Cell) -> "Outcome":
        try:
            result = store.result(cell) if cell.key else None
        except DamagedError as error:
            return cls(cell, "damaged", _without_folder(error, store))
        if result is None:
            return cls(cell, "not_run", "Run the study again to finish it.")
        return cls(cell, result.status, result.reason, result)

    @property
    def machine(self) -> str:
        """What tells the machine that ran it from others."""
        machine = self.result.machine if self.result else {}
        return str(machine.get("id", machine or ""))

    def read_scores(self, store: Store) -> Scores | None:
        if self.status != "ok":
            return None
        try:
            return store.scores(self.cell)
        except DamagedError as error:
            self.status, self.reason = "damaged", _without_folder(error, store)
            return None

    def evaluate(self, events: Events, scores: Scores) -> dict[str, Estimate]:
        """Fill in the statistics, and give the estimates on the test events."""
        sample, test, train = events.sample, scores.rows(Role.TEST), scores.rows(Role.TRAIN)
        score, found = scores.score[test], {}
        self.constant = len(test) > 1 and bool(np.all(score == score[0]))
        self.test_digest = events.digest(test)
        try:
            found = events.measure(test, score)
            self.quality = {key: Value.of(estimate) for key, estimate in found.items()}
            if sample.task == "binary":
                self.separation = separation(sample.target[test], score, sample.weight[test])
            (trained,) = events.measure(train, scores.score[train], ranking_only=True).values()
            gap = trained - found[events.ranked_by]
            self.train_quality = trained.value
            self.gap = Value(gap.value if higher_is_better(sample.task) else -gap.value, gap.error)
            if sample.task == "binary":
                parts = events.independent(train), events.independent(test)
                for name, label in (("signal", SIGNAL), ("background", BACKGROUND)):
                    a, b = (rows[sample.target[rows] == label] for rows in parts)
                    weights = sample.weight[a], sample.weight[b]
                    self.ks[name] = ks_test(scores.score[a], scores.score[b], *weights).pvalue
        except UndefinedError as error:
            if not found:
                self.reason = f"The quality is undefined on the test events. {error}"
        return found


def _without_folder(error: Exception, store: Store) -> str:
    """A report gets shared, so it does not say where its author keeps it."""
    return str(error).replace(str(store.folder / "cells"), "cells")
