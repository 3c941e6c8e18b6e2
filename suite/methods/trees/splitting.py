"""The best cut on one variable, from its cumulative histogram."""

import numpy as np

from suite.methods.trees.codes import MISSING
from suite.methods.trees.gradients import unpack
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.workspace import Criterion, Record

_F = np.float32


@borrowing(inner=True)
def _merit(g: float, h: float, state: Record) -> float:
    """How good a node is. Except for Newton's criterion, g is its signal and h its weight."""
    if state.criterion == Criterion.NEWTON:
        return g * g / (h + state.l2)
    signal = min(max(g, 0.0), h)  # negative weights can take a purity out of its range
    background = h - signal
    if state.criterion == Criterion.GINI:
        return -signal * background / h
    if state.criterion == Criterion.SIGNIFICANCE:
        return -signal * np.sqrt(h)
    if state.criterion == Criterion.MISCLASSIFICATION or signal * background == 0:
        return -min(signal, background)
    return signal * np.log(signal / h) + background * np.log(background / h)


@borrowing(inner=True)
def _merit_of_cut(left_sums: int, sums: int, state: Record) -> float:
    g_left, h_left, n_left = unpack(left_sums, state)
    g_right, h_right, n_right = unpack(sums - left_sums, state)
    if min(h_left, h_right) < state.least_h or min(n_left, n_right) < state.least_count:
        return -np.inf
    left = _merit(g_left * state.g_quantum, h_left * state.h_quantum, state)
    right = _merit(g_right * state.g_quantum, h_right * state.h_quantum, state)
    return left + right


@borrowing(inner=True)
def _best_newton_bins(
    running: np.ndarray, extra: int, node: Record, state: Record
) -> tuple[np.int32, np.int32]:
    """Try every cut, eight at a time, where g and h have 32 bits each and h is not negative.

    With a and b the children's shares of H + 2 l2, the gain is a constant plus a multiple of
    (G_left - a G)² / (a b), which single precision can rank. Positive floats sort as their bits
    do, so with the bin in the lowest byte an integer maximum finds it. That blurs the last digits,
    so this returns the first and the last of the bins that tie, to be compared exactly.
    """
    l2 = state.l2 / state.h_quantum
    g, h = _F(node.sums >> 32), np.int32(node.sums)
    per_h, prior = _F(1 / (h + 2 * l2)), _F(l2 / (h + 2 * l2))
    least, first, last = np.int32(state.least_h), np.int32(0), np.int32(0)
    halves, g_extra, h_extra = running.view(np.int32), np.int32(extra >> 32), np.int32(extra)
    for code in range(len(running)):
        h_left = np.int32(halves[2 * code] + h_extra)
        g_left = np.int32(halves[2 * code + 1] + g_extra)
        h_right = np.int32(h - h_left)
        a, b = _F(h_left) * per_h + prior, _F(h_right) * per_h + prior
        excess = _F(g_left) - a * g
        bits = _F(excess * excess / (a * b)).view(np.int32)
        key = np.int32(bits & -256) if min(h_left, h_right) >= least else np.int32(0)
        first = max(first, np.int32(key | np.int32(255 - code)))
        last = max(last, np.int32(key | np.int32(code)))
    return 255 - (first & 255), last & 255


@borrowing(inner=True)
def _first_bin_with(running: np.ndarray, count: int, state: Record) -> int:
    """The first bin up to which there are `count` events, or else the last."""
    low, size, mask = 0, len(running), (1 << state.count_bits) - 1
    while size > 1:
        half = size >> 1
        low += half * (running[np.uint64(low + half - 1)] & mask < count)
        size -= half
    return low


@borrowing(inner=True)
def find_cut(
    histogram: np.ndarray, n_bins: int, node: Record, state: Record, phase: float, cut: Record
) -> None:
    """Write the best cut to `cut`. `phase`, from 0 to 1, shifts the grid of `n_cuts` candidates."""
    running, missing = histogram[:n_bins], histogram[MISSING]
    best, best_bin, best_extra = -np.inf, 0, 0
    for side in range(2 if missing else 1):
        extra = missing * side  # what the missing values add on the left
        if state.count_bits:
            low = _first_bin_with(running, np.int64(1), state)
            span = _first_bin_with(running, unpack(running[-1], state)[2], state) - low + 1
            n_spaced, spacing, start = min(span, state.n_cuts), max(span / state.n_cuts, 1.0), phase
        else:
            low, high = _best_newton_bins(running, extra, node, state)
            n_spaced, spacing, start = 1 + (high > low), np.float64(high - low), 0.0
        # One more candidate parts the missing values from all the others.
        for k in range(n_spaced + (missing != 0)):
            code = low + int((k + start) * spacing) if k < n_spaced else n_bins - 1
            merit = _merit_of_cut(running[code] + extra, node.sums, state)
            if merit > best:
                best, best_bin, best_extra = merit, code, extra
    cut.gain = best - _merit(node.g, node.h, state)
    cut.left_sums = running[best_bin] + best_extra
    if missing:
        cut.missing_left = best_extra != 0
    else:  # never seen here, so they will follow the majority
        cut.missing_left = 2 * unpack(cut.left_sums, state)[1] * state.h_quantum >= node.h
    last = best_bin
    while last + 1 < n_bins and running[last + 1] == running[best_bin]:
        last += 1
    # In a gap between the node's events, the middle is safest for new ones.
    cut.bin = last if last == n_bins - 1 else (best_bin + last) // 2
