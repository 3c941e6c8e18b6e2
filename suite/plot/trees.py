"""A drawing of one decision tree."""

import itertools
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from suite.errors import DataError
from suite.methods.booking import Booking
from suite.methods.trees.forest import Forest, Tree
from suite.reports.figures.axes import axes_or_new, plain
from suite.reports.palette import BACKGROUND_COLOUR, INK, MUTED, SIGNAL_COLOUR

_SHADES = LinearSegmentedColormap.from_list("", [BACKGROUND_COLOUR, "white", SIGNAL_COLOUR])
_PALLOR = 0.55  # of the full colours, so that black text stays legible
_FONT_SIZE, _LETTER_WIDTH, _MOST_LEVELS_AT_FULL_SIZE = 9, 0.58, 4


def tree(
    model: Any,
    index: int = 0,
    names: Sequence[str] | None = None,
    depth: int = 3,
    ax: Axes | None = None,
) -> Axes:
    """The top `depth` levels of one tree of a fitted booking or a `Reader`.

    Blue is signal-like. A node gives its purity and its share of the weight, where the model
    keeps them, and a leaf otherwise what it adds to the score.
    """
    if not isinstance(model, Booking) and hasattr(model, "variables"):
        names, model = names or model.variables, model.model.bookings[0]
    forest = _forest(model)
    if not -forest.n_trees <= index < forest.n_trees:
        raise DataError(f"There is no tree {index}: they are numbered 0 to {forest.n_trees - 1}.")
    n_variables = model.n_features_in_
    if names is None:
        names = list(getattr(model, "feature_names_in_", [f"x[{i}]" for i in range(n_variables)]))
    if len(names) != n_variables:
        raise DataError(f"The model has {n_variables} variables, but got {len(names)} names.")
    if model.steps_:  # its cuts are not on the user's variables
        names = [f"transformed[{column}]" for column in range(model.method_.n_features_in_)]
    nodes, places = forest.tree(index), itertools.count()
    if ax is None:
        ax, levels = axes_or_new(None), min(depth, _MOST_LEVELS_AT_FULL_SIZE)
        ax.get_figure(root=True).set_size_inches(1.3 * 2**levels, 1.2 * (levels + 1))  # type: ignore[union-attr]

    def draw(node: int, level: int) -> float:
        lines = _describe(nodes, node)
        if nodes.left[node] < 0 or level >= depth:
            x = float(next(places))
            lines += ["…"] * int(nodes.left[node] >= 0)
        else:
            ends = [draw(child[node], level + 1) for child in (nodes.left, nodes.right)]
            x, variable = sum(ends) / 2, plain(names[nodes.feature[node]], 22)
            lines.insert(0, f"{variable} > {nodes.threshold[node]:.3g} ?")
            for end, answer in zip(ends, ("no", "yes"), strict=True):
                ax.plot([x, end], [level, level + 1], color=MUTED, linewidth=0.8)
                _label(ax, (x + end) / 2, level + 0.5, answer, "white", "none")
        _label(ax, x, level, "\n".join(lines), _shade(nodes, node), MUTED)
        return x

    draw(0, 0)
    n_places = next(places)
    ax.set(xlim=(-0.6, n_places - 0.4), ylim=(max(ax.dataLim.y1, 1) + 0.4, -0.4))
    widest = max(len(line) for text in ax.texts for line in text.get_text().split("\n"))
    room = ax.bbox.width / ax.figure.dpi * 72 / n_places  # in points
    for text in ax.texts:
        text.set_fontsize(min(_FONT_SIZE, room / widest / _LETTER_WIDTH))
    ax.set_axis_off()
    return ax


def _forest(model: Any) -> Forest:
    method = getattr(model, "method_", None)
    if hasattr(method, "forest_"):
        return method.forest_  # type: ignore[union-attr]
    if hasattr(method, "forest"):
        return method.forest()  # type: ignore[union-attr]
    raise DataError('There is no tree to draw. Give a fitted one, such as suite.book("bdt").')


def _describe(nodes: Tree, node: int) -> list[str]:
    if nodes.purity is not None and nodes.cover is not None:
        return [f"purity {nodes.purity[node]:.2f}", f"weight {nodes.cover[node]:.0%}"]
    return [f"{nodes.value[node]:+.3g}"] if nodes.left[node] < 0 else []


def _shade(nodes: Tree, node: int) -> Any:
    if nodes.purity is not None:
        leaning = min(max(2 * float(nodes.purity[node]) - 1, -1), 1)
    else:
        largest = abs(nodes.value[nodes.left < 0]).max() or 1
        leaning = float(nodes.value[node] / largest) if nodes.left[node] < 0 else 0.0
    return _SHADES(0.5 + _PALLOR * leaning / 2)


def _label(ax: Axes, x: float, y: float, text: str, fill: Any, edge: str) -> None:
    box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": edge, "linewidth": 0.7}
    ax.text(x, y, text, ha="center", va="center", color=INK, bbox=box)
