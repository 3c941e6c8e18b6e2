"""Sending the training events down a tree, by their codes."""

import numpy as np

from suite.methods.trees.codes import MOST_SWEPT_LEAVES
from suite.methods.trees.intrinsics import LANES, borrowing, sweep
from suite.methods.trees.workspace import NONE, Record


@borrowing(inner=True)
def _goes_right(code: int, last_left_bin: int, missing_left: bool) -> np.bool_:
    """Adding one wraps the code of a missing value, 255, round to 0."""
    return np.uint8(code + missing_left) > np.uint8(last_left_bin + missing_left)


@borrowing(inner=True)
def partition(node: Record, codes: np.ndarray, rows: np.ndarray, parted: np.ndarray) -> np.int64:
    """Copy the left child's `rows` to the front of `parted`, the rest to its back; count the first.

    Each is written to both places, which is faster than a branch that cannot be foreseen.
    """
    last_left_bin, missing_left = node.bin, node.missing_left
    n_right, last = np.uint64(0), np.uint64(len(rows) - 1)
    for i in range(len(rows)):
        row = rows[i]
        parted[np.uint64(i) - n_right] = row
        parted[last - n_right] = row
        n_right += np.uint64(_goes_right(codes[row], last_left_bin, missing_left))
    return len(rows) - np.int64(n_right)


@borrowing(inner=True)
def record_step(nodes: np.ndarray, parent: Record, steps: np.ndarray) -> None:
    """Note a new cut for `sweep`."""
    step = parent.left // 2
    if step < len(steps):
        shift = 128 + parent.missing_left
        steps[step, 0], steps[step, 1] = parent.feature, parent.leaf
        steps[step, 2], steps[step, 3] = shift, parent.bin + shift
        nodes[parent.left].leaf, nodes[parent.left + 1].leaf = parent.leaf, step + 1


@borrowing(inner=True)
def collect_leaf_values(nodes: np.ndarray, leaf_values: np.ndarray) -> None:
    for index in range(len(nodes)):
        if nodes[index].left == NONE:
            leaf_values[nodes[index].leaf] = nodes[index].value


@borrowing(inner=True)
def find_values(
    nodes: np.ndarray,
    steps: np.ndarray,
    leaf_values: np.ndarray,
    columns: np.ndarray,
    first: int,
    values: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """The tree's value for each event from `first` on, in the bag or not."""
    if len(nodes) < 2 * MOST_SWEPT_LEAVES:
        for top in range(0, len(values), LANES):
            sweep(columns, first + top, steps[: len(nodes) // 2], leaves)
            found = values[top : top + LANES]
            for i in range(len(found)):
                found[i] = leaf_values[leaves[i]]
        return
    for i in range(len(values)):
        node = nodes[0]
        while node.left != NONE:
            code = columns[node.feature, first + i]
            node = nodes[node.left + _goes_right(code, node.bin, node.missing_left)]
        values[i] = node.value
