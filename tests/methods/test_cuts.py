import itertools

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.utils.estimator_checks import check_estimator

import suite
from suite.asimov import asimov
from suite.errors import DataError, StudyError
from suite.methods.boxes import NestedBoxes
from suite.methods.cut_efficiencies import CountedEfficiencies, FactorisedEfficiencies
from suite.methods.cut_grid import make_grid
from suite.methods.cut_search import _cheapest_rising_path
from suite.methods.cuts import Cuts

SHIFTS = np.array([1.5, -1.0, 0.0])


def gaussians(n=6000, seed=0, dtype=np.float32):
    y = np.arange(n) % 2
    return (np.random.default_rng(seed).normal(size=(n, 3)) + y[:, None] * SHIFTS).astype(dtype), y


def least_background(signal):
    """The best box for `gaussians`, from the normal distribution itself."""
    first = np.linspace(signal, 1, 2000)[1:-1]
    return (norm.cdf(norm.ppf(first) - 1.5) * norm.cdf(norm.ppf(signal / first) - 1)).min()


def true_efficiencies(model, signal):
    boxes = model.boxes_
    box = boxes.nearest(signal)
    return [
        (norm.cdf(boxes.upper[box] - mean) - norm.cdf(boxes.lower[box] - mean)).prod()
        for mean in (SHIFTS, 0)
    ]


def selected(selection, X):
    passed = np.ones(len(X), bool)
    for term in selection.split(" && ") if selection != "1" else []:
        name, sign, cut = term.split()
        column = X[:, int(name[1:])]
        passed &= column > float(cut) if sign == ">" else column <= float(cut)
    return passed


def naive_inside(lower, upper, X):
    X = X.astype(np.float64)[:, None]
    return (((lower < X) | np.isinf(lower)) & ((upper >= X) | np.isinf(upper))).all(axis=2)


@pytest.mark.parametrize(
    ("options", "margin"),
    [
        ({}, 1.15),
        ({"force": "smart"}, 1.15),
        ({"efficiencies": "pdf"}, 1.1),
        ({"search": "genetic", "efficiencies": "pdf"}, 1.1),
        ({"search": "monte-carlo", "polish": False, "force": "smart"}, 1.4),
        ({"search": "simplex", "polish": False, "force": "smart"}, 1.4),
        ({"search": "genetic", "polish": False}, 1.4),
    ],
    ids=str,
)
def test_boxes_are_near_the_best_possible(options, margin):
    model = Cuts(**options).fit(*gaussians(12_000))
    for wanted in (0.3, 0.5, 0.7, 0.9):
        signal, background = true_efficiencies(model, wanted)
        assert signal == pytest.approx(wanted, abs=0.025)
        assert background < margin * least_background(signal) + 0.001


def test_a_large_sample_finds_the_best_boxes_from_a_thinned_start():
    model = Cuts().fit(*gaussians(100_000))
    signal, background = true_efficiencies(model, 0.5)
    assert background < 1.05 * least_background(signal)


def test_two_cuts_are_found_that_are_useless_alone():
    X = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    boxes = Cuts().fit(X, X[:, 0] * X[:, 1] > 0).boxes_
    assert boxes.background_efficiency[boxes.nearest(0.4)] < 0.01


def test_boxes_nest_and_the_score_is_the_signal_lost():
    X, y = gaussians()
    model = Cuts().fit(X, y)
    boxes = model.boxes_
    assert (boxes.lower[1:] >= boxes.lower[:-1]).all()
    assert (boxes.upper[1:] <= boxes.upper[:-1]).all()
    assert (np.diff(boxes.scores) > 0).all()
    assert (model.decision_function(X)[y == 1] > 0.3).mean() == pytest.approx(0.7, abs=0.015)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_printed_cuts_select_the_events_that_the_score_does(dtype):
    X, y = gaussians(dtype=dtype)
    X[::7, 0] = np.nan
    model = Cuts().fit(X, y)
    rng = np.random.default_rng(1)
    for efficiency in (0.0, 0.3, 0.6, 0.8, 1.0, None):
        selection = model.selection(efficiency)
        probes = [X]
        for term in selection.split(" && ") if selection != "1" else []:
            name, _, cut = term.split()
            at = dtype(cut)
            probes.append(X.copy())
            near = [np.nextafter(at, dtype(-9)), at, np.nextafter(at, dtype(9))]
            probes[-1][:, int(name[1:])] = rng.choice(near, len(X))
        events = np.vstack(probes)
        passed = model.decision_function(events) > model.threshold(efficiency)
        assert np.array_equal(selected(selection, events), passed)
        assert np.array_equal(selected(selection, events.astype(np.float64)), passed)


