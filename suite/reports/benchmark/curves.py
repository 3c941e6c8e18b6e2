"""Curves against a logarithmic axis, with a bar on each point."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from suite.reports.entry import Entry, Spread
from suite.reports.figures.axes import (
    label_ticks,
    legend_below,
    line_style,
    log_axis,
    marker_style,
    plain,
    title,
)
from suite.reports.figures.performance import MOST_CURVES
from suite.reports.palette import FAINT
from suite.reports.wording import number

SIZE = (285.0, 150.0)


@dataclass(frozen=True)
class Curves:
    """A panel's drawing. Each curve is an entry, for its name and look, with its points."""

    curves: Sequence[tuple[Entry, Mapping[float, Spread]]]
    title: str
    x_label: str
    y_text: Callable[[float], str] | None = None  # if given, the y axis is logarithmic too

    def __call__(self, ax: Axes) -> None:
        shown, handles = self.curves[:MOST_CURVES], []
        for entry, points in shown:
            median, low, high = np.transpose(list(points.values()))
            style = marker_style(entry) | line_style(entry)
            ax.vlines(list(points), low, high, style["color"], linewidth=0.8, gid=style["gid"])
            handles += ax.plot(list(points), median, **style, markersize=4, linewidth=1.2)
        if self.y_text:
            log_axis(ax, "y", ax.dataLim.y0 / 1.6, ax.dataLim.y1 * 1.6, self.y_text)
        else:
            ax.locator_params(axis="y", nbins=5)
        places = sorted({x for _, points in shown for x in points})
        log_axis(ax, "x", places[0] / 1.2, places[-1] * 1.2)
        label_ticks(ax.xaxis, _spaced(places), _short)
        ax.set_xlabel(plain(self.x_label[0].upper() + self.x_label[1:]))
        ax.grid(color=FAINT, linewidth=0.6)
        legend_below(ax, handles, [plain(entry.name) for entry, _ in shown])
        title(ax, self.title, 44)


def _spaced(places: list[float]) -> list[float]:
    """Those that leave each other room for a label."""
    least_step, kept = (places[-1] / places[0]) ** (1 / 7), places[:1]
    for place in places[1:]:
        if place >= kept[-1] * least_step:
            kept.append(place)
    return kept


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return number(value)
