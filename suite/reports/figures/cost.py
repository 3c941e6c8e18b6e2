"""Figures of time and memory. Where cells ran on several machines, each is named."""

from collections.abc import Callable

from matplotlib.axes import Axes

from suite.reports.comparison import Comparison
from suite.reports.entry import Entry, Spread
from suite.reports.figures.axes import (
    axes_or_new,
    legend_below,
    log_axis,
    marker_style,
    name_rows,
    plain,
    title,
)
from suite.reports.figures.performance import MOST_CURVES, MOST_ROWS
from suite.reports.palette import FAINT, MUTED
from suite.reports.wording import megabytes, seconds

# For each measurement: its name, how to write it, and the least that can be told from 0.
COSTS: dict[str, tuple[str, Callable[[float], str], float]] = {
    "fit_s": ("Time to fit", seconds, 1e-5),
    "score_s": ("Time to score the test events", seconds, 1e-5),
    "peak_mb": ("Peak memory", megabytes, 0.1),
}


def timed_name(data: Comparison, entry: Entry) -> str:
    """The method's name, with whatever sets its timing apart from the others'."""
    name = entry.name
    if len({other.cell.threads for other in data.ranked}) > 1:
        name += f" ×{entry.cell.threads}"
    if len({other.machine for other in data.ranked}) > 1:
        name += f" @{entry.machine}"
    return name + "*" * entry.disturbed


def _costs(entries: list[Entry], measurement: str) -> dict[Entry, Spread]:
    found, least = {entry: entry.cost(measurement) for entry in entries}, COSTS[measurement][2]
    return {e: Spread(*(max(x, least) for x in spread)) for e, spread in found.items() if spread}


def cost(data: Comparison, measurement: str = "fit_s", ax: Axes | None = None) -> Axes:
    """Each method's "fit_s", "score_s" or "peak_mb": the median, and the range over its cells."""
    ax, (name, write, _) = axes_or_new(ax), COSTS[measurement]
    costs = _costs(data.shown(MOST_ROWS), measurement)
    name_rows(ax, [timed_name(data, entry) for entry in costs])
    low = min(spread.low for spread in costs.values()) / 3
    high = max(spread.high for spread in costs.values())
    colours = [entry.look.colour for entry in costs]
    ax.hlines(range(len(costs)), low, [s.median for s in costs.values()], colours, linewidth=7)
    for row, spread in enumerate(costs.values()):
        if spread.high > spread.low:
            ax.plot([spread.low, spread.high], [row, row], color="black", linewidth=0.8)
        ax.text(spread.high, row, f" {write(spread.median)}", va="center_baseline", size="small")
    log_axis(ax, "x", low, high * (high / low) ** 0.27)
    ax.set_xlabel("MB" if write is megabytes else "Seconds")
    title(ax, name)
    return ax


def quality_against_time(
    data: Comparison, measurement: str = "fit_s", ax: Axes | None = None
) -> Axes:
    """The line joins the methods that nothing both quicker and better beats."""
    ax, costs = axes_or_new(ax), _costs(data.shown(MOST_CURVES), measurement)
    handles = []
    for entry, spread in costs.items():
        (value, error), style = entry.rank_value, marker_style(entry)
        ends = [value - error, value + error]
        ax.plot([spread.median] * 2, ends, color=entry.look.colour, linewidth=0.8, gid=style["gid"])
        handles += ax.plot(spread.median, value, **style, markersize=6)
    if len({entry.machine for entry in costs}) == 1:
        front: list[Entry] = []
        for entry in costs:  # the best comes first
            if not front or costs[entry].median < costs[front[-1]].median:
                front.append(entry)
        corners = [costs[e].median for e in front[::-1]], [e.rank_value.value for e in front[::-1]]
        ax.step(*corners, where="post", color=MUTED, linewidth=0.7, zorder=1.9)
    times = [spread.median for spread in costs.values()]
    log_axis(ax, "x", min(times) / 2, max(times) * 2)
    ax.set_xlabel(f"{COSTS[measurement][0]} ({'MB' if measurement == 'peak_mb' else 's'})")
    ax.set_ylabel(data.measure_name)
    ax.locator_params(axis="y", nbins=5)
    ax.grid(color=FAINT, linewidth=0.6)
    legend_below(ax, handles, [plain(timed_name(data, entry)) for entry in costs])
    title(ax, f"{data.name}: quality against time", 56)
    return ax
