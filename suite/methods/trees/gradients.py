"""Before each tree: bring the margins up to date, draw the bag, and pack each event's g and h.

They are packed as fixed-point numbers in one int64, above a count of events if the rules need one.
One addition then sums them all, and the sums do not depend on their order, nor so on the threads.
For each tree the scales are set so that Σ|g| and Σ|h| nearly fill their fields: nothing can
overflow, and a quantum is about 10⁻⁹ of the total (10⁻⁶ beside a count). Rounding is random and
unbiased, so that many events that are each lighter than a quantum still have their say.
"""

import numpy as np

from suite.methods.trees.chance import random_bits
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.losses import exponential, logistic, normalise_softmax, softmax, squared
from suite.methods.trees.routing import find_values
from suite.methods.trees.workspace import BLOCK, NONE, Loss, Record, Workspace

_F = np.float32
_LARGEST_SCALE = 2.0**100


@borrowing(inner=True)
def unpack(sums: int, state: Record) -> tuple[int, int, int]:
    """g, h and the count, in quanta."""
    upper, spare = sums >> state.count_bits, 64 - state.sum_bits
    h = (upper << spare) >> spare
    return (upper - h) >> state.sum_bits, h, sums - (upper << state.count_bits)


@borrowing(inner=True)
def prepare_shard(work: Workspace, shard: int, thread: int) -> None:
    """Fill `packed`, and list the shard's events that count for something as the root's."""
    state = work.state[0]
    start, stop = work.shards[shard, 0], work.shards[shard, 1]
    sums, end = 0, start
    for first in range(start, stop, BLOCK):
        last = min(first + BLOCK, stop)
        g, h = work.scratch[thread, 0, : last - first], work.scratch[thread, 1, : last - first]
        copies, bits = work.scratch[thread, 2, : last - first], work.integers[thread]
        if state.pending_output != NONE:
            pending, leaves = work.margin[state.pending_output, first:last], work.leaves[thread]
            tree = work.nodes[: state.n_nodes]
            find_values(tree, work.steps, work.leaf_values, work.columns, first, g, leaves)
            # TMVA's AdaBoost reweights an event once for each copy of it in the tree's bag.
            if state.loss == Loss.EXPONENTIAL and len(work.bag_limits):
                _draw(state.pending_seed, first, work.bag_limits, bits, copies)
                for i in range(len(g)):
                    g[i] *= copies[i]
            for i in range(len(g)):
                pending[i] += g[i]

        _draw(state.seed, first, work.bag_limits, bits, copies)
        _weigh(work.weight[first:], state.weight_unit, copies, h)
        margin, label = work.margin[state.output, first:], work.label[first:]
        if state.loss == Loss.LOGISTIC:
            logistic(margin, label, g, h)
        elif state.loss == Loss.SQUARED:
            squared(margin, g, h)
        elif state.loss == Loss.SOFTMAX:
            top, total = work.normaliser[0, first:last], work.normaliser[1, first:last]
            if state.output == 0:
                normalise_softmax(work.margin, first, top, total)
            softmax(margin, top, total, label, state.output, len(work.margin), g, h)
        else:
            exponential(
                margin, label, state.offset, state.negative_offset, state.negative_sign, g, h
            )
        work.totals[first // BLOCK, 0], work.totals[first // BLOCK, 1] = _sizes(g, h)

        packed = work.packed[first:last]
        _pack(g, h, copies, bits, state, packed)
        block_sums, n_listed = _list_events(packed, first, work.rows[0, end:])
        sums, end = sums + block_sums, end + n_listed
    work.shards[shard, 2] = sums
    work.spans[0, shard, 0], work.spans[0, shard, 1] = start, end


@borrowing(inner=True)
def scales_fit(totals: np.ndarray, state: Record) -> bool:
    """Whether the events were packed on good scales. Either way, set the best for the next time."""
    g_total = h_total = 0.0
    for block in range(len(totals)):
        g_total += totals[block, 0]
        h_total += totals[block, 1]
    if state.loss == Loss.EXPONENTIAL:  # equal scales keep a pure node exactly pure
        g_total = h_total
    state.g_quantum = 1 / (state.g_scale * state.weight_unit)
    state.h_quantum = 1 / (state.h_scale * state.weight_unit)
    room = np.float64(1 << (state.sum_bits - 1))
    g_fits, state.g_scale = _review_scale(state.g_scale, g_total / room)
    h_fits, state.h_scale = _review_scale(state.h_scale, h_total / room)
    return g_fits and h_fits


@borrowing(inner=True)
def _review_scale(scale: float, load: float) -> tuple[bool, float]:
    """Scales are powers of two, so that equal weights stay exactly equal."""
    best = min(np.exp2(np.floor(np.log2(0.7 / load))), _LARGEST_SCALE)
    return not (scale * load > 0.95 or scale < best / 2), best


@borrowing(inner=True)
def _draw(seed: int, first: int, limits: np.ndarray, bits: np.ndarray, copies: np.ndarray) -> None:
    for i in range(len(copies)):
        bits[i] = random_bits(seed, first + i)
        copies[i] = len(limits) == 0
    for k in range(len(limits)):
        limit = limits[k]
        for i in range(len(copies)):
            copies[i] += _F(1) if bits[i] > limit else _F(0)


@borrowing(inner=True)
def _weigh(weight: np.ndarray, unit: float, copies: np.ndarray, h: np.ndarray) -> None:
    for i in range(len(h)):
        h[i] = _F(weight[i] * unit) * copies[i]


@borrowing(inner=True, reorder=True)
def _sizes(g: np.ndarray, h: np.ndarray) -> tuple[np.float32, np.float32]:
    g_size = h_size = _F(0)
    for i in range(len(g)):
        g_size += abs(g[i])
        h_size += abs(h[i])
    return g_size, h_size


@borrowing(inner=True)
def _rounded(x: np.float32, chance: np.float32) -> np.int64:
    """Down or up, so as to be right on average. What overflows is discarded: see `scales_fit`."""
    x = x if abs(x) < _F(2**31) else _F(0)
    whole = np.floor(x)
    return np.int64(np.int32(whole + (_F(1) if x - whole > chance else _F(0))))


@borrowing(inner=True)
def _pack(
    g: np.ndarray,
    h: np.ndarray,
    copies: np.ndarray,
    bits: np.ndarray,
    state: Record,
    packed: np.ndarray,
) -> None:
    g_scale, h_scale, count_scale = _F(state.g_scale), _F(state.h_scale), _F(state.count_scale)
    sum_bits, count_bits = state.sum_bits, state.count_bits
    for i in range(len(packed)):
        chance = (_F(np.uint16(bits[i])) + _F(0.5)) * _F(2**-16)
        both = (_rounded(g[i] * g_scale, chance) << sum_bits) + _rounded(h[i] * h_scale, chance)
        if count_bits:
            both = (both << count_bits) + _rounded(copies[i] * count_scale, chance)
        packed[i] = both


@borrowing(inner=True)
def _list_events(packed: np.ndarray, first: int, rows: np.ndarray) -> tuple[int, int]:
    sums = n_listed = 0
    for i in range(len(packed)):
        sums += packed[i]
        n_listed += packed[i] != 0
        rows[i] = first + i
    if n_listed < len(packed):
        place = np.uint64(0)
        for i in range(len(packed)):
            rows[place] = first + i
            place += np.uint64(packed[i] != 0)
    return sums, n_listed
