"""The stacked spectra that a generator keeps beside its sample."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from suite.reports.comparison import Comparison
from suite.reports.figures.axes import axes_or_new, log_axis, plain, title
from suite.reports.palette import COLOURS, INK

_SIGNAL_COLOUR = "#C1121F"
_BACKGROUND_COLOURS = ("#56B4E9", "#E69F00", "#009E73", "#CC79A7", "#999933", *COLOURS[6:])


def spectrum(data: Comparison, exhibit: int = 0, ax: Axes | None = None) -> Axes:
    """One of `data.dataset.exhibits`: the backgrounds stacked, and the signal as a line."""
    ax, shown = axes_or_new(ax), data.dataset.exhibits[exhibit]
    edges, processes = np.array(shown["edges"]), shown["processes"]
    sums = {name: np.array(each["sum_of_weights"]) for name, each in processes.items()}
    backgrounds = [name for name in processes if name not in shown["signal"]]
    colours = dict(zip(backgrounds, _BACKGROUND_COLOURS, strict=False))
    signal = sum((sums[name] for name in shown["signal"]), np.zeros(len(edges) - 1))
    total, handles = np.zeros_like(signal), []
    # The smallest lies lowest, or a logarithmic axis would hide it.
    for name in sorted(backgrounds, key=lambda name: sums[name].sum()):
        below, total = total, total + sums[name]
        style: dict[str, Any] = {"color": colours.get(name), "linewidth": 0, "label": plain(name)}
        handles.append(ax.stairs(total, edges, baseline=below, fill=True, **style))
    error = np.sqrt(np.sum([processes[name]["sum_of_squares"] for name in backgrounds], axis=0))
    ax.vlines((edges[1:] + edges[:-1]) / 2, total - error, total + error, INK, linewidth=0.6)
    label = plain(", ".join(shown["signal"]))
    handles.append(ax.stairs(signal, edges, color=_SIGNAL_COLOUR, linewidth=1.6, label=label))
    peak = max((total + error).max(), signal.max(), 1e-9)
    if shown["log"]:
        floor = (signal.max() or peak) / 100
        log_axis(ax, "y", floor, floor * (peak / floor) ** 1.25)
    else:
        ax.set_ylim(0, 1.3 * peak)
    ax.set(xlim=(edges[0], edges[-1]), xlabel=plain(shown["label"]))
    unit = shown["label"].partition("[")[2].rstrip("]")
    ax.set_ylabel(plain(f"Events / {edges[1] - edges[0]:.2g} {unit}".strip()))
    ax.legend(
        handles=handles[::-1],
        loc="upper right",
        ncols=3,
        frameon=False,
        fontsize="small",
        handlelength=1.2,
        columnspacing=1.0,
        borderaxespad=0,
    )
    title(ax, shown["title"], 70)
    ax.set_title(ax.get_title("left"), loc="left", fontweight="bold", fontsize=8.5)
    return ax
