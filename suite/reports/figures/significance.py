"""Figures of the significance: against the cut, at the working point, and over a grid."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError
from suite.metrics.significance import FIGURES, Figure, Scan
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import (
    axes_or_new,
    key,
    legend_below,
    line_style,
    marker_style,
    plain,
    title,
)
from suite.reports.figures.method_rows import MOST_ROWS, draw_rows
from suite.reports.figures.performance import MOST_CURVES
from suite.reports.measures import Value
from suite.reports.palette import FAINT, INK, MUTED
from suite.reports.results import Results
from suite.reports.search.analysis import Search, WorkingPoint, required_search, search_in
from suite.split import Role
from suite.working_point import counting

_CURVE_POINTS = 120
_COLOURS: dict[Figure, str] = {
    "simple": "#E69F00",
    "simple_with_sigma": "#CC79A7",
    "asimov": "#0072B2",
    "asimov_with_sigma": "#009E73",
}


def significances(data: Comparison, ax: Axes | None = None) -> Axes:
    """Each method's significance at its working point, on test and on training events."""
    ax, search = axes_or_new(ax), required_search(data)
    points = search.nominal.ranked[:MOST_ROWS]
    draw_rows(ax, points, [p.significance for p in points], [p.trained for p in points])
    ax.set_xlabel(f"{search.figure_name}   (● test, ○ training)")
    title(ax, f"{data.name}: significance", 48)
    return ax


def gains(data: Comparison, ax: Axes | None = None) -> Axes:
    """Each method's significance over that of the cuts, with the paired error."""
    ax, search = axes_or_new(ax), required_search(data)
    points, kinds = search.nominal.ranked[:MOST_ROWS], list(reversed(search.baselines))
    columns = [[point.gain.get(kind) for point in points] for kind in kinds] or [
        [None] * len(points)
    ]
    draw_rows(ax, points, *columns)
    ax.axvline(1, color=INK, linewidth=0.8)
    over = ", ".join(f"{mark} over {kind}" for mark, kind in zip("●○", kinds, strict=False))
    ax.set_xlabel(f"Ratio   ({over})")
    title(ax, "Gain over cuts")
    return ax


def significance_against_threshold(
    data: Comparison, method: str | Entry, ax: Axes | None = None
) -> Axes:
    """The significances of `score >= threshold` on the validation events, where it is chosen."""
    ax, search = axes_or_new(ax), required_search(data)
    point = search.point(data.entry(method))
    scores = data.store.scores(point.cells[0])
    rows = scores.rows(Role.VALIDATION)
    rows = rows if len(rows) else scores.rows(Role.TRAIN)
    scan = counting(data.sample, rows, search.settings).scan(scores.score[rows])
    allowed = _allowed(scan, search)
    drawn = _thinned(scan, scan.signal <= 0.99 * scan.signal[-1], scan.threshold)
    figures = list(dict.fromkeys(["simple", "simple_with_sigma", "asimov", search.figure]))
    highest = point.significance.value + point.significance.error
    for figure in figures:
        z, colour = scan.significance(figure), _COLOURS[figure]
        highest = max(highest, z[allowed].max(initial=0))
        ax.plot(scan.threshold[drawn], z[drawn], color=colour, linewidth=0.7, alpha=0.35)
        trusted = np.where(allowed, z, np.nan)[drawn]
        ax.plot(scan.threshold[drawn], trusted, color=colour, linewidth=1.2)
    ax.axvline(point.thresholds[0], color=MUTED, linewidth=0.7, linestyle=":")
    ax.errorbar(point.thresholds[0], *point.significance, fmt="o", color=INK, markersize=3.5)
    ax.set(ylim=(0, 1.35 * highest or 1), xlabel="Threshold", ylabel="Significance")
    ax.locator_params(nbins=5)
    key(ax, [(FIGURES[figure], _COLOURS[figure]) for figure in figures], right=False)
    title(ax, point.name)
    return ax


