"""Values as bytes: a value's code is the number of its column's edges that lie below it.

Training and scoring both work on codes, since a vector instruction compares 32 bytes at once.
"""

import numpy as np

from suite.methods.trees.intrinsics import LANES, borrowing

MISSING = 255
MOST_EDGES = 254
MOST_SWEPT_LEAVES = 256  # `sweep` names a leaf by one byte

_TILE_COLUMNS, _TILE_ROWS = 16, 128


def empty_codes(n_columns: int, n_events: int) -> np.ndarray:
    """Room for whole sweeps, and a cache line more, lest the columns compete for one cache set."""
    return np.zeros((n_columns, -(-n_events // LANES) * LANES + 64), np.uint8)


def empty_edges(n_columns: int) -> np.ndarray:
    return np.full((n_columns, MISSING), np.inf)


def encode(
    X: np.ndarray, variables: np.ndarray, edges: np.ndarray, codes: np.ndarray, first: int = 0
) -> None:
    """Write the codes of `X[:, variables[c]]` among the sorted `edges[c]` to `codes[c, first:]`."""
    _encode(X, variables, edges, codes, first, np.empty((_TILE_COLUMNS, _TILE_ROWS + 8)))


@borrowing()
def _encode(
    X: np.ndarray,
    variables: np.ndarray,
    edges: np.ndarray,
    codes: np.ndarray,
    first: int,
    tile: np.ndarray,
) -> None:
    for top in range(0, len(X), _TILE_ROWS):
        height = min(_TILE_ROWS, len(X) - top)
        for left in range(0, len(variables), _TILE_COLUMNS):
            chosen = variables[left : left + _TILE_COLUMNS]
            for row in range(height):
                event = X[top + row]
                for column in range(len(chosen)):
                    tile[column, row] = event[chosen[column]]
            for column in range(len(chosen)):
                found = codes[left + column, first + top : first + top + height]
                _bisect(tile[column], edges[left + column], found)


@borrowing(inner=True)
def _bisect(values: np.ndarray, edges: np.ndarray, found: np.ndarray) -> None:
    """Binary searches without branches, all in step, so that none waits for its own last load."""
    level = 7
    while level and edges[(1 << level) - 1] == np.inf:
        level -= 1
    middle = edges[(1 << level) - 1]
    for i in range(len(found)):
        found[i] = values[i] > middle
    while level:  # each pass finds one more bit
        middles = edges[(1 << level - 1) - 1 :]
        for i in range(len(found)):
            found[i] = 2 * found[i] + (values[i] > middles[np.uint64(found[i] << level)])
        level -= 1
    for i in range(len(found)):
        found[i] |= MISSING * (values[i] != values[i])
