import numpy as np
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.stats import norm
from sklearn.decomposition import PCA

import suite
from suite.errors import DataError, StudyError
from suite.methods.transforms import apply_chain, fit_chain, fit_transform
from tests.methods.tmva_toy import toy

NAMES = ["normalise", "standardise", "decorrelate", "pca", "gaussianise", "uniform"]


@pytest.fixture
def events():
    X, y, weight = toy()
    return X.astype(float), y, weight


def transformed(name, X, y, weight):
    return fit_transform(name, X, y, weight).apply(X)


def covariance(X, weight):
    return np.cov(X.T, aweights=weight, ddof=0)


def test_normalise_maps_the_range_to_plus_and_minus_one(events):
    result = transformed("normalise", *events)
    np.testing.assert_allclose([result.min(axis=0), result.max(axis=0)], [[-1] * 3, [1] * 3])


def test_standardise_gives_unit_variance(events):
    result = transformed("standardise", *events)
    np.testing.assert_allclose(np.diag(covariance(result, events[2])), 1)


def test_decorrelate_multiplies_by_the_inverse_square_root(events):
    X, _, weight = events
    expected = X @ fractional_matrix_power(covariance(X, weight), -0.5)
    np.testing.assert_allclose(transformed("decorrelate", *events), expected, atol=1e-10)


def test_decorrelate_copes_with_widths_twelve_decades_apart(events):
    X, y, weight = events
    result = transformed("decorrelate", X * [1e6, 1, 1e-6], y, weight)
    np.testing.assert_allclose(covariance(result, weight), np.eye(3), atol=1e-9)


def test_pca_equals_scikit_learns(events):
    X, y, _ = events
    result = transformed("pca", X, y, np.ones(len(X)))
    np.testing.assert_allclose(result, PCA().fit_transform(X), atol=1e-9)


def test_pca_gives_zero_for_an_axis_of_no_width(events):
    X, y, weight = events
    X[:, 2] = X[:, 0] + X[:, 1]
    result = transformed("pca", X.astype(np.float32), y, weight)
    assert result[:, :2].std(axis=0).min() > 0.1
    assert not result[:, 2].any()


def test_gaussianise_follows_the_weighted_distribution():
    x = np.linspace(0, 1, 20_001)[1:]
    result = transformed("gaussianise", x[:, None], None, 2 * x)  # so the cumulative is x²
    np.testing.assert_allclose(result[2000:-200, 0], norm.ppf(x**2)[2000:-200], atol=2e-3)


def test_tied_values_go_to_the_middle_of_their_share():
    X = np.repeat([0.0, 1.0, 5.0], [200, 600, 200])[:, None]
    result = transformed("uniform", X, None, np.ones(1000))
    np.testing.assert_allclose(np.unique(result), [0.1, 0.5, 0.9])


@pytest.mark.parametrize("name", NAMES)
def test_a_transform_can_learn_from_one_class(name, events):
    X, y, weight = events
    for label, source in enumerate(["background", "signal"]):
        alone = fit_transform(name, X[y == label], None, weight[y == label])
        np.testing.assert_array_equal(transformed(f"{name}:{source}", *events), alone.apply(X))


@pytest.mark.parametrize("name", NAMES)
def test_constants_negative_weights_and_outliers_give_finite_values(name, events):
    X, y, weight = events
    X[:, 0], X[y == 1, 1], weight[::7] = 3, 2, -1
    X = X.astype(np.float32)
    result = fit_transform(f"{name}:signal", X, y, weight).apply(np.vstack([X, 1e6 * X]))
    assert np.isfinite(result).all()
    assert result.dtype == np.float32
    assert np.ptp(result[: len(X), 0]) == 0


def test_each_link_of_a_chain_learns_from_the_one_before(events):
    X, _, weight = events
    result = apply_chain(fit_chain(["gaussianise", "decorrelate"], np.exp(X), weight), np.exp(X))
    np.testing.assert_allclose(covariance(result, weight), np.eye(3), atol=1e-9)
    assert np.abs(result).max() < 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"transforms": ["normalize"]}, "Did you mean 'normalise'"),
        ({"transforms": ["pca:sig"]}, "Did you mean 'signal'"),
        ({"class_transforms": ["pca:signal"]}, "each class learns its own"),
    ],
)
def test_a_wrong_name_is_explained(options, message):
    with pytest.raises(StudyError, match=message):
        suite.book("hmatrix", **options)


def test_a_regression_has_no_class_to_learn_from(events):
    X, _, _ = events
    with pytest.raises(DataError, match="Use 'pca'"):
        suite.book("ld", task="regression", transforms=["pca:signal"]).fit(X, X[:, 0])
