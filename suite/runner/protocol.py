"""What passes between the command, the server and a cell's process."""

from dataclasses import dataclass
from pathlib import Path

from suite.cell import Cell


@dataclass(frozen=True)
class Job:
    """A cell, the folders of its data and of its study, and an empty one for what it makes."""

    cell: Cell
    run_folder: Path
    study_folder: Path
    scratch: Path


@dataclass(frozen=True)
class Phase:
    """A cell's word that it has begun a step, with what that step may use.

    Attributes:
        name: Completes the sentence "The cell was ...".
        memory_mb: On top of what the process holds as the step begins.
    """

    name: str
    time_s: float
    memory_mb: float | None = None
