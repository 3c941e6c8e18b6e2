"""Real data over the simulation, with their ratio and a test of their shapes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from suite.errors import DataError
from suite.reports.comparison import Comparison
from suite.reports.control import Simulated, agreement, control_of, is_signal, values_of
from suite.reports.entry import Entry
from suite.reports.figures.axes import axes_or_new, error_bars, title
from suite.reports.figures.histograms import choose_bins, draw_distributions, draw_filled
from suite.reports.palette import FAINT, INK, MUTED, SIGNAL_COLOUR
from suite.reports.wording import p_value
from suite.split import yield_weights


def control_variable(data: Comparison, name: str, ax: Axes | None = None) -> Axes:
    """One input in the control sample and in the simulation. The ratio hangs below `ax`."""
    ax = axes_or_new(ax)
    _compare(ax, data, *values_of(data, name), data.inputs.categories.get(name, ()))
    title(ax, name)
    return ax


def control_response(data: Comparison, method: str | Entry, ax: Axes | None = None) -> Axes:
    """One method's response to the control sample and to the simulation's test events."""
    ax, entry = axes_or_new(ax), data.entry(method)
    found = entry.responses()
    if found.control is None:
        raise DataError(
            f"{entry.name} has not scored a control sample. Add `control` to the study."
        )
    observed, score = (x.max(axis=1) if x.ndim == 2 else x for x in (found.control, found.test))
    _compare(
        ax, data, observed, (found.test_rows, score, yield_weights(data.sample, found.test_rows))
    )
    title(ax, f"Response of {entry.name}")
    return ax


def _compare(
    ax: Axes,
    data: Comparison,
    observed: np.ndarray,
    simulated: Simulated,
    categories: Sequence[str] = (),
) -> None:
    (rows, values, weight), control = simulated, control_of(data)
    bins = choose_bins([(values, weight), (observed, control.weight)], categories)
    expected, seen = bins.fill(values, weight), bins.fill(observed, control.weight)
    signal = is_signal(data, rows)
    whole, *rest = (
        "undefined" if p is None else p_value(p) for p in agreement(data, observed, simulated)
    )
    remark = f"KS p: {whole}" + (f" (without signal: {rest[0]})" if rest else "")
    draw_distributions(
        ax, bins, [expected], ["simulation"], [MUTED], f"{remark}  data ●", seen.share.max()
    )
    if signal.any():
        part = bins.fill(values[signal], weight[signal]).share
        floor = max(ax.get_ylim()[0], 0)
        draw_filled(ax, bins, part * weight[signal].sum() / weight.sum(), SIGNAL_COLOUR, floor)
    filled = seen.share > 0
    error_bars(ax, bins.centres[filled], seen.share[filled], seen.error[filled], INK)

    ax.set_xticks([])
    for text in ax.texts[: len(bins.names)]:
        text.remove()
    ratio = ax.inset_axes((0, -0.42, 1, 0.36))
    scale = 1 / np.where(expected.share > 0, expected.share, np.nan)
    band = np.nan_to_num(np.repeat(expected.error * scale, 2))
    ratio.fill_between(np.repeat(bins.edges, 2)[1:-1], 1 - band, 1 + band, color=FAINT, linewidth=0)
    ratio.axhline(1, color=MUTED, linewidth=0.6)
    error_bars(ratio, bins.centres, seen.share * scale, seen.error * scale, INK)
    ratio.set(ylim=(0, 2), yticks=[0.5, 1, 1.5], ylabel="Data/sim.")
    bins.label(ratio)
