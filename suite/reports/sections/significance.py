"""The section on what each method's working point would find."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from suite.metrics.significance import FIGURES
from suite.reports import figures
from suite.reports.blocks import LARGE, Badge, Block, Column, Field, Figure, Notes, Panel, Table
from suite.reports.comparison import Comparison
from suite.reports.figures.method_rows import MOST_ROWS
from suite.reports.measures import Value
from suite.reports.search import fields
from suite.reports.search.analysis import Search, WorkingPoint, search_in
from suite.reports.sections.panels import for_each_method, with_rows
from suite.reports.wording import listed, number, seconds

_MOST_PROCESSES = 12
_OVERTRAINED_ERRORS = 2.0


def blocks(data: Comparison) -> Iterator[Block]:
    search = search_in(data)
    if search is None:
        return
    if notes := list(_notes(search)):
        yield Notes("Before you quote these", notes)
    if not search.points:
        return
    yield _working_points(search)
    yield _comparison(data, search)
    yield _yields(search)
    scanned = [p.entry for p in search.nominal.ranked if not p.cells[0].is_one_box]
    yield Figure(
        "Significance against signal efficiency",
        "Each marker is a method's working point. It need not be the peak of its curve, since it "
        "was chosen without these events. A curve ends where too little background is left.",
        [
            Panel(
                "significance curves", partial(figures.significance_against_efficiency, data), LARGE
            )
        ],
    )
    if scanned := scanned[: data.most_panels]:
        has_folds = bool(scanned[0].cell.split.folds)
        yield Figure(
            "Significance against the threshold",
            "These are the validation events, on which each threshold (dotted) was chosen; the "
            "black point is the result on test events. Curves fade where too little background is "
            "left.",
            for_each_method(data, figures.significance_against_threshold, "threshold", scanned),
            "They are the first fold's." * has_folds,
        )


def _notes(search: Search) -> Iterator[tuple[Badge, str]]:
    if search.doubt:
        yield (
            Badge("yields?", "warning"),
            f"The weights are taken as expected yields, S = {number(search.signal)} and B = "
            f"{number(search.background)} before any selection, but {search.doubt}. If they are "
            "not yields, these significances, working points and gains describe no experiment: "
            "give each process its `yield` or `cross_section`.",
        )
    by_reason: dict[str, list[str]] = {}
    for name, reason in search.missing.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        yield Badge("no working point", "warning"), f"{listed(names)}: {reason}"


def _working_points(search: Search) -> Table:
    settings, first = search.settings, search.points[0]
    others = [figure for figure in FIGURES if figure not in (search.figure, "asimov_with_sigma")]
    columns = [
        Column("Method", numeric=False),
        Column(search.figure_name, "On test events"),
        *(
            Column(f"Gain over {kind}", "With the paired error")
            for kind in reversed(search.baselines)
        ),
        Column("On training events", f"The {search.figure_name} of the same selection"),
        *(Column(FIGURES[figure]) for figure in others),
        Column("Fit", "Wall time to train"),
        Column("Score", "Wall time for the test events"),
        Column("Flags", numeric=False),
    ]
    rows = [
        [
            fields.method(point),
            fields.measured(point.significance),
            *(fields.gain(point.gain.get(kind)) for kind in reversed(search.baselines)),
            fields.measured(point.trained),
            *(fields.measured(point.figures[figure]) for figure in others),
            *(_time(point, name) for name in ("fit_s", "score_s")),
            Field(badges=[*fields.standing(point, search.nominal), *_overtraining(point)]),
        ]
        for point in search.nominal.ranked
    ]
    further = f" and {settings.background_uncertainty:.1%} of B" * bool(
        settings.background_uncertainty
    )
    how = (
        f"Each threshold gives the highest {search.figure_name} on validation events, among those "
        f"that leave B ≥ {settings.min_background:g} from {settings.min_effective_background:g} "
        "effective events or more. Hand cuts and optimised cuts are their own box, which saw no "
        "validation or test event. Errors are from the number of test events; σ is that error of "
        f"B{further}."
    )
    if first.cells[0].split.folds:
        how += " Each fold applies its own model and threshold to its own events."
    if any(point.entry.disturbed for point in search.points):
        how += " Times with * were disturbed by other work."
    if len(first.entry.by_repeat) > 1:
        how += " All this is from the first repeat."
    return Table("Working points", columns, {"": rows}, how)


def _time(point: WorkingPoint, name: str) -> Field:
    spread = point.entry.cost(name)
    if spread is None or (name == "fit_s" and point.cells[0].is_hand_cuts):
        return Field("–")
    return Field(seconds(spread.median) + "*" * point.entry.disturbed, spread.median)


def _overtraining(point: WorkingPoint) -> Iterator[Badge]:
    test, train = point.significance, point.trained
    if train and train.value - test.value > _OVERTRAINED_ERRORS * np.hypot(train.error, test.error):
        yield Badge("higher in training", "warning", "Overtraining in the tail, which an AUC hides")


def _comparison(data: Comparison, search: Search) -> Figure:
    size = with_rows(270, round(1.3 * min(len(search.points), MOST_ROWS)))
    panels = [Panel("significance", partial(figures.significances, data), size)]
    if search.baselines:
        panels.append(Panel("gain over cuts", partial(figures.gains, data), size))
    return Figure(
        "Significance at the working point",
        "An open circle far to the right in the first panel is overtraining: what the method, or "
        "the optimisation of the cuts, would claim from its own training events.",
        panels,
        "" if search.baselines else 'Add "optimised-cuts" to the methods for the gain over cuts.',
    )


def _yields(search: Search) -> Table:
    points = search.nominal.ranked
    processes = points[0].processes
    if len(processes) == 2:  # they are the totals
        processes = ()
    largest = sorted(
        range(len(processes)), key=lambda i: -sum(p.processes[i].value for p in points)
    )
    shown = sorted(largest[:_MOST_PROCESSES], key=lambda index: not processes[index].is_signal)
    if sum(each.is_signal for each in processes) == 1:
        shown = [index for index in shown if not processes[index].is_signal]
    columns = [
        Column("Method", numeric=False),
        Column("Threshold", "An event passes if its score is at least this"),
        Column("S"),
        Column("B"),
        Column("Effective B events", "(Σw)²/Σw² of the selected background test events"),
        *(Column(processes[index].name) for index in shown),
    ]
    rows = [
        [
            fields.method(point),
            _threshold(point),
            fields.measured(point.signal),
            fields.measured(point.background),
            Field(f"{point.effective_background:,.0f}", point.effective_background),
            *(_process(point, index) for index in shown),
        ]
        for point in points
    ]
    how = (
        f"Test events, scaled to the whole sample, which holds S = {number(search.signal)} and "
        f"B = {number(search.background)} before the selection."
    )
    if len(processes) > _MOST_PROCESSES:
        how += f" These are the {_MOST_PROCESSES} largest of {len(processes)} processes."
    return Table("Yields", columns, {"": rows}, how)


def _threshold(point: WorkingPoint) -> Field:
    low, high = min(point.thresholds), max(point.thresholds)
    if point.cells[0].is_one_box:
        return Field("its box")
    text = f"{low:.4g}" if low == high else f"{low:.4g} to {high:.4g}"
    return Field(text.replace("-", "−", text.count(" -") + text.startswith("-")), low)


def _process(point: WorkingPoint, index: int) -> Field:
    found = point.processes[index]
    if found.is_unmeasured:
        hint = f"No test event survives, but one would add {number(found.event_weight)}"
        return Field("", 0.0, badges=[Badge("unmeasured", "warning", hint)])
    return fields.measured(Value(found.value, found.error)) if found.rows else Field("0", 0.0)
