"""A k-d tree whose leaves are long enough to be scanned with vector instructions.

The tree is implicit in the order of the points: node 1 is the root, node i has the children 2i and
2i + 1, and the leaves hold consecutive runs of points. Any order gives the right neighbours;
`spatial_order` gives them quickly.
"""

from typing import NamedTuple

import numpy as np

LEAF_SIZE = 64
VARIABLES_PER_PASS = 4
_POINTS_TO_CHOOSE_A_SPLIT = 32


class KDTree(NamedTuple):
    """Zeros pad the variables to whole passes; points at infinity pad the last leaf."""

    leaves: np.ndarray  # leaf × variable × point
    lower: np.ndarray  # node × variable: the corners of the box around a node's points
    upper: np.ndarray


def spatial_order(points: np.ndarray) -> np.ndarray:
    """Halve the points again and again, each time along the variable with the most spread."""
    order = np.arange(len(points))
    size = LEAF_SIZE * _leaf_slots(len(points))
    while size > LEAF_SIZE:
        whole = len(points) // size * size
        for nodes in (order[:whole].reshape(-1, size), order[None, whole:]):
            if len(nodes) and nodes.shape[1] > size // 2:
                some = points.take(nodes[:, :: size // _POINTS_TO_CHOOSE_A_SPLIT].T, axis=0)
                widest = np.abs(some - some.mean(axis=0)).sum(axis=0).argmax(axis=1)
                values = points.take(nodes * points.shape[1] + widest[:, None])
                halves = np.argpartition(values, size // 2, axis=1)
                nodes[:] = np.take_along_axis(nodes, halves, axis=1)
        size //= 2
    return order


def build_tree(points: np.ndarray) -> KDTree:
    n_points, n_variables = points.shape
    n_leaves, slots = -(-n_points // LEAF_SIZE), _leaf_slots(n_points)
    width = -(-n_variables // VARIABLES_PER_PASS) * VARIABLES_PER_PASS
    padded = np.zeros((n_leaves * LEAF_SIZE, width), np.float32)
    padded[:n_points, :n_variables] = points
    padded[n_points:] = padded[n_points - 1]
    leaves = padded.reshape(n_leaves, LEAF_SIZE, width).transpose(0, 2, 1).copy()
    lower = np.full((2 * slots, width), np.inf, np.float32)
    upper = -lower
    lower[slots : slots + n_leaves] = leaves.min(axis=2)
    upper[slots : slots + n_leaves] = leaves.max(axis=2)
    leaves[-1, :, n_points - (n_leaves - 1) * LEAF_SIZE :] = np.inf
    while slots > 1:
        left, right = slice(slots, 2 * slots, 2), slice(slots + 1, 2 * slots, 2)
        lower[slots // 2 : slots] = np.minimum(lower[left], lower[right])
        upper[slots // 2 : slots] = np.maximum(upper[left], upper[right])
        slots //= 2
    return KDTree(leaves, lower, upper)


def _leaf_slots(n_points: int) -> int:
    """The least power of two that is enough leaves."""
    return 1 << ((n_points - 1) // LEAF_SIZE).bit_length()
