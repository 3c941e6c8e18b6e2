import numpy as np
import pytest

from suite.methods.trees.binning import bin_events
from suite.methods.trees.codes import MISSING


def binned(X, weight=None, max_bins=255, n_threads=1):
    weight = np.ones(len(X)) if weight is None else weight
    X = np.ascontiguousarray(X).reshape(len(X), -1)
    return bin_events(X, weight, max_bins, np.random.default_rng(0), n_threads)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_variables", [1, 5, 17, 46])
def test_codes_equal_a_naive_search_in_both_layouts(dtype, n_variables):
    rng = np.random.default_rng(n_variables)
    X = (rng.normal(size=(5001, n_variables)) * np.arange(1, n_variables + 1) ** 2).round()
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X).astype(dtype)
    bins = binned(X, n_threads=2)
    by_event = np.hstack(list(bins.groups.view(np.uint8)))
    for variable, x in enumerate(X.T):
        expected = np.where(np.isnan(x), MISSING, np.searchsorted(bins.edges[variable], x))
        assert np.array_equal(bins.columns[variable, : len(X)], expected)
        assert np.array_equal(by_event[:, variable], expected)


@pytest.mark.parametrize("max_bins", [2, 20, 255])
def test_bins_are_equally_populated(max_bins):
    x = np.random.default_rng(0).lognormal(size=25_500)
    counts = np.bincount(binned(x, max_bins=max_bins).columns[0, : len(x)])
    assert len(counts) == max_bins
    assert np.ptp(counts) <= 1


def test_few_values_get_a_bin_each_however_rare_or_close():
    values = 1 + np.arange(255) * np.finfo(float).eps
    x = values.repeat(np.random.default_rng(0).choice([1, 500], 255))
    assert np.array_equal(binned(x).columns[0, : len(x)], np.searchsorted(values, x))


@pytest.mark.parametrize("spike", [-999.0, 0.0, 999.0])
def test_a_spike_takes_one_bin_of_its_own(spike):
    x = np.append(np.random.default_rng(0).normal(size=10_000), np.full(30_000, spike))
    codes = binned(x).columns[0, : len(x)]
    assert codes[-1] not in codes[:10_000]
    assert np.bincount(codes[:10_000]).max() < 50


def test_a_rare_heavy_class_in_a_tail_is_resolved():
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=50_000), rng.normal(6, size=100))
    codes = binned(x, np.append(np.ones(50_000), np.full(100, 500.0))).columns[0, 50_000:50_100]
    assert len(set(codes)) > 30


@pytest.mark.parametrize("value", [3.0, np.nan])
def test_a_constant_or_empty_variable_has_one_bin(value):
    assert binned(np.full(100, value)).n_bins.tolist() == [1]