def test_formulas_are_parenthesised():
    box = NestedBoxes.single(np.array([1.5, -np.inf, -np.inf]), np.array([2.0, -3.0, np.inf]))
    assert box.selection(0, ["pt", "a>0?b:c", "x"]) == "pt > 1.5 && pt <= 2.0 && (a>0?b:c) <= -3.0"
    with pytest.raises(DataError, match="one for each"):
        box.selection(0, ["pt"])
    with pytest.raises(DataError, match=r"0\.5 for 50%"):
        box.nearest(50)


def test_a_missing_value_fails_only_a_cut_on_its_variable():
    box = NestedBoxes.single(np.array([0, -np.inf]), np.array([1, np.inf]))
    events = np.array([[np.nan, 0], [0.5, np.nan], [0, 0], [1, 0]])
    assert box.apply(events).tolist() == [0, 1, 0, 1]


def test_a_cut_can_ask_only_that_a_value_exists():
    y = np.arange(400) % 2
    X = np.where(y, 1.0, np.nan)[:, None]
    assert np.array_equal(Cuts().fit(X, y).predict(X), y)


def test_scoring_equals_the_naive_count_on_any_threads():
    X, y = gaussians(50_000)
    X[::5, 1] = np.nan
    boxes = Cuts().fit(X[:2000], y[:2000]).boxes_
    passed = boxes.n_passed(X, n_jobs=2)
    assert np.array_equal(passed[::20], naive_inside(boxes.lower, boxes.upper, X[::20]).sum(axis=1))
    assert np.array_equal(passed, boxes.n_passed(X))


@pytest.mark.parametrize("counted", [True, False])
def test_tallies_equal_the_naive_sums(counted):
    rng = np.random.default_rng(0)
    X, y = gaussians(300)
    X[rng.random(X.shape) < 0.1] = np.nan
    weight = rng.uniform(-0.2, 1, len(y))
    no_limits = np.full(3, -np.inf), np.full(3, np.inf)
    grid = make_grid(X, weight * y, [(True, False), (False,), (True,)], no_limits, 12)
    shares = np.array([weight * (y == c) / weight[y == c].sum() for c in (1, 0)])

    def naive(boxes):
        lower, upper = grid.bounds(boxes)
        if counted:
            return np.vstack([shares, shares[1] ** 2]) @ naive_inside(lower, upper, X)
        each = [shares @ naive_inside(lower[:, [v]], upper[:, [v]], X[:, [v]]) for v in range(3)]
        product = np.maximum(each, 0).prod(axis=0)
        return np.vstack([product, product[1] * (shares[1] ** 2).sum()])

    if counted:
        efficiencies = CountedEfficiencies(grid, y, weight, np.arange(len(y)))
    else:
        efficiencies = FactorisedEfficiencies(grid, y, weight)
    chain = np.sort(rng.integers(0, 5, (3, 4)), axis=0)
    np.testing.assert_allclose(efficiencies.of(chain), naive(chain), atol=1e-12)
    for face, table in enumerate(efficiencies.scans(chain, range(4))):
        for position in range(6):
            chain[:, face] = position
            np.testing.assert_allclose(table[:, :, position], naive(chain), atol=1e-12)
        chain[:, face] = np.sort(rng.integers(0, 5, 3))


def test_the_rising_path_is_the_cheapest_of_all():
    costs, chain = np.random.default_rng(0).random((4, 6)), np.zeros((4, 1), np.intp)
    paths = itertools.combinations_with_replacement(range(6), 4)
    best = min(paths, key=lambda path: costs[range(4), path].sum())
    total = _cheapest_rising_path(costs.copy(), chain, 0)
    assert tuple(chain[:, 0]) == best
    assert total == pytest.approx(costs[range(4), best].sum())


def test_forces_and_ranges_limit_the_cuts():
    X, y = gaussians()
    smart = Cuts(force="smart").fit(X, y).boxes_
    assert np.isinf(smart.upper[:, 0]).all() and np.isinf(smart.lower[:, 1]).all()
    wrong_way = Cuts(force=["min", "max", "..."]).fit(X, y).boxes_
    assert np.isinf(wrong_way.lower[:, 0]).all() and np.isinf(wrong_way.upper[:, 1:]).all()
    ranged = Cuts(cut_min=[-1, "..."], cut_max=[0.5]).fit(X, y).boxes_
    cuts = np.vstack([ranged.lower, ranged.upper])
    assert cuts[np.isfinite(cuts)].min() >= -1
    assert 0.4 < ranged.lower[:, 0].max() <= 0.5


