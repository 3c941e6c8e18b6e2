"""The tasks that take the newest nodes from their events to each variable's best cut.

A large node's histograms are filled in parts, each from some of the shards, and then added. A small
or very wide node's are filled by the task that searches them, while they are in its cache.
"""

import numpy as np

from suite.methods.trees.chance import random_bits, uniform
from suite.methods.trees.histograms import (
    accumulate,
    add_part,
    clear,
    fill_column,
    fill_group,
    subtract,
)
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.splitting import find_cut
from suite.methods.trees.workspace import NONE, Workspace


@borrowing(inner=True)
def fill_part(work: Workspace, part: int) -> None:
    state, width = work.state[0], 4 * work.groups.shape[2]
    for first in range(0, len(work.n_bins), width):
        _fill(work, np.int64(0), part, first, min(first + width, len(work.n_bins)), state.smaller)


@borrowing(inner=True)
def _fill(work: Workspace, side: int, part: int, first: int, last: int, index: int) -> None:
    """Fill a node's histograms of some variables of one group, from one part of its events."""
    state, node, wanted = work.state[0], work.nodes[index], work.wanted[side]
    histograms = work.histograms[-part if part else node.histogram]
    for variable in range(first, last):
        if wanted[variable]:
            clear(histograms[variable], work.n_bins[variable])
    for shard in range(part, len(work.shards), state.n_parts):
        rows = work.rows[node.depth & 1, work.spans[index, shard, 0] : work.spans[index, shard, 1]]
        if state.by_column:
            for variable in range(first, last):
                if wanted[variable]:
                    fill_column(histograms[variable], work.columns[variable], work.packed, rows)
        else:
            group, word = divmod(first // 4, work.groups.shape[2])
            fill_group(histograms[first:last], work.groups[group], word, work.packed, rows)


@borrowing(inner=True)
def search_slice(work: Workspace, task: int) -> None:
    state = work.state[0]
    first, last = work.slices[task, 0], work.slices[task, 1]
    smaller = work.histograms[work.nodes[state.smaller].histogram]
    for side in range(1 if state.larger == NONE else 2):
        index = state.larger if side else state.smaller
        node, is_derived = work.nodes[index], side == 1 and state.subtracts
        if not (node.is_open or (side == 0 and state.subtracts)):
            continue
        if not is_derived and state.n_parts == 1:
            _fill(work, side, np.int64(0), first, last, index)
        seed = random_bits(state.seed, -1 - index)
        for variable in range(first, last):
            cut, n_bins = work.cuts[side, variable], work.n_bins[variable]
            cut.gain = -np.inf
            if not work.wanted[side, variable]:
                continue
            histogram = work.histograms[node.histogram, variable]
            if is_derived:
                subtract(histogram, smaller[variable], n_bins)
            else:
                for part in range(1, state.n_parts):
                    add_part(histogram, work.histograms[-part, variable], n_bins)
                accumulate(histogram, n_bins)
            if node.is_open:
                find_cut(histogram, n_bins, node, state, uniform(seed, -1 - variable), cut)
