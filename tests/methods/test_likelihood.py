import numpy as np
import pytest
from scipy.stats import gaussian_kde, norm
from sklearn.metrics import roc_auc_score

import suite
from suite.errors import DataError, StudyError
from suite.methods.density import Density, DensityOptions, count_discrete_values, fit_density
from suite.methods.likelihood import ClassLikelihood, Likelihood
from suite.methods.smoothing import smooth_353qh, spline
from tests.methods.tmva_toy import TMVA_SCORES, toy, toy_scores

OVERRIDES = [
    {"variable": 0, "class": "signal", "n_smooth": 20},
    {"variable": 1, "class": "background", "interpolation": "spline1"},
    {"variable": 2, "class": "signal", "n_bins": 15},
]


def centres(density):
    edges = np.linspace(density.low, density.high, len(density.values) + 1)
    return (edges[:-1] + edges[1:]) / 2


def density_of(x, low, high, weight=None, **options):
    weight = np.ones(len(x)) if weight is None else weight
    return fit_density(x, weight, low, high, len(x), DensityOptions(**options))


@pytest.mark.parametrize(
    ("booking", "options"),
    [
        ("Spline0 NSmooth=2", {"interpolation": "spline0", "n_smooth": 2}),
        ("Spline1 NSmooth=2", {"interpolation": "spline1", "n_smooth": 2}),
        ("Spline2 NSmooth=1", {}),
        (
            "NSmooth=1 NSmoothSig[0]=20 PDFInterpolBkg[1]=Spline1 NbinsSig[2]=15",
            {"overrides": OVERRIDES},
        ),
    ],
)
def test_scores_equal_tmvas_where_the_bins_are_full(booking, options, monkeypatch):
    monkeypatch.setattr("suite.methods.density.EDGE_TOLERANCE", 0)  # it moves an event or two
    scores = toy_scores(suite.book("likelihood", **options))
    np.testing.assert_allclose(scores, TMVA_SCORES[booking], atol=1e-4)


def test_smoothing_equals_roots():
    contents = np.array([0, 3, 1, 8, 6, 14, 11, 30, 17, 12, 13, 4, 6, 9, 2, 0.0])
    from_root = [0, 1.25, 3.332248, 6.23305, 9.700794, 13.191958, 15.976197, 17.367544, 17.02132]
    from_root += [14.86962, 11.467226, 8.235783, 6.098557, 4.487938, 2.5, 0.09375]
    np.testing.assert_allclose(smooth_353qh(contents, 3), from_root, atol=1e-6)


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_a_spline_is_exact_for_a_polynomial_of_its_order(order):
    polynomial, at = np.polynomial.Polynomial(np.ones(order + 1)), np.linspace(-0.5, 9.5, 41)
    np.testing.assert_allclose(spline(polynomial(np.arange(10)), order, at), polynomial(at))


@pytest.mark.parametrize(
    "options",
    [
        *({"interpolation": f"spline{order}", "n_smooth": 2, "n_bins": 40} for order in "01235"),
        {"interpolation": "kde"},
        {"interpolation": "kde", "kde_adaptive": True},
    ],
)
def test_a_weighted_density_approaches_the_true_one(options):
    x = np.random.default_rng(0).uniform(-4, 4, 100_000)
    density = density_of(x, -4, 4, norm.pdf(x), **options)
    np.testing.assert_allclose(density.values, norm.pdf(centres(density)), atol=0.02)
    np.testing.assert_allclose(density.cumulative([-9, -1, 9]), [0, norm.cdf(-1), 1], atol=0.01)


def test_kernel_estimate_equals_scipys():
    rng = np.random.default_rng(0)
    x, weight = rng.gamma(3, size=1000), rng.uniform(size=1000)
    density = density_of(x, -3, 15, weight, interpolation="kde")
    expected = gaussian_kde(x, "silverman", weight)(centres(density))
    np.testing.assert_allclose(density.values, expected, atol=1e-3)


def test_an_adaptive_kernel_is_wider_in_the_tail():
    x = np.append(np.random.default_rng(0).normal(size=999), 8)
    fixed, adaptive = (
        density_of(x, -4, 12, interpolation="kde", kde_adaptive=adapts) for adapts in (False, True)
    )
    assert np.interp(8, centres(adaptive), adaptive.values) < 0.5 * np.interp(
        8, centres(fixed), fixed.values
    )


@pytest.mark.parametrize(("border", "edge"), [("none", 0.5), ("renormalise", 0.69), ("mirror", 1)])
def test_the_edge_of_a_flat_density(border, edge):
    density = density_of(np.linspace(0, 1, 50_000), 0, 1, interpolation="kde", kde_border=border)
    assert density.values[0] / density.values[1000] == pytest.approx(edge, abs=0.02)


