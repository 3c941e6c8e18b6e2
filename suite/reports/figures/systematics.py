"""Figures of the systematic error of the selected background."""

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError
from suite.metrics.significance import FIGURES
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, heat_map, key, name_rows, title
from suite.reports.figures.method_rows import MOST_ROWS, draw_rows
from suite.reports.measures import Value
from suite.reports.palette import BACKGROUND_COLOUR, FAINT, INK, MUTED, SIGNAL_COLOUR
from suite.reports.search.analysis import Systematics, WorkingPoint, required_search

MOST_NUISANCES, MOST_COLUMNS = 20, 14


def _varied(data: Comparison, most: int) -> dict[WorkingPoint, Systematics]:
    points = required_search(data).varied.ranked[:most]
    if not points:
        raise DataError(f"No systematics were evaluated on {data.name!r}. Declare `nuisances`.")
    return {point: point.systematics for point in points if point.systematics}


def _of_method(data: Comparison, method: str | Entry) -> tuple[str, Systematics]:
    point = required_search(data).point(data.entry(method))
    if point.systematics is None:
        reason = point.unevaluated[1] if point.unevaluated else "Declare `nuisances`."
        raise DataError(f"No systematics were evaluated for {point.name}. {reason}")
    return point.name, point.systematics


def background_errors(data: Comparison, ax: Axes | None = None) -> Axes:
    """Each method's relative error of B, from the joint points and one nuisance at a time."""
    ax, varied = axes_or_new(ax), _varied(data, MOST_ROWS)
    joint, alone = (
        [Value(*100 * np.array(s.relative(getattr(s.background, name)))) for s in varied.values()]
        for name in ("joint", "one_at_a_time")
    )
    draw_rows(ax, list(varied), joint, alone)
    ax.set_xlim(left=0)
    ax.set_xlabel("σ(B)/B in %   (● jointly, ○ one at a time)")
    title(ax, f"{data.name}: two estimates of σ(B)", 48)
    return ax


def significance_with_systematics(data: Comparison, ax: Axes | None = None) -> Axes:
    """Each method's significance with the joint systematic error of B, and without it."""
    ax, points = axes_or_new(ax), list(_varied(data, MOST_ROWS))
    draw_rows(ax, points, [p.with_systematics for p in points], [p.significance for p in points])
    ax.set_xlim(left=0)
    search = required_search(data)
    ax.set_xlabel(f"● {FIGURES[search.figure_with_sigma]} from systematics, ○ {search.figure_name}")
    title(ax, "What systematics take back")
    return ax


def nuisance_ranking(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """The change of B when each nuisance alone moves by ±1σ, the largest first."""
    ax, (name, found) = axes_or_new(ax), _of_method(data, method)
    names, impacts = list(found.nuisances), found.background.ranking[:MOST_NUISANCES]
    up, down, error = np.array(
        [(each.up, each.down, each.half_difference.error) for each in impacts]
    ).T * (100 / found.background.nominal)
    rows = np.arange(len(impacts))
    ax.hlines(rows - 0.19, 0, up, SIGNAL_COLOUR, linewidth=4.5)
    ax.hlines(rows + 0.19, 0, down, BACKGROUND_COLOUR, linewidth=4.5)
    ax.hlines(rows - 0.19, up - error, up + error, INK, linewidth=0.7)
    ax.axvline(0, color=INK, linewidth=0.8)
    name_rows(ax, [names[each.nuisance] for each in impacts])
    edge = 1.08 * max((np.abs(up) + error).max(), np.abs(down).max()) or 1
    ax.set(xlim=(-edge, edge), xlabel="Change of B in %")
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color=FAINT, linewidth=0.6)
    key(ax, [("+1σ ■", SIGNAL_COLOUR), ("−1σ ■", BACKGROUND_COLOUR)], below=True)
    title(ax, name)
    return ax


def nuisance_map(data: Comparison, ax: Axes | None = None, signal: bool = False) -> Axes:
    """For each nuisance and method, half the change of B (or of S) from −1σ to +1σ, in per cent."""
    ax, varied = axes_or_new(ax), _varied(data, MOST_COLUMNS)
    names = list(next(iter(varied.values())).nuisances)
    effect = np.zeros((len(names), len(varied)))
    for column, found in enumerate(varied.values()):
        uncertainty = found.signal if signal else found.background
        for impact in uncertainty.ranking if uncertainty.nominal else ():
            effect[impact.nuisance, column] = (
                100 * impact.half_difference.value / uncertainty.nominal
            )
    order = np.argsort(-np.abs(effect).mean(axis=1), kind="stable")[:MOST_NUISANCES]
    effect, edge = effect[order], 1.3 * np.abs(effect).max() or 1
    printed = np.char.replace(np.char.mod("%.1f", effect), "-", "−")
    printed = np.where(np.abs(effect) < 0.05, "", printed)
    rows, columns = [names[index] for index in order], [point.name for point in varied]
    heat_map(ax, effect, rows, columns, "RdBu_r", (-edge, edge), printed)
    title(ax, f"Change of {'S' if signal else 'B'} in % for 1σ")
    return ax


def joint_yields(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """B at the joint points, beside the Gaussian that the one-at-a-time estimate implies."""
    ax, (name, found) = axes_or_new(ax), _of_method(data, method)
    ratio = found.joint_background / found.background.nominal
    alone, joint = (
        found.relative(m).value for m in (found.background.one_at_a_time, found.background.joint)
    )
    width = max(alone, joint, 1e-3)
    low, high = min(ratio.min(), 1 - 3 * width), max(ratio.max(), 1 + 3 * width)
    counts, edges = np.histogram(ratio, 28, (low, high))
    ax.stairs(counts, edges, fill=True, facecolor=FAINT, edgecolor=MUTED, linewidth=0.9)
    if alone > 1e-9:
        x = 1 + alone * np.linspace(-4, 4, 49)
        height = len(ratio) * (edges[1] - edges[0]) / (alone * np.sqrt(2 * np.pi))
        ax.plot(
            x, height * np.exp(-0.5 * ((x - 1) / alone) ** 2), color=SIGNAL_COLOUR, linewidth=1.2
        )
    ax.set(xlim=(low, high), ylim=(0, 1.35 * counts.max()), xlabel="B / nominal B", ylabel="Points")
    ax.locator_params(nbins=5)
    key(ax, [(f"jointly {joint:.1%}", MUTED), (f"one at a time {alone:.1%}", SIGNAL_COLOUR)])
    title(ax, name)
    return ax
