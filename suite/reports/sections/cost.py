"""Time and memory, always with the quality that they buy."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.cost import COSTS
from suite.reports.figures.performance import MOST_CURVES, MOST_ROWS
from suite.reports.sections.panels import methods_note, with_rows


def blocks(data: Comparison) -> Iterator[Block]:
    timed = [entry for entry in data.ranked if entry.cost("fit_s")]
    if len(timed) < 2:
        return
    marks = [methods_note(data, MOST_CURVES)]
    if any(entry.disturbed for entry in timed):
        marks.append("* marks a disturbed timing.")
    if len({entry.machine for entry in timed}) > 1:
        marks.append("@ names the machine: times from different ones cannot be compared.")
    if len({entry.cell.threads for entry in timed}) > 1:
        marks.append("× gives the threads.")
    better = "top" if data.sample.task == "binary" else "bottom"
    yield Figure(
        "Quality against time",
        f"The {better} left is best, and the grey line joins the methods that nothing beats in "
        "both quality and time.",
        [
            Panel(f"quality {key}", partial(figures.quality_against_time, data, key), (340, 180))
            for key in ("fit_s", "score_s")
        ],
        " ".join(marks),
    )
    size = with_rows(215, len(data.shown(MOST_ROWS)))
    yield Figure(
        "Time and memory",
        "Methods run from the best quality down, the scales are logarithmic, and a thin line "
        "spans any repeats and folds; no time includes loading or compiling.",
        [Panel(key, partial(figures.cost, data, key), size) for key in COSTS],
    )
