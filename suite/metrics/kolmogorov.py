"""The Kolmogorov–Smirnov test for weighted samples.

D is the largest distance between the two weighted, unbinned cumulative distributions. Its textbook
p-value holds for equal weights without ties; with effective sizes it still raises too many alarms
when weights depend on the value, as they do when backgrounds are mixed. So D is compared with toys:

- If the samples are weighted alike, a toy deals the (value, weight) pairs out to them afresh.
- If not, as for data against simulation, no event could stand for one of the other sample. With
  uᵢ = wᵢ/W or −vᵢ/V, and F the pooled distribution, F₁(t) − F₂(t) = Σ uᵢ (1[xᵢ ≤ t] − F(t)), and a
  toy gives each term a random sign (the wild bootstrap).

Neighbouring events are merged into steps, so toys cost the same for any sample size.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from suite.metrics.estimate import effective_size
from suite.metrics.inputs import as_values, as_weights, require_positive
from suite.metrics.ordering import sort_scores, tie_starts

_STEPS, _TOYS, _SEED = 128, 4096, 1933
# Beyond this many of the most extreme toys, the p-value follows the Gaussian tail.
_TAIL_TOYS = 16
_FEWEST_FOR_FORMULA = 200
_MOST_DEALT_EXACTLY = 256
_MOST_WEIGHTS_COMPARED = 20_000


@dataclass(frozen=True)
class KsResult:
    """D, the chance of one as large from equal distributions, and each sample's (Σw)²/Σw²."""

    statistic: float
    pvalue: float
    effective_sizes: tuple[float, float]


def ks_test(
    a: ArrayLike, b: ArrayLike, weight_a: ArrayLike | None = None, weight_b: ArrayLike | None = None
) -> KsResult:
    """Test whether two samples of independent events have the same weighted distribution.

    The scale of each sample's weights is free, and the same input always gives the same result.
    """
    (first, w), (second, v) = _counted(a, weight_a, "a"), _counted(b, weight_b, "b")
    sizes = effective_size(w), effective_size(v)
    order, ordered = sort_scores(np.concatenate([first, second]))
    term = np.concatenate([w / w.sum(), -v / v.sum()]).take(order)
    starts = tie_starts(ordered)
    distance = np.abs(np.cumsum(term)[np.r_[starts[1:], len(term)] - 1])
    statistic = float(distance.max())
    if statistic < 1e-12:
        return KsResult(statistic, 1.0, sizes)

    unweighted = np.ptp(w) == 0 and np.ptp(v) == 0
    if unweighted and len(starts) == len(term) and min(len(w), len(v)) >= _FEWEST_FOR_FORMULA:
        return KsResult(statistic, _kolmogorov_tail(statistic, *sizes), sizes)
    common = _on_one_scale(w, v)
    if common is not None:
        steps = _Steps(common.take(order), starts)
        toys = _dealt_toys(steps, len(w))
    else:
        steps = _Steps(term, starts)
        pooled = np.where(order < len(w), sizes[0], -sizes[1]) * term / sum(sizes)
        toys = _signed_toys(steps, pooled)
    # The data are measured at the same places as the toys, so the coarse steps bias nothing.
    return KsResult(statistic, _pvalue(distance[steps.ends].max(), toys), sizes)


def _counted(
    values: ArrayLike, weight: ArrayLike | None, name: str
) -> tuple[np.ndarray, np.ndarray]:
    array = as_values(values, name)
    weights = as_weights(weight, len(array), f"weight_{name}")
    require_positive(weights.sum(), f"sample `{name}`")
    counted = slice(None) if weights.all() else weights != 0
    return array[counted], weights[counted]


def _kolmogorov_tail(statistic: float, n_a: float, n_b: float) -> float:
    """Q(z) = 2 Σₖ (−1)ᵏ⁻¹ exp(−2k²z²), where z = D √(n₁n₂/(n₁ + n₂))."""
    z, k = statistic * np.sqrt(n_a * n_b / (n_a + n_b)), np.arange(1, 41)
    return 1.0 if z < 0.15 else min(1.0, float(2 * (-1.0) ** (k - 1) @ np.exp(-2 * (k * z) ** 2)))


