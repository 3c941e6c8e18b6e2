"""For a data set of two variables, each method's decision boundary."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.boundaries import plane_scores
from suite.reports.sections.panels import for_each_method, methods_note

_SQUARE = (150.0, 150.0)


def blocks(data: Comparison) -> Iterator[Block]:
    if not data.ranked or len(data.sample.names) != 2:
        return
    entries = [entry for entry in data.shown() if plane_scores(entry)]
    if not entries:
        return
    meaning = "The colour is the class that a method gives each point of the first panel's plane"
    if data.sample.task == "binary":
        meaning = (
            "In the first panel's plane, blue is what a method calls signal, at the cut with the "
            "largest εS − εB in training"
        )
    if data.sample.true_log_ratio is not None:
        meaning += "; the black line is the optimal boundary, where the true likelihood ratio is 1"
    draw = partial(figures.boundary, ticks=False)
    yield Figure(
        "Decision boundaries",
        f"{meaning}. Where there are no events, a boundary means nothing.",
        [
            Panel("events", partial(figures.scatter, data), _SQUARE),
            *for_each_method(data, draw, "boundary", entries, _SQUARE),
        ],
        methods_note(data),
    )
