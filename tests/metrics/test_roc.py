import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from suite.errors import DataError
from suite.metrics import Roc, UndefinedError, roc_auc
from suite.metrics.ordering import sort_scores

Y = [1, 1, 1, 1, 0, 0, 0, 0]
WEIGHT = [1, 2, -0.5, 1, 1, 1, 2, -0.5]


def naive_auc(y, score, weight):
    signal, background = y == 1, y == 0
    wins = (np.sign(score[signal, None] - score[background]) + 1) / 2
    pairs = weight[signal] @ wins @ weight[background]
    return pairs / weight[signal].sum() / weight[background].sum()


def test_negative_weights_keep_their_sign():
    assert roc_auc([1, 1, 0, 0, 0], [0.9, 0.4, 0.7, 0.6, 0.1], [1, 1, 1, -0.5, 1.5]) == 0.875


def test_delong_errors_match_values_worked_out_from_the_formula():
    first = Roc(Y, [0.9, 0.8, 0.5, 0.3, 0.7, 0.5, 0.2, 0.1], WEIGHT).auc()
    second = Roc(Y, [0.8, 0.6, 0.7, 0.2, 0.65, 0.3, 0.4, 0.1], WEIGHT).auc()
    found = [first.value, first.error, second.value, (first - second).error]
    assert found == pytest.approx([0.897959, 0.170846, 0.510204, 0.235304], abs=1e-6)


@pytest.mark.parametrize("n", [50, 2500])
def test_auc_is_the_sum_over_pairs(n):
    rng = np.random.default_rng(n)
    y, weight = rng.integers(0, 2, n), rng.normal(1, 0.8, n)
    score = np.round(rng.normal(y, 1), 1)
    assert roc_auc(y, score, weight) == pytest.approx(naive_auc(y, score, weight), abs=1e-12)
    assert roc_auc(y, 100 * score, 1e-6 * weight) == pytest.approx(roc_auc(y, score, weight))
    assert roc_auc(y, score) == pytest.approx(roc_auc_score(y, score), abs=1e-12)


def test_sorting_tells_apart_scores_that_differ_in_their_last_bit():
    rng = np.random.default_rng(0)
    score = np.r_[1 + rng.integers(0, 900, 5000) * 2.0**-52, -np.inf, np.inf, -0.0, 0.0, -1e300]
    order, ordered = sort_scores(rng.permuted(score, out=score))
    assert np.array_equal(ordered, np.sort(score))
    assert np.array_equal(score[order], ordered)
    assert np.array_equal(np.sort(order), np.arange(len(score)))


def test_equal_scores_give_one_half():
    assert roc_auc(Y, np.zeros(8), WEIGHT) == 0.5


@pytest.mark.parametrize("y", [[-1, 1, 1], [False, True, True], ["b", "s", "S"], [1.0, 2.0, 2.0]])
def test_usual_labels_are_understood(y):
    assert roc_auc(y, [0, 1, 2]) == 1


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        (([0, 0], [1, 2]), UndefinedError, "no signal"),
        (([1, 1], [1, 2]), UndefinedError, "no background"),
        (([1, 0], [1, 2], [1, -1]), UndefinedError, "background sum to -1"),
        (([1, 0], [1, np.nan]), UndefinedError, "NaN for 1 of 2"),
        (([0, 1, 2], [1, 2, 3]), DataError, "holds 0, 1, 2"),
        ((["g", "h"], [1, 2]), DataError, "holds g, h"),
        (([1, 0], [1, 2, 3]), DataError, "should have 2 values"),
    ],
)
def test_an_undefined_auc_gives_its_reason(arguments, kind, message):
    with pytest.raises(kind, match=message):
        roc_auc(*arguments)


def test_an_auc_above_one_warns_and_is_not_clipped():
    with pytest.warns(RuntimeWarning, match="outside"):
        assert roc_auc([1, 0, 0], [1, 0, 2], [1, 2, -1]) == 2


def test_errors_match_the_scatter_of_repeated_experiments():
    rng, y = np.random.default_rng(1), np.repeat([0, 1], 1000)
    curves = [Roc(y, rng.normal(2 * y), rng.lognormal(0, 0.5, len(y))) for _ in range(300)]
    truths = 0.921350, stats.norm.sf(stats.norm.isf(0.1) - 2)
    for truth, measure in zip(truths, (Roc.auc, lambda roc: roc.efficiency_at(0.1)), strict=True):
        values, errors = np.array([(e.value, e.error) for e in map(measure, curves)]).T
        assert values.mean() == pytest.approx(truth, abs=4 * errors.mean() / np.sqrt(300))
        assert errors.mean() == pytest.approx(values.std(), rel=0.13)


def test_copies_of_an_event_add_no_precision():
    rng, y = np.random.default_rng(2), np.repeat([0, 1], 100)
    score, event = rng.normal(y), np.repeat(np.arange(200), 5)
    copied = Roc(y[event], score[event]).auc().grouped(event)
    assert copied.error == pytest.approx(Roc(y, score).auc().error)