def test_the_scorer_sums_interpolated_logarithms_without_overflow():
    rng = np.random.default_rng(0)
    densities = [
        Density(-1.0, 2.0, scale * rng.uniform(1, 9, rng.integers(1, 9)), bool(rng.integers(2)))
        for scale in [1e-30] * 20 + [1e40] * 20
    ]
    X = rng.uniform(-2, 3, (30, 40))

    def value(density, x):
        if density.stepped:
            return density.values[np.abs(x[:, None] - centres(density)).argmin(axis=1)]
        return np.interp(x, centres(density), density.values)

    expected = np.sum([np.log(value(d, x)) for d, x in zip(densities, X.T, strict=True)], axis=0)
    np.testing.assert_allclose(ClassLikelihood([], densities).log_likelihood(X), expected)


def test_the_output_transform_is_the_inverse_fermi_function():
    ratio = toy_scores(Likelihood())
    spread = toy_scores(Likelihood(transform_output=True))
    np.testing.assert_allclose(spread, -np.log(1 / ratio - 1) / 15)


@pytest.mark.parametrize("unit", [1, 0.001])
def test_a_count_gets_its_exact_frequencies_however_much_is_smoothed(unit):
    counts = np.repeat([0, 1, 3, 0, 1, 3], [100, 50, 50, 20, 150, 30])
    X, y = (unit * counts[:, None]).astype(np.float32), np.repeat([0, 1], 200)
    scores = Likelihood(n_smooth=5).fit(X, y).decision_function(unit * np.c_[[0, 1, 2, 3]])
    np.testing.assert_allclose(scores, [20 / 120, 150 / 200, 0.5, 30 / 80])


def test_unevenly_spaced_or_continuous_values_are_no_count():
    assert count_discrete_values(np.tile([0, 1, 2.5], 100)) is None
    assert count_discrete_values(np.linspace(0, 1, 5000)) is None
    assert count_discrete_values(np.tile([2, 4, 10], 100)) == 5


def test_smoothing_keeps_a_sentinel_that_tells_the_classes_apart():
    rng = np.random.default_rng(0)
    y = np.arange(8000) % 2
    x = np.where(rng.uniform(size=8000) < 0.1 + 0.5 * y, -999, rng.normal(100, 30, 8000))
    model = Likelihood(n_smooth=5).fit(x[:, None], y)
    assert model.decision_function([[-999]])[0] == pytest.approx(0.6 / 0.7, abs=0.02)


@pytest.mark.parametrize("missing", [-999, np.nan])
def test_variables_that_are_missing_together_say_so_only_once(missing):
    rng = np.random.default_rng(0)
    y, X = np.arange(40_000) % 2, rng.normal(100, 30, (40_000, 5))
    X[rng.uniform(size=len(y)) < 0.1 + 0.5 * y] = missing
    model = suite.book("likelihood", transform_output=False, n_bins=100).fit(X, y)
    assert model.decision_function([[missing] * 5])[0] == pytest.approx(0.6 / 0.7, abs=0.03)


def test_decorrelating_each_class_finds_a_difference_in_correlation():
    rng = np.random.default_rng(0)
    y, X = np.arange(8000) % 2, rng.normal(size=(8000, 2))
    X[:, 1] = 0.6 * X[:, 1] + np.where(y, 0.8, -0.8) * X[:, 0]
    plain, decorrelated = (
        roc_auc_score(
            y[4000:], suite.book(name).fit(X[:4000], y[:4000]).decision_function(X[4000:])
        )
        for name in ("likelihood", "likelihood-d")
    )
    assert plain < 0.53
    assert decorrelated == pytest.approx(roc_auc_score(y[4000:], X[4000:].prod(axis=1)), abs=0.01)


def test_an_override_without_a_variable_holds_for_the_whole_class():
    overrides = [{"interpolation": "spline0"}, {"class": "signal", "n_bins": 7}]
    model = Likelihood(n_bins=9, overrides=overrides).fit(*toy())
    assert [len(density.values) for density in model.signal_.densities] == [7] * 3
    assert [len(density.values) for density in model.background_.densities] == [9] * 3


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"nsmooth": 1}, "Did you mean 'n_smooth'"),
        ({"n_smooth": -1}, "n_smooth"),
        ({"class": "Sig"}, "Did you mean 'signal'"),
        ({"variable": "pt"}, "position"),
    ],
)
def test_a_wrong_override_is_explained(override, message):
    with pytest.raises(StudyError, match=message):
        suite.book("likelihood", overrides=[override])


def test_an_override_of_a_variable_that_is_not_there_is_refused():
    with pytest.raises(DataError, match="numbered 0 to 2"):
        Likelihood(overrides=[{"variable": 3, "n_smooth": 1}]).fit(*toy())
