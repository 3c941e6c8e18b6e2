"""Every method's fit time on every data set, with its ratio to the fastest and its quality."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from suite.metrics import Roc
from suite.reports.blocks import Badge, Block, Column, Field, Figure, Panel, Table
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import title
from suite.reports.figures.cost import cost
from suite.reports.wording import STATUS_WORDS, counted, fixed, seconds, with_error

_MOST_METHODS, _MOST_PANELS = 12, 12


def blocks(datasets: list[Comparison]) -> Iterator[Block]:
    entries = [entry for data in datasets for entry in data.headline]
    repeated = [data for data in datasets if any(o.cell.repeat for o in data.outcomes)]
    on_gpu = any(entry.cell.device == "gpu" for entry in entries)
    # A method that was skipped everywhere would be an empty column.
    shown = list({entry.name: None for entry in entries if failure(entry) != "skipped"})
    if not (1 < len(shown) <= _MOST_METHODS and (repeated or on_gpu)):
        return
    how_to_read = (
        "The median time, binning included; below it, its ratio to the fastest in the row, and "
        "the quality on test events. With two classes, F1 is taken at the cut that selects as "
        "many events as there are signal, where precision equals recall."
    )
    if len(set(map(_is_leaf_wise, entries))) > 1:
        how_to_read += " Leaf-wise trees are other models, so those methods have their own fastest."
    if any(entry.disturbed for entry in entries):
        how_to_read += " * marks a timing that other work disturbed."
    columns = [Column("Data set", numeric=False), *map(Column, shown)]
    yield Table("Time to fit", columns, {"": [_row(data, shown) for data in datasets]}, how_to_read)
    timed = [data for data in repeated if any(entry.cost("fit_s") for entry in data.ranked)]
    if len(timed) > 1:
        yield _spreads(timed[:_MOST_PANELS])


def _is_leaf_wise(entry: Entry) -> bool:
    return bool(entry.cell.options.get("max_leaves"))


def failure(entry: Entry) -> str:
    """The most common status of its cells that did not finish; empty if all did."""
    statuses = Counter(o.status for o in entry.outcomes if o.status != "ok")
    return STATUS_WORDS[statuses.most_common(1)[0][0]] if statuses else ""


def break_even_f1(is_signal: np.ndarray, score: np.ndarray, weight: np.ndarray) -> float:
    """F1 where the selected weight equals the signal's. This needs no scale for the score."""
    roc, signal, background = Roc(is_signal, score, weight), weight[is_signal], weight[~is_signal]
    selected = roc.signal_efficiency + roc.background_efficiency * background.sum() / signal.sum()
    return float(np.interp(1, np.maximum.accumulate(selected), roc.signal_efficiency))


def _row(data: Comparison, names: list[str]) -> list[Field]:
    by_name = {entry.name: entry for entry in data.headline}
    measured = next((r.measurements for e in data.headline for r in e.results), None)
    shape = ""
    if measured:
        shape = f"{measured.train_events:,} × {len(data.sample.names):,}"
        shape += f", {counted(measured.threads, 'thread')}"
    fields = [_field(by_name[name], data) if name in by_name else Field("–") for name in names]
    return [Field(data.name, below=shape), *fields]


def _field(entry: Entry, data: Comparison) -> Field:
    fit, reason = entry.cost("fit_s"), next((o.reason for o in entry.problems), "")
    tone = "note" if failure(entry) in ("skipped", "not run") else "error"
    if fit is None:
        return Field(badges=[Badge(failure(entry), tone, reason)])
    # Neither another machine's time nor that of another shape of tree is a yardstick.
    times = [
        other_fit.median
        for other in data.headline
        if (other.machine, _is_leaf_wise(other)) == (entry.machine, _is_leaf_wise(entry))
        if (other_fit := other.cost("fit_s"))
    ]
    badges, below = [], list(_quality_lines(entry))
    if len(times) > 1:
        ratio = fit.median / max(min(times), 1e-9)
        below.insert(0, f"{fixed(ratio, 1 if ratio < 100 else 0)} ×")
        badges += [Badge("fastest", "good")] * (fit.median == min(times))
    if len({other.machine for other in data.headline} - {""}) > 1:
        badges.append(Badge(entry.machine, "note", "Its ratio is to this machine's fastest."))
    if failure(entry):
        badges.append(Badge(f"{failure(entry)} in part", tone, reason))
    text = seconds(fit.median) + "*" * entry.disturbed
    return Field(text, fit.median, "\n".join(below), badges=badges)


def _quality_lines(entry: Entry) -> Iterator[str]:
    quality = entry.quality
    if "auc" in quality and entry.events:
        sample, each = entry.events.sample, []
        for responses in map(entry.responses, entry.by_repeat):
            rows = responses.test_rows
            each.append(
                break_even_f1(sample.target[rows] == 1, responses.test, sample.weight[rows])
            )
        yield f"AUC {with_error(quality['auc'], 3)}"
        yield f"F1 {fixed(float(np.mean(each)), 3)}"
    elif "f1" in quality:
        yield f"log loss {with_error(quality['log_loss'], 3)}"
        yield f"F1 {fixed(quality['f1'].value, 3)}"
    elif "rmse" in quality:
        yield f"RMSE {with_error(quality['rmse'])}"


def _spreads(datasets: list[Comparison]) -> Figure:
    return Figure(
        "The spread over repeats",
        "A bar ends at the median fit time, and its thin line runs from the quickest repeat to the "
        "slowest. Each repeat has its own split, and all methods take their turn before the next "
        "repeat starts. Where two lines overlap, the order of those methods is not settled.",
        list(map(_spread_panel, datasets)),
    )


def _spread_panel(data: Comparison) -> Panel:
    def draw(ax: Axes) -> None:
        title(cost(data, "fit_s", ax), data.name)

    return Panel(f"{data.name} fit times", draw, (170, 13.5 * max(len(data.ranked), 3)))
