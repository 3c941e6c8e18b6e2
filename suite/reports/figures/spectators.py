"""Whether a cut on a method's response reshapes a variable that it was not trained on."""

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError, suggest
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, error_bars, key, plain, title
from suite.reports.palette import MUTED
from suite.reports.spectators import TIGHT_CUT, measure_sculpting


def sculpting(
    data: Comparison, method: str | Entry, spectator: str, ax: Axes | None = None
) -> Axes:
    """Background efficiency against a spectator, for cuts that keep a half and a tenth of it."""
    ax, entry, spectators = axes_or_new(ax), data.entry(method), data.sample.spectators
    if spectator not in spectators:
        raise DataError(f"There is no spectator {spectator!r}. {suggest(spectator, spectators)}")
    lines, texts = [], data.sample.spectator_categories.get(spectator)
    colours = {0.5: MUTED, TIGHT_CUT: entry.look.colour}
    measured = {cut: measure_sculpting(data, entry, spectator, cut) for cut in colours}
    codes = np.union1d(*(found.centre for found in measured.values()))
    for efficiency, found in measured.items():
        colour = colours[efficiency]
        ax.axhline(efficiency, color=colour, linewidth=0.6, linestyle=(0, (3, 2)))
        if not texts:
            ax.plot(found.centre, found.efficiency, color=colour, linewidth=1)
        places = np.searchsorted(codes, found.centre) if texts else found.centre
        error_bars(ax, places, found.efficiency, found.error, colour)
        lines.append((f"keeping {efficiency:.0%}: sculpting {found.size:.2f} ●", colour))
    key(ax, lines)
    if texts:
        labels = [plain((*texts, "others")[int(code)]) for code in codes]
        ax.set_xticks(range(len(codes)), labels, rotation=90 if len(codes) > 4 else 0)
        ax.set_xlim(-0.5, len(codes) - 0.5)
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set(ylim=(0, 1.25), yticks=[0, 0.5, 1], xlabel=plain(spectator))
    ax.set_ylabel("Background efficiency")
    title(ax, entry.name)
    return ax
