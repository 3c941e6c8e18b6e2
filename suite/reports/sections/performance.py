"""How well the methods do on test events."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import LARGE, Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.performance import MOST_CURVES, MOST_ROWS
from suite.reports.sections.panels import for_each_method, methods_note, with_rows


def blocks(data: Comparison) -> Iterator[Block]:
    if not data.ranked:
        return
    task = data.sample.task
    if task == "binary":
        yield _roc(data)
    if len(data.ranked) > 1:
        size = with_rows(315, len(data.shown(MOST_ROWS)))
        yield Figure(
            "Ranking",
            "All methods meet the same events, so their differences are known better than their "
            "values: a method ties with the best if its bar in the second panel reaches 0.",
            [
                Panel("ranking", partial(figures.ranking, data), size),
                Panel("ties", partial(figures.ranking, data, close_up=True), size),
            ],
            methods_note(data, MOST_ROWS),
        )
    if task == "multiclass":
        side = min(max(120, 24 * len(data.sample.class_names)), 300)
        yield Figure(
            "Confusion matrices",
            "Each row is a true class, and shows the percentage of its test events given to each "
            "class; a perfect method has 100 on the diagonal.",
            for_each_method(data, figures.confusion, "confusion", size=(side * 1.3, side)),
            methods_note(data),
        )
    if task == "regression":
        yield Figure(
            "Prediction against target",
            "Test events lie on the line where the prediction is right; a tilt means that extreme "
            "targets are pulled towards the mean.",
            for_each_method(data, figures.prediction, "prediction"),
            methods_note(data),
        )


def _roc(data: Comparison) -> Figure:
    best, notes = data.ranked[0], [methods_note(data, MOST_CURVES)]
    if len(best.by_repeat) > 1:
        notes.append("The curves are from the first repeat; the AUC is the mean over all of them.")
    if best.cell.split.folds:
        notes.append("Each event is scored by the model of the fold that did not train on it.")
    optimum = ", and none can beat the grey band but by chance" if data.optimum else ""
    return Figure(
        "ROC curves",
        f"Each point of a curve is one cut on the response: higher curves are better{optimum}; "
        "the logarithmic scale shows the tight cuts, and ends at the last background event.",
        [
            Panel("roc", partial(figures.roc, data), LARGE),
            Panel("roc log", partial(figures.roc, data, log=True), LARGE),
        ],
        " ".join(notes),
    )
