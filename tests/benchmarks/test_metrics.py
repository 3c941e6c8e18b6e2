"""Every metric beside scikit-learn's, scipy's or plain numpy's. Ours also give their errors."""

from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics as sk

from suite import metrics
from tests.benchmarks.side_by_side import race

pytestmark = pytest.mark.usefixtures("one_thread")


@lru_cache(1)
def scored(n_events):
    rng = np.random.default_rng(n_events)
    y, kind = rng.integers(2, size=n_events), rng.integers(3, size=n_events)
    score = np.tanh(rng.normal(y - 0.5))
    shares = rng.exponential(size=(n_events, 3)) + (kind[:, None] == np.arange(3))
    return SimpleNamespace(
        binary=(y, score),
        classes=(kind, shares / shares.sum(axis=1, keepdims=True)),
        halves=(score[::2].copy(), score[1::2].copy()),
        weight=rng.lognormal(size=n_events),
    )


def of_the_likeliest(metric, **options):
    return lambda y, score, sample_weight: metric(
        y, score.argmax(axis=1), sample_weight=sample_weight, **options
    )


def histogram_separation(y, values, sample_weight):
    edges = np.quantile(values, np.linspace(0, 1, 41))
    shapes = [np.histogram(values[y == c], edges, weights=sample_weight[y == c])[0] for c in (0, 1)]
    background, signal = (shape / shape.sum() for shape in shapes)
    return np.sum((signal - background) ** 2 / (signal + background)) / 2


# Our name: the inputs, and the peer.
WEIGHTED = {
    "roc_auc": ("binary", sk.roc_auc_score),
    "Roc": ("binary", sk.roc_curve),
    "rmse": ("binary", sk.root_mean_squared_error),
    "separation": ("binary", histogram_separation),
    "log_loss": ("classes", sk.log_loss),
    "accuracy": ("classes", of_the_likeliest(sk.accuracy_score)),
    "f1": ("classes", of_the_likeliest(sk.f1_score, average="macro")),
    "confusion_matrix": ("classes", of_the_likeliest(sk.confusion_matrix)),
}


def weighted_race(benchmark, name, n_events):
    (form, peer), sample = WEIGHTED[name], scored(n_events)
    inputs = getattr(sample, form)
    return race(
        benchmark,
        lambda: getattr(metrics, name)(*inputs, sample.weight),
        lambda: peer(*inputs, sample_weight=sample.weight),
        "numpy" if name == "separation" else "scikit-learn",
    )


@pytest.mark.parametrize("name", WEIGHTED)
def test_metric(benchmark, name, n_events):
    assert weighted_race(benchmark, name, n_events).cpu > 1


def test_kolmogorov_smirnov(benchmark, n_events):
    halves = scored(n_events).halves
    ratios = race(benchmark, lambda: metrics.ks_test(*halves), lambda: ks_2samp(*halves), "scipy")
    assert ratios.cpu > 1


def test_weighted_auc_of_ten_million_events(benchmark):
    assert weighted_race(benchmark, "roc_auc", 10_000_000).cpu > 5
