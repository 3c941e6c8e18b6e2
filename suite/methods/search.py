"""Kernels that find the k nearest points, in a sphere or in a cube.

A candidate's key is its squared distance as a float32. Read as int32, such numbers keep their
order, and the compiler vectorises minima and maxima of integers where it will not those of floats.
Each point fills `counts` of the k places. Points that tie for the last places share them, so
the result depends neither on the order of the events nor on how their units were rounded.

Both searches fill `Neighbours` query by query while any query is sure to fit, and return how many
they did.
"""

from typing import Any, NamedTuple

import numpy as np

from suite.jit import kernel
from suite.methods.kdtree import VARIABLES_PER_PASS, KDTree

ANY_RADIUS2 = 1e38
_TIE = 64  # keys this near, about 10⁻⁵ of their size, are equal
_OCTAVE = 1 << 23  # the difference between the keys of x and 2x
_GREATEST_KEY = (1 << 31) - 1
_DEEPEST_TREE = 64


class Neighbours(NamedTuple):
    """The neighbours of query q are the entries from starts[q] up to starts[q + 1]."""

    starts: np.ndarray
    point: np.ndarray
    share: np.ndarray  # 1, or less for a point that ties for the last places
    distance2: np.ndarray  # Euclidean, also in a cube
    radius2: np.ndarray  # for each query: of the sphere, or of the cube's half side

    @classmethod
    def empty(cls, n_queries: int, n_entries: int) -> "Neighbours":
        return cls(
            np.zeros(n_queries + 1, np.int64),
            np.empty(n_entries, np.uint32),
            np.empty(n_entries, np.float32),
            np.empty(n_entries, np.float32),
            np.empty(n_queries, np.float32),
        )

    def first(self, n_queries: int) -> "Neighbours":
        end = self.starts[n_queries]
        entries = self.point[:end], self.share[:end], self.distance2[:end]
        return Neighbours(self.starts[: n_queries + 1], *entries, self.radius2[:n_queries])

    def for_each_neighbour(self, per_query: np.ndarray) -> np.ndarray:
        return per_query.repeat(np.diff(self.starts), axis=0)


class Workspace(NamedTuple):
    """One query's candidates so far, and the nodes that it has yet to visit."""

    keys: np.ndarray
    counts: np.ndarray
    distance2: np.ndarray
    origins: np.ndarray  # the point that a candidate is, or that a leaf of candidates starts with
    stack: np.ndarray  # rows of (node, key of its box)

    @classmethod
    def empty(cls, n_points: int) -> "Workspace":
        dtypes = np.float32, np.int32, np.float32, np.uint32
        keys, counts, distance2, origins = (np.empty(n_points, dtype) for dtype in dtypes)
        return cls(keys, counts, distance2, origins, np.empty((_DEEPEST_TREE, 2), np.int64))


