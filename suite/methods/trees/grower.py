"""What a method calls: a `Grower` holds the binned events, and grows one tree after another."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import pdtr

from suite.methods.trees.binning import Bins, bin_events
from suite.methods.trees.codes import MISSING, MOST_SWEPT_LEAVES
from suite.methods.trees.forest import Forest
from suite.methods.trees.growing import take_part
from suite.methods.trees.intrinsics import LANES
from suite.methods.trees.teamwork import helpers, new_signals
from suite.methods.trees.workspace import (
    BLOCK,
    CUT,
    HISTOGRAM_LENGTH,
    NODE,
    NONE,
    SPARE_HISTOGRAMS,
    STATE,
    Criterion,
    Loss,
    Workspace,
)
from suite.threads import available_cores, thread_count

_MOST_COUNT_BITS = 20
_MOST_HISTOGRAM_BYTES = 2**29  # beyond which both children are filled from their events
_LEAST_VALUES = 20_000  # events times variables that keep a thread busy


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How each tree is grown. The methods' options of the same names explain them."""

    criterion: Criterion = Criterion.NEWTON
    max_depth: int | None = None
    max_leaves: int | None = None
    max_bins: int = MISSING
    l2: float = 0.0
    min_hessian: float = 0.0
    min_gain: float = 0.0
    row_fraction: float = 1.0
    column_fraction: float = 1.0
    # TMVA's rules. They need the number of events in each node, which `min_node_events` asks for.
    min_node_events: int = 0
    min_node_fraction: float = 0.0
    max_node_purity: float = 1.0
    n_cuts: int | None = None
    bagged_fraction: float | None = None
    node_variables: int | None = None
    poisson_variables: bool = False


