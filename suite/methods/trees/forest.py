"""A sum of decision trees as flat arrays: what our methods grow, and what others' are read into."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from suite.methods.stored import stored
from suite.methods.trees.scoring import Scorer

_NODE_DTYPES = {
    "feature": np.int32,
    "threshold": np.float64,
    "left": np.int32,
    "right": np.int32,
    "value": np.float64,
    "missing_left": np.bool_,
    "cover": np.float32,
    "purity": np.float32,
}


class Tree(NamedTuple):
    """Arrays with an entry for each node. The root is node 0; the rest are in any order.

    An event goes to node `left` if `x[feature] <= threshold`, else to `right`; a NaN goes left if
    `missing_left`, as by default. A leaf has `left == -1`, and adds `value` to the score `output`.
    """

    feature: Any
    threshold: Any
    left: Any
    right: Any
    value: Any
    missing_left: Any = None
    output: int = 0
    # For display alone: the node's share of the tree's training weight, and the signal's in that.
    cover: Any = None
    purity: Any = None


@stored
class Forest:
    """The arrays of `Tree`, end to end. Tree t has nodes `starts[t]` to `starts[t + 1]`."""

    starts: np.ndarray
    output: np.ndarray
    base_score: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    missing_left: np.ndarray
    cover: np.ndarray | None = None
    purity: np.ndarray | None = None

    @classmethod
    def from_trees(cls, trees: Sequence[Tree], base_score: ArrayLike = 0.0) -> Self:
        """`base_score` is where the sum starts: one number, or one for each output."""
        trees = [
            tree._replace(missing_left=np.ones(len(tree.left)))
            if tree.missing_left is None
            else tree
            for tree in trees
        ]
        columns = {name: [getattr(tree, name) for tree in trees] for name in _NODE_DTYPES}
        joined = {
            name: np.concatenate([[], *parts])
            for name, parts in columns.items()
            if all(part is not None for part in parts)
        }
        sizes, outputs = [len(tree.left) for tree in trees], [tree.output for tree in trees]
        return cls.from_nodes(sizes, outputs, base_score, **joined)

    @classmethod
    def from_nodes(
        cls, sizes: ArrayLike, outputs: ArrayLike, base_score: ArrayLike, **nodes: np.ndarray
    ) -> Self:
        """As `from_trees`, for arrays that are already joined."""
        output = np.array(outputs, np.int32)
        base = np.array(base_score, np.float64, ndmin=1)
        return cls(
            starts=np.append(0, np.cumsum(sizes)).astype(np.int64),
            output=output,
            base_score=base.repeat(output.max(initial=0) + 1) if len(base) == 1 else base,
            **{name: column.astype(_NODE_DTYPES[name]) for name, column in nodes.items()},
        )

    @property
    def n_trees(self) -> int:
        return len(self.output)

    def tree(self, index: int) -> Tree:
        index = range(self.n_trees)[index]
        nodes = slice(self.starts[index], self.starts[index + 1])
        columns = {name: getattr(self, name) for name in _NODE_DTYPES}
        present = {name: column[nodes] for name, column in columns.items() if column is not None}
        return Tree(**present, output=int(self.output[index]))

    def score(self, X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """One number for each row of a C-ordered float array, or one for each output."""
        return self._scorer.score(X, n_jobs)

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        """(rounds, score) at up to `most` points. A round is one tree for each output."""
        n_outputs = len(self.base_score)
        n_rounds = -(-self.n_trees // n_outputs)
        # Closer together early on, where the score changes fastest.
        spaced = (
            np.linspace(n_rounds**0.5, 1, most) ** 2 if most < n_rounds else range(n_rounds + 1)
        )
        rounds = sorted({round(point) for point in spaced} - {0})
        stops = [min(count * n_outputs, self.n_trees) for count in rounds]
        return zip(rounds, self._scorer.staged_score(X, stops), strict=True)

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self)


def threshold_below(cut: ArrayLike) -> np.ndarray:
    """The threshold that sends x right just if `float32(x) >= cut`, as TMVA and XGBoost do."""
    cut = np.asarray(cut, np.float32)
    with np.errstate(over="ignore"):
        below = np.nextafter(cut, np.float32(-np.inf))
        middle = below.astype(np.float64) / 2 + cut.astype(np.float64) / 2
        return np.where(middle.astype(np.float32) < cut, middle, np.nextafter(middle, -np.inf))


def float32_cut(threshold: ArrayLike) -> np.ndarray:
    """The cut for which a float32 `x >= cut` just if `x > threshold`."""
    threshold = np.asarray(threshold, np.float64)
    with np.errstate(over="ignore"):
        near = threshold.astype(np.float32)
        return np.where(near > threshold, near, np.nextafter(near, np.float32(np.inf)))
