import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import active_count

import numpy as np
import pytest

from suite.methods.bdt import BDT
from suite.methods.gbdt import GBDT
from suite.methods.trees import grower
from suite.methods.trees.chance import choose_variables
from suite.methods.trees.grower import Grower, Rules
from suite.methods.trees.intrinsics import borrowing
from suite.methods.trees.workspace import Loss


def events(n_events, n_variables, n_classes=2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_events, n_variables))
    y = np.digitize(X[:, 0] * X[:, 1] + X[:, -1] + rng.normal(size=n_events), range(n_classes - 1))
    X[rng.random(X.shape) < 0.05] = np.nan
    return X, y, rng.lognormal(size=n_events)


def scores(model, sample, n_jobs):
    return model.set_params(n_jobs=n_jobs).fit(*sample).decision_function(sample[0])


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (GBDT(n_estimators=8), (40_000, 18)),
        (GBDT(n_estimators=3, max_depth=None, max_leaves=300, row_fraction=0.6), (30_000, 7, 3)),
        (GBDT(n_estimators=4, column_fraction=0.7), (1500, 300)),
        (GBDT(n_estimators=4, column_fraction=0.2), (30_000, 20)),
        (BDT(n_estimators=8, bagged_fraction=0.5), (40_000, 6)),
        (BDT(n_estimators=4, boost="bagging", random_variables=3, max_depth=6), (30_000, 10)),
    ],
)
def test_one_seed_gives_one_model_on_any_threads(model, shape, monkeypatch):
    monkeypatch.setattr(grower, "available_cores", lambda: 5)
    sample, before = events(*shape), active_count()
    alone = scores(model, sample, 1)
    assert np.array_equal(scores(model, sample, 2), alone)
    assert np.array_equal(scores(model, sample, 5), alone)
    assert active_count() == before


def test_fits_in_several_python_threads_do_not_disturb_each_other():
    sample = events(20_000, 8)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: scores(GBDT(n_estimators=20), sample, 2), range(3)))
    alone = scores(GBDT(n_estimators=20), sample, 1)
    assert all(np.array_equal(result, alone) for result in results)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_child_forked_after_a_threaded_fit_can_fit():
    job = GBDT(n_estimators=5), events(20_000, 8), 2
    expected = scores(*job)
    context = multiprocessing.get_context("fork")
    child = context.Process(target=lambda: np.testing.assert_array_equal(scores(*job), expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_the_model_is_the_same_without_room_to_keep_histograms(monkeypatch):
    model, sample = GBDT(n_estimators=5, max_depth=None, max_leaves=40), events(5000, 4)
    expected = scores(model, sample, 1)
    for most_bytes in (0, 30_000):
        monkeypatch.setattr(grower, "_MOST_HISTOGRAM_BYTES", most_bytes)
        assert np.array_equal(scores(model, sample, 1), expected)


def grower_of(X, y, weight, rules):
    margin = np.zeros((1, len(y)), np.float32)
    return Grower(X, y, weight, margin, Loss.EXPONENTIAL, rules, np.random.default_rng(0), 1)


@pytest.mark.parametrize(("n_events", "tolerance"), [(1000, 1e-4), (1_200_000, 3e-3)])
def test_fixed_point_sums_keep_light_events_beside_a_heavy_one(n_events, tolerance):
    y = np.arange(n_events, dtype=np.int32) % 2
    weight = np.full(n_events, 1e-20)
    weight[0] *= n_events
    root = grower_of(y[:, None] * 1.0, y, weight, Rules(max_depth=1, min_node_events=1)).grow()[0]
    assert root["g"] == pytest.approx(weight @ y, rel=tolerance, abs=0)
    assert root["h"] == pytest.approx(weight.sum(), rel=tolerance, abs=0)


@pytest.mark.parametrize(
    ("options", "mean", "variance"),
    [
        ({"bagged_fraction": 0.5}, 0.5, 0.5),
        ({"bagged_fraction": 3}, 3, 3),
        ({"row_fraction": 0.3}, 0.3, 0.21),
    ],
)
def test_bags_are_poisson_or_binomial(options, mean, variance):
    X, y, _ = events(1000, 2)
    trees = grower_of(X, y, np.ones(1000), Rules(max_depth=1, min_node_events=1, **options))
    sizes = [trees.grow()["h"][0] for _ in range(1000)]
    assert np.mean(sizes) == pytest.approx(1000 * mean, rel=0.01)
    assert np.var(sizes) == pytest.approx(1000 * variance, rel=0.2)


def test_random_variables_are_drawn_evenly():
    @borrowing()
    def draw(wanted, count, is_mean):
        for seed in range(len(wanted)):
            choose_variables(wanted[seed], count, is_mean, seed)

    wanted = np.empty((5000, 20), bool)
    draw(wanted, 6, False)
    assert set(wanted.sum(axis=1)) == {6}
    assert wanted.mean(axis=0) == pytest.approx(0.3, abs=0.03)
    draw(wanted, 6, True)
    assert (wanted.sum(axis=1).mean(), wanted.sum(axis=1).var()) == pytest.approx((6, 6), rel=0.08)
