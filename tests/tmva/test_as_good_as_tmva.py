"""Our methods against TMVA's stored answers, and against TMVA itself where there is ROOT."""

from functools import cache

import numpy as np
import pytest

from suite.metrics import effective_size
from tests.tmva import reference
from tests.tmva.bookings import BOOKINGS, BY_AUC
from tests.tmva.comparison import assert_as_good, auc_gain, ours
from tests.tmva.peer import python_with_root
from tests.tmva.reference import SAMPLES, Events, events, generated, stored, tmva_answer


@cache
def our_score(sample, name):
    train, test = events(sample)
    return ours(name).fit(*train).decision_function(test.X)


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_generators_still_give_the_events_that_tmva_saw(sample):
    remedy = "run `python -m tests.tmva.reference` with ROOT"
    assert reference.checksum(sample) == pytest.approx(stored()[sample]["checksum"]), remedy


@pytest.mark.parametrize("name", BOOKINGS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_translated_booking_is_as_good_as_tmva(sample, name, request):
    if (sample, name) == ("rings", "Cuts"):
        reason = "no nested boxes match TMVA's independent ones here, as the next test shows"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))
    assert_as_good(name, our_score(sample, name), stored()[sample][name], events(sample)[1])


def test_on_rings_no_nested_boxes_can_match_those_of_tmva():
    """Try every FSmart box on a fine grid, on the very events that judge it.

    At 70% TMVA cuts off two sides of the outer ring; at 90% it can only cut on the noise variable.
    Each can be matched alone, but not with the first box inside the second.
    """
    train, test = events("rings")
    direction = np.sign(train.X[train.y == 1].mean(axis=0) - train.X[train.y == 0].mean(axis=0))
    kept_if_low = -direction * test.X
    edges = np.quantile(kept_if_low, np.linspace(0, 1, 120), axis=0).T

    def efficiency_of_every_box(label):
        rows = test.y == label
        counts = np.histogramdd(kept_if_low[rows], list(edges), weights=test.weight[rows])[0]
        return counts.cumsum(0).cumsum(1).cumsum(2) / counts.sum()

    signal, background = efficiency_of_every_box(1), efficiency_of_every_box(0)
    n_background = effective_size(test.weight[test.y == 0])

    def matches(s, b, n_errors):
        return (signal >= s) & (background <= b + n_errors * np.sqrt(b * (1 - b) / n_background))

    tight, loose = stored()["rings"]["Cuts"][2:]
    assert matches(*tight, 2).any() and matches(*loose, 2).any()
    holds_a_tight_match = matches(*tight, 5).cumsum(0).cumsum(1).cumsum(2) > 0
    assert not (holds_a_tight_match & matches(*loose, 5)).any()


def test_the_auc_is_no_worse_on_average():
    gains = [
        auc_gain(our_score(sample, name), stored()[sample][name], events(sample)[1])
        for sample in SAMPLES
        for name in BY_AUC
        if name != "CFMlpANN"  # TMVA's barely converges, which would hide a loss elsewhere
    ]
    assert np.mean(gains) >= 0


@pytest.mark.root
@pytest.mark.parametrize("name", ["Fisher", "Likelihood", "BDTG"])
def test_tmva_still_gives_the_stored_answers(name):
    python_with_root()
    answer = tmva_answer(name, *events("gaussians"))
    assert answer == pytest.approx(stored()["gaussians"][name], abs=1e-3)


@pytest.mark.root
@pytest.mark.parametrize("name", BOOKINGS)
def test_as_good_as_tmva_on_skewed_variables_of_unlike_scales(name):
    python_with_root()
    table = {"generator": "gaussians", "dimensions": 5, "separation": 1.5, "seed": 11}
    scales = np.float32([1, 1000, 0.1, 30, 1])
    train, test = (
        Events(np.exp(part.X / 2) * scales, part.y, part.weight)
        for part in generated(table | {"weight_spread": 0.3}, 3000, 10_000)
    )
    score = ours(name).fit(*train).decision_function(test.X)
    assert_as_good(name, score, tmva_answer(name, train, test), test)