class Grower:
    """`margin`, float32 and one row for each output, is the sum of the trees for each event."""

    def __init__(
        self,
        X: np.ndarray,
        label: np.ndarray,
        weight: np.ndarray,
        margin: np.ndarray,
        loss: Loss,
        rules: Rules,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        n_threads = min(thread_count(n_jobs), max(X.size // _LEAST_VALUES, 1))
        bins = bin_events(X, weight, rules.max_bins, rng, n_threads)
        self._edges, self._rng = bins.edges, rng
        self._n_columns = max(round(rules.column_fraction * X.shape[1]), 1)
        self._work = _workspace(bins, label, weight, margin, loss, rules, n_threads)
        self._node_bytes = self._work.nodes.view(np.uint8)
        self._seed = int(rng.integers(2**32))
        self._kept: list[bytes] = []
        self._outputs: list[int] = []
        self.state = self._work.state[0]

    @contextmanager
    def threads(self) -> Iterator[None]:
        """The block in which `grow` has its helpers."""
        with helpers(partial(take_part, self._work), self._work.signals, len(self._work.scratch)):
            yield

    def grow(self, output: int = 0) -> np.ndarray:
        """The nodes of a new tree, valid until the next. Set their values, then `keep` them."""
        wanted = self._work.wanted
        if self._n_columns < wanted.shape[1]:
            wanted[:] = self._rng.permutation(wanted.shape[1]) < self._n_columns
        self._seed = (1664525 * self._seed + 1013904223) % 2**32
        self.state["seed"], self.state["output"] = self._seed, output
        take_part(self._work, 0)
        return self._work.nodes[: self.state["n_nodes"]]

    def keep(self, boost: bool = True) -> None:
        """Keep the tree. With `boost`, it is added to the margins as the next `grow` begins."""
        self._kept.append(self._node_bytes[: self.state["n_nodes"] * NODE.itemsize].tobytes())
        self._outputs.append(self.state["output"])
        if boost:
            self.state["pending_output"] = self.state["output"]
            self.state["pending_seed"] = self._seed

    def kept_nodes(self, n_trees: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The nodes of the first trees, end to end, and how many each tree has."""
        kept = self._kept[:n_trees]
        sizes = np.array([len(tree) // NODE.itemsize for tree in kept], np.intp)
        return np.frombuffer(bytearray().join(kept), NODE), sizes

    def forest(
        self, nodes: np.ndarray, sizes: np.ndarray, base_score: ArrayLike, **columns: np.ndarray
    ) -> Forest:
        """Of the `kept_nodes`, with real thresholds. `columns` holds at least their `value`."""
        is_cut = nodes["left"] != NONE
        return Forest.from_nodes(
            sizes,
            self._outputs[: len(sizes)],
            base_score,
            feature=np.where(is_cut, nodes["feature"], NONE),
            threshold=np.where(is_cut, self._edges[nodes["feature"], nodes["bin"]], 0),
            left=nodes["left"],
            right=nodes["left"] + is_cut,
            missing_left=nodes["missing_left"] & is_cut,
            **columns,
        )


def _workspace(
    bins: Bins,
    label: np.ndarray,
    weight: np.ndarray,
    margin: np.ndarray,
    loss: Loss,
    rules: Rules,
    n_threads: int,
) -> Workspace:
    """Arrays that are sized for the worst case are left empty, and take memory only once used."""
    n_groups, n_events, n_words = bins.groups.shape
    n_variables, width = len(bins.n_bins), 4 * n_words
    n_blocks = -(-n_events // BLOCK)
    if n_threads > 2:  # helpers spin, so more of them than cores would only be in the way
        n_threads = min(n_threads, max(available_cores(), 2))
    n_threads = min(n_threads, n_blocks) if n_groups == 1 else n_threads
    ends = np.minimum(np.arange(n_threads + 1) * n_blocks // n_threads * BLOCK, n_events)

    states = _initial_state(weight, n_variables, loss, rules)
    state = states[0]
    state["most_parts"] = n_threads if n_groups < 4 * n_threads else 1
    n_leaves = int(state["max_leaves"])
    n_kept = n_leaves if state["leaf_wise"] else min(state["max_depth"], 64) + 1
    shape = (n_groups * width, HISTOGRAM_LENGTH)
    n_kept = min(n_kept, _MOST_HISTOGRAM_BYTES // (8 * math.prod(shape)))
    if state["node_variables"]:  # a child's variables are not its parent's
        n_kept = 0
    return Workspace(
        state=states,
        signals=new_signals(),
        columns=bins.columns,
        groups=bins.groups,
        n_bins=bins.n_bins,
        label=np.require(label, np.int32, ["C", "W"]),
        weight=np.require(weight, np.float64, ["C", "W"]),
        margin=margin,
        normaliser=np.empty((2, n_events if loss == Loss.SOFTMAX else 0), np.float32),
        packed=np.empty(n_events, np.int64),
        rows=np.empty((2, n_events), np.uint32),
        bag_limits=_bag_limits(rules),
        totals=np.empty((n_blocks, 2)),
        shards=np.column_stack([ends[:-1], ends[1:], ends[1:] * 0]),
        nodes=np.zeros(2 * n_leaves, NODE),
        spans=np.empty((2 * n_leaves, n_threads, 2), np.int64),
        steps=np.empty((MOST_SWEPT_LEAVES - 1, 4), np.int32),
        leaf_values=np.empty(MOST_SWEPT_LEAVES, np.float32),
        waiting=np.empty(n_leaves + 1, np.int32),
        histograms=np.empty((SPARE_HISTOGRAMS + n_kept + state["most_parts"], *shape), np.int64),
        free=np.empty(n_kept, np.int32),
        slices=_slices(n_variables, width, n_threads),
        wanted=np.ones((2, n_variables), np.bool_),
        cuts=np.zeros((2, n_variables), CUT),
        scratch=np.empty((n_threads, 3, BLOCK + 16), np.float32),
        integers=np.empty((n_threads, BLOCK), np.uint32),
        leaves=np.empty((n_threads, LANES + 64), np.uint8),
    )


def _initial_state(weight: np.ndarray, n_variables: int, loss: Loss, rules: Rules) -> np.ndarray:
    states, n_events = np.zeros(1, STATE), len(weight)
    state = states[0]
    for name in {field.name for field in fields(rules)} & set(STATE.fields or ()):
        state[name] = min(getattr(rules, name) or 0, 2**62)
    state["max_depth"] = min(rules.max_depth or n_events, n_events)
    most_leaves = min(2 ** min(int(state["max_depth"]), 32), n_events)
    state["max_leaves"] = min(rules.max_leaves or most_leaves, most_leaves)
    state["leaf_wise"] = state["max_leaves"] < most_leaves
    state["n_cuts"] = rules.n_cuts or MISSING
    if state["node_variables"] >= n_variables and not rules.poisson_variables:
        state["node_variables"] = 0
    state["by_column"] = state["node_variables"] or rules.column_fraction < 0.4
    state["loss"], state["pending_output"] = loss, NONE

    heaviest = max(weight.max(), -weight.min())
    state["weight_unit"] = math.ldexp(1, min(-math.frexp(heaviest)[1], 900))
    state["g_scale"] = state["h_scale"] = state["negative_sign"] = 1
    if rules.min_node_events:
        expected = n_events * (rules.bagged_fraction or 1)
        bits = int(expected + 10 * math.sqrt(4 * expected) + 64).bit_length()
        state["count_bits"] = min(bits, _MOST_COUNT_BITS)
        state["count_scale"] = 2.0 ** (state["count_bits"] - bits)
    state["sum_bits"] = (64 - state["count_bits"]) // 2
    return states


def _bag_limits(rules: Rules) -> np.ndarray:
    """The cumulative distribution of an event's number of copies, in 32 bits."""
    if rules.bagged_fraction:
        below = pdtr(np.arange(64), rules.bagged_fraction)
        below = below[: np.searchsorted(below, 1 - 1e-5) + 1]
    else:
        below = np.array([1 - rules.row_fraction] if rules.row_fraction < 1 else [])
    return (below * (2**32 - 1)).astype(np.uint32)


def _slices(n_variables: int, width: int, n_threads: int) -> np.ndarray:
    """Whole groups, or halves or quarters of them if there would be too few to go round."""
    size = width
    while size > 4 and -(-n_variables // size) < n_threads:
        size = 8 if size == 16 else 4
    firsts = np.arange(0, n_variables, size)
    return np.column_stack([firsts, np.minimum(firsts + size, n_variables)])
