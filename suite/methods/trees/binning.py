"""Dividing each variable into bins of about equal population, at whose edges trees may cut."""

from typing import NamedTuple

import numpy as np

from suite.methods.trees.codes import empty_codes, empty_edges, encode
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.workspace import GROUP
from suite.threads import map_ranges

_MOST_SAMPLED = 200_000  # events that place the edges
_LEAST_VALUES = 100_000  # that pay for starting a thread
_TILE = 256


class Bins(NamedTuple):
    edges: np.ndarray  # bin b holds the values above edges[b - 1], up to and with edges[b]
    n_bins: np.ndarray
    columns: np.ndarray
    groups: np.ndarray


def bin_events(
    X: np.ndarray, weight: np.ndarray, max_bins: int, rng: np.random.Generator, n_threads: int
) -> Bins:
    n_events, n_variables = X.shape
    edges, n_bins = empty_edges(n_variables), np.empty(n_variables, np.int32)
    sample = _sample(weight, rng)

    def place_edges(start: int, stop: int) -> None:
        values = np.empty((min(GROUP, stop - start), len(sample)), X.dtype)
        runs = np.empty((2, len(sample)), np.int32)
        for first in range(start, stop, GROUP):
            tile = values[: stop - first]
            _gather(X, sample, first, tile)
            tile.sort(axis=1)  # NaN goes last
            for variable, column in enumerate(tile, first):
                n_bins[variable] = _place_edges(column, max_bins, edges[variable], runs)

    map_ranges(place_edges, n_variables, n_threads, -(-_LEAST_VALUES // len(sample)))

    n_words = -(-n_variables // 4)
    n_groups = -(-n_variables // GROUP)
    columns = empty_codes(n_variables, n_events)
    groups = np.zeros((n_groups, n_events, -(-n_words // n_groups)), np.uint32)
    variables = np.arange(n_variables, dtype=np.uint32)

    def encode_events(start: int, stop: int) -> None:
        encode(X[start:stop], variables, edges, columns, start)
        _regroup(columns, groups, start, stop)

    map_ranges(encode_events, n_events, n_threads, -(-_LEAST_VALUES // n_variables))
    return Bins(edges, n_bins, columns, groups)


def _sample(weight: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Every event or a random part, with the heavy ones repeated up to half as many again.

    Counting events alone would leave a rare, heavy class in one bin; weights alone would give a few
    heavy events every bin.
    """
    n_events = len(weight)
    if n_events <= _MOST_SAMPLED:
        rows = np.arange(n_events)
    else:  # one from each of equal stretches
        places = (np.arange(_MOST_SAMPLED) + rng.random(_MOST_SAMPLED)) * (n_events / _MOST_SAMPLED)
        rows = np.minimum(places.astype(np.intp), n_events - 1)
    size = np.abs(weight[rows])
    repeats = 1 + (size / (2 * size.mean() or 1)).astype(np.intp)
    return rows.repeat(repeats).astype(np.uint32)


@borrowing()
def _gather(X: np.ndarray, rows: np.ndarray, first: int, values: np.ndarray) -> None:
    for i in range(len(rows)):
        event = X[rows[i], first:]
        for variable in range(len(values)):
            values[variable, i] = event[variable]


@borrowing()
def _place_edges(values: np.ndarray, max_bins: int, edges: np.ndarray, runs: np.ndarray) -> int:
    """Put edges half-way between sorted values, and return the number of bins."""
    n_values = len(values)
    while n_values and np.isnan(values[n_values - 1]):
        n_values -= 1
    ends, sizes = runs[0], runs[1]
    n_runs = np.uint64(0)
    for i in range(1, n_values):
        ends[n_runs] = i
        n_runs += np.uint64(values[i] != values[i - 1])
    ends[n_runs] = n_values
    sizes = sizes[: np.int64(n_runs) + 1]
    sizes[0] = ends[0]
    for run in range(1, len(sizes)):
        sizes[run] = ends[run] - ends[run - 1]

    # A spike takes one bin, however full, so it counts for no more than a bin's share.
    share = remaining = n_values
    while True:
        remaining = 0
        for run in range(len(sizes)):
            remaining += min(sizes[run], share)
        if -(-remaining // max_bins) >= share:
            break
        share = -(-remaining // max_bins)

    n_edges = filled = 0
    for run in range(len(sizes) - 1):
        filled += min(sizes[run], share)
        bins_left = max_bins - n_edges
        is_full = filled * bins_left >= remaining or sizes[run + 1] >= share
        if (is_full or len(sizes) - run <= bins_left) and bins_left > 1:
            low, high = np.float64(values[ends[run] - 1]), np.float64(values[ends[run]])
            middle = low / 2 + high / 2
            edges[n_edges] = middle if middle < high else low
            n_edges, remaining, filled = n_edges + 1, remaining - filled, 0
    return n_edges + 1


@borrowing()
def _regroup(columns: np.ndarray, groups: np.ndarray, start: int, stop: int) -> None:
    width = groups.shape[2]
    for top in range(start, stop, _TILE):
        for variable in range(len(columns)):
            group, word = divmod(variable // 4, width)
            events, codes = groups[group, top : min(top + _TILE, stop)], columns[variable, top:]
            for i in range(len(events)):
                events[i, np.uint64(word)] |= codes[i] << 8 * (variable % 4)
