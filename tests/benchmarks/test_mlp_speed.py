"""The network against scikit-learn's, and the growth of its time and the cuts' with the sample."""

import time

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import suite


def events(n_events, n_variables, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_events, n_variables)).astype(np.float32)
    log_odds = 0.6 * X[:, :8].sum(axis=1) + 1.5 * (X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]))
    return X, log_odds + rng.logistic(size=n_events) > 0


def seconds_to_fit(model, X, y):
    start = time.perf_counter()
    with threadpool_limits(1):
        model.fit(X, y)
    return time.perf_counter() - start


def warmed_up(preset):
    suite.book(preset, n_jobs=1).fit(*events(500, 8, seed=2))
    return suite.book(preset, n_jobs=1)


@pytest.mark.parametrize(("n_events", "n_variables"), [(6000, 8), (100_000, 16), (20_000, 200)])
@pytest.mark.parametrize("preset", ["mlp", "mlp-deep"])
def test_fits_faster_than_scikit_learn_at_its_auc(benchmark, preset, n_events, n_variables):
    (X, y), (test, truth) = events(n_events, n_variables, 0), events(50_000, n_variables, 1)
    ours = warmed_up(preset)
    benchmark.pedantic(ours.fit, (X, y), rounds=2)
    layers, activation = ours.method_.layer_sizes_[1:-1].tolist(), ours.method_.activation
    peer = MLPClassifier(layers, activation, early_stopping=True, random_state=0)
    ratio = seconds_to_fit(peer, X, y) / benchmark.stats["min"]
    auc = roc_auc_score(truth, ours.decision_function(test))
    peer_auc = roc_auc_score(truth, peer.predict_proba(test)[:, 1])
    benchmark.extra_info.update(ratio=ratio, auc=auc, peer_auc=peer_auc)
    assert ratio > 1
    assert auc > peer_auc - 0.005


@pytest.mark.parametrize("preset", ["mlp", "cuts"])
def test_time_grows_no_faster_than_the_sample(benchmark, preset):
    X, y = events(1_000_000, 16, 0)
    model = warmed_up(preset)
    tenth = seconds_to_fit(model, X[:100_000], y[:100_000])
    benchmark.pedantic(model.fit, (X, y), rounds=1)
    benchmark.extra_info["growth"] = growth = benchmark.stats["min"] / tenth
    assert growth < 12
