"""Binned comparisons of distributions: how much one variable tells, and how a cut reshapes it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from suite.metrics.estimate import effective_size
from suite.metrics.inputs import as_signal_mask, as_weights, require_positive

_MOST_BINS = 100
_MOST_CATEGORIES = 10
_MOST_FOR_EDGES = 20_000


def quantile_edges(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Inner edges of bins with equal counts. A value that fills a bin alone gets its own."""
    ordered = np.sort(values[:: len(values) // _MOST_FOR_EDGES + 1])
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(ordered):
        return ordered
    edges, repeats = np.unique(
        ordered[np.arange(1, n_bins) * len(ordered) // n_bins], return_counts=True
    )
    common = edges[(repeats > 1) | (edges == ordered[0])]
    return np.union1d(edges, np.nextafter(common, np.inf))


def bin_numbers(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Each value's bin; missing values have the last to themselves."""
    return np.searchsorted(np.r_[edges, np.nan], values, "right")


def separation(y: ArrayLike, values: ArrayLike, weight: ArrayLike | None = None) -> float:
    """TMVA's ⟨S²⟩ = ½ ∫ (s − b)²/(s + b): 0 for equal shapes, and 1 for disjoint ones.

    The bins hold equal counts, so neither outliers nor the variable's scale matter. Their number
    grows with the sample, slowly enough that noise adds little.
    """
    is_signal = as_signal_mask(y)
    array, weights = np.asarray(values, dtype=np.float64), as_weights(weight, len(is_signal))
    classes = [(array[rows], weights[rows]) for rows in (is_signal, ~is_signal)]
    totals = [
        require_positive(w.sum(), name)
        for (_, w), name in zip(classes, ("signal", "background"), strict=True)
    ]
    n_bins = _bin_count(min(effective_size(w) for _, w in classes))
    edges = np.union1d(*(quantile_edges(x[w != 0], n_bins // 2) for x, w in classes))
    signal, background = (
        np.maximum(np.bincount(bin_numbers(x, edges), w, len(edges) + 2) / total, 0)
        for (x, w), total in zip(classes, totals, strict=True)
    )
    signal, background = signal / signal.sum(), background / background.sum()
    filled = signal + background > 0
    return float(np.sum((signal - background)[filled] ** 2 / (signal + background)[filled]) / 2)


def explained_variance(target: np.ndarray, values: np.ndarray, weight: np.ndarray) -> float:
    """The share of the target's variance that its mean in bins of `values` accounts for."""
    bins = bin_numbers(values, quantile_edges(values, _bin_count(effective_size(weight))))
    centred = target - np.average(target, weights=weight)
    totals, sums = np.bincount(bins, weight), np.bincount(bins, weight * centred)
    variance = weight @ centred**2
    return float(np.sum(sums[totals > 0] ** 2 / totals[totals > 0]) / variance) if variance else 0.0


def _bin_count(n_events: float) -> int:
    return int(np.clip(2 * np.cbrt(n_events), 4, _MOST_BINS))


@dataclass(frozen=True, eq=False)
class Sculpting:
    """A cut's efficiency in bins of a spectator.

    Attributes:
        centre: The spectator's median in each bin.
        size: The RMS departure from the mean efficiency, as a share of it, less what noise gives.
        chi2: Against a flat efficiency, with one degree of freedom fewer than there are bins.
    """

    centre: np.ndarray
    efficiency: np.ndarray
    error: np.ndarray
    size: float
    chi2: float

    @property
    def is_clear(self) -> bool:
        """Whether the efficiency varies by over a tenth, and by three standard deviations."""
        freedom = max(len(self.centre) - 1, 1)
        # Wilson and Hilferty: the cube root of χ²/ndf is nearly Gaussian.
        variance = 2 / (9 * freedom)
        return (
            self.size > 0.1 and (self.chi2 / freedom) ** (1 / 3) > 1 - variance + 3 * variance**0.5
        )


def sculpting(
    score: np.ndarray,
    spectator: np.ndarray,
    weight: np.ndarray,
    efficiency: float,
    is_category: bool = False,
) -> Sculpting:
    """How the cut on `score` that keeps `efficiency` of these events depends on `spectator`.

    The commonest categories each get a bin; the others share one, whose centre is −1.
    """
    known = np.isfinite(spectator) & (weight != 0)
    score, spectator, weight = score[known], spectator[known].astype(np.float64), weight[known]
    total = require_positive(weight.sum(), "background with a value of the spectator")
    rank = np.unique(-score, return_inverse=True)[1]
    at_rank = np.bincount(rank, weight)
    last = np.argmax(np.cumsum(at_rank) >= efficiency * total)
    # Of the events tied at the threshold, a share is kept.
    kept = (rank < last) + (rank == last) * (efficiency * total - at_rank[:last].sum()) / at_rank[
        last
    ]

    # About 15 events pass in each bin, at least.
    n_bins = int(np.clip(effective_size(weight) * efficiency / 15, 3, 20))
    if is_category:
        codes, counts = np.unique(spectator, return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")[: min(n_bins, _MOST_CATEGORIES)]]
        if len(codes) > len(common) + 1:
            spectator = np.where(np.isin(spectator, common), spectator, -1)
        bins = np.unique(spectator, return_inverse=True)[1]
    else:
        bins = bin_numbers(spectator, quantile_edges(spectator, n_bins))
    filled = np.flatnonzero(np.bincount(bins, weight) > 0)
    totals, passed, squares = (
        np.bincount(bins, terms)[filled] for terms in (weight, weight * kept, weight**2)
    )
    each = passed / totals
    scatter = np.bincount(bins, (weight * (kept - efficiency)) ** 2)[filled]
    noise_if_flat = squares / totals**2 * scatter.sum() / squares.sum()
    excess = np.average((each - efficiency) ** 2 - noise_if_flat, weights=totals)
    bounded = np.clip(each, 0, 1)
    return Sculpting(
        centre=np.array([np.median(spectator[bins == number]) for number in filled]),
        efficiency=each,
        error=np.sqrt(bounded * (1 - bounded) * squares) / totals,
        size=float(np.sqrt(max(excess, 0)) / efficiency),
        chi2=float(np.sum((each - efficiency) ** 2 / np.maximum(noise_if_flat, 1e-18))),
    )
