"""Figures that compare the methods' quality on test events."""

import numpy as np
from matplotlib.axes import Axes

from suite.metrics import Roc, confusion_matrix, effective_size
from suite.reports.comparison import Comparison, tie_limit
from suite.reports.entry import Entry
from suite.reports.figures.axes import (
    axes_or_new,
    heat_map,
    legend_below,
    line_style,
    log_axis,
    marker_style,
    name_rows,
    plain,
    title,
)
from suite.reports.palette import FAINT, INK, MUTED
from suite.reports.wording import decimals, fixed

MOST_CURVES, MOST_ROWS = 18, 30
_CURVE_POINTS = 160


def roc(data: Comparison, ax: Axes | None = None, log: bool = False) -> Axes:
    """Background rejection against signal efficiency: 1 − εB, or with `log`, 1/εB."""
    ax, sample, shown = axes_or_new(ax), data.sample, data.shown(MOST_CURVES)
    places = min(decimals(shown[0].rank_value.error), 3)
    rows = shown[0].responses().test_rows
    target, weight = sample.target[rows], sample.weight[rows]
    # Beyond this rejection, less than one effective background event is left.
    reach = max(effective_size(weight[target == 0]), 10.0)
    handles, labels, highest = [], [], 10.0

    def draw(curve: Roc, label: str, **style: object) -> None:
        nonlocal highest
        signal, background = _thinned(curve, reach if log else None)
        rejection = 1 / background if log else 1 - background
        highest = max(highest, rejection.max(initial=0))
        handles.extend(ax.plot(signal, rejection, **style))  # type: ignore[arg-type]
        labels.append(label)

    if data.optimum and sample.true_log_ratio is not None:
        ideal = Roc(target, sample.true_log_ratio[rows], weight)
        label = f"{fixed(data.optimum[0].value, places)} optimum"
        draw(ideal, label, color=INK, linewidth=4, alpha=0.22, solid_capstyle="butt")
    for place, entry in enumerate(shown):
        found = entry.responses()
        curve = Roc(sample.target[found.test_rows], found.test, sample.weight[found.test_rows])
        label = f"{fixed(entry.rank_value.value, places)} {plain(entry.name)}"
        draw(curve, label, linewidth=1.2, zorder=3 - place / 100, **line_style(entry))
    ax.set(xlim=(0, 1), xlabel="Signal efficiency εS")
    if log:
        log_axis(ax, "y", 1, highest * 1.3)
        ax.set_ylabel("Background rejection 1/εB")
    else:
        ax.set(ylim=(0, 1.02), ylabel="Background rejection 1 − εB")
    ax.grid(color=FAINT, linewidth=0.6)
    legend_below(ax, handles, labels)
    title(ax, f"{data.name}: ROC, with each AUC", 56)
    return ax


def _thinned(curve: Roc, reach: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Points evenly spaced along the curve as it is drawn, so that its size is bounded."""
    signal, background = curve.signal_efficiency, curve.background_efficiency
    height = background
    if reach:
        # Tied events make straight stretches, which a logarithmic axis bends.
        spots = np.geomspace(1 / reach, 1, 4 * _CURVE_POINTS)
        rising = np.maximum.accumulate(background)
        signal, background = np.interp(spots, rising, signal), spots
        height = np.log(spots) / np.log(reach)
    length = np.r_[0, np.cumsum(np.abs(np.diff(signal)) + np.abs(np.diff(height)))]
    after = np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS))
    long_steps = np.flatnonzero(np.diff(length) > length[-1] / _CURVE_POINTS)
    kept = np.union1d(np.minimum(after, len(length) - 1), long_steps)
    return signal[kept], background[kept]


def ranking(data: Comparison, ax: Axes | None = None, close_up: bool = False) -> Axes:
    """Each method's quality on test and training events; or how far it is behind the best."""
    ax = axes_or_new(ax)
    shown = data.shown(MOST_ROWS)
    name_rows(ax, [entry.name for entry in shown])
    ax.grid(axis="x", color=FAINT, linewidth=0.6)
    ax.locator_params(axis="x", nbins=5)
    if close_up:
        _distances(ax, data, shown)
        return ax
    sign = 1 if data.sample.task == "binary" else -1
    for row, entry in enumerate(shown):
        (value, error), style = entry.rank_value, marker_style(entry)
        ax.plot(
            [value - error, value + error], [row, row], color=entry.look.colour, gid=style["gid"]
        )
        ax.plot(value, row, **style, markersize=5)
    trained = [e.rank_value.value + sign * e.gap.value if e.gap else np.nan for e in shown]
    ax.plot(
        trained, range(len(shown)), "o", color=MUTED, fillstyle="none", markersize=4.5, zorder=1.9
    )
    if data.optimum:
        ax.axvline(data.optimum[0].value, color=INK, linewidth=4, alpha=0.22, zorder=1)
    ax.set_xlabel(f"{data.measure_name}   (● test, ○ training)")
    title(ax, f"{data.name}: {data.measure_name}", 48)
    return ax


def _distances(ax: Axes, data: Comparison, shown: list[Entry]) -> None:
    limit = tie_limit(len(data.ranked))
    gaps = [entry.behind for entry in shown if entry.behind]
    widths = [limit * gap.error for gap in gaps]
    near = [
        gap.value + width for gap, width in zip(gaps, widths, strict=True) if gap.value < 4 * width
    ]
    edge = 1.1 * max(near, default=max(gap.value for gap in gaps)) or 1.0
    for row, (entry, gap, width) in enumerate(zip(shown, gaps, widths, strict=True)):
        style = marker_style(entry)
        if gap.value > edge:
            text = f"{fixed(gap.value, decimals(gap.error * 4))} →"
            ax.text(edge, row, text, ha="right", va="center_baseline", size="small", color=MUTED)
        else:
            ends = [gap.value - width, gap.value + width]
            ax.plot(ends, [row, row], color=entry.look.colour, gid=style["gid"])
            ax.plot(gap.value, row, **style, markersize=5)
    ax.axvline(0, color=INK, linewidth=0.8)
    lowest = min(gap.value - width for gap, width in zip(gaps, widths, strict=True))
    ax.set(xlim=(max(lowest, -edge) - 0.04 * edge, edge))
    ax.set_xlabel(f"{data.measure_name} behind the best   (bars: ± {limit:.1f} paired errors)")
    title(ax, "Who ties with the best")


def confusion(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """For each true class, the percentage of its test events that go to each class."""
    ax, entry, sample = axes_or_new(ax), data.entry(method), data.sample
    found, names = entry.responses(), sample.class_names
    rows = found.test_rows
    matrix = confusion_matrix(sample.target[rows], found.test, sample.weight[rows])
    totals = matrix.sum(axis=1, keepdims=True)
    shares = matrix / np.where(totals > 0, totals, np.nan)
    printed = np.where(np.isnan(shares), "–", np.char.mod("%.0f", 100 * shares))
    heat_map(ax, shares, names, names, "Blues", (0, 1), printed if len(names) <= 10 else None)
    title(ax, f"{entry.name}: true ↓, given →", 44)
    return ax
