"""`gbdt` against the faster of XGBoost hist and LightGBM, side by side, binning included."""

import time
from functools import cache, lru_cache
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import suite
from suite.runner.meter import memory_peak
from tests.toys import toy

PEERS = ("xgboost", "lightgbm")
N_TEST = 20_000


class Shape(NamedTuple):
    generator: str
    n_events: int
    n_rounds: int
    max_leaves: int | None
    dimensions: int | None = None
    task: str = "classification"


# The largest have fewer events or rounds than the real data sets, to finish in minutes.
STUDY_SHAPES = {
    "football": Shape("synthetic-football", 19_673, 300, 8),
    "fraud": Shape("synthetic-fraud", 284_807, 100, 8),
    "bci": Shape("synthetic-bci", 20_497, 50, 8),
    "planet": Shape("synthetic-planet", 40_479, 10, 64),
    "higgs": Shape("synthetic-higgs", 1_000_000, 100, 32),
    "airline": Shape("synthetic-airline", 5_000_000, 30, 255, task="regression"),
}
SHAPES = STUDY_SHAPES | {
    "preset": Shape("synthetic-bci", 100_000, 400, None, dimensions=16),
    "small": Shape("synthetic-bci", 10_000, 400, None, dimensions=16),
    "small-deep": Shape("synthetic-bci", 10_000, 100, 255, dimensions=16),
}


class Outcome(NamedTuple):
    fit_s: float
    score_s: float
    peak_mb: float
    quality: float


@lru_cache(1)
def events(name, split):
    shape = SHAPES[name]
    size = {"dimensions": shape.dimensions} if shape.dimensions else {}
    sample = toy(shape.generator, events=shape.n_events + max(N_TEST, shape.n_events // 5), **size)
    order = np.random.default_rng(split).permutation(len(sample.target))
    parts = np.split(order, [shape.n_events])
    return [(sample.features[rows], sample.target[rows]) for rows in parts]


def auc(y, score):
    """For several classes, the mean of each against the rest."""
    if score.ndim == 1:
        return roc_auc_score(y, score)
    score = score - np.logaddexp.reduce(score, axis=1, keepdims=True)
    return np.mean([roc_auc_score(y == k, column) for k, column in enumerate(score.T)])


@cache
def outcome(method, name, n_jobs, split=0):
    shape, ((X, y), (test, truth)) = SHAPES[name], events(name, split)
    options = {"n_jobs": n_jobs, "task": shape.task, "balance_classes": False}
    if shape.max_leaves:
        options |= {"max_depth": None, "max_leaves": shape.max_leaves}
    suite.book(method, n_estimators=2, **options).fit(X[:5000], y[:5000]).checked_score(test[:100])
    model = suite.book(method, n_estimators=shape.n_rounds, **options)
    with memory_peak() as peak:
        start = time.perf_counter()
        model.fit(X, y)
        fit_s = time.perf_counter() - start
    start = time.perf_counter()
    score = model.checked_score(test)
    return Outcome(fit_s, time.perf_counter() - start, peak.megabytes, auc(truth, score))


def gains(name, n_jobs):
    """How many times faster or leaner we are than the best peer, and our AUC less the lower."""
    ours = outcome("gbdt", name, n_jobs)
    peers = Outcome(*np.min([outcome(peer, name, n_jobs) for peer in PEERS], axis=0).tolist())
    # On few events, one split's difference in AUC is mostly the luck of training.
    splits = range(10 if SHAPES[name].n_events <= 10_000 else 1)
    our_auc, *peer_aucs = np.mean(
        [
            [outcome(method, name, n_jobs, split).quality for method in ("gbdt", *PEERS)]
            for split in splits
        ],
        axis=0,
    )
    return {
        "fit": peers.fit_s / ours.fit_s,
        "score": peers.score_s / ours.score_s,
        "memory": peers.peak_mb / max(ours.peak_mb, 1),
        "auc": our_auc - min(peer_aucs),
    }


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", SHAPES)
def test_faster_and_leaner_at_the_same_quality(benchmark, name, n_jobs):
    gain = benchmark.pedantic(gains, (name, n_jobs), rounds=1)
    benchmark.extra_info.update(gain)
    assert gain["fit"] >= (2 if name == "preset" else 1.5)
    assert gain["score"] >= 1
    assert gain["memory"] >= 1
    # One split of the rare class has about a hundred signal events, and an error of 0.005.
    assert gain["auc"] >= (-0.01 if name == "fraud" else -0.003)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_geometric_means_over_the_six_shapes(benchmark, n_jobs):
    each = benchmark.pedantic(lambda: [gains(name, n_jobs) for name in STUDY_SHAPES], rounds=1)
    means = {key: geometric_mean(gain[key] for gain in each) for key in ("fit", "score")}
    benchmark.extra_info.update(means)
    assert means["fit"] >= 3
    assert means["score"] >= 4
