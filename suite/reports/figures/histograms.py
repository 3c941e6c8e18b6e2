"""Choosing bins that suit a variable, and drawing distributions in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from suite.metrics import effective_size
from suite.reports.figures.axes import key, log_axis, name_columns
from suite.reports.palette import MUTED

_MOST_FOR_RANGE, _MOST_CATEGORIES, _MOST_INTEGERS = 20_000, 12, 40


@dataclass(frozen=True, eq=False)
class Bins:
    """Even bins; or, with `levels`, one for each of those values and a last for any others."""

    edges: np.ndarray
    levels: np.ndarray | None = None
    names: Sequence[str] = ()
    whole_numbers: bool = False

    @property
    def centres(self) -> np.ndarray:
        return (self.edges[1:] + self.edges[:-1]) / 2

    def fill(self, values: np.ndarray, weight: np.ndarray) -> "Histogram":
        n_bins, missing = len(self.edges) - 1, np.isnan(values)
        if self.levels is None:
            place = (values - self.edges[0]) * (n_bins / (self.edges[-1] - self.edges[0]))
            place = np.where((place >= 0) & (place <= n_bins * (1 + 1e-9)), place, -1)
            number = np.where(place < 0, n_bins, np.minimum(place, n_bins - 1)).astype(np.intp)
        else:
            number = np.full(len(values), len(self.levels))
            for index, level in enumerate(self.levels):
                number[values == level] = index
        number[missing] = n_bins + 1
        share = weight / (weight.sum() or 1)
        sums, squares = (np.bincount(number, terms, n_bins + 2) for terms in (share, share**2))
        return Histogram(sums[:n_bins], np.sqrt(squares[:n_bins]), sums[-2], sums[-1])

    def label(self, ax: Axes) -> None:
        ax.set_xlim(self.edges[0], self.edges[-1])
        if self.names:
            slanted = max(map(len, self.names)) * len(self.names) > 42
            name_columns(ax, self.names, slanted)
        else:
            ax.xaxis.set_major_locator(
                MaxNLocator(5, steps=[1, 2, 5, 10], integer=self.whole_numbers)
            )


@dataclass(frozen=True, eq=False)
class Histogram:
    """Shares of the whole weight: in each bin, outside all of them, and without a value."""

    share: np.ndarray
    error: np.ndarray
    outside: float
    missing: float

    def caption(self, name: str) -> str:
        parts = ((self.missing, "missing"), (self.outside, "off scale"))
        return ", ".join([name, *(f"{share:.0%} {what}" for share, what in parts if share > 0.01)])


def choose_bins(
    samples: Sequence[tuple[np.ndarray, np.ndarray]], categories: Sequence[str] = ()
) -> Bins:
    """Bins for some (values, weights), so that the bulk of each is seen whatever its outliers."""
    parts = [values[:: len(values) // _MOST_FOR_RANGE + 1] for values, _ in samples]
    parts = [finite for part in parts if len(finite := part[np.isfinite(part)])] or [np.zeros(1)]
    levels, counts = np.unique(np.concatenate(parts), return_counts=True)
    if categories:
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        common = levels[commonest] if len(levels) > _MOST_CATEGORIES else levels
        names = [categories[int(code)] for code in common]
        names += ["others"] * (len(categories) > len(common))
        return Bins(np.arange(len(names) + 1) - 0.5, common, names)
    whole = bool(np.all(levels == np.round(levels)))
    if len(levels) <= 6 and not (whole and np.ptp(levels) <= _MOST_CATEGORIES):
        return Bins(np.arange(len(levels) + 1) - 0.5, levels, [f"{x:.3g}" for x in levels])

    steps = np.diff(levels)
    if not whole and len(levels) <= _MOST_INTEGERS and np.allclose(steps, steps[0], rtol=1e-3):
        return Bins(np.r_[levels - steps[0] / 2, levels[-1] + steps[0] / 2])
    spikes = levels[counts > 0.05 * counts.sum()] if len(levels) > _MOST_INTEGERS else levels[:0]
    ranges = [_bulk(rest) for part in parts if len(rest := part[~np.isin(part, spikes)])]
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    margin = (high - low) / 5 or np.inf
    near = np.r_[low, high, spikes[(spikes > low - margin) & (spikes < high + margin)]]
    low, high = near.min(), near.max()
    fewest = min(effective_size(weight) for _, weight in samples if len(weight))
    n_bins = int(np.clip(np.sqrt(fewest), 12, 40))
    if whole or low == high:
        width = np.ceil(
            (high - low + 1) / (_MOST_INTEGERS if high - low < _MOST_INTEGERS else n_bins)
        )
        n_bins = int((high - low) // width) + 1
        return Bins(low - 0.5 + width * np.arange(n_bins + 1), whole_numbers=True)
    return Bins(np.linspace(low, high, n_bins + 1))


def _bulk(values: np.ndarray) -> tuple[float, float]:
    least, low, lower, upper, high, most = np.quantile(
        values, [0, 0.004, 0.1, 0.9, 0.996, 1], method="nearest"
    )
    if upper > lower:
        low, high = max(low, lower - 3 * (upper - lower)), min(high, upper + 3 * (upper - lower))
    reach = 0.15 * (high - low) or np.inf
    return least if least > low - reach else low, most if most < high + reach else high


def draw_filled(ax: Axes, bins: Bins, share: np.ndarray, colour: str, floor: float = 0.0) -> None:
    heights = np.r_[floor, np.repeat(np.maximum(share, floor) if floor else share, 2), floor]
    outline = np.c_[np.repeat(bins.edges, 2), heights]
    # The limits are set by hand: `add_patch` would walk every segment to find them.
    ax.add_artist(
        Polygon(
            outline, closed=False, facecolor=to_rgba(colour, 0.2), edgecolor=colour, linewidth=1.1
        )
    )


def draw_distributions(
    ax: Axes,
    bins: Bins,
    histograms: Sequence[Histogram],
    names: Sequence[str],
    colours: Sequence[str],
    remark: str = "",
    other_peak: float = 0.0,
) -> None:
    """Overlaid shapes and their key. A spike that dwarfs the rest makes the scale logarithmic."""
    shares = np.array([histogram.share for histogram in histograms])
    peak, lines = max(shares.max(), other_peak, 1e-9), min(len(names), 6) + bool(remark)
    filled = shares[shares > 0]
    is_log = len(bins.edges) > 12 and not bins.names and peak > 0.4 and len(filled) > 8
    floor = max(filled.min() / 2, 1e-5) if is_log else 0.0
    room = 1.1 + 0.125 * lines
    if is_log:
        log_axis(ax, "y", floor, floor * (peak / floor) ** room)
        ax.set_yticks([tick for tick in ax.get_yticks() if tick <= 1])
    else:
        ax.set_ylim(min(0.0, shares.min()), peak * room)
        ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    for share, colour in zip(shares, colours, strict=True):
        draw_filled(ax, bins, share, colour, floor)
    bins.label(ax)
    captions = [f"{h.caption(name)} ■" for h, name in zip(histograms, names, strict=True)]
    key(ax, [*zip(captions, colours, strict=True)][:6][::-1] + [(remark, MUTED)] * bool(remark))
    ax.set_ylabel("Share of events")
