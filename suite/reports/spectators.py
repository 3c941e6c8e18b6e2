"""How far each method sculpts the background in the variables that it was not trained on."""

import numpy as np

from suite.metrics.shapes import Sculpting, sculpting
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.sample import BACKGROUND

TIGHT_CUT = 0.1


def usable_spectators(data: Comparison) -> list[str]:
    """Those that vary among the background events that are tested."""
    sample = data.sample
    if sample.task != "binary" or not data.ranked or not sample.spectators:
        return []
    rows = _background_rows(data, data.ranked[0].responses().test_rows)
    usable = []
    for name, values in sample.spectators.items():
        known = rows[np.isfinite(values[rows])]
        if sample.weight[known].sum() > 0 and values[known].min() < values[known].max():
            usable.append(name)
    return usable


def measure_sculpting(
    data: Comparison, entry: Entry, spectator: str, efficiency: float = TIGHT_CUT
) -> Sculpting:
    found, sample = entry.responses(), data.sample
    rows = _background_rows(data, found.test_rows)
    score = found.test[np.searchsorted(found.test_rows, rows)]
    values, is_text = sample.spectators[spectator][rows], spectator in sample.spectator_categories
    return sculpting(score, values, sample.weight[rows], efficiency, is_text)


def _background_rows(data: Comparison, rows: np.ndarray) -> np.ndarray:
    return rows[data.sample.target[rows] == BACKGROUND]
