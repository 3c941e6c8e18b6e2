"""What `suite.book` promises of every method in the catalogue."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import suite
from suite.catalogue import entries, method_entry
from suite.errors import DataError, StudyError
from suite.methods.weights import training_weights
from suite.metrics import roc_auc
from suite.models.format import load_model, save_model
from tests.toys import halves

PRESETS = [name for name in entries("methods") if method_entry(name, {}).kind != "root-tmva"]
(X, Y), (X_TEST, Y_TEST) = halves(events=1600, correlation=0.2)
WEIGHT = np.random.default_rng(0).lognormal(0, 0.5, len(Y))


def book(name, **options):
    model = suite.book(name, n_jobs=1, **options)
    if model.get_params().get("n_estimators", 0) > 40:
        model.set_params(n_estimators=40)
    return model


def scores(name, X=X, y=Y, weight=WEIGHT, X_test=X_TEST):
    return book(name).fit(X, y, sample_weight=weight).decision_function(X_test)


@pytest.fixture(scope="module", params=PRESETS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def nominal(name):
    score = scores(name)
    assert roc_auc(Y_TEST, score) > 0.8
    return score


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_scale_of_the_weights_changes_nothing(name, nominal, scale):
    np.testing.assert_array_equal(scores(name, weight=WEIGHT * scale), nominal)


def test_mislabelled_events_of_weight_zero_change_nothing(name, nominal):
    padded = np.r_[X[:500] * 3, X], np.r_[1 - Y[:500], Y], np.r_[np.zeros(500), WEIGHT]
    np.testing.assert_array_equal(scores(name, *padded), nominal)


def test_weights_are_honoured(name):
    """Each event comes twice, with either label, and only its weights tell which is true."""
    twice = np.r_[X, X], np.r_[Y, 1 - Y], np.r_[WEIGHT, WEIGHT * 1e-3]
    assert roc_auc(Y_TEST, scores(name, *twice)) > 0.8


def test_negative_weights_follow_the_declared_policy(name):
    flipped = (Y == 0) & (np.arange(len(Y)) % 7 == 0)
    model = book(name).fit(X, Y, sample_weight=np.where(flipped, -1.0, 1.0))
    sound = model.method_.accepts_negative_weights
    assert model.negative_weights_ == ("kept" if sound else "dropped")
    assert roc_auc(Y_TEST, model.decision_function(X_TEST)) > 0.8


@pytest.mark.parametrize("labels", [["b", "s"], [-1, 1], [1, 2], [False, True]])
def test_a_higher_score_means_signal_whatever_the_labels(labels):
    order = np.argsort(Y)
    for name in ("fisher", "xgboost", "lightgbm"):
        model = book(name).fit(X[order], np.array(labels)[Y[order]])
        assert roc_auc(Y_TEST, model.decision_function(X_TEST)) > 0.8
        assert (model.predict(X_TEST) == np.array(labels)[Y_TEST]).mean() > 0.75


def test_units_do_not_change_the_roc_curve(name, nominal):
    units = np.array([1e3, 1e-3, 1, 1e6])
    in_other_units = scores(name, X * units, X_test=X_TEST * units)
    assert roc_auc(Y_TEST, in_other_units) == pytest.approx(roc_auc(Y_TEST, nominal), abs=2e-3)


def test_a_huge_offset_loses_nothing(name, nominal):
    offset = scores(name, X + 1e9, X_test=X_TEST + 1e9)
    assert roc_auc(Y_TEST, offset) == pytest.approx(roc_auc(Y_TEST, nominal), abs=0.01)


def test_constant_and_dependent_variables_do_no_harm(name):
    def widen(X, y):
        constant_in_signal = np.where(y == 1, 0, np.arange(len(y)) % 10 == 0)
        return np.c_[X, np.zeros(len(X)), X[:, 0] + X[:, 1], constant_in_signal]

    assert roc_auc(Y_TEST, scores(name, widen(X, Y), X_test=widen(X_TEST, Y_TEST))) > 0.8


def test_many_narrow_variables_simply_work(name):
    (X, y), (X_test, y_test) = halves(events=1600, dimensions=25, correlation=0, separation=4)
    assert roc_auc(y_test, scores(name, X * 1e-3, y, None, X_test * 1e-3)) > 0.7


def test_missing_values_train_and_score_and_the_saved_model_agrees(name, tmp_path):
    def holed(X):
        X = X.copy()
        X[::3, 0] = np.nan
        return np.c_[X, np.full(len(X), np.nan)]

    model = book(name).fit(holed(X), Y, sample_weight=WEIGHT)
    X_test = holed(X_TEST)
    X_test[5, 2] = np.nan
    score = model.decision_function(X_test)
    assert roc_auc(Y_TEST, score) > 0.8
    save_model(tmp_path / "model", model, {})
    np.testing.assert_array_equal(
        load_model(tmp_path / "model")[0].decision_function(X_test), score
    )


def test_a_class_without_a_positive_total_is_an_error():
    with pytest.raises(DataError, match=r"class 0 sum to .* positive total"):
        book("xgboost").fit(X, Y, sample_weight=np.where(Y == 0, -1.0, 1.0))


def test_training_weights_balance_the_classes_at_mean_one():
    weight = training_weights(
        np.array([1e-6, 3e-6, 5.0, -1.0, 4.0]), np.array([1, 1, 0, 0, 0]), "keep"
    )
    np.testing.assert_allclose(weight, [0.625, 1.875, 1.5625, -0.3125, 1.25])


def test_imputation_sees_training_events_alone():
    model = book("fisher").fit(np.where(np.arange(len(X))[:, None] == 0, np.nan, X), Y)
    missing = np.full((1, 4), np.nan)
    alone = model.decision_function(missing)
    np.testing.assert_allclose(model.decision_function(np.r_[missing, X_TEST + 50])[:1], alone)
    np.testing.assert_allclose(alone, model.decision_function(np.median(X[1:], axis=0)[None]))


def test_categories_inform_every_method_but_rare_ones_do_not_leak():
    rng = np.random.default_rng(0)
    carrier, serial = rng.integers(30, size=6000), np.arange(6000) // 2
    y = rng.random(6000) < np.where(carrier % 2, 0.8, 0.2)
    events = np.c_[carrier, serial].astype(float)
    model = book("fisher", categorical=[0, 1]).fit(events[:4000], y[:4000])
    assert roc_auc(y[4000:], model.decision_function(events[4000:])) > 0.77
    seen, unseen = model.decision_function([[1, 0], [1, 10**6]])
    assert abs(seen - unseen) < 0.1 * abs(np.diff(model.decision_function([[0, 0], [1, 0]]))[0])


def test_a_booking_works_in_scikit_learns_tools():
    model = book("lightgbm", max_depth=2)
    assert clone(model).get_params() == model.get_params()
    search = GridSearchCV(model, {"n_estimators": np.array([1, 30])}, scoring="roc_auc", cv=2)
    assert search.fit(X, Y).best_params_ == {"n_estimators": 30}


def test_reordered_columns_are_refused():
    frame = pd.DataFrame(X, columns=["pt[0]", "b", "c", "d"])
    model = book("lightgbm").fit(frame, Y)
    with pytest.raises(ValueError, match="same order"):
        model.decision_function(frame.iloc[:, ::-1])


@pytest.mark.parametrize("value", [np.inf, -np.inf])
def test_an_infinite_value_is_refused(value):
    spoilt = X.copy()
    spoilt[-1, -1] = value
    with pytest.raises(ValueError, match="infinity"):
        book("fisher").fit(spoilt, Y)
    with pytest.raises(ValueError, match="infinity"):
        book("fisher").fit(X, Y).decision_function(spoilt)


def test_a_refit_on_an_array_forgets_the_names_of_the_columns():
    model = book("fisher").fit(pd.DataFrame(X, columns=list("abcd")), Y)
    assert not hasattr(model.fit(np.ascontiguousarray(X), Y), "feature_names_in_")


def test_a_misspelt_option_is_refused_when_booked():
    with pytest.raises(StudyError, match="Did you mean 'n_estimators'"):
        suite.book("bdt", n_estimator=5)


def test_a_users_estimator_that_takes_no_weights_still_honours_them():
    model = suite.book("sklearn.naive_bayes:GaussianNB").fit(X, Y, sample_weight=WEIGHT)
    assert model.notes_ == []
    model = suite.book("sklearn.discriminant_analysis:LinearDiscriminantAnalysis")
    model.fit(np.r_[X, X], np.r_[Y, 1 - Y], sample_weight=np.r_[WEIGHT, WEIGHT * 1e-3])
    assert roc_auc(Y_TEST, model.decision_function(X_TEST)) > 0.88
    assert "in proportion" in model.notes_[0]


@pytest.mark.parametrize("transforms", [[], ["decorrelate"], ["normalise", "pca"]])
def test_printed_cuts_select_what_the_model_does(transforms):
    names = ["a", "b", "c", "d"]
    model = book("cuts", transforms=transforms).fit(pd.DataFrame(X, columns=names), Y)
    events = pd.DataFrame(X_TEST, columns=names)
    selected = suite.read(events, ["Entry$"], cut=model.selection()).iloc[:, 0]
    np.testing.assert_array_equal(selected, np.flatnonzero(model.predict(events)))
