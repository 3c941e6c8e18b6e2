"""What passes between the command, the server and a cell's process."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from suite.cell import Cell
from suite.distortion import Distortable
from suite.study import Significance

# The user's limits are for the timed work. These cover what comes with it: reading, compiling.
SPARE_S, SPARE_MB = 600.0, 1000.0


@dataclass(frozen=True)
class Job:
    """A cell, the folders of its data and of its study, and an empty one for what it makes."""

    cell: Cell
    run_folder: Path
    study_folder: Path
    scratch: Path


@dataclass(frozen=True)
class SystematicsJob(Job):
    """Finished cells, of which `cell` is the first, that share their events and their split.

    In `scratch`, each gets a folder named by its key.
    """

    cells: list[Cell]
    source: Distortable
    significance: Significance
    n_joint: int


@dataclass(frozen=True)
class Phase:
    """A cell's word that it has begun a step, with what that step may use.

    Attributes:
        name: Completes the sentence "The cell was ...".
        memory_mb: On top of what the process holds as the step begins.
        progress: How many of how many steps are done, where the user should see that.
    """

    name: str
    time_s: float
    memory_mb: float | None = None
    progress: tuple[int, int] | None = None


Announce = Callable[[Phase], None]
