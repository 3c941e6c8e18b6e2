"""Growing one tree: which node is cut next, and what has to be worked out for that.

    PREPARE the events → FILL the root's histograms → SEARCH them for its best cut;
    while a leaf has a cut worth making: PARTITION its events → FILL → SEARCH, for its children.

The leader decides each stage, and its tasks are shared. Leaf-wise growth takes the best cut first.
Level-wise growth makes every cut in the end, so it goes depth first, which keeps few histograms.
"""

import numpy as np

from suite.methods.trees.chance import choose_variables, random_bits
from suite.methods.trees.gradients import prepare_shard, scales_fit, unpack
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.routing import collect_leaf_values, partition, record_step
from suite.methods.trees.searching import fill_part, search_slice
from suite.methods.trees.teamwork import await_all, await_task, finish_and_claim, post
from suite.methods.trees.workspace import NONE, SPARE_HISTOGRAMS, Loss, Record, Workspace

_PREPARE, _PARTITION, _FILL, _SEARCH = range(4)
_LEAST_QUANTA = 8  # of h in a leaf; fewer would be mostly rounding
_LEAST_SHARED_EVENTS = 2000  # below which handing work over costs more than doing it
_LEAST_PART_EVENTS = 3000  # that pay for adding up a histogram of their own


@borrowing()
def take_part(work: Workspace, thread: int) -> None:
    """As thread 0, grow a tree into `work.nodes`. As any other, help with every tree of the fit."""
    state, signals = work.state[0], work.signals
    if thread == 0:
        collect_leaf_values(work.nodes[: state.n_nodes], work.leaf_values)
        state.stage, state.is_shared = _PREPARE, True
    n_tasks = len(work.shards)
    while n_tasks:
        task, is_shared = 0, True
        if thread == 0:
            is_shared = state.is_shared and len(work.shards) > 1
            if is_shared:
                post(signals, n_tasks)
        else:
            task = await_task(signals)
            if not task:
                return
        while True:
            if state.stage == _PREPARE:
                prepare_shard(work, task, thread)
            elif state.stage == _PARTITION:
                _partition_shard(
                    work.nodes, state.parent, task, work.columns, work.rows, work.spans
                )
            elif state.stage == _FILL:
                fill_part(work, task)
            else:
                search_slice(work, task)
            task = finish_and_claim(signals) if is_shared else (task + 1) % n_tasks
            if not task:
                break
        if thread == 0:
            await_all(signals)
            n_tasks = _next_stage(work)


