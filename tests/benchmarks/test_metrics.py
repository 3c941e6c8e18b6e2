"""The speed of the metrics against their peers, and the report's budgets of time and size."""

import timeit

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from suite.metrics import ks_test, roc_auc
from suite.reports import publish
from tests.reports.stores import HandMadeRun, blurred, gaussians

CURVE = {
    "stage_name": "trees",
    "stages": [1, 9, 99],
    "train": [0.6, 0.7, 0.8],
    "test": [0.6, 0.7, 0.7],
}


def speed_up(benchmark, ours, peer):
    benchmark.pedantic(ours, rounds=3)
    ratio = min(timeit.repeat(peer, number=1, repeat=2)) / benchmark.stats["min"]
    benchmark.extra_info["speed_up"] = ratio
    print(f"\n{benchmark.name}: {benchmark.stats['min']:.3f} s, {ratio:.1f} times the peer's speed")
    return ratio


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_weighted_auc_on_ten_million_events(benchmark, precision):
    rng = np.random.default_rng(0)
    y, weight = rng.integers(0, 2, 10**7), rng.lognormal(size=10**7)
    score, found = rng.normal(y).astype(precision), {}
    ratio = speed_up(
        benchmark,
        lambda: found.update(ours=roc_auc(y, score, weight)),
        lambda: found.update(peer=roc_auc_score(y, score, sample_weight=weight)),
    )
    assert found["ours"] == pytest.approx(found["peer"], abs=1e-11)
    assert ratio >= 5


def test_weighted_ks_against_scipys_unweighted(benchmark):
    rng = np.random.default_rng(0)
    (a, b), (w, v) = rng.normal(size=(2, 10**6)), rng.lognormal(size=(2, 10**6))
    assert speed_up(benchmark, lambda: ks_test(a, b, w, v), lambda: stats.ks_2samp(a, b)) >= 1


def study(folder, n_datasets, n_methods, n_events):
    sample = gaussians(n_events, ("a", "b", "c", "d"))
    run = HandMadeRun(folder, sample)
    for number in range(n_datasets):
        run.use(f"set {number}", sample)
        for method in range(n_methods):
            extras = {
                "learning_curve": CURVE if method % 2 else {},
                "importance": [[0.1, 0.01]] * 4,
            }
            run.add(f"family {method % 16}[{method}]", blurred(method / 20), 1 + method, **extras)
    return run.store


def test_a_report_of_the_default_size_renders_in_ten_seconds(benchmark, tmp_path):
    store = study(tmp_path, 4, 16, 20_000)
    benchmark.pedantic(publish, (store,), rounds=1)
    assert benchmark.stats["min"] < 10


@pytest.mark.parametrize("shape", [(5, 100), (50, 10)], ids=str)
def test_five_hundred_cells_take_under_15_mb(benchmark, tmp_path, shape):
    page = benchmark.pedantic(publish, (study(tmp_path, *shape, 4000),), rounds=1).page
    benchmark.extra_info["megabytes"] = page.stat().st_size / 1e6
    assert page.stat().st_size < 15e6


def test_the_page_does_not_grow_with_the_events(benchmark, tmp_path):
    small = publish(study(tmp_path / "small", 1, 3, 100_000)).page
    large = benchmark.pedantic(publish, (study(tmp_path / "large", 1, 3, 10**7),), rounds=1).page
    benchmark.extra_info["size_ratio"] = large.stat().st_size / small.stat().st_size
    assert large.stat().st_size <= small.stat().st_size
