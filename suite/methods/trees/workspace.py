"""Everything that the training kernels read and write, with its dtypes, in one place."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

Record = Any  # one element of a structured array, whose fields a kernel reads as attributes

BLOCK = 1024  # events whose gradients are worked out together, within the first-level cache
GROUP = 16  # variables whose histograms are filled together, within the same cache
HISTOGRAM_LENGTH = 264  # 256 codes and a cache line, so that variables use different cache sets
SPARE_HISTOGRAMS = 2  # for nodes whose histograms are not kept; they are numbers 0 and 1
NONE = -1


class Loss(IntEnum):
    LOGISTIC = 0
    SOFTMAX = 1
    SQUARED = 2
    EXPONENTIAL = 3


class Criterion(IntEnum):
    NEWTON = 0
    GINI = 1
    CROSS_ENTROPY = 2
    SIGNIFICANCE = 3
    MISCLASSIFICATION = 4


def _record(**fields: type) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


# `sums` are packed: see `gradients`.
CUT = _record(gain=np.float64, left_sums=np.int64, bin=np.int32, missing_left=np.bool_)

NODE = _record(
    sums=np.int64,
    g=np.float64,
    h=np.float64,
    value=np.float64,  # the method sets it, once the tree is grown
    gain=np.float64,  # this and the next four are the node's best cut, made or not
    left_sums=np.int64,
    feature=np.int32,
    bin=np.uint8,
    missing_left=np.bool_,
    leaf=np.uint8,  # its name in a sweep
    is_open=np.bool_,  # whether it may be cut
    left=np.int32,  # NONE in a leaf; the right child is the next node
    depth=np.int32,
    histogram=np.int32,
)

STATE = _record(
    # Fixed for a fit; `grower.Rules` explains most.
    loss=np.int64,
    criterion=np.int64,
    max_depth=np.int64,
    max_leaves=np.int64,
    leaf_wise=np.bool_,
    l2=np.float64,
    min_hessian=np.float64,
    min_gain=np.float64,
    min_node_fraction=np.float64,
    min_node_events=np.float64,
    max_node_purity=np.float64,
    n_cuts=np.int64,
    node_variables=np.int64,
    poisson_variables=np.bool_,
    by_column=np.bool_,  # few variables are wanted, so each is histogrammed alone
    most_parts=np.int64,  # into which a node's events are divided to fill its histograms
    weight_unit=np.float64,  # brings the weights into float32's range
    count_bits=np.int64,
    sum_bits=np.int64,
    count_scale=np.float64,
    # Set for each tree.
    seed=np.uint32,
    output=np.int64,
    pending_output=np.int64,  # whose margins still lack the last tree, or NONE
    pending_seed=np.uint32,  # of the last tree's bag
    offset=np.float64,  # AdaBoost multiplies a weight by exp(offset - y F) ...
    negative_offset=np.float64,  # ... or a negative one by exp(negative_offset - negative_sign y F)
    negative_sign=np.float64,
    g_scale=np.float64,
    h_scale=np.float64,
    g_quantum=np.float64,
    h_quantum=np.float64,
    least_count=np.int64,  # this and the next are a node's limits, in quanta
    least_h=np.int64,
    # The progress of the tree.
    stage=np.int64,
    is_shared=np.bool_,
    n_nodes=np.int64,
    n_waiting=np.int64,
    n_free=np.int64,
    parent=np.int64,
    smaller=np.int64,
    larger=np.int64,
    subtracts=np.bool_,
    n_parts=np.int64,
)


class Workspace(NamedTuple):
    """The events are divided into shards, one for each thread; a node has a span of each shard."""

    state: np.ndarray  # STATE[1]
    signals: np.ndarray  # int64: the counters of `teamwork`
    # The events.
    columns: np.ndarray  # uint8[variable, event]: codes, for routing
    groups: np.ndarray  # uint32[group, event, word]: the same, four to a word, for histograms
    n_bins: np.ndarray  # int32[variable]
    label: np.ndarray  # int32[event]
    weight: np.ndarray  # float64[event]
    margin: np.ndarray  # float32[output, event]: the sum of the trees so far
    normaliser: np.ndarray  # float32[2, event]: of the softmax
    packed: np.ndarray  # int64[event]
    rows: np.ndarray  # uint32[2, event]: the events of the nodes at even and at odd depth
    bag_limits: np.ndarray  # uint32: an event has a copy for each that its random number exceeds
    totals: np.ndarray  # float64[block, 2]: Σ|g| and Σ|h|
    shards: np.ndarray  # int64[shard, 3]: first event, end, and packed sums
    # The tree.
    nodes: np.ndarray  # NODE[node]
    spans: np.ndarray  # int64[node, shard, 2]: its range of `rows`
    steps: np.ndarray  # int32[cut, 4]: for `sweep`
    leaf_values: np.ndarray  # float32[leaf]
    waiting: np.ndarray  # int32: leaves that have a cut worth making
    # The search.
    histograms: np.ndarray  # int64[number, variable, code]; the last ones hold parts
    free: np.ndarray  # int32: numbers of unused histograms
    slices: np.ndarray  # int64[task, 2]: ranges of variables
    wanted: np.ndarray  # bool[smaller or larger, variable]
    cuts: np.ndarray  # CUT[smaller or larger, variable]
    # Each thread's own.
    scratch: np.ndarray  # float32[thread, 3, BLOCK]
    integers: np.ndarray  # uint32[thread, BLOCK]
    leaves: np.ndarray  # uint8[thread, LANES]