@borrowing(inner=True)
def _next_stage(work: Workspace) -> int:
    """Set the stage that follows the one just done. Return its number of tasks: 0 at the end."""
    state, nodes = work.state[0], work.nodes
    if state.stage == _PREPARE:
        state.pending_output = NONE
        if not scales_fit(work.totals, state):
            return len(work.shards)
        _plant_root(nodes[0], work.shards, work.free, state)
    if state.stage in (_PREPARE, _PARTITION):
        n_events = _order_children(nodes, work.spans, work.free, work.wanted, state)
        can_divide = state.subtracts or state.larger == NONE
        n_parts = min(n_events // _LEAST_PART_EVENTS, state.most_parts) if can_divide else 1
        state.n_parts = max(n_parts, 1)
        state.is_shared = not state.by_column or n_events > _LEAST_SHARED_EVENTS
        if n_parts > 1:
            state.stage = _FILL
            return n_parts
    if state.stage != _SEARCH:
        state.stage = _SEARCH
        return len(work.slices)
    for side in range(1 if state.larger == NONE else 2):
        index = state.larger if side else state.smaller
        if _adopt_best_cut(nodes[index], work.cuts[side], state):
            work.waiting[state.n_waiting] = index
            state.n_waiting += 1
        if nodes[index].gain == 0 or nodes[index].depth + 1 == state.max_depth:
            _release_histogram(nodes[index], work.free, state)
    while state.n_waiting and state.n_nodes < 2 * state.max_leaves - 1:
        state.parent = _take_waiting(nodes, work.waiting, state)
        if _cut(nodes, work.steps, state):
            state.stage = _PARTITION
            state.is_shared = _count_events(work.spans[state.parent]) > _LEAST_SHARED_EVENTS
            return len(work.shards)
        _release_histogram(nodes[state.parent], work.free, state)
    return 0


@borrowing(inner=True)
def _plant_root(root: Record, shards: np.ndarray, free: np.ndarray, state: Record) -> None:
    sums = 0
    for shard in range(len(shards)):
        sums += shards[shard, 2]
    _, h, count = unpack(sums, state)
    least_h = max(state.min_hessian / state.h_quantum, np.float64(_LEAST_QUANTA))
    if state.loss == Loss.EXPONENTIAL:  # h is a weight, and the limit on size holds for it too
        least_h = max(state.min_node_fraction * h, 1.0)
    state.least_h = np.ceil(min(least_h, 2.0**31 - 1))
    least_count = max(state.min_node_fraction * count, state.min_node_events * state.count_scale)
    state.least_count = np.ceil(least_count)
    for place in range(len(free)):
        free[place] = SPARE_HISTOGRAMS + len(free) - 1 - place
    state.n_free, state.n_waiting, state.n_nodes, state.parent = len(free), 0, 1, NONE
    _start_node(root, sums, np.int64(0), state)


@borrowing(inner=True)
def _start_node(node: Record, sums: int, depth: int, state: Record) -> None:
    g, h, count = unpack(sums, state)
    node.sums, node.g, node.h = sums, g * state.g_quantum, h * state.h_quantum
    node.depth, node.left, node.histogram, node.leaf = depth, NONE, 0, 0
    node.feature, node.bin, node.missing_left, node.gain, node.value = 0, 0, False, 0.0, 0.0
    is_pure = state.loss == Loss.EXPONENTIAL and max(g, h - g) >= state.max_node_purity * h
    node.is_open = (
        (depth < state.max_depth)
        & (state.n_nodes < 2 * state.max_leaves - 1)
        & (h >= 2 * state.least_h)
        & (count >= 2 * state.least_count)
        & (not is_pure)
    )


@borrowing(inner=True)
def _count_events(spans: np.ndarray) -> int:
    n_events = 0
    for shard in range(len(spans)):
        n_events += spans[shard, 1] - spans[shard, 0]
    return n_events


@borrowing(inner=True)
def _order_children(
    nodes: np.ndarray, spans: np.ndarray, free: np.ndarray, wanted: np.ndarray, state: Record
) -> int:
    """Give the newest nodes their histograms and variables. Return the size of the smaller."""
    state.smaller, state.larger, state.subtracts = 0, NONE, False
    if state.parent != NONE:
        parent = nodes[state.parent]
        is_right = _count_events(spans[parent.left]) > _count_events(spans[parent.left + 1])
        state.smaller, state.larger = parent.left + is_right, parent.left + 1 - is_right
        state.subtracts = parent.histogram >= SPARE_HISTOGRAMS
        nodes[state.larger].histogram = parent.histogram
    for side in range(1 if state.larger == NONE else 2):
        index = state.larger if side else state.smaller
        if not (side and state.subtracts):
            nodes[index].histogram = side
            if state.n_free:
                state.n_free -= 1
                nodes[index].histogram = free[state.n_free]
        if state.node_variables:
            seed = random_bits(state.seed, -1 - index)
            choose_variables(wanted[side], state.node_variables, state.poisson_variables, seed)
    return _count_events(spans[state.smaller])


@borrowing(inner=True)
def _release_histogram(node: Record, free: np.ndarray, state: Record) -> None:
    if node.histogram >= SPARE_HISTOGRAMS:
        free[state.n_free] = node.histogram
        state.n_free += 1
        node.histogram = 0


@borrowing(inner=True)
def _adopt_best_cut(node: Record, cuts: np.ndarray, state: Record) -> bool:
    """Of equal cuts, that on the first variable wins."""
    if not node.is_open:
        return False
    best = 0
    for variable in range(len(cuts)):
        if cuts[variable].gain > cuts[best].gain:
            best = variable
    cut = cuts[best]
    if not cut.gain > state.min_gain:
        return False
    node.feature, node.bin, node.missing_left = best, cut.bin, cut.missing_left
    node.gain, node.left_sums = cut.gain, cut.left_sums
    return True


@borrowing(inner=True)
def _take_waiting(nodes: np.ndarray, waiting: np.ndarray, state: Record) -> int:
    state.n_waiting -= 1
    last = best = state.n_waiting
    for place in range(last if state.leaf_wise else 0):
        if nodes[waiting[place]].gain > nodes[waiting[best]].gain:
            best = place
    index, waiting[best] = waiting[best], waiting[last]
    return index


@borrowing(inner=True)
def _cut(nodes: np.ndarray, steps: np.ndarray, state: Record) -> bool:
    """Give the parent its children, and say whether either may be cut in turn."""
    parent = nodes[state.parent]
    parent.left = state.n_nodes
    state.n_nodes += 2
    left, right = nodes[parent.left], nodes[parent.left + 1]
    _start_node(left, parent.left_sums, parent.depth + 1, state)
    _start_node(right, parent.sums - parent.left_sums, parent.depth + 1, state)
    record_step(nodes, parent, steps)
    return left.is_open or right.is_open


@borrowing(inner=True)
def _partition_shard(
    nodes: np.ndarray,
    index: int,
    shard: int,
    columns: np.ndarray,
    rows: np.ndarray,
    spans: np.ndarray,
) -> None:
    node = nodes[index]
    start, stop, side = spans[index, shard, 0], spans[index, shard, 1], node.depth & 1
    codes = columns[node.feature]
    middle = start + partition(node, codes, rows[side, start:stop], rows[1 - side, start:stop])
    spans[node.left, shard, 0], spans[node.left, shard, 1] = start, middle
    spans[node.left + 1, shard, 0], spans[node.left + 1, shard, 1] = middle, stop
