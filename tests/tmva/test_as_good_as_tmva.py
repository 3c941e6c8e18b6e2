"""Our methods against TMVA's stored answers, and against TMVA itself where there is ROOT."""

from functools import cache

import numpy as np
import pytest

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
def test_a_translated_booking_is_as_good_as_tmva(sample, name):
    assert_as_good(name, our_score(sample, name), stored()[sample][name], events(sample)[1])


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
