"""The one scorer of forests. Both of its ways add the trees in order, and agree to the last bit.

A walk takes one event from root to leaf. A sweep applies each cut of a tree to 256 events at once;
it does more comparisons, but has no branches and no waits, and is several times faster on a batch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from suite.errors import DataError, StoreError
from suite.methods.trees.codes import (
    MOST_EDGES,
    MOST_SWEPT_LEAVES,
    empty_codes,
    empty_edges,
    encode,
)
from suite.methods.trees.intrinsics import LANES, borrowing, sweep
from suite.threads import map_ranges

if TYPE_CHECKING:
    from suite.methods.trees.forest import Forest

_FEWEST_SWEPT_EVENTS = 48
_CHUNK = 2048  # events whose codes or values stay in the cache while the trees pass
_LEAST_WORK = 1_000_000  # trees times events that pay for starting a thread
_BLIND_DEPTH = 8  # down to here, stepping on the spot is cheaper than asking for a leaf


class _Sweeps(NamedTuple):
    """A variable with more thresholds than a byte can tell apart takes several columns of codes."""

    variables: np.ndarray
    edges: np.ndarray
    steps: np.ndarray
    first_step: np.ndarray  # of each tree; its first leaf value is at this plus its own index
    leaf_values: np.ndarray


class Scorer:
    """A forest, checked and laid out for speed."""

    def __init__(self, forest: "Forest") -> None:
        self._forest = replace(forest)  # a copy: a cycle would delay the freeing of both
        self._tree_of = _checked_tree_of_nodes(forest)
        self._is_cut = forest.left >= 0
        self._left = forest.left + forest.starts[self._tree_of]
        self._right = forest.right + forest.starts[self._tree_of]
        self._levels = self._cuts_by_depth()
        self._n_variables = int(forest.feature[self._is_cut].max(initial=-1)) + 1
        self._n_trees = len(forest.output)
        self._sweepable = np.diff(forest.starts).max(initial=0) < 2 * MOST_SWEPT_LEAVES

    def score(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        total = self._base_scores(X)
        if len(X) < _FEWEST_SWEPT_EVENTS:
            _walk(X, *self._walks, 0, self._n_trees, total, 0)
            return _by_event(total)
        _ = self._sweeps if self._sweepable else self._walks  # once, and not in each thread

        def score_range(start: int, stop: int) -> None:
            for first in range(start, stop, _CHUNK):
                events = X[first : min(first + _CHUNK, stop)]
                self._add(self._prepared(events), len(events), 0, self._n_trees, total, first)

        least = _LEAST_WORK // (self._n_trees + 8 * X.shape[1])
        map_ranges(score_range, len(X), n_jobs, max(least, LANES))
        return _by_event(total)

    def staged_score(self, X: np.ndarray, stops: Sequence[int]) -> Iterator[np.ndarray]:
        """The score after each of the rising numbers of trees."""
        total = self._base_scores(X)
        firsts = range(0, len(X), _CHUNK)
        chunks = [self._prepared(X[first : first + _CHUNK]) for first in firsts]
        for start, stop in zip([0, *stops], stops, strict=False):
            for first, chunk in zip(firsts, chunks, strict=True):
                self._add(chunk, min(_CHUNK, len(X) - first), start, stop, total, first)
            yield _by_event(total.copy())

    def _base_scores(self, X: np.ndarray) -> np.ndarray:
        if X.shape[1] < self._n_variables:
            raise DataError(
                f"The trees cut on {self._n_variables} variables, but the events have "
                f"{X.shape[1]}. Give the variables that the model was trained on."
            )
        return self._forest.base_score[:, None].repeat(len(X), axis=1)

    def _prepared(self, events: np.ndarray) -> np.ndarray:
        if not self._sweepable:
            return events
        codes = empty_codes(len(self._sweeps.variables), len(events))
        encode(events, self._sweeps.variables, self._sweeps.edges, codes)
        return codes

    def _add(
        self, chunk: np.ndarray, size: int, start: int, stop: int, total: np.ndarray, first: int
    ) -> None:
        if self._sweepable:
            trees = (*self._sweeps[2:], self._forest.output, start, stop)
            _sweep_trees(chunk, size, *trees, total, first, np.empty(LANES, np.uint8))
        else:
            _walk(chunk, *self._walks, start, stop, total, first)

    def _cuts_by_depth(self) -> list[np.ndarray]:
        levels, nodes = [], self._forest.starts[:-1]
        while len(cuts := nodes[self._is_cut[nodes]]):
            levels.append(cuts)
            nodes = np.concatenate([self._left[cuts], self._right[cuts]])
        return levels

    @cached_property
    def _walks(self) -> tuple[np.ndarray, ...]:
        """A node's links are (left, right, if missing, variable). A leaf links to itself."""
        forest, is_cut = self._forest, self._is_cut
        if_missing = np.where(forest.missing_left, self._left, self._right)
        onwards = np.where(is_cut, [self._left, self._right, if_missing], np.arange(len(is_cut)))
        links = np.column_stack([*onwards, forest.feature * is_cut]).astype(np.uint32, order="C")
        depths = np.zeros(self._n_trees, np.int32)
        for depth, cuts in enumerate(self._levels, 1):
            depths[self._tree_of[cuts]] = depth
        roots = forest.starts.astype(np.uint32)
        return links, forest.threshold, forest.value, roots, depths, forest.output

    @cached_property
    def _sweeps(self) -> _Sweeps:
        """At a cut, the events that go left keep their leaf number, and the rest get a new one."""
        forest, tree_of = self._forest, self._tree_of
        cuts = np.concatenate([np.empty(0, np.intp), *self._levels])
        cuts = cuts[np.argsort(tree_of[cuts], kind="stable")]
        first_step = np.searchsorted(tree_of[cuts], np.arange(self._n_trees + 1))
        leaf = np.zeros(len(tree_of), np.intp)
        leaf[self._right[cuts]] = np.arange(len(cuts)) - first_step[tree_of[cuts]] + 1
        for level in self._levels:
            leaf[self._left[level]] = leaf[level]
        reached = np.concatenate([forest.starts[:-1], self._left[cuts], self._right[cuts]])
        ends = reached[~self._is_cut[reached]]
        leaf_values = np.empty(len(ends))
        leaf_values[first_step[tree_of[ends]] + tree_of[ends] + leaf[ends]] = forest.value[ends]

        variables, edges, column, code = _columns(forest.feature[cuts], forest.threshold[cuts])
        shift = forest.missing_left[cuts] + 128  # 1 wraps MISSING round to 0; 128 makes it signed
        steps = np.column_stack([column, leaf[cuts], shift, code + shift]).astype(np.int32, "C")
        return _Sweeps(variables, edges, steps, first_step, leaf_values)


