"""What the linear, likelihood, neighbour and support vector methods must all do."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import suite
from suite.methods.fisher import Fisher
from suite.methods.hmatrix import HMatrix
from suite.methods.knn import KNN
from suite.methods.ld import LD
from suite.methods.likelihood import Likelihood
from suite.methods.pders import PDERS
from suite.methods.svm import SVM
from suite.models.format import load_model, save_model

SUMS_ONLY = ["fisher", "mahalanobis", "ld", "hmatrix"]
LIKELIHOODS = ["likelihood", "likelihood-d", "likelihood-kde"]
PRESETS = [*SUMS_ONLY, *LIKELIHOODS, "pders", "knn", "svm"]
every_preset = pytest.mark.parametrize("preset", PRESETS)


def events(n_variables=3, n_events=3000):
    rng = np.random.default_rng(0)
    y = np.arange(n_events) % 2
    return rng.normal(size=(n_events, n_variables)) + y[:, None] * 1.5 / n_variables**0.5, y


def held_out_scores(preset, X, y, **options):
    half = len(X) // 2
    return suite.book(preset, **options).fit(X[:half], y[:half]).decision_function(X[half:])


def auc(preset, X, y):
    return roc_auc_score(y[len(y) // 2 :], held_out_scores(preset, X, y))


@every_preset
def test_a_constant_variable_changes_nothing(preset):
    X, y = events()
    with_constant = np.column_stack([X, np.full(len(X), 0.1)])
    assert auc(preset, with_constant, y) == pytest.approx(auc(preset, X, y), abs=1e-4)


@every_preset
def test_only_constant_variables_give_a_constant_score(preset):
    X, y = events(n_events=200)
    assert np.ptp(held_out_scores(preset, 0 * X + 7, y)) < 1e-9


@every_preset
@pytest.mark.parametrize("constant_class", [0, 1])
def test_a_variable_constant_in_one_class_helps(preset, constant_class):
    X, y = events()
    jets = np.where(y == constant_class, 0, np.random.default_rng(1).poisson(1.5, len(y)))
    assert auc(preset, np.column_stack([X, jets]), y) > auc(preset, X, y) + 0.05


@every_preset
def test_a_variable_constant_in_each_class_separates_them(preset):
    X, y = events()
    assert auc(preset, np.column_stack([X, 3 + 0.1 * y]), y) > 0.99


@every_preset
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_sum_of_two_variables_does_no_harm(preset, dtype):
    X, y = events()
    dependent = np.column_stack([X, X[:, 0] + X[:, 1]]).astype(dtype)
    tolerance = 1e-4 if preset in SUMS_ONLY else 0.02
    assert auc(preset, dependent, y) == pytest.approx(auc(preset, X, y), abs=tolerance)


@every_preset
def test_25_variables_of_width_one_thousandth_simply_work(preset):
    X, y = events(25)
    narrow = auc(preset, 0.001 * X, y)
    assert narrow == pytest.approx(auc(preset, X, y), abs=1e-4)
    assert narrow > 0.75


@every_preset
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_mev_and_gev_give_one_roc(preset, decimals):
    X, y = events()
    X = np.round(X, decimals)
    gev, mev = (held_out_scores(preset, x, y) for x in (X, X * [1000, 1, 0.001]))
    np.testing.assert_allclose(mev, gev, atol=2e-3 if preset == "svm" else 1e-5)
    assert roc_auc_score(y[len(y) // 2 :], gev) > 0.8


@pytest.mark.parametrize("preset", [*SUMS_ONLY, "likelihood", "likelihood-d", "pders"])
def test_negative_weights_subtract_a_contamination(preset):
    X, y = events(n_events=8000)
    rng = np.random.default_rng(1)
    fake = rng.normal(1.5, 0.5, size=(2000, 3))
    train = np.vstack([X[:4000], fake]), np.append(y[:4000], np.zeros(2000, int))
    weight = np.append(np.ones(5000), -np.ones(1000))
    kept, dropped = (
        roc_auc_score(y[4000:], model.fit(*train, weight).decision_function(X[4000:]))
        for model in (suite.book(preset), suite.book(preset, negative_weights="drop"))
    )
    assert kept > dropped
    assert kept == pytest.approx(auc(preset, X, y), abs=0.02)


@pytest.mark.parametrize("preset", ["knn", "svm"])
def test_negative_weights_are_dropped_where_they_are_not_sound(preset):
    X, y = events(n_events=200)
    assert suite.book(preset).fit(X, y, np.resize([1, 1, -0.1], 200)).negative_weights_ == "dropped"


@every_preset
@pytest.mark.parametrize("n_variables", [4, 64])
def test_the_thread_count_changes_nothing(preset, n_variables):
    slow = preset in ("pders", "knn", "svm")
    X, y = events(n_variables, 5000 if slow and n_variables < 9 else 1000 if slow else 70_000)
    one, three = (held_out_scores(preset, X, y, n_jobs=n_jobs) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one, three)


@every_preset
def test_a_saved_model_scores_the_same_even_one_event_at_a_time(preset, tmp_path):
    X, y = events(n_events=600)
    model = suite.book(preset).fit(X, y)
    scores = model.decision_function(X)
    save_model(tmp_path / "model", model, {})
    loaded, _ = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.decision_function(X), scores)
    np.testing.assert_allclose(loaded.decision_function(X[7:8]), scores[7:8], rtol=1e-9)


TMVA_SCALE = "The score is on TMVA's scale, where the classes do not meet at zero."
NOT_CENTRED = {"check_classifiers_train": TMVA_SCALE}
NEVER_ZERO = NOT_CENTRED | {"check_classifiers_classes": TMVA_SCALE}
COUNTS_EVENTS = {
    "check_sample_weight_equivalence_on_dense_data": "A repeated event is not a heavier one: "
    "the number of events sets the neighbourhood."
}
APPROXIMATE = {
    "check_sample_weight_equivalence_on_dense_data": "libsvm stops at a tolerance, as SVC does."
}


@pytest.mark.parametrize(
    ("method", "exceptions"),
    [
        (Fisher(), {}),
        (HMatrix(), {}),
        (LD(), NOT_CENTRED),
        (LD(task="regression"), {}),
        (Likelihood(transform_output=True), {}),
        (KNN(n_neighbors=5), NOT_CENTRED | COUNTS_EVENTS),
        (KNN(n_neighbors=3, task="regression"), COUNTS_EVENTS),
        (PDERS(n_events=5), NOT_CENTRED | COUNTS_EVENTS),
        (PDERS(n_events=3, task="regression"), COUNTS_EVENTS),
        (SVM(), NEVER_ZERO | APPROXIMATE),
        (SVM(task="regression"), APPROXIMATE),
    ],
    ids=lambda value: "" if isinstance(value, dict) else repr(value),
)
def test_scikit_learns_estimator_checks(method, exceptions):
    results = check_estimator(method, expected_failed_checks=exceptions, on_skip=None)
    assert {r["check_name"] for r in results if r["status"] == "xfail"} == set(exceptions)
