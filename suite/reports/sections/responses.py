"""Training events against test events: responses, residuals and learning curves."""

from collections.abc import Iterator

from suite.reports import figures
from suite.reports.blocks import Block, Figure
from suite.reports.comparison import Comparison
from suite.reports.sections.panels import for_each_method, methods_note


def blocks(data: Comparison) -> Iterator[Block]:
    if not data.ranked:
        return
    if data.sample.task == "regression":
        yield Figure(
            "Residuals",
            "A narrow peak at 0 is best, and training points that peak higher than the filled test "
            "shape mean that the method has partly memorised its training events.",
            for_each_method(data, figures.residuals, "residuals"),
            methods_note(data),
        )
    else:
        yield Figure(
            "Responses",
            "Filled shapes are test events and points are training events: where they part, the "
            "method has partly memorised its training events, and the gap says by how much.",
            for_each_method(data, figures.response, "response"),
            methods_note(data),
        )
    if staged := [entry for entry in data.shown() if entry.results[0].learning_curve]:
        yield Figure(
            "Learning curves",
            "A training curve that runs ahead does no harm by itself, but a test curve that turns "
            "back means that training should have stopped earlier.",
            for_each_method(data, figures.learning_curve, "learning curve", staged),
        )
