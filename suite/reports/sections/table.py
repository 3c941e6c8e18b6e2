"""The table of every method on every data set, with quality beside time."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from suite.reports.blocks import Badge, Block, Column, Field, Listing, Notes, Table
from suite.reports.comparison import Comparison, best_first
from suite.reports.entry import Entry
from suite.reports.measures import MEASURES, Value
from suite.reports.results import Results
from suite.reports.wording import (
    STATUS_WORDS,
    decimals,
    fixed,
    listed,
    megabytes,
    p_value,
    seconds,
    with_error,
)
from suite.sample import Task

_TITLES = {
    "binary": "Signal against background",
    "multiclass": "Many classes",
    "regression": "Regression",
}
_MOST_TRACEBACKS = 10
_HOW_TO_READ = (
    "Every figure is from test events, ± its statistical error; click a heading to sort. With "
    "repeats or folds, quality is the out-of-fold mean, with the cells' median and range below it, "
    "and costs are medians."
)


class _Quantity(NamedTuple):
    column: Column
    field: Callable[[Entry], Field]


def blocks(results: Results) -> Iterator[Block]:
    tasks = {
        name: data.sample.task if data.has_data else "binary" for name, data in results.items()
    }
    notes: dict[str, int] = {}
    for task in dict.fromkeys(tasks.values()):
        chosen = [data for name, data in results.items() if tasks[name] == task]
        title = _TITLES[task] if len(set(tasks.values())) > 1 else ""
        yield _table(title, task, chosen, len(results.machines) > 1, notes)
    if notes:
        yield Notes("Notes", [(Badge(f"note {number}"), text) for text, number in notes.items()])
    tracebacks = {
        o.result.details: o.cell for o in results.outcomes if o.result and o.result.details
    }
    for details, cell in list(tracebacks.items())[:_MOST_TRACEBACKS]:
        yield Listing(f"The error in {cell.method} on {cell.dataset}", details, folded=True)


def _table(
    title: str, task: Task, chosen: list[Comparison], several_machines: bool, notes: dict[str, int]
) -> Table:
    quantities = _quantities(task)
    axes = [
        axis
        for axis in ("size", "threads")
        if any(len({getattr(e.cell, axis) for e in data.entries}) > 1 for data in chosen)
    ]
    groups = {}
    for data in chosen:
        finished = best_first([entry for entry in data.entries if entry.quality])
        rows = [
            [
                Field(entry.name, look=entry.look),
                *(_count(getattr(entry.cell, axis)) for axis in axes),
                *(quantity.field(entry) for quantity in quantities),
                Field(badges=list(_flags(entry, several_machines, notes))),
            ]
            for entry in sorted(finished, key=lambda entry: -(entry.cell.size or 0))
        ]
        groups[data.name] = rows + list(_failures(data, len(axes) + len(quantities) + 1))
    columns = [
        Column("Method", numeric=False),
        *(Column("Training events" if axis == "size" else "Threads") for axis in axes),
        *(quantity.column for quantity in quantities),
        Column("Flags", numeric=False),
    ]
    return Table(title, columns, groups, _HOW_TO_READ)


def _quantities(task: Task) -> list[_Quantity]:
    (_, name), *others = MEASURES[task].items()
    quantities = [
        _Quantity(Column(name[0].upper() + name[1:]), _ranking),
        _Quantity(Column("Fit", "Wall time to train"), partial(_cost, "fit_s", seconds)),
        _Quantity(
            Column("Score", "Wall time for the test events"), partial(_cost, "score_s", seconds)
        ),
        _Quantity(
            Column("Memory", "Peak, in fit and scoring"), partial(_cost, "peak_mb", megabytes)
        ),
        _Quantity(Column("Behind the best", "With the paired error"), _behind),
    ]
    for key, label in others[:2]:
        hint = "Signal efficiency at that background efficiency" if task == "binary" else ""
        heading = label if task == "binary" else label[0].upper() + label[1:]
        quantities.append(_Quantity(Column(heading, hint), partial(_measure, key)))
    hint = f"How much better the {name} is on training events"
    quantities.append(_Quantity(Column("Train–test gap", hint), lambda e: _value(e.gap, e, "+")))
    if task == "binary":
        hint = "Training against test responses, for signal and for background"
        quantities.append(_Quantity(Column("KS p: S, B", hint), _ks))
    return quantities


def _count(value: int | None) -> Field:
    return Field("all" if value is None else f"{value:,}", value)


def _places(entry: Entry) -> int:
    return (
        4
        if "auc" in entry.quality and entry.rank_value.error < 0.02
        else decimals(entry.rank_value.error)
    )


def _value(found: Value | None, entry: Entry, sign: str = "") -> Field:
    return Field(with_error(found, _places(entry), sign), found.value) if found else Field("–")


def _ranking(entry: Entry) -> Field:
    below = ""
    if entry.spread:
        median, low, high = (fixed(value, _places(entry)) for value in entry.spread)
        below = f"median {median}\n{low}–{high}"
    return Field(with_error(entry.rank_value, _places(entry)), entry.rank_value.value, below)


def _behind(entry: Entry) -> Field:
    return Field("–", 0.0) if entry.standing == "best" else _value(entry.behind, entry)


def _measure(key: str, entry: Entry) -> Field:
    return Field(with_error(entry.quality[key], 3), entry.quality[key].value)


def _cost(measurement: str, write: Callable[[float], str], entry: Entry) -> Field:
    spread = entry.cost(measurement)
    if spread is None:
        return Field("–")
    low, high = write(spread.low), write(spread.high)
    below = "" if low == high else f"{low.removesuffix(high.lstrip('0123456789.,'))}–{high}"
    return Field(write(spread.median), spread.median, below)


def _ks(entry: Entry) -> Field:
    found = [entry.ks(name) for name in ("signal", "background")]
    text = ", ".join("–" if p is None else p_value(p) for p in found)
    return Field(text, min((p for p in found if p is not None), default=None))


def _flags(entry: Entry, several_machines: bool, notes: dict[str, int]) -> Iterator[Badge]:
    if entry.standing != "behind":
        yield Badge(entry.standing, "good")
    if entry.overtrained:
        yield Badge("overtrained", "warning", "Clearly better on training than on test events")
    if entry.constant:
        yield Badge("constant score", "error", "Every test event gets the same response")
    if "auc" in entry.quality and not 0 <= entry.rank_value.value <= 1:
        yield Badge("AUC outside [0, 1]", "warning", "Negative weights on too few events")
    if entry.disturbed:
        yield Badge("timing disturbed", "warning", "The cell had to wait for a core")
    for policy in dict.fromkeys(r.negative_weights for r in entry.results):
        if policy != "none":
            hint = "In training; every quoted figure keeps their sign"
            yield Badge(f"negative weights: {policy}", "note", hint)
    for device in dict.fromkeys(r.measurements.device for r in entry.results if r.measurements):
        if device != "cpu":
            yield Badge(device, "note", "The device that really trained")
    if several_machines:
        yield Badge(f"machine {entry.machine}", "note", "Only its cells on this machine are timed")
    for text in dict.fromkeys(note for result in entry.results for note in result.notes):
        yield Badge(f"note {notes.setdefault(text, len(notes) + 1)}", "note", text)


def _failures(data: Comparison, span: int) -> Iterator[list[Field]]:
    """A row for each reason, which names every entry that it stopped."""
    stopped: dict[tuple[str, str], dict[Entry, int]] = {}
    for entry in data.entries:
        for outcome in entry.problems:
            counts = stopped.setdefault((outcome.status, outcome.reason), {})
            counts[entry] = counts.get(entry, 0) + 1
    for (status, reason), counts in stopped.items():
        first, names = next(iter(counts)), [_cells_name(data, *item) for item in counts.items()]
        alone = len({entry.name for entry in counts}) == 1
        tone = "error" if status in ("error", "damaged") else "warning"
        text = reason if names == [first.name] else f"{listed(names, 40)}: {reason}"
        yield [
            Field(first.name, look=first.look) if alone else Field("several"),
            Field(text, badges=[Badge(STATUS_WORDS[status], tone)], span=span),
        ]


def _cells_name(data: Comparison, entry: Entry, count: int) -> str:
    name, cell = entry.name, entry.cell
    if cell.size:
        name += f" at {cell.size:,} events"
    if len({other.cell.threads for other in data.entries}) > 1:
        name += f" ×{cell.threads}"
    return (
        name if count == len(entry.outcomes) else f"{name} ({count} of {len(entry.outcomes)} cells)"
    )
