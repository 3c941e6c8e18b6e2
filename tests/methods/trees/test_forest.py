from dataclasses import replace

import numpy as np
import pytest

from suite.errors import DataError, StoreError
from suite.methods.trees.forest import Forest, Tree, float32_cut, threshold_below


def random_tree(rng, n_leaves, thresholds, output=0):
    """An uneven tree on three variables, with its nodes shuffled."""
    size = 2 * n_leaves - 1
    names = np.append(0, 1 + rng.permutation(size - 1))
    left, right, leaves = np.full(size, -1), np.full(size, -1), [0]
    for child in range(1, size, 2):
        parent = leaves.pop(rng.integers(len(leaves)))
        left[parent], right[parent] = names[child : child + 2]
        leaves += [left[parent], right[parent]]
    feature, threshold = rng.integers(3, size=size), rng.choice(thresholds, size)
    return Tree(
        feature, threshold, left, right, rng.normal(size=size), rng.random(size) < 0.5, output
    )


def naive_score(trees, base, X):
    total = np.tile(np.array(base, float), (len(X), 1))
    for tree in trees:
        for row, event in enumerate(X.astype(float)):
            node = 0
            while tree.left[node] >= 0:
                x = event[tree.feature[node]]
                goes_left = tree.missing_left[node] if np.isnan(x) else x <= tree.threshold[node]
                node = tree.left[node] if goes_left else tree.right[node]
            total[row, tree.output] += tree.value[node]
    return total.squeeze(axis=1) if len(base) == 1 else total


def stump(threshold):
    return Tree([0, -1, -1], [threshold, 0, 0], [1, -1, -1], [2, -1, -1], [0, -1.0, 1.0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("leaves", [(1, 2, 8, 5), (256, 200, 256, 256, 3, 250), (257, 600, 1)])
@pytest.mark.parametrize("base", [[0.5], [0.1, -2.0, 3.0]])
def test_batches_and_single_events_equal_a_naive_walk(dtype, leaves, base):
    rng = np.random.default_rng(len(leaves))
    thresholds = np.append(rng.normal(size=3000).astype(dtype), [np.inf, -np.inf] * 20)
    trees = [random_tree(rng, n, thresholds, i % len(base)) for i, n in enumerate(leaves)]
    X = rng.choice(np.append(thresholds, [np.nan] * 300), (300, 3)).astype(dtype)
    forest, expected = Forest.from_trees(trees, base), naive_score(trees, base, X)
    assert np.array_equal(forest.score(X), expected)
    assert np.array_equal(forest.score(X[7:8]), expected[7:8])


def test_threads_and_stages_end_at_the_same_score():
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, 6, rng.normal(size=50)) for _ in range(200)]
    forest, X = Forest.from_trees(trees, 1.0), rng.normal(size=(20_001, 3))
    stages = dict(forest.staged_score(X, 10))
    assert len(stages) == 10
    assert np.array_equal(stages[200], forest.score(X, n_jobs=3))
    some = sorted(stages)[3]
    assert np.array_equal(stages[some], Forest.from_trees(trees[:some], 1.0).score(X))


@pytest.mark.parametrize("n_events", [0, 1, 100])
@pytest.mark.parametrize("trees", [[], [Tree([-1], [0.0], [-1], [-1], [0.0])]])
def test_a_forest_without_cuts_is_constant(trees, n_events):
    score = Forest.from_trees(trees, 2.0).score(np.ones((n_events, 1)))
    assert score.tolist() == [2.0] * n_events


def test_a_float32_cut_is_reproduced_exactly_for_doubles():
    cuts = np.append(np.random.default_rng(0).normal(size=50), [0, 1, -1]).astype(np.float32)
    for cut in cuts:
        threshold = threshold_below(cut)
        x = np.array([cut, threshold, np.nextafter(threshold, 9), np.nextafter(threshold, -9)])
        score = Forest.from_trees([stump(threshold)]).score(x[:, None].copy())
        assert np.array_equal(score > 0, x.astype(np.float32) >= cut)
    assert np.array_equal(float32_cut(threshold_below(cuts)), cuts)


@pytest.mark.parametrize(
    "damage",
    [
        {"left": [0, -1, -1]},
        {"right": [3, -1, -1]},
        {"right": [1, -1, -1]},
        {"feature": [-2, -1, -1]},
        {"value": [0.0]},
        {"output": [1]},
        {"starts": [0, 5]},
    ],
)
def test_a_damaged_forest_is_refused(damage):
    arrays = {name: np.array(values) for name, values in damage.items()}
    with pytest.raises(StoreError, match="damaged"):
        replace(Forest.from_trees([stump(0.0)]), **arrays).score(np.ones((1, 1)))


def test_too_few_variables_are_refused():
    forest = Forest.from_trees([stump(0.0)._replace(feature=[4, -1, -1])])
    with pytest.raises(DataError, match="5 variables"):
        forest.score(np.ones((1, 2)))
