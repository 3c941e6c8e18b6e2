"""Sorting scores, which is most of the cost of every ranking metric.

numpy sorts integers several times faster than it finds an order. So each score's leading bits and
its row number are packed into one integer, and the few rows that this leaves astray are mended.
"""

import numpy as np

_FEWEST_WORTH_PACKING = 2048


def sort_scores(score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that sorts float64 scores without NaN, and the scores in that order."""
    if len(score) < _FEWEST_WORTH_PACKING:
        order = np.argsort(score)
        return order, score[order]
    row_mask = np.uint64(2 ** len(score).bit_length() - 1)
    packed = _ordered_bits(score)
    packed &= ~row_mask
    order = np.arange(len(score))
    packed |= order.view(np.uint64)
    packed.sort()
    np.bitwise_and(packed, row_mask, out=order.view(np.uint64))
    ordered = score.take(order)

    astray = packed[np.flatnonzero(ordered[1:] < ordered[:-1])] & ~row_mask
    if len(astray):
        prefixes = astray[np.r_[True, astray[1:] != astray[:-1]]]
        starts = np.searchsorted(packed, prefixes)
        lengths = np.searchsorted(packed, prefixes | row_mask, "right") - starts
        places = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        places += np.arange(len(places))
        mended = places[np.argsort(ordered[places])]
        order[places], ordered[places] = order[mended], ordered[mended]
    return order, ordered


def _ordered_bits(score: np.ndarray) -> np.ndarray:
    """Unsigned integers in the order of the scores, stretched to fill all 64 bits."""
    bits = score.view(np.int64)
    signed = bits >> 63
    signed |= np.int64(-(2**63))
    signed ^= bits
    key = signed.view(np.uint64)
    key -= key.min()
    key <<= np.uint64(64 - max(int(key.max()).bit_length(), 1))
    return key


def tie_starts(ordered: np.ndarray) -> np.ndarray:
    """Where each run of equal values begins in a sorted array."""
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
