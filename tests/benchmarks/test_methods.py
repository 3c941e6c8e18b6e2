"""Every method's fit and scoring beside its peer's, and the growth of its time with the sample."""

import numpy as np
import pandas as pd
import pytest

import suite
from suite.metrics import Roc
from tests.benchmarks.peers import N_TREES, PEERS
from tests.benchmarks.samples import events
from tests.benchmarks.side_by_side import race, seconds

pytestmark = [
    pytest.mark.usefixtures("one_thread"),
    pytest.mark.filterwarnings("ignore:::sklearn"),
]

MANY_VARIABLES = 20


def warmed_up(preset, n_variables):
    model = suite.book(preset, n_jobs=1)
    if model.get_params().get("n_estimators", 1) > 1:
        model.set_params(n_estimators=N_TREES)
    X, y = events(500, n_variables)
    model.fit(X, y).decision_function(X)
    return model


def response(estimator, X):
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    return estimator.predict_proba(X)[:, 1]


class Pair:
    """Ours and the peer, which stay fitted from the race of their fits to that of their scoring."""

    def __init__(self, preset, n_events, n_variables):
        self.rules = PEERS[preset]
        n_events = min(n_events, self.rules.most_events[n_variables >= MANY_VARIABLES])
        self.ours = warmed_up(preset, n_variables)
        self.peer = self.rules.make(self.ours.method_)
        self.train = events(n_events, n_variables)
        self.test = events(self.rules.most_scored or n_events, n_variables, seed=1)
        self.is_fitted = False

    def race(self, benchmark, work):
        benchmark.extra_info["events"] = len(self.train[0])
        turns = lambda: work(self.ours), lambda: work(self.peer)
        return race(benchmark, *turns, self.rules.name).cpu


@pytest.fixture(scope="module", params=PEERS)
def pair(request, n_events, n_variables):
    return Pair(request.param, n_events, n_variables)


def test_fit(benchmark, pair):
    ratio = pair.race(benchmark, lambda model: model.fit(*pair.train))
    pair.is_fitted = True
    X, y = (part[:50_000] for part in pair.test)
    gain = Roc(y, response(pair.ours, X)).auc() - Roc(y, response(pair.peer, X)).auc()
    benchmark.extra_info["auc_gain"] = gain.value
    assert gain.value > -pair.rules.auc_margin - 2 * gain.error
    assert ratio > pair.rules.least_ratio


def test_score(benchmark, pair):
    for model in () if pair.is_fitted else (pair.ours, pair.peer):
        model.fit(*pair.train)
    ratio = pair.race(benchmark, lambda model: response(model, pair.test[0]))
    assert ratio > pair.rules.least_ratio


def test_linear_score_of_a_data_frame(benchmark, n_events, n_variables):
    """Our kernels take rows and a DataFrame holds columns, which shows most in a quick method."""
    pair = Pair("fisher", n_events, n_variables)
    X, y = pair.train
    frame = pd.DataFrame(np.asfortranarray(X)).add_prefix("v")
    for model in (pair.ours, pair.peer):
        model.fit(frame, y)
    assert pair.race(benchmark, lambda model: model.decision_function(frame)) > 1


MOST_GROWTH = dict.fromkeys(["fisher", "hmatrix", "likelihood", "knn", "pders"], (4, 25))
MOST_GROWTH |= dict.fromkeys(["mlp", "cuts"], (16, 12))


@pytest.mark.parametrize("preset", MOST_GROWTH)
def test_growth_from_a_hundred_thousand_to_a_million_events(benchmark, preset):
    width, most = MOST_GROWTH[preset]
    model = warmed_up(preset, width)
    (X, y), (test, _) = events(1_000_000, width), events(1_000_000, width, seed=1)

    def fit_and_score(rows):
        return seconds(lambda: model.fit(X[rows], y[rows]).predict(test[rows])).cpu

    tenth = fit_and_score(np.s_[:100_000])
    whole = benchmark.pedantic(fit_and_score, (np.s_[:],), rounds=1)
    benchmark.extra_info.update(growth=whole / tenth, cpu_s=whole)
    assert whole / tenth < most