def test_fixed_cuts_are_one_box():
    X, y = gaussians()
    model = Cuts(search="fixed", cut_min=[0.5], cut_max=[None, 0]).fit(X, y)
    inside = (X[:, 0] > 0.5) & (X[:, 1] <= 0)
    assert model.selection() == "x0 > 0.5 && x1 <= 0.0"
    assert np.array_equal(model.decision_function(X), inside)
    assert np.array_equal(model.predict(X), inside)
    assert model.boxes_.signal_efficiency[0] == pytest.approx(inside[y == 1].mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"signal_yield": 1.0}, "both yields"),
        ({"cut_min": [1], "cut_max": [0]}, "below cut_max"),
        ({"search": "fixed"}, "needs its cuts"),
        ({"force": ["..."]}, "belongs at the end"),
        ({"force": ["min"] * 4}, "3 variables"),
    ],
)
def test_bad_options_are_explained(options, message):
    with pytest.raises((StudyError, DataError), match=message):
        Cuts(**options).fit(*gaussians(100))


def test_the_working_box_is_the_most_significant_that_holds_enough_background():
    X, y = gaussians()
    model = Cuts(signal_yield=50.0, background_yield=5000.0, background_uncertainty=0.1).fit(X, y)

    def significance(passed):
        n = np.count_nonzero(passed[y == 0])
        background = 5000 * n / 3000
        sigma = background * np.sqrt(0.01 + 1 / max(n, 1))
        return asimov(50 * passed[y == 1].mean(), background, sigma) if n >= 25 else 0

    on_a_grid = max(
        significance((X[:, 0] > low) & (X[:, 1] <= high))
        for low, high in itertools.product(np.linspace(0, 3, 16), np.linspace(-2, 1, 16))
    )
    passed = model.predict(X) == 1
    assert np.array_equal(passed, selected(model.selection(), X))
    assert significance(passed) >= on_a_grid > 0
    score = model.decision_function(X)
    assert significance(passed) >= 0.99 * max(significance(score >= s) for s in np.unique(score))


def test_too_little_background_for_a_significance_is_reported():
    model = Cuts(signal_yield=1.0, background_yield=1.0).fit(*gaussians(30))
    assert model.selection() == "1"
    assert "No box holds 25" in model.notes_[0]


def test_negative_weights_cancel_their_twins():
    X, y = gaussians()
    decoys = X[y == 1][:1500]
    both = np.vstack([X, decoys, decoys]), np.append(y, np.zeros(3000, int))
    model = Cuts().fit(*both, np.repeat([1, 1, -1], [len(y), 1500, 1500]))
    signal, background = true_efficiencies(model, 0.7)
    assert background < 1.15 * least_background(signal)
    boxes = model.boxes_
    inside = naive_inside(boxes.lower, boxes.upper, X[y == 0])
    np.testing.assert_allclose(boxes.background_efficiency, inside.mean(axis=0), atol=1e-9)


@pytest.mark.parametrize("scale", [1e3, 1e-3, 1e-30])
def test_units_do_not_matter(scale):
    (X, y), (test, _) = gaussians(dtype=np.float64), gaussians(seed=1, dtype=np.float64)
    expected = Cuts().fit(X, y).decision_function(test)
    assert np.array_equal(Cuts().fit(X * scale, y).decision_function(test * scale), expected)


def test_an_offset_beyond_float32_does_not_matter():
    X, y = gaussians(dtype=np.float64)
    shifted = Cuts().fit(X + 1e9, y).decision_function(X + 1e9)
    assert np.mean(shifted == Cuts().fit(X, y).decision_function(X)) > 0.99


def test_constant_dependent_and_discrete_variables():
    X, y = gaussians()
    n_jets = np.where(y, 2, np.random.default_rng(0).integers(0, 5, len(y)))
    X = np.column_stack([np.full(len(y), 7), n_jets, X, X[:, 0] + X[:, 1], np.full(len(y), np.nan)])
    assert (
        suite.book("cuts").fit(X, y).method_.selection(0.9).startswith("x1 > 1.5 && x1 <= 2.5 &&")
    )
    assert np.ptp(Cuts().fit(X[:, :1], y).decision_function(X[:, :1])) == 0


def test_scikit_learn_conventions():
    off_zero = "the score is an efficiency, so signal does not start at 0"
    check_estimator(
        Cuts(n_starts=1),
        on_skip=None,
        expected_failed_checks={
            "check_classifiers_train": off_zero,
            "check_classifiers_classes": off_zero,
            "check_sample_weight_equivalence_on_dense_data": "weights set the statistical errors",
        },
    )


def test_one_box_of_the_chain_passes_the_events_above_its_threshold():
    X, y = gaussians()
    model = Cuts().fit(X, y)
    passed = model.boxes_.only(0.6).apply(X)
    np.testing.assert_array_equal(passed, model.decision_function(X) > model.threshold(0.6))
    assert passed[y == 1].mean() == pytest.approx(0.6, abs=0.01)
