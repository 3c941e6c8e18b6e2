"""How a method learnt, and what it relies on."""

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, heat_map, key, plain, title
from suite.reports.figures.performance import MOST_CURVES
from suite.reports.palette import MUTED

MOST_IMPORTANT = 20


def learning_curve(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """Quality against trees or epochs, on training and on test events, for the first cell."""
    ax, entry = axes_or_new(ax), data.entry(method)
    curve = entry.results[0].learning_curve
    if not curve:
        raise DataError(f"{entry.name} is not fitted in stages, so it has no learning curve.")
    train, test = (np.array(curve[part], dtype=np.float64) for part in ("train", "test"))
    ax.plot(curve["stages"], train, color=MUTED, linestyle=(0, (3, 1.5)), linewidth=1)
    ax.plot(curve["stages"], test, color=entry.look.colour, linewidth=1.6)
    # The first stages are far worse than the rest, and would hide where the curves part.
    late = np.r_[train[len(train) // 8 :], test[len(test) // 8 :]]
    late = late[np.isfinite(late)]
    rises = data.sample.task == "binary"
    if len(late):
        span = max(np.ptp(late), 0.01 * abs(late[-1]), 1e-9)
        below, above = (0.7, 0.1) if rises else (0.1, 0.7)
        ax.set_ylim(late.min() - below * span, late.max() + above * span)
    key(ax, [("training ┄", MUTED), ("test ━", entry.look.colour)], below=rises)
    ax.locator_params(nbins=4)
    ax.set(xlim=(0, None), xlabel=plain(curve["stage_name"]).capitalize(), ylabel=data.measure_name)
    title(ax, entry.name)
    return ax


def importances(data: Comparison) -> dict[Entry, np.ndarray]:
    """For each method that has them, each variable's (loss, error), averaged over its cells."""
    found = {e: [r.importance for r in e.results if r.importance] for e in data.shown(MOST_CURVES)}
    return {e: np.mean(np.array(each, np.float64), axis=0) for e, each in found.items() if each}


def importance(data: Comparison, ax: Axes | None = None, most: int = MOST_IMPORTANT) -> Axes:
    """Each variable's share, in per cent, of the quality that a method loses by shuffling."""
    ax, found = axes_or_new(ax), importances(data)
    if not found:
        raise DataError(f"No method on {data.name!r} has a permutation importance.")
    loss, error = np.nan_to_num(np.array(list(found.values()))).T
    # A method that has learnt nothing would otherwise share out its noise.
    counted = np.where(loss > 2 * error, loss, 0)
    shares = counted / np.maximum(counted.sum(axis=0), 1e-300)
    rows = np.argsort(-shares.mean(axis=1), kind="stable")[:most]
    printed = np.where(shares[rows] >= 0.005, np.char.mod("%.0f", 100 * shares[rows]), "")
    names = [data.sample.names[row] for row in rows]
    limits = (0, max(shares.max(), 0.01))
    heat_map(ax, shares[rows], names, [entry.name for entry in found], "Blues", limits, printed)
    title(ax, "What each method relies on (%)")
    return ax
