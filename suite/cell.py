"""One resolved job. It is plain data, so it can be stored, or sent to another process."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from suite.fingerprint import digest
from suite.split import SplitRule

# The kind of a cell that trains nothing, but scores with a model from a file, or with hand cuts.
FIXED = "fixed"
HAND_CUTS = "hand-cuts"


@dataclass(frozen=True)
class Cell:
    """One method on one data set, at one size, on one device, for one repeat and fold.

    Attributes:
        dataset: The data set's name in the study.
        method: The method's name in the study, followed by its point of the option grid.
        family: The same name without the grid point.
        kind: A kind from the registry, `FIXED`, or a user's `module:Class`.
        options: What the estimator is booked with, but for its threads and device.
        split: Which events train, validate and test. Cells that share it and their data can be
            compared event by event.
        code: A digest of the code and libraries that run it.
        data: The key of its data set in the store.
        batch_sizes: The numbers of events for which to time a single call of the scorer.
        diagnostics: Whether to find the variables' importance and the learning curve.
        model: Its model's folder below the run's `models`. The folds of a method share one.
        sweep: `dataset` without its point of the data set's grid.
        point: That point, such as {"dimensions": 16}.
        systematics: A digest of its data set's nuisances and of how they are evaluated; empty
            if they are not. It is no part of the key, so changing it retrains nothing.
        key: A digest of everything that decides its result; empty until the data is loaded.
    """

    dataset: str
    method: str
    family: str
    kind: str
    options: dict[str, Any]
    split: SplitRule
    device: str
    threads: int
    repeat: int
    time_limit_s: float
    memory_limit_mb: float | None
    code: str
    data: str = ""
    batch_sizes: list[int] = field(default_factory=list)
    diagnostics: bool = True
    model: str = ""
    sweep: str = ""
    point: dict[str, Any] = field(default_factory=dict)
    systematics: str = ""
    key: str = ""

    @property
    def size(self) -> int | None:
        """The number of training events that the study's `sizes` asked for."""
        return self.split.size

    @property
    def fold(self) -> int | None:
        return self.split.fold

    @property
    def is_hand_cuts(self) -> bool:
        return self.kind == FIXED and "selection" in self.options

    @property
    def is_optimised_cuts(self) -> bool:
        """Whether it is cuts with a box that is optimised for significance."""
        asked = self.options.get("optimise") == "significance" or self.options.get("signal_yield")
        return self.kind == "cuts" and bool(asked) and self.options.get("search") != "fixed"

    @property
    def is_one_box(self) -> bool:
        """Whether it brings its own working point, so that none is chosen on validation events."""
        is_fixed_box = self.kind == "cuts" and self.options.get("search") == "fixed"
        return self.is_hand_cuts or self.is_optimised_cuts or is_fixed_box

    def keyed(self, events_digest: str) -> Self:
        """Names and limits are no part of the key: they do not change what a cell finds."""
        job = [self.kind, self.options, asdict(self.split), self.device, self.threads, self.code]
        return replace(self, key=digest([events_digest, self.batch_sizes, self.diagnostics, *job]))
