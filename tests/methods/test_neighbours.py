import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import suite
from suite.errors import StudyError
from suite.methods.kdtree import LEAF_SIZE, build_tree, spatial_order
from suite.methods.knn import KNN
from suite.methods.pders import PDERS
from suite.methods.reference import keep_events
from tests.methods.tmva_toy import TMVA_SCORES, toy, toy_scores


def naive_shares(distances, counts, k):
    """For each query, the part of each event that is among the first k places."""
    shares = np.zeros(distances.shape)
    for share, distance in zip(shares, distances, strict=True):
        order = np.argsort(distance)
        last = distance[order][np.cumsum(counts[order]).searchsorted(min(k, counts.sum()))]
        tied = np.isclose(distance, last, rtol=1e-9, atol=0)
        inside = (distance < last) & ~tied
        share[:] = inside + tied * min((k - counts[inside].sum()) / counts[tied].sum(), 1)
    return shares


@pytest.mark.parametrize("cube", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_the_search_finds_what_sorting_does(seed, cube):
    rng = np.random.default_rng(seed)
    n, d = [1, 5, 64, 65, 700, 3000][seed % 6], rng.choice([1, 3, 4, 7, 13, 40])
    k, grid = rng.choice([1, 7, 200]), [1, 16][seed // 12]
    # On a grid the arithmetic is exact, and ties and identical events abound.
    X, queries = np.split(np.rint(grid * rng.normal(size=(n + 40, d))) / grid, [n])
    counts, target = rng.integers(1, 4, n), rng.normal(size=n)
    events = keep_events(X, target, np.ones(n), counts, np.zeros(d), np.ones(d), cube)
    votes = events.vote(queries, lambda _, near: near.share * (1 + near.distance2), 1, k=k)
    shares = naive_shares(cdist(queries, X, "chebyshev" if cube else "euclidean"), counts, k)
    factors = shares * (1 + cdist(queries, X, "sqeuclidean"))
    np.testing.assert_allclose(votes, factors @ np.c_[np.ones(n), target], rtol=1e-4, atol=1e-3)


def test_far_outliers_do_not_hide_neighbours_from_the_matrix_product():
    rng = np.random.default_rng(0)
    X, y = np.rint(16 * rng.normal(size=(600, 30))) / 16, rng.integers(2, size=600)
    X[::3, 0] = -99_999
    scores = KNN(n_neighbors=5, scale_fraction=0).fit(X[:500], y[:500]).decision_function(X[500:])
    shares = naive_shares(cdist(X[500:], X[:500]), np.ones(500), 5)
    np.testing.assert_allclose(scores, shares @ y[:500] / 5, atol=1e-6)


def test_the_leaves_of_the_tree_do_not_overlap():
    points = np.random.default_rng(0).uniform(size=(100 * LEAF_SIZE + 5, 4)).astype(np.float32)
    tree = build_tree(points[spatial_order(points)])
    leaves = slice(128, 128 + 101)
    assert 0.5 < np.prod(tree.upper[leaves] - tree.lower[leaves], axis=1).sum() < 1


@pytest.mark.parametrize(
    ("booking", "options"), [("KNN", {}), ("KNN Kernel=Poln", {"kernel": "polynomial"})]
)
def test_knn_scores_equal_tmvas(booking, options):
    np.testing.assert_allclose(toy_scores(suite.book("knn", **options)), TMVA_SCORES[booking], 0.01)


def test_multiclass_and_regression_equal_scikit_learns():
    X = toy()[0].astype(float)
    train, test, target = X[:3000], X[3000:3100], X[:3000] @ [1, 2, 3] + X[1000:, 0]
    classes = np.digitize(target, [4, 8])
    ours = KNN(scale_fraction=0).fit(train, classes).decision_function(test)
    theirs = KNeighborsClassifier(20).fit(train, classes).predict_proba(test)
    np.testing.assert_allclose(ours, theirs)
    ours = KNN(scale_fraction=0, task="regression").fit(train, target).predict(test)
    np.testing.assert_allclose(ours, KNeighborsRegressor(20).fit(train, target).predict(test))


def test_the_gaussian_vote_uses_the_neighbours_own_spread():
    X, y = np.c_[[-1.0, 2, 50]], [1, 0, 0]
    model = KNN(n_neighbors=2, kernel="gauss", sigma_factor=2).fit(X, y)
    votes = np.exp(-np.array([1, 4]) / (2 * 2.5 * 2**2))
    assert model.decision_function([[0]])[0] == pytest.approx(votes[0] / votes.sum())


@pytest.mark.parametrize("kernel", ["gauss", "polynomial"])
def test_a_single_neighbour_decides_whatever_the_kernel(kernel):
    X, y, _ = toy()
    model = KNN(n_neighbors=1, kernel=kernel).fit(X, y)
    np.testing.assert_array_equal(model.decision_function(np.vstack([X, X + 1e-4])), np.tile(y, 2))


def test_weights_can_be_ignored():
    X, y, weight = toy()
    unweighted = KNN().fit(X, y).decision_function(X[:50])
    ignored = KNN(use_weights=False).fit(X, y, weight).decision_function(X[:50])
    np.testing.assert_array_equal(ignored, unweighted)


def test_trimming_keeps_equal_numbers_and_each_classs_weight():
    X, y, weight = toy()
    sums = KNN(trim=True).fit(X, y, weight).reference_.sums
    np.testing.assert_array_equal(np.count_nonzero(sums, axis=0), [1600, 1600])
    np.testing.assert_allclose(sums.sum(axis=0), np.bincount(y, weight))
    with pytest.raises(StudyError, match="no classes"):
        suite.book("knn", trim=True, task="regression")


@pytest.mark.parametrize("kernel", ["box", "gauss", "teepee"])
@pytest.mark.parametrize(
    ("volume", "size"), [("adaptive", 1), ("rms", 2.5), ("minmax", 0.3), ("unscaled", 3)]
)
def test_pders_follows_its_formula(volume, size, kernel):
    X, y, _ = toy()
    X, y, queries = X[:2000].astype(float), np.arange(2000) % 2, 0.5 * X[-100:].astype(float)
    X[y == 1] += 0.5
    rms = (X[y == 0].std(axis=0) + X[y == 1].std(axis=0)) / 2
    width = {"minmax": np.ptp(X, axis=0), "unscaled": 1}.get(volume, rms)
    offsets = np.abs(X - queries[:, None]) / width
    reach = offsets.max(axis=2)
    half_side = np.sort(reach)[:, 149:150] if volume == "adaptive" else size / 2
    d = np.sqrt(np.mean(offsets**2, axis=2)) / half_side
    factors = (reach <= half_side) * {"gauss": np.exp(-(d**2) / 0.18), "teepee": 1 - d}.get(
        kernel, 1
    )
    model = PDERS(volume=volume, volume_size=size, kernel=kernel, gauss_sigma=0.3).fit(X, y)
    expected = factors @ y / factors.sum(axis=1)
    margin = np.abs(reach / half_side - 1)
    clear = ~np.any((margin > 0) & (margin < 1e-5), axis=1)  # so near a face counts as on it
    assert clear.sum() > 90
    np.testing.assert_allclose(model.decision_function(queries)[clear], expected[clear], atol=1e-6)


def test_an_adaptive_box_is_filled_by_weight():
    X, y = np.c_[np.arange(1.0, 9)], [1, 0, 1, 0, 1, 0, 1, 0]
    model = PDERS(n_events=4).fit(X, y, [2.5, 1.5, 0.5, 0.5, 0.5, 1, 0.5, 1])
    assert model.decision_function([[0]])[0] == pytest.approx(2.5 / 4)


def test_an_empty_box_is_undecided():
    X, y, weight = toy()
    far = [[100, 100, 100]]
    assert PDERS(volume="rms").fit(X, y, weight).decision_function(far)[0] == 0.5
    regression = PDERS(volume="rms", task="regression").fit(X, X[:, 0], weight)
    assert regression.predict(far)[0] == pytest.approx(np.average(X[:, 0], weights=weight))
    assert regression.score(X[:200], X[:200, 0]) > 0.7
