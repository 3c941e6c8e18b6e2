"""Figures of the input variables alone."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError, suggest
from suite.reports.comparison import Comparison
from suite.reports.figures.axes import axes_or_new, class_colours, heat_map, name_rows, title
from suite.reports.figures.histograms import choose_bins, draw_distributions
from suite.reports.palette import MUTED
from suite.reports.wording import fixed

MOST_VARIABLES = 30
_MOST_WITH_NUMBERS = 12


def variable(data: Comparison, name: str, ax: Axes | None = None) -> Axes:
    """One input's weighted distribution in each class."""
    ax, inputs = axes_or_new(ax), data.inputs
    values, classes = inputs.column(name), inputs.class_names
    samples = [
        (values[inputs.label == number], inputs.weight[inputs.label == number])
        for number in range(len(classes))
    ]
    bins = choose_bins(samples, inputs.categories.get(name, ()))
    histograms = [bins.fill(*sample) for sample in samples]
    draw_distributions(ax, bins, histograms, classes, class_colours(inputs.task, len(classes)))
    title(ax, name)
    return ax


def correlations(
    data: Comparison, class_name: str, ax: Axes | None = None, names: Sequence[str] | None = None
) -> Axes:
    """The linear correlations in one class, in per cent, of `names` or the most telling inputs."""
    ax, inputs = axes_or_new(ax), data.inputs
    if class_name not in inputs.class_names:
        raise DataError(
            f"There is no class {class_name!r}. {suggest(class_name, inputs.class_names)}"
        )
    names = list(names or numeric_variables(data))
    matrix = inputs.correlations(names, inputs.class_names.index(class_name))
    percent = np.array([["–" if np.isnan(r) else fixed(100 * r, 0) for r in row] for row in matrix])
    printed = percent if len(names) <= _MOST_WITH_NUMBERS else None
    heat_map(ax, matrix, names, names, "RdBu_r", (-1, 1), printed)
    if printed is None:
        scale = ax.figure.colorbar(ax.images[-1], cax=ax.inset_axes((1.02, 0, 0.03, 1)))
        scale.set_ticks([-1, 0, 1], labels=["−100", "0", "100"])
    title(ax, f"Correlations (%): {class_name}", 48)
    return ax


def numeric_variables(data: Comparison) -> list[str]:
    """The order of categories' codes means nothing, so they have no correlations."""
    inputs = data.inputs
    return [name for name in inputs.leading(MOST_VARIABLES) if name not in inputs.categories]


def variable_ranking(data: Comparison, ax: Axes | None = None, most: int = MOST_VARIABLES) -> Axes:
    """How much each input tells by itself."""
    ax, power = axes_or_new(ax), dict(list(data.inputs.power.items())[:most])
    name_rows(ax, list(power))
    ax.hlines(range(len(power)), 0, list(power.values()), MUTED, linewidth=7)
    for row, value in enumerate(power.values()):
        ax.text(value, row, f" {value:.3f}", va="center_baseline", size="small")
    ax.set_xlim(0, max(*power.values(), 0.05) * 1.2)
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(data.inputs.power_name.capitalize())
    title(ax, "Each variable alone")
    return ax
