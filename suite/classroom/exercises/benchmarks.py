"""Lesson 8: honest benchmarks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from suite.classroom.exercise import Exercise
from suite.classroom.exercises import Array, Rng


def _measure(
    work: Callable[[], Any],
    repeats: int,
    clock: Callable[[], float],
    warm_ups: int = 1,
    summary: Callable[[Array], Any] = np.median,
) -> float:
    readings = [clock()]
    for _ in range(warm_ups + repeats):
        work()
        readings.append(clock())
    return summary(np.diff(readings)[warm_ups:])


def _try_measure(answer: Any, rng: Rng) -> Any:
    """The clock is ours: the first call compiles, and one later call is disturbed."""
    durations = np.r_[30, 1.1, 1.4, 9, 1.2, 1.3, np.ones(1000)] * rng.uniform(1, 2)
    calls: list[None] = []
    return answer(lambda: calls.append(None), 5, lambda: 1000 + durations[: len(calls)].sum())


def _gains(
    bins: Array,
    g: Array,
    h: Array,
    n_bins: int,
    parent: int = 1,
    gather: Callable[[Array], Array] = np.cumsum,
) -> Array:
    G, H = (gather(np.bincount(bins, values, n_bins))[:-1] for values in (g, h))
    return G**2 / H + (g.sum() - G) ** 2 / (h.sum() - H) - parent * g.sum() ** 2 / h.sum()


def _try_gains(answer: Any, rng: Rng) -> Any:
    bins = rng.permutation(200) % 8
    return answer(bins, rng.normal(bins / 8), rng.uniform(0.1, 0.25, len(bins)), 8)


def _slope(x: Array, y: Array) -> float:
    return np.polyfit(x, y, 1)[0]


def _try_exponent(answer: Any, rng: Rng) -> Any:
    sizes = np.array([1e3, 3e3, 1e4, 1e5])
    return answer(sizes, 1e-5 * sizes ** rng.uniform(1.2, 1.6))


EXERCISES = [
    Exercise(
        name="measure",
        solution=_measure,
        trial=_try_measure,
        absolute_tolerance=1e-6,
        hint="Call `work()` once untimed. Then, `repeats` times, read `clock()` before and after "
        "it. Use the `clock` that is passed in: the check brings its own.",
        mistakes={
            "The first call is timed too, with all its compiling. Make one untimed call first.": (
                partial(_measure, warm_ups=0)
            ),
            "One disturbed run has pulled up your mean. Take the median.": (
                partial(_measure, summary=np.mean)
            ),
            "That is the mean, with the first call in it. Warm up, and take the median.": (
                partial(_measure, warm_ups=0, summary=np.mean)
            ),
            "That is the best case. We asked for the typical one, the median.": (
                partial(_measure, summary=np.min)
            ),
            "The times pile up. Read the clock anew before each call.": (
                partial(_measure, summary=lambda times: np.median(np.cumsum(times)))
            ),
        },
    ),
    Exercise(
        name="histogram_gains",
        solution=_gains,
        trial=_try_gains,
        hint="`np.bincount(bins, g, n_bins)` sums g in each bin. There are `n_bins - 1` cuts: "
        "after the last bin, nothing would be left on the right.",
        mistakes={
            "Subtract the parent's G²/H: the gain is what the cut adds.": partial(_gains, parent=0),
            "The left side holds all the bins up to the cut, not one. Use `np.cumsum`.": (
                partial(_gains, gather=np.array)
            ),
            "H sums the hessians. It does not count events.": (
                lambda bins, g, h, n: _gains(bins, g, np.ones(len(h)), n)
            ),
        },
    ),
    Exercise(
        name="scaling_exponent",
        solution=lambda n, t: _slope(np.log(n), np.log(t)),
        trial=_try_exponent,
        hint="`np.polyfit(x, y, 1)` gives the slope first, and then the intercept.",
        mistakes={
            "That is the slope of t against N. Take the logarithm of both.": _slope,
            "That is upside down: ln t is the y axis.": lambda n, t: _slope(np.log(t), np.log(n)),
            "Use one kind of logarithm for both.": lambda n, t: _slope(np.log(n), np.log10(t)),
            "The time needs its logarithm too.": lambda n, t: _slope(np.log(n), t),
        },
    ),
    Exercise(
        name="matching_leaves",
        solution=lambda seed: 2**6,
        hint="Draw full trees of depth 1, 2 and 3, and count their leaves.",
        mistakes={
            "Each level doubles the leaves. It does not add two.": lambda seed: 12,
            "That counts the cuts. There is one more leaf than there are cuts.": lambda seed: 63,
            "That counts all the nodes. Count only those at the bottom.": lambda seed: 127,
            "A tree of depth 1 already has two leaves.": lambda seed: 32,
            "That is LightGBM's default, which is just how unfair benchmarks come about.": (
                lambda seed: 31
            ),
        },
    ),
]