def _on_one_scale(w: np.ndarray, v: np.ndarray) -> np.ndarray | None:
    """Both samples' weights in units of their median, unless they are clearly not alike.

    The mean would be a poor unit: a few heavy events decide it.
    """
    few = [x[:: len(x) // _MOST_WEIGHTS_COMPARED + 1] for x in (w, v)]
    units = [np.quantile(np.abs(x), 0.5, method="lower") for x in few]
    left, right = (np.sort(np.float32(x / unit)) for x, unit in zip(few, units, strict=True))
    # A median is itself uncertain, and discrete weights may differ by rounding.
    lead = max(
        np.max(np.arange(1, len(x) + 1) / len(x) - np.searchsorted(y, x + 0.1 * abs(x)) / len(y))
        for x, y in ((left, right), (right, left))
    )
    if _kolmogorov_tail(lead, len(left), len(right)) < 1e-3:
        return None
    return np.concatenate([w / units[0], v / units[1]])


class _Steps:
    """Events in rising order, merged into steps of equal Σw². No step splits a run of ties."""

    def __init__(self, weight: np.ndarray, starts: np.ndarray) -> None:
        self.weight = weight
        square = weight**2
        self.ends = self._ends(np.add.reduceat(square, starts))
        self.first_events = starts[np.r_[0, self.ends[:-1] + 1]]
        self.square = self.sums(square)
        # A step that one event dominates is a coin toss; a sum over many events is Gaussian.
        self.is_single = np.maximum.reduceat(square, self.first_events) > 0.6 * self.square

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first_events)

    @staticmethod
    def _ends(square: np.ndarray) -> np.ndarray:
        if len(square) <= 2 * _STEPS:
            return np.arange(len(square))
        below = np.cumsum(square)
        ends = np.searchsorted(below, below[-1] * np.arange(1, _STEPS) / _STEPS)
        # A value that fills a step alone gets one, or what lies just below it would go unseen.
        heavy = ends[(square[ends] > below[-1] / _STEPS) & (ends > 0)]
        return np.unique(np.r_[ends, heavy - 1, len(square) - 1])

    def walks(self, chance: float) -> np.ndarray:
        """Σ (z − chance) w up to each step (row) of each toy; z is 1 with that chance, else 0."""
        gaussian, uniform = _draws()
        walk = gaussian[: len(self.ends)] * np.float32(np.sqrt(chance * (1 - chance)))
        single = np.flatnonzero(self.is_single)
        walk[single] = (uniform[single] < chance) - np.float32(chance)
        walk *= np.copysign(np.sqrt(self.square), self.sums(self.weight), dtype=np.float32)[:, None]
        for step in range(1, len(walk)):  # several times faster than a cumsum down the columns
            walk[step] += walk[step - 1]
        return walk


def _dealt_toys(steps: _Steps, n_first: int) -> np.ndarray:
    """F₁ − F₂ at each step of each toy."""
    n_events = len(steps.weight)
    both = np.cumsum(steps.sums(steps.weight)).astype(np.float32)[:, None]
    if n_events <= _MOST_DEALT_EXACTLY:
        reached = np.arange(n_events) < np.r_[steps.first_events[1:], n_events][:, None]
        first = (reached * steps.weight).astype(np.float32) @ _deals(n_events, n_first)
    else:
        first = steps.walks(n_first / n_events)
        first += both * np.float32(n_first / n_events)
    first_total, second_total = first[-1].copy(), both[-1] - first[-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        first -= both * (first_total / both[-1])
        first *= both[-1] / (first_total * second_total)
    valid = (first_total > 0) & (second_total > 0)
    return first if valid.all() or not valid.any() else first[:, valid]


def _signed_toys(steps: _Steps, pooled: np.ndarray) -> np.ndarray:
    walk = steps.walks(0.5)
    walk -= np.cumsum(steps.sums(pooled)).astype(np.float32)[:, None] * walk[-1]
    return 2 * walk


def _pvalue(observed: float, toys: np.ndarray) -> float:
    largest = np.abs(toys, out=toys).max(axis=0)
    n_tail = min(_TAIL_TOYS, len(largest))
    tail_start = float(np.partition(largest, -n_tail)[-n_tail])
    if observed > tail_start * 1.001:
        widest = float(np.square(toys).mean(axis=1).max())
        return n_tail / len(largest) * float(np.exp((tail_start**2 - observed**2) / (2 * widest)))
    # Toys that equal the data count half, or a discrete D would raise too few alarms.
    return float(np.mean(largest > observed * 0.9999) + np.mean(largest > observed * 1.0001)) / 2


@cache
def _draws() -> tuple[np.ndarray, np.ndarray]:
    generator, shape = np.random.default_rng(_SEED), (2 * _STEPS, _TOYS)
    return generator.standard_normal(shape, np.float32), generator.random(shape, np.float32)


@lru_cache(maxsize=4)
def _deals(n_events: int, n_first: int) -> np.ndarray:
    """For each event (row) and toy, 1 if the event goes to the first sample."""
    uniform = _draws()[1][:n_events]
    return (uniform <= np.partition(uniform, n_first - 1, axis=0)[n_first - 1]).astype(np.float32)
