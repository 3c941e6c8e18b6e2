"""From a run's stored scores to its report: `publish` writes it, and `load` gives its parts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from suite.reports.publishing import Summary, publish
from suite.store import Store

if TYPE_CHECKING:
    from suite.reports.results import Results

__all__ = ["Summary", "load", "publish"]


def load(folder: str | os.PathLike[str]) -> "Results":
    """A run's results. Index them by data set for what `suite.reports.figures` draws."""
    from suite.reports.results import Results

    return Results(Store(Path(folder)))
