"""Events in memory, and the sources that make them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol, Self

import numpy as np

Task = Literal["binary", "multiclass", "regression"]
BACKGROUND, SIGNAL = 0, 1


@dataclass(frozen=True, eq=False)
class Sample:
    """Labelled, weighted events. Every array has one row for each of them.

    Attributes:
        features: C-ordered float32 or float64 inputs; NaN is a missing value.
        names: The name of each column of `features`.
        target: An int32 index into `class_names` (for two classes, 1 is signal), or the float64
            quantity to regress.
        weight: Physical weights, float64 and signed; they sum to the expected yields.
        event_id: int64. Rows that share an id are one event, and are never split apart.
        process: An int16 index into `process_names`.
        categories: For each text variable, the texts that its codes 0, 1, ... stand for.
        spectators: Variables that are studied but never trained on.
        spectator_categories: Like `categories`, for the spectators.
        copy_id: int64, equal for rows that are duplicates of each other; None if there are none.
        given_role: Each row's `Role`, where the user's files say which events train and test.
        fold_id: int64; modulo the number of folds it is the fold. By default, `event_id`.
        true_log_ratio: ln p(x|signal)/p(x|background), where a generator knows it.
    """

    features: np.ndarray
    names: tuple[str, ...]
    target: np.ndarray
    weight: np.ndarray
    event_id: np.ndarray
    process: np.ndarray
    process_names: tuple[str, ...]
    task: Task = "binary"
    class_names: tuple[str, ...] = ("background", "signal")
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    spectators: Mapping[str, np.ndarray] = field(default_factory=dict)
    given_role: np.ndarray | None = None
    fold_id: np.ndarray | None = None
    true_log_ratio: np.ndarray | None = None
    spectator_categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    copy_id: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.target)

    def arrays(self) -> dict[str, np.ndarray]:
        """The per-event arrays that are present, but for the spectators."""
        return {key: value for key, value in vars(self).items() if isinstance(value, np.ndarray)}

    def groups(self) -> np.ndarray:
        """An id for the rows that are one observation: those of an event, and of its duplicates."""
        ids = self.event_id
        for shared in () if self.copy_id is None else (self.copy_id, self.event_id):
            place = np.unique(shared, return_inverse=True)[1]
            lowest = np.full(len(self), np.iinfo(np.int64).max)
            np.minimum.at(lowest, place, ids)
            ids = lowest[place]
        return ids

    def take(self, rows: np.ndarray | slice) -> Self:
        """The events that an index array, a mask or a slice selects."""
        selected: dict[str, Any] = {key: array[rows] for key, array in self.arrays().items()}
        spectators = {name: values[rows] for name, values in self.spectators.items()}
        return replace(self, **selected, spectators=spectators)


@dataclass(frozen=True)
class Finding:
    """Something about the data that its analyst should know. An error stops the run."""

    level: Literal["error", "warning", "note"]
    problem: str
    remedy: str = ""


@dataclass(frozen=True)
class CutStep:
    """What is left of one process after one step of the selection."""

    process: str
    step: str
    rows: int
    sum_of_weights: float


@dataclass(frozen=True, eq=False)
class Dataset:
    """A sample, with all that was learnt in making it.

    Attributes:
        control: Real data without labels, with the sample's variables; its target is all 0.
        inputs: JSON-like: how to compute the features from a user's columns. Models keep it.
        exhibits: JSON-like histograms for the report that the sample itself can no longer give,
            such as a spectrum before a veto.
    """

    sample: Sample
    control: Sample | None = None
    cut_flow: tuple[CutStep, ...] = ()
    findings: tuple[Finding, ...] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)
    exhibits: tuple[Mapping[str, Any], ...] = ()


class Source(Protocol):
    """A generator with its parameters, or files with their formulas."""

    def identity(self) -> Any:
        """JSON-like and cheap, reading no event; it changes whenever `load` might."""

    def load(self) -> Dataset:
        """Make the events."""

    def with_events(self, events: int) -> "Source":
        """A source of at least that many events if this one can grow, else itself."""
