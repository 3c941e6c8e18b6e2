"""Which variables matter: each alone, and to each method."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.training import MOST_IMPORTANT, importances
from suite.reports.sections.panels import with_rows


def blocks(data: Comparison) -> Iterator[Block]:
    total = len(data.sample.names)
    if total < 2:
        return
    shown, by = min(total, MOST_IMPORTANT), data.inputs.power_name
    draw = partial(figures.variable_ranking, data, most=shown)
    panels = [Panel(by, draw, with_rows(190, shown))]
    how = f"A variable's {by} runs from 0 (useless alone) to 1 (enough alone)"
    if n_methods := len(importances(data)):
        size = with_rows(max(150, 21 * n_methods), shown)
        panels.append(Panel("permutation importance", partial(figures.importance, data), size))
        how += (
            f"; its permutation importance is its share of the {data.measure_name} that a method "
            "loses when variables are shuffled one at a time"
        )
    note = f"Each panel shows its first {shown} of {total:,} variables." if shown < total else ""
    yield Figure("Alone, and within each method" if n_methods else "Alone", f"{how}.", panels, note)
