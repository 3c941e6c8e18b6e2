"""Time and memory against rows, features, rounds and threads, with the exponents of growth."""

from collections.abc import Iterator

import numpy as np

from suite.reports.benchmark.curves import SIZE, Curves
from suite.reports.benchmark.sweeps import Series, Sweep
from suite.reports.benchmark.times import failure
from suite.reports.blocks import Block, Column, Field, Figure, Panel, Table
from suite.reports.entry import Spread
from suite.reports.measures import MEASURES, Value
from suite.reports.wording import fixed, listed, megabytes, number, seconds, with_error

# Fixed costs flatten a curve at its small end, so a power law is fitted to its last points.
_FITTED_POINTS = 3
# Less than this is lost in the allocator's own noise.
_LEAST = {"fit_s": 0.0, "score_s": 0.0, "peak_mb": 0.5}


def blocks(sweeps: list[Sweep]) -> Iterator[Block]:
    sweeps = [sweep for sweep in sweeps if sweep.machines]
    yield from map(_figure, sweeps)
    if sweeps:
        yield Table(
            "How costs grow",
            [
                Column("Method", numeric=False),
                Column("Fit time", "The exponent k in time ∝ amount^k."),
                Column("Scoring time", "For all test events."),
                Column("Memory", "Not fitted where it stays under half a megabyte."),
                Column("Fitted from", "The range that the exponent of the fit time describes."),
            ],
            {f"Against {sweep.axis}: {sweep.title}": list(_rows(sweep)) for sweep in sweeps},
            f"Each number is the exponent k of a power law through the last {_FITTED_POINTS} "
            "points, with an error from the scatter of single cells around it. At k = 1, twice the "
            "amount costs twice as much; fixed costs hold k below that in small runs. "
            "For threads, k = −1 is perfect sharing and 0 is none.",
        )


def exponent(costs: dict[float, list[float]]) -> Value | None:
    """The least-squares slope of ln cost against ln amount. Two cells alone give no error: NaN."""
    if len(costs) < 2:
        return None
    x, y = np.log([(amount, cost) for amount, each in costs.items() for cost in each]).T
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    variance = np.sum((y - slope * x) ** 2) / (len(x) - 2) if len(x) > 2 else np.nan
    return Value(float(slope), float(np.sqrt(variance / (x @ x))))


def costs_along(series: Series, name: str) -> dict[float, Spread]:
    found = {amount: entry.cost(name) for amount, entry in series.items()}
    return {amount: cost for amount, cost in found.items() if cost and cost.low > 0}


def _last_costs(series: Series, name: str) -> dict[float, list[float]]:
    usable = [x for x, cost in costs_along(series, name).items() if cost.low > _LEAST[name]]
    return {
        amount: [
            getattr(outcome.result.measurements, name)
            for outcome in series[amount].outcomes
            if outcome.status == "ok" and outcome.result
            if outcome.machine == series[amount].machine
        ]
        for amount in usable[-_FITTED_POINTS:]
    }


def _rows(sweep: Sweep) -> Iterator[list[Field]]:
    for name, series in sweep.series.items():
        if len(amounts := list(_last_costs(series, "fit_s"))) > 1:
            fitted = [_exponent_field(exponent(_last_costs(series, cost))) for cost in _LEAST]
            span = Field(f"{number(amounts[0])} to {number(amounts[-1])}", amounts[-1])
            yield [Field(name, look=series[amounts[0]].look), *fitted, span]


def _exponent_field(found: Value | None) -> Field:
    if found is None:
        return Field("–")
    text = fixed(found.value, 2) if np.isnan(found.error) else with_error(found, 2)
    return Field(text, found.value)


def _figure(sweep: Sweep) -> Figure:
    lines = [(next(iter(series.values())), series) for series in sweep.series.values()]
    task = next(e.events.sample.task for _, s in lines for e in s.values() if e.events)
    measure = next(iter(MEASURES[task].values()))
    panels = []
    for label, points, y_text in (
        ("Time to fit", lambda series: costs_along(series, "fit_s"), seconds),
        ("Time to score", lambda series: costs_along(series, "score_s"), seconds),
        ("Peak memory", lambda series: costs_along(series, "peak_mb"), megabytes),
        ("GPU memory", lambda series: costs_along(series, "gpu_peak_mb"), megabytes),
        (f"Test {measure}", _qualities, None),
    ):
        if curves := [(entry, found) for entry, series in lines if (found := points(series))]:
            draw = Curves(curves, label, sweep.axis, y_text)
            panels.append(Panel(f"{sweep.name} {label} against {sweep.axis}", draw, SIZE))
    return Figure(
        f"Against {sweep.axis}: {sweep.title}",
        f"Points are medians and bars span the repeats; on the {measure}, bars are its error.",
        panels,
        " ".join(_cautions(sweep)),
    )


def _qualities(series: Series) -> dict[float, Spread]:
    found = {amount: entry.rank_value for amount, entry in series.items() if entry.quality}
    return {x: Spread(value, value - error, value + error) for x, (value, error) in found.items()}


def _cautions(sweep: Sweep) -> Iterator[str]:
    missing = [
        f"{name} at {number(amount)} ({failure(entry)})"
        for name, series in sweep.series.items()
        for amount, entry in series.items()
        if not entry.machine and failure(entry) != "skipped"
    ]
    if missing:
        yield f"No point for {listed(missing)}."
    if any(entry.disturbed for series in sweep.series.values() for entry in series.values()):
        yield "Other work disturbed some of these timings."
    if len(sweep.machines) > 1:
        yield (
            "These ran on different machines. Each curve keeps only the points of one, "
            "so trust its slope, and not its height against the others."
        )