def significance_against_efficiency(data: Comparison, ax: Axes | None = None) -> Axes:
    """Every method's significance on test events, as far as enough background is left."""
    ax, search = axes_or_new(ax), required_search(data)
    handles, labels = [], []
    for point in search.nominal.ranked[:MOST_CURVES]:
        found = point.entry.responses(point.cells[0].repeat)
        scan = counting(data.sample, found.test_rows, search.settings).scan(found.test)
        efficiency = scan.signal / scan.signal[-1]
        if not point.cells[0].is_one_box:
            drawn = _thinned(scan, _allowed(scan, search), efficiency)
            z = scan.significance(search.figure)
            ax.plot(efficiency[drawn], z[drawn], linewidth=1.1, **line_style(point.entry))
        at = point.signal.value / scan.signal[-1], point.significance.value
        handles += ax.plot(
            *at, **marker_style(point.entry), markersize=6, mec="white", mew=0.6, zorder=3
        )
        labels.append(plain(point.name))
    ax.set(xlim=(0, 1), xlabel="Signal efficiency εS", ylabel=search.figure_name)
    ax.set_ylim(bottom=0)
    ax.grid(color=FAINT, linewidth=0.6)
    legend_below(ax, handles, labels)
    title(ax, f"{data.name}: significance on test events", 56)
    return ax


def _allowed(scan: Scan, search: Search) -> np.ndarray:
    return scan.allowed(search.settings.min_effective_background, search.settings.min_background)


def _thinned(scan: Scan, wanted: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Some of the `wanted` thresholds: even in `x`, and even in signal efficiency."""
    rows = np.flatnonzero(wanted)
    if len(rows) <= _CURVE_POINTS:
        return rows
    steps = [np.abs(v[rows] - v[rows[0]]) for v in (x, scan.signal)]
    length = np.maximum.accumulate(sum(step / (step.max() or 1) for step in steps))
    places = np.searchsorted(length, np.linspace(0, length[-1], _CURVE_POINTS))
    return rows[np.unique(np.minimum(places, len(rows) - 1))]


def significance_against_grid(
    results: Results, name: str, ax: Axes | None = None, gain: bool = False
) -> Axes:
    """The significance, or the gain over cuts, at the points of the grid of the data set `name`."""
    sweep = [data for data in results.values() if data.entries[0].cell.sweep == name]
    if len(sweep) < 2:
        raise DataError(f"The study has no data set {name!r} with a `grid`.")
    ax = axes_or_new(ax)
    label, positions = _grid_axis(ax, sweep)
    curves: dict[str, list[tuple[float, WorkingPoint, Value]]] = {}
    for x, data in sorted(zip(positions, sweep, strict=True), key=lambda pair: pair[0]):
        if (search := search_in(data)) is None:
            continue
        ax.set_ylabel(f"Gain over {search.baseline}" if gain else search.figure_name)
        for point in search.nominal.ranked:
            if found := point.gain.get(search.baseline or "") if gain else point.significance:
                curves.setdefault(point.name, []).append((x, point, found))
    handles, names = [], list(curves)[:MOST_CURVES]
    for method in names:
        xs, points, values = zip(*curves[method], strict=True)
        y, error = np.array(values).T
        style = marker_style(points[0].entry) | line_style(points[0].entry)
        handles += ax.plot(xs, y, **style, markersize=4, linewidth=1.1)
        ax.vlines(xs, y - error, y + error, style["color"], linewidth=0.8)
    if not gain:
        ax.set_ylim(bottom=0)
    ax.set_xlabel(label)
    ax.grid(color=FAINT, linewidth=0.6)
    legend_below(ax, handles, [plain(method) for method in names])
    title(ax, f"{name}: {'gain' if gain else 'significance'}", 56)
    return ax


def _grid_axis(ax: Axes, sweep: Sequence[Comparison]) -> tuple[str, list[float]]:
    """The value of the one number that varies; failing that, each point's place, with its name."""
    points = [data.entries[0].cell.point for data in sweep]
    varying = [name for name in points[0] if any(p[name] != points[0][name] for p in points)]
    if len(varying) == 1 and all(type(p[varying[0]]) in (int, float) for p in points):
        return plain(varying[0]), [point[varying[0]] for point in points]
    names = [plain(", ".join(str(point[name]) for name in varying), 16) for point in points]
    ax.set_xticks(range(len(points)), names)
    return plain(", ".join(varying)), list(range(len(points)))
