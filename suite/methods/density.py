"""The probability density of one variable, from weighted events."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from suite.methods.options import option
from suite.methods.smoothing import blur, smooth_353qh, spline
from suite.methods.stored import stored

# In bins. Rounded data lie on bin edges, and must fall the same way in any unit.
EDGE_TOLERANCE = 1e-4
_MOST_BINS = 10_000
_LEAST_BINS = 5
_TABLE_SIZE = 2048
_MOST_DISCRETE_VALUES = 100
_EVENTS_PER_DISCRETE_VALUE = 10
_SPIKE_SIGNIFICANCE = 5.0
# An empty bin shows that the sample is finite, not that the density is zero: it counts as this
# part of an event, so that one variable cannot overrule all the others.
_EMPTY_BIN_EVENTS = 0.1


@dataclass(kw_only=True, eq=False, repr=False)
class DensityOptions:
    interpolation: Literal["spline0", "spline1", "spline2", "spline3", "spline5", "kde"] = option(
        "spline2", "A spline of that order through a histogram, or a kernel density estimate."
    )
    n_smooth: int = option(0, "How many times the histogram is smoothed.", ge=0, le=1000)
    events_per_bin: int = option(50, "Events of the smaller class in an average bin.", ge=1)
    n_bins: int | None = option(None, "Bins, in place of `events_per_bin`.", ge=1, le=_MOST_BINS)
    kde_adaptive: bool = option(False, "Widen the kernel where events are sparse.")
    kde_width: float = option(1.0, "A factor on the kernel's width.", gt=0)
    kde_border: Literal["none", "renormalise", "mirror"] = option(
        "none", "What becomes of the part of a kernel that lies outside the variable's range."
    )


@stored
class Density:
    """A table of positive `values`, at the centres of even bins from `low` to `high`.

    Between the centres it is linear or, if `stepped`, constant in each bin. An event outside the
    range takes the value at the nearer end.
    """

    low: float
    high: float
    values: np.ndarray
    stepped: bool

    def cumulative(self, x: np.ndarray) -> np.ndarray:
        """The probability below each `x`."""
        below = np.append(0, np.cumsum(self.values))
        return np.interp(x, np.linspace(self.low, self.high, len(below)), below / below[-1])


def fit_density(
    values: np.ndarray,
    weight: np.ndarray,
    low: float,
    high: float,
    n_events: int,
    options: DensityOptions,
) -> Density:
    """A density of unit area on [low, high]. `n_events` is what `events_per_bin` divides."""
    if high <= low:
        return fit_discrete_density(values, weight, low, high, 1)
    n_bins = options.n_bins or min(max(n_events // options.events_per_bin, _LEAST_BINS), _MOST_BINS)
    if options.interpolation == "kde":
        bins = _bin_numbers(values, low, high, _TABLE_SIZE)
        table = _kernel_estimate(np.bincount(bins, weight, _TABLE_SIZE), weight, options)
    else:
        table = _smoothed_histogram(
            _bin_numbers(values, low, high, n_bins), weight, n_bins, options
        )
    if options.interpolation not in ("kde", "spline0"):
        table = _sampled_spline(table, order=int(options.interpolation[-1]))
    least = _EMPTY_BIN_EVENTS * n_bins / n_events
    return _normalised(table, low, high, least, stepped=options.interpolation == "spline0")


def fit_discrete_density(
    values: np.ndarray, weight: np.ndarray, low: float, high: float, n_values: int
) -> Density:
    """A bin for each of `n_values` evenly spaced values, from `low` to `high`; no smoothing."""
    margin = (high - low) / (n_values - 1) / 2 if n_values > 1 else max(0.5, abs(low))
    low, high = low - margin, high + margin
    contents = np.bincount(_bin_numbers(values, low, high, n_values), weight, n_values)
    return _normalised(contents, low, high, _EMPTY_BIN_EVENTS * n_values / len(values), True)


def count_discrete_values(values: np.ndarray) -> int | None:
    """For a count in any unit, how many values its range holds; for other variables, `None`."""
    most = min(_MOST_DISCRETE_VALUES, max(2, len(values) // _EVENTS_PER_DISCRETE_VALUE))
    if len(np.unique(values[: 2 * most])) > most:  # settles a continuous variable without a sort
        return None
    distinct = np.unique(values).astype(np.float64)
    if len(distinct) == 1:
        return 1
    steps = (distinct - distinct[0]) / np.diff(distinct).min()
    evenly_spaced = np.abs(steps - np.rint(steps)).max() < 0.01
    return round(steps[-1]) + 1 if evenly_spaced and steps[-1] < most - 0.5 else None


def _bin_numbers(values: np.ndarray, low: float, high: float, n_bins: int) -> np.ndarray:
    position = np.subtract(values, low, dtype=np.float64)
    position *= n_bins / (high - low)
    position += EDGE_TOLERANCE
    return position.clip(0, n_bins - 1, out=position).astype(np.intp)


def _smoothed_histogram(
    bins: np.ndarray, weight: np.ndarray, n_bins: int, options: DensityOptions
) -> np.ndarray:
    contents = np.maximum(np.bincount(bins, weight, n_bins), 0)
    if not options.n_smooth:
        return contents
    smoothed = smooth_353qh(contents, options.n_smooth)
    # Running medians erase a narrow peak or a sentinel value, however many events it holds.
    errors = np.sqrt(np.bincount(bins, weight * weight, n_bins))
    return np.where(contents - smoothed > _SPIKE_SIGNIFICANCE * errors, contents, smoothed)


def _sampled_spline(contents: np.ndarray, order: int) -> np.ndarray:
    points_per_bin = _TABLE_SIZE // len(contents) | 1  # odd, so that one is at the bin's centre
    at = (np.arange(len(contents) * points_per_bin) + 0.5) / points_per_bin - 0.5
    curve = spline(contents, order, at)
    return np.where(curve > 0, curve, contents.repeat(points_per_bin))  # a spline can undershoot


def _kernel_estimate(
    contents: np.ndarray, weight: np.ndarray, options: DensityOptions
) -> np.ndarray:
    """A Gaussian on each event, of the width that is best for Gaussian data: h = σ (4/3N)^(1/5).

    The adaptive width is h/√(σf), where f is the density from the fixed width (Abramson's law).
    """
    share, centres = contents / contents.sum(), np.arange(len(contents))
    sigma = max(np.sqrt(abs(share @ (centres - share @ centres) ** 2)), 1.0)
    n_effective = weight.sum() ** 2 / np.square(weight).sum()
    widths = np.full(len(share), sigma * (4 / 3 / n_effective) ** 0.2)
    if options.kde_adaptive:
        widths /= np.sqrt(np.maximum(sigma * blur(share, widths, options.kde_border), 1e-6))
    return blur(share, options.kde_width * widths, options.kde_border)


def _normalised(table: np.ndarray, low: float, high: float, least: float, stepped: bool) -> Density:
    """`least` is the floor, as a part of the flat density."""
    table = np.maximum(table, 0)
    table = np.maximum(table, min(least, 0.1) * table.mean() or 1.0)
    return Density(float(low), float(high), table / (table.mean() * (high - low)), stepped)
