import numpy as np
import pytest
from scipy import stats

from suite.metrics import UndefinedError, ks_test

DRAWS = {
    "plain": lambda x, rng: (x, None),
    "log-normal": lambda x, rng: (x, rng.lognormal(size=len(x))),
    "heavy tail": lambda x, rng: (x, np.where(x > 1.645, 20.0, 1.0)),
    "ties": lambda x, rng: (np.round(x), None),
}


def test_signed_weights_give_the_distance_and_the_effective_sizes():
    found = ks_test([0.9, 0.8, 0.5, 0.3], [0.7, 0.5, 0.2, 0.1], [1, 2, -0.5, 1], [1, 1, 2, -0.5])
    assert found.statistic == pytest.approx(0.857143, abs=1e-6)
    assert found.effective_sizes == pytest.approx((1.96, 1.96))


def test_large_unweighted_samples_get_the_textbook_value():
    found = ks_test(np.arange(1000), np.arange(1000) + 49.5)
    assert (found.statistic, found.pvalue) == pytest.approx((0.05, 0.164079), abs=1e-6)


def test_small_samples_agree_with_the_exact_test():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=61), rng.normal(0.4, size=47)
    assert ks_test(a, b).pvalue == pytest.approx(stats.ks_2samp(a, b).pvalue, abs=0.015)


@pytest.mark.parametrize("sizes", [(60, 35), (500, 300)])
@pytest.mark.parametrize("kind", DRAWS)
def test_false_alarms_come_at_the_nominal_rate(kind, sizes):
    rng, pvalues = np.random.default_rng(1), []
    # Tests on tied values are quick, so their rate can be measured more closely.
    for _ in range(4000 if kind == "ties" else 700):
        (a, weight_a), (b, weight_b) = (DRAWS[kind](rng.normal(size=n), rng) for n in sizes)
        pvalues.append(ks_test(a, b, weight_a, weight_b).pvalue)
    assert 0.03 <= np.mean(np.array(pvalues) < 0.05) <= 0.07


def test_unweighted_data_can_be_tested_against_a_reweighted_simulation():
    rng, pvalues = np.random.default_rng(2), []
    for _ in range(700):
        simulated = rng.normal(size=1000)
        found = ks_test(rng.normal(0.5, size=300), simulated, None, np.exp(simulated / 2))
        pvalues.append(found.pvalue)
    assert 0.03 <= np.mean(np.array(pvalues) < 0.05) <= 0.07


def test_a_shift_is_found_whatever_the_scale_of_the_weights():
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=5000), rng.normal(0.3, size=3000)
    w, v = rng.lognormal(size=5000), rng.lognormal(size=3000)
    pvalue = ks_test(a, b, w, v).pvalue
    assert 0 < pvalue < 1e-6
    assert ks_test(a, b, w * 1e-6, v * 1e3).pvalue == pytest.approx(pvalue, rel=1e-2)
    assert ks_test(np.r_[a, 99], b, np.r_[w, 0], v).pvalue == pvalue


def test_degenerate_samples():
    assert ks_test([1, 1], [1, 1, 1]).pvalue == 1
    assert 0.2 < ks_test([0], [1]).pvalue <= 1
    with pytest.raises(UndefinedError, match="no sample `b`"):
        ks_test([1], [])
