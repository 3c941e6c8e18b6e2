"""Time and memory, always with the quality that they buy."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import LARGE, Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.cost import COSTS
from suite.reports.figures.performance import MOST_CURVES, MOST_ROWS
from suite.reports.sections.panels import methods_note, with_rows


def blocks(data: Comparison) -> Iterator[Block]:
    timed = [entry for entry in data.ranked if entry.cost("fit_s")]
    if not timed:
        return
    if len(timed) > 1:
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
                Panel(
                    f"quality {key}", partial(figures.quality_against_time, data, key), (315, 170)
                )
                for key in ("fit_s", "score_s")
            ],
            " ".join(marks),
        )
        size = with_rows(185, len(data.shown(MOST_ROWS)))
        yield Figure(
            "Time and memory",
            "Methods run from the best quality down, the scales are logarithmic, and a thin line "
            "spans any repeats and folds; no time includes loading or compiling.",
            [Panel(key, partial(figures.cost, data, key), size) for key in COSTS],
        )
    finished = [entry.cell for entry in data.entries if entry.quality]
    if len({cell.size for cell in finished if cell.size}) > 1:
        yield Figure(
            "Against the number of training events",
            "An exponent of 1 means that the cost grows in proportion to the events, and a quality "
            "that is still improving means that more events would help.",
            [_scaling(data, quantity, "size") for quantity in ("quality", *COSTS)],
        )
    if len({(c.method, c.device, c.threads) for c in finished if c.size == data.size}) > len(timed):
        yield Figure(
            "Against the number of threads",
            "An exponent of −1 is a perfect speed-up, and 0 means that more threads do not help.",
            [_scaling(data, quantity, "threads") for quantity in ("fit_s", "score_s")],
        )


def _scaling(data: Comparison, quantity: str, against: str) -> Panel:
    return Panel(
        f"{quantity} against {against}", partial(figures.scaling, data, quantity, against), LARGE
    )