@kernel
def search_tree(
    queries: np.ndarray,
    k: int,
    most_radius2: float,
    cube: bool,
    tree: KDTree,
    counts: np.ndarray,
    work: Workspace,
    found: Neighbours,
) -> int:
    """Visit the nearer child first, and skip the boxes that lie beyond the k-th point so far."""
    leaves, lower, upper = tree
    keys, key_counts, squares, origins, stack = work
    starts, point, share, distance2, _ = found
    first_leaf, size = len(lower) // 2, np.uint64(leaves.shape[2])
    for q in range(len(queries)):
        if starts[q] + len(keys) >= len(point):
            return q
        bound, within, n_kept, at = _key(most_radius2), np.int64(0), 0, np.uint64(0)
        stack[0, 0], stack[0, 1], depth = 1, 0, 1
        while depth:
            depth -= 1
            node = stack[depth, 0]
            if stack[depth, 1] > bound + 2 * _TIE:
                continue
            if node < first_leaf:
                left = _box_key(queries, q, lower, upper, 2 * node, cube)
                right = _box_key(queries, q, lower, upper, 2 * node + 1, cube)
                stack[depth, 0], stack[depth, 1] = 2 * node + (left <= right), max(left, right)
                depth += 1
                stack[depth, 0], stack[depth, 1] = 2 * node + (left > right), min(left, right)
                depth += 1
                continue
            first = np.uint64(node - first_leaf) * size
            _scan_leaf(queries, q, leaves, node - first_leaf, cube, keys, squares, at)
            near, reach = np.int32(0), np.int32(bound + _TIE)
            for j in range(size):
                count = key_counts[at + j] = counts[first + j]
                near = np.int32(near + count * (np.float32(keys[at + j]).view(np.int32) <= reach))
            if near:
                origins[n_kept] = first
                n_kept, at, within = n_kept + 1, at + size, within + near
                if within > 2 * k:
                    bound, within = _enclose(keys, key_counts, at, bound, within, k, k // 4)
        if within >= k:
            bound, within = _enclose(keys, key_counts, at, bound, within, k, np.int64(0))
        end = np.uint64(starts[q])
        for kept in range(n_kept):
            at, first = np.uint64(kept) * size, np.uint64(origins[kept])
            for j in range(size):  # writing every point is quicker than guessing which to write
                key = keys[at + j]
                point[end], share[end], distance2[end] = first + j, key, squares[at + j]
                end += np.uint64(np.float32(key).view(np.int32) <= bound + _TIE)
        _close_query(found, q, end, counts, bound, k)
    return len(queries)


@kernel(reorder=True)
def search_all(
    queries: np.ndarray,
    k: int,
    floors: np.ndarray,
    points: np.ndarray,
    counts: np.ndarray,
    work: Workspace,
    found: Neighbours,
) -> int:
    """Measure each point that `floors`, lower limits on the squared distances, cannot rule out."""
    keys, key_counts, _, origins, _ = work
    starts, point, share, distance2, _ = found
    for q in range(len(queries)):
        if starts[q] + len(keys) >= len(point):
            return q
        bound, within, n_kept = _key(ANY_RADIUS2), 0, 0
        reach = np.float32(ANY_RADIUS2)
        floor, query = floors[q], queries[q]
        for p in range(np.uint64(len(points))):
            if floor[p] > reach:
                continue
            total = np.float32(0)
            for v in range(np.uint64(len(query))):
                difference = points[p, v] - query[v]
                total += difference * difference
            if total <= reach:
                keys[n_kept], key_counts[n_kept], origins[n_kept] = total, counts[p], p
                n_kept, within = n_kept + 1, within + counts[p]
                if within > 2 * k:
                    at = np.uint64(n_kept)
                    bound, within = _enclose(keys, key_counts, at, bound, within, k, k // 4)
                    reach = np.int32(bound + _TIE).view(np.float32)
        bound, within = _enclose(keys, key_counts, np.uint64(n_kept), bound, within, k, np.int64(0))
        end = np.uint64(starts[q])
        for i in range(n_kept):
            point[end], share[end], distance2[end] = origins[i], keys[i], keys[i]
            end += np.uint64(_key(keys[i]) <= bound + _TIE)
        _close_query(found, q, end, counts, bound, k)
    return len(queries)


@kernel(inner=True)
def _key(square: float) -> np.int64:
    return np.int64(np.float32(square).view(np.int32))


@kernel(inner=True)
def _box_key(
    queries: np.ndarray, q: int, lower: np.ndarray, upper: np.ndarray, node: int, cube: bool
) -> np.int64:
    """No point of a node has a smaller key than this."""
    total, zero = np.float32(0), np.float32(0)
    query, box = np.uint64(q), np.uint64(node)
    for v in range(queries.shape[1]):
        gap = max(lower[box, v] - queries[query, v], queries[query, v] - upper[box, v], zero)
        total = max(total, gap * gap) if cube else total + gap * gap
    return _key(total)


@kernel(inner=True)
def _scan_leaf(
    queries: np.ndarray,
    q: int,
    leaves: np.ndarray,
    leaf: int,
    cube: bool,
    keys: np.ndarray,
    squares: np.ndarray,
    at: np.uint64,
) -> None:
    """Write the keys and squared distances of a leaf's points, from position `at` on."""
    zero = np.float32(0)
    for v in range(0, queries.shape[1], VARIABLES_PER_PASS):
        x0, x1, x2, x3 = queries[q, v], queries[q, v + 1], queries[q, v + 2], queries[q, v + 3]
        for j in range(np.uint64(leaves.shape[2])):
            a, b = leaves[leaf, v, j] - x0, leaves[leaf, v + 1, j] - x1
            c, d = leaves[leaf, v + 2, j] - x2, leaves[leaf, v + 3, j] - x3
            a, b, c, d = a * a, b * b, c * c, d * d
            total = (a + b) + (c + d) + (squares[at + j] if v else zero)
            greatest = max(max(a, b), max(c, d), keys[at + j] if v else zero)
            squares[at + j], keys[at + j] = total, greatest if cube else total


@kernel(inner=True)
def _enclose(
    keys: np.ndarray, counts: np.ndarray, n: np.uint64, high: Any, within: Any, k: int, spare: int
) -> tuple[np.int64, np.int64]:
    """The key of a candidate with k to k + `spare` events at or below it, and that number.

    Ties can make it more. It is sought by interpolation below `high`, which holds `within`.
    """
    low, below = np.int64(0), np.int64(0)
    while low < high:
        if below:
            fraction = min(max((k + spare / 2 - below) / (within - below), 0.1), 0.9)
            trial = np.int32(low + np.int64(fraction * (high - low)))
        else:
            trial = np.int32(max(high - _OCTAVE, high // 2))
        count, inner, outer = np.int32(0), np.int32(0), np.int32(_GREATEST_KEY)
        for i in range(n):
            key = np.float32(keys[i]).view(np.int32)
            inside = key <= trial
            count = np.int32(count + counts[i] * inside)
            inner = max(inner, key if inside else np.int32(0))
            outer = min(outer, np.int32(_GREATEST_KEY) if inside else key)
        if count < k:
            low, below = np.int64(outer), max(np.int64(count), np.int64(1))
        else:
            high, within = np.int64(inner), np.int64(count)
            if count <= k + spare:
                break
    return max(low, high), within


@kernel(inner=True)
def _close_query(
    found: Neighbours, q: int, end: np.uint64, counts: np.ndarray, bound: int, k: int
) -> None:
    """Replace the keys, which `share` holds until now, by each point's share of a place."""
    starts, point, share, _, radius2 = found
    inner_radius2 = np.int32(max(bound - _TIE, 0)).view(np.float32)
    inside, total = 0, 0
    for i in range(np.uint64(starts[q]), end):
        total += counts[point[i]]
        inside += counts[point[i]] * (share[i] < inner_radius2)
    tied_share = np.float32((k - inside) / (total - inside) if total > k else 1)
    for i in range(np.uint64(starts[q]), end):
        share[i] = np.float32(1) if share[i] < inner_radius2 else tied_share
    starts[q + 1], radius2[q] = end, np.int32(bound).view(np.float32)


@kernel
def tally(found: Neighbours, factor: np.ndarray, sums: np.ndarray, out: np.ndarray) -> None:
    """For each query, add up its neighbours' rows of `sums`, each times its `factor`."""
    starts, point = found.starts, found.point
    for q in range(len(out)):
        for column in range(sums.shape[1]):
            total = 0.0
            for i in range(np.uint64(starts[q]), np.uint64(starts[q + 1])):
                total += factor[i] * sums[point[i], column]
            out[q, column] = total
