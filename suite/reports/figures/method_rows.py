"""Figures with one row for each method."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from suite.reports.figures.axes import marker_style, name_rows
from suite.reports.measures import Value
from suite.reports.palette import FAINT, MUTED
from suite.reports.search.analysis import WorkingPoint

MOST_ROWS = 30


def draw_rows(
    ax: Axes,
    points: Sequence[WorkingPoint],
    values: Sequence[Value | None],
    beside: Sequence[Value | None] = (),
) -> None:
    """`values` in each method's look, and those `beside` them as open grey circles."""
    name_rows(ax, [point.name for point in points])
    shift = 0.16 if beside else 0.0
    for row, found in enumerate(beside):
        if found:
            ends = [found.value - found.error, found.value + found.error]
            ax.plot(ends, [row + shift] * 2, color=MUTED, linewidth=0.7)
            ax.plot(found.value, row + shift, "o", color=MUTED, mfc="white", markersize=4.5)
    for row, (point, found) in enumerate(zip(points, values, strict=True)):
        if found:
            style = marker_style(point.entry)
            ends = [found.value - found.error, found.value + found.error]
            ax.plot(ends, [row - shift] * 2, color=style["color"], gid=style["gid"])
            ax.plot(found.value, row - shift, **style, markersize=5)
    ax.grid(axis="x", color=FAINT, linewidth=0.6)
    ax.locator_params(axis="x", nbins=6)