def _columns(feature: np.ndarray, threshold: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each column's variable and edges, and each cut's column and place among its edges."""
    values, value_of_cut = np.unique(threshold, return_inverse=True)
    pairs = feature.astype(np.int64) * len(values) + value_of_cut
    pairs, pair_of_cut = np.unique(pairs, return_inverse=True)
    variable, value = np.divmod(pairs, len(values))
    place = (np.arange(len(pairs)) - np.searchsorted(variable, variable)) % MOST_EDGES
    column = np.cumsum(place == 0) - 1
    variables = variable[place == 0].astype(np.uint32)
    edges = empty_edges(len(variables))
    edges[column, place] = values[value]
    return variables, edges, column[pair_of_cut], place[pair_of_cut]


def _checked_tree_of_nodes(forest: "Forest") -> np.ndarray:
    """Kernels check no index, so a damaged file must be stopped here."""
    sizes, n_nodes = np.diff(forest.starts), len(forest.left)
    columns = (forest.feature, forest.threshold, forest.right, forest.missing_left, forest.value)
    if (
        len(sizes) == len(forest.output)
        and (sizes > 0).all()
        and (forest.starts[0], forest.starts[-1]) == (0, n_nodes)
        and all(column.shape == (n_nodes,) for column in columns)
        and ((forest.output >= 0) & (forest.output < len(forest.base_score))).all()
    ):
        tree_of = np.repeat(np.arange(len(sizes)), sizes)
        cuts = np.flatnonzero(forest.left >= 0)
        children, tree = np.array([forest.left[cuts], forest.right[cuts]]), tree_of[cuts]
        if (
            ((children > 0) & (children < sizes[tree])).all()
            and np.bincount((children + forest.starts[tree]).ravel()).max(initial=0) <= 1
            and (forest.feature[cuts] >= 0).all()
            and not np.isnan(forest.threshold[cuts]).any()
        ):
            return tree_of
    raise StoreError("The model's nodes do not form trees: it is damaged. Save or train it again.")


def _by_event(total: np.ndarray) -> np.ndarray:
    return total[0] if len(total) == 1 else np.ascontiguousarray(total.T)


@borrowing()
def _walk(
    X: np.ndarray,
    links: np.ndarray,
    threshold: np.ndarray,
    value: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    output: np.ndarray,
    start: int,
    stop: int,
    total: np.ndarray,
    first: int,
) -> None:
    for tree in range(np.uint32(start), np.uint32(stop)):
        sums = total[np.uint32(output[tree])]
        for row in range(len(X)):
            node = roots[tree]
            for depth in range(depths[tree]):
                x = X[row, links[node, 3]]
                node = links[node, np.uint8((x > threshold[node]) + 2 * (x != x))]
                if depth >= _BLIND_DEPTH and links[node, 0] == node:
                    break
            sums[np.uint64(first + row)] += value[node]


@borrowing()
def _sweep_trees(
    codes: np.ndarray,
    size: int,
    steps: np.ndarray,
    first_step: np.ndarray,
    leaf_values: np.ndarray,
    output: np.ndarray,
    start: int,
    stop: int,
    total: np.ndarray,
    first: int,
    leaves: np.ndarray,
) -> None:
    for top in range(0, size, LANES):
        for tree in range(start, stop):
            sweep(codes, top, steps[first_step[tree] : first_step[tree + 1]], leaves)
            values = leaf_values[first_step[tree] + tree :]
            sums = total[output[tree], first + top : first + min(top + LANES, size)]
            for i in range(len(sums)):
                sums[i] += values[leaves[i]]
