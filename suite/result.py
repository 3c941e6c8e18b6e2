"""What came of one cell."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from suite.split import Role

Status = Literal["ok", "skipped", "timeout", "out_of_memory", "error"]


@dataclass(frozen=True)
class Measurements:
    """What a cell cost. No time includes an import, a compilation or the reading of data.

    Attributes:
        fit_s: Wall time of the fit, with any binning or conversion that it needs.
        score_s: Wall time to score the test events.
        cpu_s: CPU time of the fit, over all threads.
        peak_mb: The most memory that fit and scoring added to the process, in 10⁶ bytes.
        memory_method: "kernel" if that is the kernel's high-water mark, else "sampled".
        model_bytes: The size of the saved model; `None` if it could not be saved.
        waited: The share of the timing for which the cell wanted a core and had none.
        device: What really trained: "cpu", or the name of a GPU.
        scoring_device: The same for the scoring.
        gpu_peak_mb: The most memory that the cell added on the GPU; `None` where none is counted.
    """

    fit_s: float
    score_s: float
    cpu_s: float
    peak_mb: float
    memory_method: str
    model_bytes: int | None
    threads: int
    waited: float
    device: str
    train_events: int
    test_events: int
    scoring_device: str = "cpu"
    gpu_peak_mb: float | None = None

    @property
    def disturbed(self) -> bool:
        """Whether other work, or a CPU quota, made the times too long to trust."""
        # Any process that wakes for an instant takes a large share of a very short timing.
        return self.waited > 0.1 and self.waited * (self.fit_s + self.score_s) > 0.002


@dataclass(frozen=True)
class Result:
    """A cell's status and measurements.

    Attributes:
        reason: Why the status is not "ok".
        negative_weights: What the training did with them: "none" (there were none), "kept",
            "dropped" or "absolute".
        notes: Sentences on anything else that was done to the inputs or the options.
        importance: For each variable, the mean loss of quality (AUC, for two classes) on test
            events when that variable is shuffled, and its error.
        learning_curve: "stage_name" (such as "trees"), "stages", and the quality at each stage
            on "train" and on "test" events.
        latency: For each batch size, that size and the median seconds to score one such batch.
        details: The traceback of an error.
    """

    status: Status
    reason: str = ""
    measurements: Measurements | None = None
    negative_weights: str = "none"
    notes: list[str] = field(default_factory=list)
    importance: list[list[float]] = field(default_factory=list)
    learning_curve: dict[str, Any] = field(default_factory=dict)
    latency: list[list[float]] = field(default_factory=list)
    machine: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    time_limit_s: float | None = None
    memory_limit_mb: float | None = None
    details: str = ""


@dataclass(frozen=True, eq=False)
class Scores:
    """A fitted method's response to each event of the sample, in the sample's order.

    Attributes:
        role: Each event's `Role`, as int8. Unused events have a NaN score.
        score: float64; for many classes, a column for each.
        control: The response to each event of the control sample, if there is one.
        plane_axes: For a classifier of two variables, the values of each on a square grid.
        plane: The response on that grid, with a row for each value of the second variable.
    """

    role: np.ndarray
    score: np.ndarray
    control: np.ndarray | None = None
    plane_axes: np.ndarray | None = None
    plane: np.ndarray | None = None

    def rows(self, role: Role) -> np.ndarray:
        return np.flatnonzero(self.role == role)
