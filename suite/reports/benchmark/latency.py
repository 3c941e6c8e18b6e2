"""The time of one call of the scorer, against the number of events in it."""

from collections.abc import Iterator

from suite.reports.benchmark.curves import SIZE, Curves
from suite.reports.blocks import Badge, Block, Column, Field, Figure, Panel, Table
from suite.reports.entry import Entry, Spread
from suite.reports.results import Results
from suite.reports.wording import counted, number, seconds

_MOST_PANELS = 6


def blocks(results: Results) -> Iterator[Block]:
    timed = {
        name: curves
        for name, data in results.items()
        if (curves := [(entry, found) for entry in data.headline if (found := _latency(entry))])
    }
    if not timed:
        return
    panels = []
    for name, curves in list(timed.items())[:_MOST_PANELS]:
        each = [
            (entry, {size: Spread(*(time / size for time in call)) for size, call in calls.items()})
            for entry, calls in curves
        ]
        for label, points in (("one call", curves), ("each event", each)):
            draw = Curves(points, f"{name}: {label}", "events in a call", _brief)
            panels.append(Panel(f"{name} latency of {label}", draw, SIZE))
    yield Figure(
        "Scoring latency",
        "Small batches pay mostly for the call, large ones for the events. A method is shown on "
        "the GPU only if it scores there.",
        panels,
    )
    sizes = sorted({size for curves in timed.values() for _, calls in curves for size in calls})
    yield Table(
        "Time of one call",
        [Column("Method", numeric=False), *(Column(counted(int(n), "event")) for n in sizes)],
        {name: list(_rows(curves, sizes)) for name, curves in timed.items()},
        "The median over calls and repeats, without the checks of the input.",
    )


def _latency(entry: Entry) -> dict[float, Spread]:
    times: dict[float, list[float]] = {}
    for outcome in entry.outcomes:
        result = outcome.result
        if result and result.measurements and outcome.machine == entry.machine:
            scored_on_gpu = result.measurements.scoring_device != "cpu"
            if scored_on_gpu == (entry.cell.device == "gpu"):
                for size, time in result.latency:
                    times.setdefault(size, []).append(time)
    return {size: Spread.of(times[size]) for size in sorted(times)}


def _rows(
    curves: list[tuple[Entry, dict[float, Spread]]], sizes: list[float]
) -> Iterator[list[Field]]:
    apart = len({entry.machine for entry, _ in curves}) > 1
    for entry, calls in curves:
        fields = [
            Field(_brief(calls[size].median), calls[size].median) if size in calls else Field("–")
            for size in sizes
        ]
        machine = [Badge(entry.machine, "note", "The machine that timed it.")] * apart
        yield [Field(entry.name, look=entry.look, badges=machine), *fields]


def _brief(time: float) -> str:
    for unit, size in (("ns", 1e-9), ("µs", 1e-6)):
        if time < 999.5 * size:
            return f"{number(time / size)}\N{NO-BREAK SPACE}{unit}"
    return seconds(time)
