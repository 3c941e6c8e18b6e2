import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import suite
from suite.errors import SuiteError
from suite.metrics import Roc
from tests.toys import halves, toy


def assert_auc(target, score, expected):
    auc = Roc(target, score, None).auc()
    assert abs(auc.value - expected) < 3 * auc.error


@pytest.mark.parametrize(
    ("separation", "dimensions", "expected"),
    [(1, 1, 0.760250), (2, 4, 0.921350), (3, 50, 0.983053)],
)
def test_fisher_and_the_true_ratio_reach_the_closed_form(separation, dimensions, expected):
    parameters = {"events": 40_000, "separation": separation, "dimensions": dimensions}
    sample = toy(**parameters)
    assert_auc(sample.target, sample.true_log_ratio, expected)
    train, (X, y) = halves(**parameters)
    assert_auc(y, suite.book("fisher").fit(*train).decision_function(X), expected)


@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_unequal_variances_give_the_f_distribution(dimensions):
    sample = toy("unequal", events=40_000, dimensions=dimensions)
    assert_auc(sample.target, sample.true_log_ratio, stats.f.cdf(4, dimensions, dimensions))


@pytest.mark.parametrize(
    "parameters",
    [
        {"generator": "gaussians", "dimensions": 7},
        {"generator": "unequal", "dimensions": 3, "correlation": 0.6, "variance_ratio": 1.5},
        {"generator": "rings", "rings": 3, "blur": 0.6},
        {"generator": "rings", "rings": 4, "dimensions": 5},
        {"generator": "checkerboard", "squares": 2},
        {"generator": "checkerboard", "squares": 3, "blur": 0.3},
    ],
)
def test_the_true_ratio_is_the_odds_of_being_signal(parameters):
    sample = toy(events=100_000, **parameters)
    probability = expit(sample.true_log_ratio)
    tenth = np.minimum((probability * 10).astype(int), 9)
    observed, expected = np.bincount(tenth, sample.target), np.bincount(tenth, probability)
    variance = np.bincount(tenth, probability * (1 - probability))
    assert (np.abs(observed - expected) <= 4 * np.sqrt(variance)).all()
    assert probability.std() > 0.1


def test_one_seed_gives_one_sample():
    np.testing.assert_array_equal(toy(seed=3).features, toy(seed=3).features)
    assert not np.array_equal(toy(seed=3).features, toy(seed=4).features)


def test_an_absurd_size_is_refused_at_once():
    with pytest.raises(SuiteError, match="limit"):
        toy(events=400_000_000, dimensions=10_000)
