"""The linear, neighbour and support vector methods against scikit-learn's, and their growth."""

import time

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import suite

PEERS = {
    "fisher": (50_000, LinearDiscriminantAnalysis()),
    "knn": (10_000, KNeighborsClassifier(20)),
    "svm": (4_000, make_pipeline(MinMaxScaler((-1, 1)), SVC(gamma=0.25))),
}


def shifted_gaussians(n_events, n_variables):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_events)
    train, test = rng.normal(size=(2, n_events, n_variables)) + 1.5 * y[:, None] / n_variables**0.5
    return train, y, test


def fit_and_score(model, train, y, test):
    start = time.perf_counter()
    model.fit(train, y).predict(test)
    return time.perf_counter() - start


def compiled(preset, n_variables):
    model = suite.book(preset, n_jobs=1)
    fit_and_score(model, *shifted_gaussians(300, n_variables))
    return model


@pytest.mark.parametrize("n_variables", [4, 200])
@pytest.mark.parametrize("preset", PEERS)
def test_no_slower_than_scikit_learn(benchmark, preset, n_variables):
    n_events, peer = PEERS[preset]
    sample = shifted_gaussians(n_events, n_variables)
    with threadpool_limits(1):
        benchmark.pedantic(fit_and_score, (compiled(preset, n_variables), *sample), rounds=2)
        peer_seconds = min(fit_and_score(peer, *sample) for _ in range(2))
    benchmark.extra_info["ratio"] = ratio = peer_seconds / benchmark.stats["min"]
    assert ratio > 1


@pytest.mark.parametrize("preset", ["fisher", "hmatrix", "likelihood", "knn", "pders"])
def test_ten_times_the_events_is_far_from_a_hundred_times_the_time(benchmark, preset):
    model = compiled(preset, 4)
    tenth = fit_and_score(model, *shifted_gaussians(100_000, 4))
    benchmark.pedantic(fit_and_score, (model, *shifted_gaussians(1_000_000, 4)), rounds=1)
    benchmark.extra_info["growth"] = growth = benchmark.stats["min"] / tenth
    assert growth < 25
