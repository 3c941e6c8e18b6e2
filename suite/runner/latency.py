"""How long one call of the scorer takes, from a trigger's single event to a whole file's batch."""

import statistics
import time
from collections.abc import Sequence

import numpy as np

from suite.methods.booking import Booking

MOST_BATCH_VALUES = 250_000_000
_BUDGET_S, _LEAST_CALLS, _MOST_CALLS = 0.03, 3, 200


def scoring_latency(
    booking: Booking, features: np.ndarray, batch_sizes: Sequence[int]
) -> list[list[float]]:
    """For each batch size, that size and the median seconds of a call, without the input checks."""
    return [
        [size, statistics.median(_call_times(booking, features, size))]
        for size in sorted(set(batch_sizes))
        if size * features.shape[1] <= MOST_BATCH_VALUES
    ]


def _call_times(booking: Booking, features: np.ndarray, size: int) -> list[float]:
    """Each call gets new events, or the processor would learn their way through the trees."""
    times: list[float] = []
    while len(times) < _LEAST_CALLS or (sum(times) < _BUDGET_S and len(times) < _MOST_CALLS):
        batch = features[(len(times) * size + np.arange(size)) % len(features)]
        start = time.perf_counter()
        booking.raw_score(batch)
        times.append(time.perf_counter() - start)
    return times
