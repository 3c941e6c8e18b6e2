"""The training events that kNN and PDE range search keep, and the vote of those near a query."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from suite.jit import kernel
from suite.methods.blocks import serial_blas
from suite.methods.kdtree import LEAF_SIZE, KDTree, build_tree, spatial_order
from suite.methods.moments import reciprocal
from suite.methods.search import ANY_RADIUS2, Neighbours, Workspace, search_all, search_tree, tally
from suite.methods.stored import stored
from suite.threads import map_ranges

# Given some queries and their neighbours: the float32 factor on each neighbour's weight.
Weigh = Callable[[np.ndarray, Neighbours], np.ndarray]

_FARTHEST = 1e15  # in widths; its square must fit in a float32, summed over the variables
_FEW_VARIABLES = 9
_QUERIES_PER_BLOCK = 512
_ENTRIES_PER_BLOCK = 65_536
_PRODUCTS_PER_BLOCK = 1_000_000
_LEAST_QUERIES_PER_PRODUCT = 64
_LEAST_QUERIES_PER_THREAD = 200


@stored
class ReferenceEvents:
    """Distinct points, at (x − origin) · scale.

    Attributes:
        counts: How many of the k places the events at each point fill.
        sums: For each point, the weight of each class; in regression, Σw and Σwy.
        cube: Whether nearness is by the greatest difference in any variable, or Euclidean.
    """

    origin: np.ndarray
    scale: np.ndarray
    points: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    cube: bool

    def vote(
        self,
        X: np.ndarray,
        weigh: Weigh,
        n_jobs: int | None,
        *,
        k: int | None,
        radius: float | None = None,
    ) -> np.ndarray:
        """Σ factor · sums over the nearest points that fill `k` places, or all within `radius`."""
        places = np.iinfo(np.int32).max if k is None else min(int(k), self._n_places)
        radius2 = ANY_RADIUS2 if radius is None else min(float(radius), _FARTHEST) ** 2
        exhaustive = k is not None and not _suits_a_tree(self.points, self.cube)
        counts, votes = self._padded_counts, np.empty((len(X), self.sums.shape[1]))

        def vote_on(first: int, last: int) -> None:
            queries = _coordinates(X[first:last], self.origin, self.scale)
            work = Workspace.empty(len(counts))
            found = Neighbours.empty(_QUERIES_PER_BLOCK, len(counts) + _ENTRIES_PER_BLOCK)
            if exhaustive:
                searches = self._search_all(queries, places, work, found)
            else:
                searches = self._search_tree(queries, places, radius2, work, found)
            done = 0
            for n in searches:
                near = found.first(n)
                factor = weigh(queries[done : done + n], near)
                tally(near, factor, self.sums, votes[first + done : first + done + n])
                done += n

        map_ranges(vote_on, len(X), n_jobs, _LEAST_QUERIES_PER_THREAD)
        return votes

    def _search_tree(
        self,
        queries: np.ndarray,
        k: int,
        radius2: float,
        *space: Workspace | Neighbours,
    ) -> Iterator[int]:
        """Fill the lists of neighbours again and again; yields how many queries they hold."""
        padded = np.zeros((len(queries), self._tree.leaves.shape[1]), np.float32)
        padded[:, : queries.shape[1]] = queries
        while len(padded):
            block = padded[:_QUERIES_PER_BLOCK]
            n = search_tree(block, k, radius2, self.cube, self._tree, self._padded_counts, *space)
            yield n
            padded = padded[n:]

    def _search_all(
        self, queries: np.ndarray, k: int, *space: Workspace | Neighbours
    ) -> Iterator[int]:
        """With many variables a tree prunes nothing, but |q|² − 2q·p + |p|² is a matrix product."""
        size = _PRODUCTS_PER_BLOCK // len(self.points)
        size = min(max(size, _LEAST_QUERIES_PER_PRODUCT), _QUERIES_PER_BLOCK)
        for start in range(0, len(queries), size):
            block = queries[start : start + size]
            extended = np.column_stack([-2 * block, np.ones(len(block), "f4"), _low_norms(block)])
            with serial_blas():
                floors = extended @ self._extended_points.T
            while len(block):
                n = search_all(block, k, floors, self.points, self._padded_counts, *space)
                yield n
                block, floors = block[n:], floors[n:]

    @cached_property
    def _tree(self) -> KDTree:
        return build_tree(self.points)

    @cached_property
    def _extended_points(self) -> np.ndarray:
        ones = np.ones(len(self.points), np.float32)
        return np.column_stack([self.points, _low_norms(self.points), ones])

    @cached_property
    def _padded_counts(self) -> np.ndarray:
        return np.pad(self.counts, (0, -len(self.counts) % LEAF_SIZE))

    @cached_property
    def _n_places(self) -> int:
        return int(self.counts.sum())


def keep_events(
    X: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    counts: np.ndarray,
    origin: np.ndarray,
    width: np.ndarray,
    cube: bool = False,
) -> ReferenceEvents:
    """`target` is class numbers or a float quantity. A variable of no `width` is ignored."""
    scale = reciprocal(width)
    points = _coordinates(X, origin, scale)
    if target.dtype.kind == "f":
        sums = np.column_stack([weight, weight * target])
    else:
        sums = np.zeros((len(X), target.max() + 1))
        sums[np.arange(len(X)), target] = weight
    points, counts, sums = _merge_identical(points, counts.astype(np.int32), sums)
    if _suits_a_tree(points, cube):
        order = spatial_order(points)
        points, counts, sums = (values.take(order, axis=0) for values in (points, counts, sums))
    return ReferenceEvents(origin, scale, points, counts, sums, cube)


def _suits_a_tree(points: np.ndarray, cube: bool) -> bool:
    """A tree prunes little unless it can halve every variable. For a cube there is no other way."""
    return cube or points.shape[1] < max(np.log2(len(points)) - 1, _FEW_VARIABLES)


def weighted_mean(votes: np.ndarray, reference: ReferenceEvents) -> np.ndarray:
    """The regressed quantity; where nothing voted, its mean over all the events."""
    empty = votes[:, 0] <= 0
    if empty.any():
        votes[empty] = reference.sums.sum(axis=0)
    return votes[:, 1] / votes[:, 0]


def _coordinates(X: np.ndarray, origin: np.ndarray, scale: np.ndarray) -> np.ndarray:
    points = np.empty(X.shape, np.float32)
    _rescale(X, origin, scale, points)
    return points


@kernel
def _rescale(X: np.ndarray, origin: np.ndarray, scale: np.ndarray, points: np.ndarray) -> None:
    for event in range(X.shape[0]):
        for v in range(X.shape[1]):
            points[event, v] = min(max((X[event, v] - origin[v]) * scale[v], -_FARTHEST), _FARTHEST)


def _low_norms(points: np.ndarray) -> np.ndarray:
    """|p|², less the most that float32 rounding can add to a distance made from it."""
    allowance = np.float32(1 - 2 * (points.shape[1] + 4) * np.finfo(np.float32).eps)
    return allowance * np.einsum("ij,ij->i", points, points)


def _merge_identical(
    points: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Without this, discrete variables make every query tie with a fixed part of the sample."""
    multipliers = np.random.default_rng(0).integers(2**63, size=points.shape[1], dtype=np.uint64)
    hashes = np.einsum("ij,j->i", points.view(np.uint32), multipliers)
    if np.diff(np.sort(hashes)).all():
        return points, counts, sums
    order = np.argsort(hashes, kind="stable")
    points = points.take(order, axis=0)
    firsts = np.flatnonzero(np.append(True, (points[1:] != points[:-1]).any(axis=1)))
    counts = np.add.reduceat(counts[order], firsts, dtype=np.int32)
    return points[firsts], counts, np.add.reduceat(sums.take(order, axis=0), firsts)
