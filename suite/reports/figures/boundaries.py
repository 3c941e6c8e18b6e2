"""Where a method says signal in the plane of two variables, beside where it should."""

import contextlib
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from suite.errors import DataError
from suite.metrics import Roc
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, class_colours, plain, title
from suite.reports.palette import INK
from suite.result import Scores
from suite.sample import Sample
from suite.split import Role

_MOST_DOTS, _MOST_CORNERS, _OPACITY = 700, 12_000, 0.35
_optimal_lines: WeakKeyDictionary[Comparison, Path | None] = WeakKeyDictionary()


def plane_scores(entry: Entry) -> Scores | None:
    """Those of the entry's first cell that finished, if it scored the plane."""
    scores = entry.store.scores(next(o.cell for o in entry.outcomes if o.quality))
    return None if scores.plane is None else scores


def boundary(
    data: Comparison, method: str | Entry, ax: Axes | None = None, ticks: bool = True
) -> Axes:
    """The class that a method gives each point of the plane, and in black the optimal boundary.

    For two classes the cut is the one with the largest εS − εB in training, which for the true
    likelihood ratio is at 1. So methods compare alike, whatever the scale of their responses.
    """
    entry, sample = data.entry(method), data.sample
    scores = plane_scores(entry)
    if scores is None or scores.plane is None or scores.plane_axes is None:
        raise DataError(
            f"{entry.name} has no decision boundary. That needs a classifier (not just its scores) "
            "of two numeric variables, and in a study `diagnostics = true`."
        )
    ax, (x, y) = axes_or_new(ax), scores.plane_axes
    colours = class_colours(sample.task, len(sample.class_names))
    if sample.task == "binary":
        height = scores.plane - _balanced_cut(sample, scores)
        reach = np.abs(height).max() + 1
        ax.contourf(x, y, height, [-reach, 0, reach], colors=colours, alpha=_OPACITY)
    else:
        place = {"extent": (x[0], x[-1], y[0], y[-1]), "origin": "lower", "aspect": "auto"}
        shades = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": len(colours) - 0.5}
        best = scores.plane.argmax(axis=2)
        ax.imshow(best, alpha=_OPACITY, interpolation="none", **place, **shades)  # type: ignore[arg-type]
    _finish(ax, data, sample.names, scores.plane_axes, ticks)
    title(ax, entry.name)
    return ax


def scatter(data: Comparison, ax: Axes | None = None, names: tuple[str, str] | None = None) -> Axes:
    """Events in the plane of two variables, and in black the optimal boundary if it is known.

    Events are drawn with chances in proportion to their weights, as many of each class.
    """
    sample = data.sample
    shown = names or sample.names[:2]
    if len(shown) != 2:
        raise DataError("A scatter plot needs two variables.")
    ax, inputs, rng = axes_or_new(ax), data.inputs, np.random.default_rng(0)
    x, y = map(inputs.column, shown)
    colours = class_colours(inputs.task, len(inputs.class_names))
    for number, (name, colour) in enumerate(zip(inputs.class_names, colours, strict=True)):
        rows = np.flatnonzero((inputs.label == number) & (inputs.weight > 0))
        turn = rng.exponential(size=len(rows)) / inputs.weight[rows]
        rows = rows[np.argsort(turn)[: _MOST_DOTS // len(colours)]]
        dots = {"markersize": 2.6, "markeredgewidth": 0, "label": plain(name)}
        ax.plot(x[rows], y[rows], "o", color=colour, **dots)  # type: ignore[arg-type]
    is_plane = tuple(shown) == sample.names
    scored = plane_scores(data.ranked[0]) if is_plane and data.ranked else None
    _finish(ax, data, tuple(shown), scored.plane_axes if scored else None, ticks=True)
    has_optimum = is_plane and _optimal_line(data)
    title(ax, "The events, and the optimum" if has_optimum else "The events")
    return ax


def _balanced_cut(sample: Sample, scores: Scores) -> float:
    rows = scores.rows(Role.TRAIN)
    rows = rows if len(rows) else scores.rows(Role.TEST)
    roc = Roc(sample.target[rows], scores.score[rows], sample.weight[rows])
    best = 1 + int(np.argmax((roc.signal_efficiency - roc.background_efficiency)[1:]))
    return float(roc.threshold[best : best + 2].mean())


def _finish(
    ax: Axes, data: Comparison, names: tuple[str, ...], limits: np.ndarray | None, ticks: bool
) -> None:
    if names == data.sample.names and (line := _optimal_line(data)):
        ax.add_artist(PathPatch(line, fill=False, edgecolor=INK, linewidth=1, zorder=3))
    if limits is not None:
        ax.set(xlim=limits[0, [0, -1]], ylim=limits[1, [0, -1]])
    if ticks:
        ax.locator_params(nbins=5)
        ax.set(xlabel=plain(names[0]), ylabel=plain(names[1]))
    else:
        ax.set_axis_off()


def _optimal_line(data: Comparison) -> Path | None:
    """Where the true likelihood ratio is 1, interpolated between the events."""
    if data not in _optimal_lines:
        sample, line = data.sample, None
        some = slice(None, None, len(sample) // _MOST_CORNERS + 1)
        if sample.true_log_ratio is not None:
            corners = np.c_[sample.features[some], sample.true_log_ratio[some]]
            x, y, ratio = corners[np.isfinite(corners).all(axis=1)].T
            with contextlib.suppress(ValueError, RuntimeError):  # the events span no triangle
                line = Figure().add_subplot().tricontour(x, y, ratio, levels=[0]).get_paths()[0]
        _optimal_lines[data] = line
    return _optimal_lines[data]
