import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import suite
from suite.methods.registry import KINDS
from suite.models.format import load_model, save_model

LIBRARIES = ["xgboost", "xgboost-exact", "lightgbm", "sklearn-hgb"]
RNG = np.random.default_rng(0)
X = RNG.integers(12, size=(1500, 4)).astype(float)
LATENT = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 40 + RNG.normal(0, 0.5, len(X))
TARGETS = {
    "binary": LATENT > 0.7,
    "multiclass": np.digitize(LATENT, [0, 1.5]),
    "regression": LATENT,
}
WEIGHT = RNG.lognormal(0, 1, len(X))


def fitted(name, task="binary", X=X, **options):
    options |= {"task": "regression"} if task == "regression" else {}
    model = suite.book(name, n_estimators=15, n_jobs=1, **options)
    return model.fit(X, TARGETS[task], sample_weight=WEIGHT)


@pytest.mark.parametrize("name", ["xgboost", "xgboost-exact", "sklearn-hgb", "gbdt"])
@pytest.mark.parametrize("task", ["binary", "regression"])
def test_the_presets_grow_lightgbms_model(name, task):
    expected = fitted("lightgbm", task).checked_score(X)
    np.testing.assert_allclose(fitted(name, task).checked_score(X), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["xgboost", "sklearn-hgb", "gbdt"])
def test_leaf_wise_presets_grow_lightgbms_model(name):
    expected = fitted("lightgbm", max_leaves=12).decision_function(X)
    np.testing.assert_allclose(
        fitted(name, max_leaves=12).decision_function(X), expected, atol=1e-4
    )


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize("task", TARGETS)
def test_the_forest_and_the_saved_model_give_the_librarys_scores(name, task, tmp_path):
    train, test = X + RNG.normal(size=X.shape), X + RNG.normal(size=X.shape)
    train[::5, 0] = test[::4, 0] = test[::7, 1] = np.nan
    model = fitted(name, task, train)
    score = model.checked_score(test)
    np.testing.assert_allclose(model.method_.forest().score(test), score, atol=1e-5)
    save_model(tmp_path / "model", model, {})
    np.testing.assert_array_equal(load_model(tmp_path / "model")[0].checked_score(test), score)


@pytest.mark.parametrize("name", ["xgboost", "xgboost-exact", "lightgbm"])
@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_the_quick_scorer_gives_the_librarys_scores_to_the_last_bit(name, task, offset):
    train, test = offset + X + np.random.default_rng(1).normal(size=(2, *X.shape))
    train[::5, 0] = test[::4, 0] = test[::7, 1] = np.nan
    method = fitted(name, task, train).method_
    for events in (train, test, test[:1]):
        np.testing.assert_array_equal(method.scorer()(events), method.raw_score(events))


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm", "sklearn-hgb"])
def test_they_are_scikit_learn_estimators(kind):
    bins_count_rows = "bin edges come from the rows, so a repeated row is not a doubled weight"
    check_estimator(
        KINDS[kind].load()(n_estimators=12, learning_rate=0.3, n_jobs=1),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": bins_count_rows},
    )


@pytest.mark.parametrize("name", ["xgboost", "xgboost-exact", "sklearn-hgb", "gbdt"])
def test_multiclass_models_agree_though_the_libraries_hessians_differ(name):
    expected = fitted("lightgbm", "multiclass").predict_proba(X)
    np.testing.assert_allclose(fitted(name, "multiclass").predict_proba(X), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["xgboost", "gbdt"])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_least_hessian_means_the_same_in_each(name, task):
    expected = fitted("lightgbm", task, min_hessian=20.0).predict_proba(X)
    assert np.abs(expected - fitted("lightgbm", task).predict_proba(X)).max() > 0.01
    found = fitted(name, task, min_hessian=20.0).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["xgboost", "xgboost-exact", "lightgbm", "gbdt"])
@pytest.mark.parametrize("task", TARGETS)
def test_the_least_gain_means_the_same_in_each(name, task):
    first_tree = fitted("lightgbm", task).method_.booster_.dump_model()["tree_info"][0]
    gain = first_tree["tree_structure"]["split_gain"]
    for share in (0.99, 1.01):
        method = fitted(name, task, max_depth=1, min_gain=share * gain).method_
        forest = method.forest_ if name == "gbdt" else method.forest()
        assert (forest.tree(0).left[0] > 0) == (share < 1)
