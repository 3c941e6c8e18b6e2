"""Our methods against ROOT's TMVA: the same booking, the same events, one thread each.

    pytest tests/benchmarks/test_tmva.py -s -k "not large"    about three minutes
    pytest tests/benchmarks/test_tmva.py -s -k large          about six

TMVA is timed by its own clocks. Ours is the public `fit` and `decision_function`, input checks
included. A ratio counts only if ours is also as good.
"""

import timeit
from functools import cache

import numpy as np
import pytest

from suite.methods.booking import Booking
from suite.metrics import Roc
from tests.tmva.bookings import BOOKINGS
from tests.tmva.comparison import assert_as_good, ours
from tests.tmva.peer import python_with_root
from tests.tmva.reference import answer_of, generated

pytestmark = pytest.mark.root

OVERLAPPING = {"generator": "unequal", "variance_ratio": 1.3, "correlation": 0.3, "seed": 5}
SAMPLES = {
    "small-6000x4": ({"generator": "gaussians", "weight_spread": 0.3, "seed": 5}, 6000),
    "small-10000x7": (OVERLAPPING | {"dimensions": 7}, 10_000),
    "large-100000x16": ({"generator": "synthetic-higgs", "dimensions": 16, "seed": 5}, 100_000),
}
TREES, NETWORKS = ("BDT", "BDTG", "BRT"), ("MLP", "CFMlpANN", "TMlpANN")
# How many times faster than TMVA: (fit, score). None is measured, but has no target.
TARGETS = {
    "small": {
        **dict.fromkeys(TREES, (10, 10)),
        **dict.fromkeys(NETWORKS, (30, 5)),
        "Cuts": (20, None),
        "PDERS": (None, 8),
        "KNN": (None, 3),
    },
    "large": {
        **dict.fromkeys(TREES, (30, 30)),
        "Likelihood": (10, 5),
        "Fisher": (3, 3),
        "HMatrix": (3, 3),
    },
}
CASES = [(sample, name) for sample in SAMPLES for name in TARGETS[sample.partition("-")[0]]]


@cache
def events(sample):
    table, n_events = SAMPLES[sample]
    return generated(table, n_events, n_events)


def least_seconds(work):
    return min(timeit.repeat(work, number=1, repeat=5))


@pytest.mark.parametrize(("sample", "name"), CASES)
def test_faster_than_tmva_and_as_good(benchmark, sample, name):
    python_with_root()
    train, test = events(sample)
    peer = Booking("root-tmva", booking=BOOKINGS[name], n_jobs=1).fit(*train)
    answer = answer_of(name, peer, test)
    peer_score = peer.decision_function(test.X)
    theirs = dict(peer.method_.own_measurements)

    model = ours(name)
    benchmark.pedantic(model.fit, train, rounds=3, warmup_rounds=1)
    score = model.decision_function(test.X)
    ratios = (
        theirs["fit_s"] / benchmark.stats.stats.min,
        theirs["score_s"] / least_seconds(lambda: model.decision_function(test.X)),
    )
    gain = Roc(test.y, score, test.weight).auc() - Roc(test.y, peer_score, test.weight).auc()
    benchmark.extra_info.update(fit_ratio=ratios[0], score_ratio=ratios[1], auc_gain=gain.value)
    print(f"\n{sample} {name}: fit {ratios[0]:.1f}×, score {ratios[1]:.1f}×, AUC {gain.value:+.4f}")

    assert_as_good(name, score, answer, test)
    if name in NETWORKS:
        assert gain.value >= -2 * gain.error
    targets = TARGETS[sample.partition("-")[0]][name]
    assert np.all(np.array(ratios) >= [target or 0 for target in targets]), (ratios, targets)
