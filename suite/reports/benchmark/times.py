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
from suite.reports.wording import STATUS_WORDS, counted, fixed, seconds

_MOST_METHODS, _MOST_PANELS = 12, 12


def blocks(datasets: list[Comparison]) -> Iterator[Block]:
    entries = [entry for data in datasets for entry in data.headline]
    repeated = any(outcome.cell.repeat for entry in entries for outcome in entry.outcomes)
    # A method that was skipped everywhere would be an empty column.
    shown = {entry.name: None for entry in entries if failure(entry) != "skipped"}
    if 1 < len(shown) <= _MOST_METHODS and (repeated or any(map(_on_gpu, entries))):
        yield Table(
            "Time to fit",
            [Column("Data set", numeric=False), *map(Column, shown)],
            {"": [_row(data, list(shown)) for data in datasets]},
            "The median time, binning included; below it, its ratio to the fastest in the row, and "
            "the quality on test events. With two classes, F1 is taken at the cut that selects as "
            "many events as there are signal, where precision equals recall.",
        )
        if repeated and len(datasets) > 1:
            yield _spreads([data for data in datasets if _is_timed(data)][:_MOST_PANELS])


def _is_timed(data: Comparison) -> bool:
    return any(entry.cost("fit_s") for entry in data.ranked)


def _on_gpu(entry: Entry) -> bool:
    return entry.cell.device == "gpu"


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
    # Times from another machine are no yardstick.
    alike = [e.cost("fit_s") for e in data.headline if e.machine == entry.machine]
    times = [other.median for other in alike if other]
    ratio, badges = fit.median / max(min(times), 1e-9), []
    standing = "fastest" if ratio <= 1 else f"{fixed(ratio, 1 if ratio < 100 else 0)} ×"
    if len({e.machine for e in data.headline} - {""}) > 1:
        badges.append(Badge(entry.machine, "note", "Its ratio is to this machine's fastest."))
    if failure(entry):
        badges.append(Badge(f"{failure(entry)} in part", tone, reason))
    if entry.disturbed:
        badges.append(Badge("disturbed", "warning", "Other work slowed this timing."))
    below = [standing] * (len(times) > 1) + list(_quality_lines(entry))
    return Field(seconds(fit.median), fit.median, "\n".join(below), badges=badges)


def _quality_lines(entry: Entry) -> Iterator[str]:
    quality = entry.quality
    if "auc" in quality and entry.events:
        sample, each = entry.events.sample, []
        for responses in map(entry.responses, entry.by_repeat):
            rows = responses.test_rows
            each.append(
                break_even_f1(sample.target[rows] == 1, responses.test, sample.weight[rows])
            )
        yield f"AUC {fixed(quality['auc'].value, 3)}"
        yield f"F1 {fixed(float(np.mean(each)), 3)}"
    elif "f1" in quality:
        yield f"log loss {fixed(quality['log_loss'].value, 3)}"
        yield f"F1 {fixed(quality['f1'].value, 3)}"
    elif "rmse" in quality:
        yield f"RMSE {quality['rmse'].value:.4g}"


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
