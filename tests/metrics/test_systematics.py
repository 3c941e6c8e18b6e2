import tracemalloc

import numpy as np
import pytest

from suite.metrics.systematics import DistortionPoints, estimate_uncertainty, yields_at
from suite.sample import Sample

pytestmark = pytest.mark.filterwarnings("error")


def uncertainty(response, n_nuisances=2, correlation=None, seed=0):
    points = DistortionPoints.draw(n_nuisances, correlation, seed=seed)
    return estimate_uncertainty(points, response(points.thetas.T))


def events(x, weight=1.0):
    """Background events that pass while x > 0."""
    zeros = np.zeros(len(x), dtype=np.int16)
    return Sample(x[:, None], ("x",), zeros, weight + 0 * x, np.arange(len(x)), zeros, ("b",))


def scan(distort, points, n_jobs=1):
    selections = {"cut": lambda sample: sample.features[:, 0] > 0}
    return yields_at(points, distort, selections, n_jobs=n_jobs)["cut"][0]


def test_a_linear_response_gives_one_sigma_both_ways():
    slopes = np.random.default_rng(0).normal(size=15)
    result = uncertainty(lambda theta: 100 + slopes @ theta, 15)
    assert result.one_at_a_time.value == pytest.approx(np.linalg.norm(slopes), rel=1e-12)
    assert result.joint.value == pytest.approx(np.linalg.norm(slopes), rel=1e-12)
    assert not result.is_non_linear
    assert [impact.nuisance for impact in result.ranking] == list(np.argsort(-np.abs(slopes)))


@pytest.mark.parametrize(("n_nuisances", "seed"), [(2, 0), (2, 1), (15, 2)])
def test_an_interaction_shows_only_in_the_joint_scan(n_nuisances, seed):
    result = uncertainty(
        lambda t: 100 + 3 * t[0] + 4 * t[1] + 5 * t[0] * t[1], n_nuisances, seed=seed
    )
    assert result.one_at_a_time.value == pytest.approx(5)
    assert result.joint.value == pytest.approx(7.07, abs=0.005)
    assert (result.curvature.value, result.interactions.value) == pytest.approx((0, 25), abs=0.01)
    assert result.is_non_linear


def test_curvature_widens_the_scan_and_shifts_its_mean():
    result = uncertainty(lambda t: 100 + 3 * t[0] + 2 * t[1] ** 2)
    assert (result.linear.value, result.curvature.value) == pytest.approx((9, 8), abs=0.01)
    assert result.interactions.value == pytest.approx(0, abs=1e-9)
    assert result.mean_shift.value == pytest.approx(2)


def test_a_log_normal_factor_is_curvature_not_an_interaction():
    result = uncertainty(lambda t: 1.75 ** t[0] + t[1])
    assert abs(result.interactions.value) < 0.1 * result.curvature.value


@pytest.mark.parametrize("rho", [0.5, -1])
def test_prior_correlations_are_told_apart(rho):
    result = uncertainty(lambda t: 3 * t[0] + 4 * t[1], correlation=np.array([[1, rho], [rho, 1]]))
    assert result.one_at_a_time.value == pytest.approx(5)
    assert result.correlations.value == pytest.approx(24 * rho)
    assert result.joint.value**2 == pytest.approx(25 + 24 * rho)
    assert not result.is_non_linear


def test_there_are_400_joint_points_unless_the_nuisances_need_more():
    assert DistortionPoints.draw(15).joint.shape == (400, 15)
    assert not DistortionPoints.draw(15).thetas[0].any()
    np.testing.assert_allclose(
        np.cov(DistortionPoints.draw(30, n_joint=10).joint.T, ddof=0), np.eye(30), atol=1e-12
    )


def test_threshold_crossings_by_few_events_count_as_noise():
    """Uniform events that slide at random rates: on average the yield does not move at all."""
    rng = np.random.default_rng(0)
    points = DistortionPoints.draw(3, n_joint=100)
    results = []
    for _ in range(40):
        x, rates = rng.uniform(-1, 1, 1500), rng.normal(0, 0.03, (1500, 3))
        yields = scan(lambda theta, x=x, rates=rates: events(x + rates @ theta), points)
        results.append(estimate_uncertainty(points, yields))
    raw = np.mean([result.joint.value**2 for result in results])
    assert raw > 10
    assert np.mean([result.noise for result in results]) == pytest.approx(raw, rel=0.15)
    assert sum(result.is_non_linear for result in results) <= 3


def test_a_real_interaction_is_found_above_the_noise():
    x = np.random.default_rng(1).uniform(-1, 1, 20_000)
    points = DistortionPoints.draw(2)
    yields = scan(lambda t: events(x + 0.03 * t[0] + 0.05 * t[0] * t[1], 0.01), points, n_jobs=2)
    result = estimate_uncertainty(points, yields)
    assert result.nominal == pytest.approx(0.01 * (x > 0).sum())
    assert result.is_non_linear
    assert abs(result.interactions.value - 25) < 3 * result.interactions.error < 8
    parts = (result.linear, result.correlations, result.curvature, result.interactions)
    assert sum(part.value for part in parts) + result.noise == pytest.approx(result.joint.value**2)


def test_distorted_samples_are_not_kept():
    x, points = np.linspace(-1, 1, 20_000), DistortionPoints.draw(1)
    tracemalloc.start()
    scan(lambda theta: events(x + theta), points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * x.nbytes


def test_events_are_not_scored_again_when_only_their_weights_change():
    x, points, calls = np.linspace(-1, 1, 100), DistortionPoints.draw(1), []

    def select(sample):
        calls.append(sample)
        return sample.features[:, 0] > 0

    yields = yields_at(points, lambda theta: events(x, 1.1 ** theta[0]), {"cut": select})["cut"]
    np.testing.assert_allclose(yields[0].sum(axis=1), 50 * 1.1 ** points.thetas[:, 0])
    assert len(calls) == 1
