import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from threadpoolctl import threadpool_info, threadpool_limits

import suite
from suite.methods.blocks import serial_blas
from suite.methods.ld import LD
from suite.methods.linear import LinearResponse
from suite.methods.moments import inverse, moments
from tests.methods.tmva_toy import TMVA_SCORES, toy, toy_scores


@pytest.mark.parametrize(
    ("booking", "preset", "options"),
    [
        ("Fisher", "fisher", {}),
        ("Mahalanobis", "mahalanobis", {}),
        ("LD", "ld", {}),
        ("LD VarTransform=N,D", "ld", {"transforms": ["normalise", "decorrelate"]}),
        ("HMatrix", "hmatrix", {}),
        ("HMatrix", "hmatrix", {"class_transforms": ["decorrelate"]}),
    ],
)
def test_scores_equal_tmvas(booking, preset, options):
    scores = toy_scores(suite.book(preset, **options))
    np.testing.assert_allclose(scores, TMVA_SCORES[booking], atol=3e-6)


def test_moments_keep_their_digits_far_from_zero():
    X, _, weight = toy()
    X = np.column_stack([X, np.full(len(X), 0.1)]).repeat(5, axis=0)
    weight = weight.repeat(5)
    found = moments(X + 1e9, weight)
    expected = np.cov(X.T, aweights=weight, ddof=0)
    np.testing.assert_allclose(found.covariance, expected, atol=1e-6)
    np.testing.assert_allclose(found.mean - 1e9, np.average(X, axis=0, weights=weight), atol=1e-6)
    assert found.covariance[3, 3] == 0


@pytest.mark.parametrize("diagonal", [False, True])
def test_moments_with_weights_of_either_sign(diagonal):
    rng = np.random.default_rng(0)
    X, weight = rng.normal(3, size=(3000, 60)), rng.normal(1, 1, 3000)
    centred = X - weight @ X / weight.sum()
    expected = np.einsum("e,ei,ej->ij", weight, centred, centred) / weight.sum()
    found = moments(X, weight, diagonal=diagonal).covariance
    np.testing.assert_allclose(found, expected * (np.eye(60) if diagonal else 1), atol=1e-12)


@pytest.mark.parametrize("noise", [0, 1e-8, 1e-2])
def test_the_inverse_leaves_out_only_a_direction_of_no_real_width(noise):
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    covariance = np.cov([a, b, a + b + noise * c])
    rank = np.trace(inverse(covariance, covariance) @ covariance)
    assert rank == pytest.approx(3 if noise > 1e-4 else 2)


def test_linear_response_is_a_dot_product():
    X = np.random.default_rng(0).normal(size=(50, 37))
    response = LinearResponse(np.arange(37.0), 2.5)
    np.testing.assert_allclose(response.score(X), X @ np.arange(37) + 2.5)


def test_regression_is_weighted_least_squares():
    X, y, weight = toy()
    X = X.astype(float)
    target = X @ [1, -2, 3] + y + 100
    expected = LinearRegression().fit(X, target, weight).predict(X)
    np.testing.assert_allclose(LD(task="regression").fit(X, target, weight).predict(X), expected)


def test_ld_predicts_signal_where_its_fit_passes_one_half():
    X, y, weight = toy()
    X = X.astype(float) + 50
    expected = LinearRegression().fit(X, y, weight).predict(X) > 0.5
    np.testing.assert_array_equal(LD().fit(X, y, weight).predict(X), expected)


def test_blas_gets_its_threads_back_after_nested_limits():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with threadpool_limits(2):
        with serial_blas():
            with serial_blas():
                pass
            assert min(threads()) == 1
        assert min(threads()) == 2
