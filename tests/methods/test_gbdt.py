import lightgbm
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import suite
from suite.methods.gbdt import GBDT


def discrete_events(task, n_events=4000, missing=0.0):
    """Few values in each variable, so that every library has the same bins."""
    rng = np.random.default_rng(1)
    X = rng.integers(1, 40, size=(n_events, 6)).astype(float)
    X[rng.random(X.shape) < missing] = np.nan
    z = np.nan_to_num(X, nan=30) / 20 - 1
    quantity = z[:, 0] + 2 * z[:, 1] * z[:, 2] + np.sin(3 * z[:, 3]) + rng.normal(size=n_events)
    edges = {"binary": [0.5], "multiclass": [-1, 0, 1]}.get(task)
    return X, np.digitize(quantity, edges) if edges else quantity, rng.lognormal(size=n_events)


def continuous_events(n_events, signal_share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.random(n_events) < signal_share
    return rng.normal(size=(n_events, 5)) * (1 + 0.3 * y[:, None]) + 0.7 * y[:, None], y


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("missing", [0.0, 0.2])
@pytest.mark.parametrize(("depth", "leaves"), [(3, None), (None, 12), (4, 11)])
def test_grows_the_same_trees_as_lightgbm(task, missing, depth, leaves):
    X, y, weight = discrete_events(task, missing=missing)
    ours = GBDT(
        task="regression" if task == "regression" else "classification",
        n_estimators=6,
        max_depth=depth,
        max_leaves=leaves,
    ).fit(X, y, weight)
    parameters = {
        "objective": task,
        "num_class": 4 if task == "multiclass" else 1,
        "max_depth": depth or -1,
        "num_leaves": leaves or 2**depth,
        "lambda_l2": 1,
        "min_data_in_leaf": 0,
        "min_data_in_bin": 1,
        "num_threads": 1,
        "verbosity": -1,
    }
    peer = lightgbm.train(parameters, lightgbm.Dataset(X, y, weight=weight), 6)
    assert ours.checked_score(X) == pytest.approx(peer.predict(X, raw_score=True), abs=1e-4)


def test_the_least_gain_stops_the_same_cuts_as_in_xgboost():
    """LightGBM differs: it also drops, for a node's children, each variable that fell short."""
    X, y, weight = discrete_events("binary")
    ours, peer = (
        suite.book(name, n_estimators=6, max_depth=5, min_gain=9.0).fit(X, y, weight)
        for name in ("gbdt", "xgboost")
    )
    assert np.diff(ours.method_.forest_.starts).max() < 50
    assert ours.decision_function(X) == pytest.approx(peer.decision_function(X), abs=1e-4)


@pytest.mark.parametrize(("signal_share", "spread"), [(0.002, 0), (0.5, 3)])
def test_a_rare_class_or_very_uneven_weights_cost_no_more_than_in_lightgbm(signal_share, spread):
    (X, y), (test, truth) = (
        continuous_events(60_000, signal_share),
        continuous_events(40_000, seed=1),
    )
    weight = np.random.default_rng(0).lognormal(sigma=spread, size=len(y))
    ours, peer = (
        roc_auc_score(truth, model.fit(X, y, weight).decision_function(test))
        for model in (suite.book(name, n_estimators=50, n_jobs=1) for name in ("gbdt", "lightgbm"))
    )
    assert ours > peer - 0.005


def test_trees_of_more_leaves_than_a_byte_can_name_fit_their_events():
    X, y = np.arange(800.0).reshape(2, -1).T % [20, 1e9] // [1, 20], np.sin(np.arange(400.0) ** 2)
    model = GBDT(task="regression", n_estimators=2, learning_rate=0.5, max_depth=None, l2=0)
    assert model.fit(X, y).predict(X) == pytest.approx(0.75 * y + 0.25 * y.mean(), abs=1e-4)
    assert len(model.forest_.tree(0).left) > 512


@pytest.mark.parametrize(("scale", "shift"), [(1e-30, 0), (1e30, 0), (1, 1e9)])
def test_the_unit_and_origin_of_a_target_do_not_matter(scale, shift):
    X, y, weight = discrete_events("regression")
    model = GBDT(task="regression", n_estimators=10)
    moved = model.fit(X, y * scale + shift, weight).predict(X)
    assert (moved - shift) / scale == pytest.approx(model.fit(X, y, weight).predict(X), abs=1e-4)


def test_constant_empty_and_duplicated_variables_change_nothing():
    X, y = continuous_events(2000)
    more = np.column_stack([np.ones(2000), np.full(2000, np.nan), X * 1e-300, X])
    model = GBDT(n_estimators=20)
    assert np.array_equal(model.fit(more, y).checked_score(more), model.fit(X, y).checked_score(X))


def test_being_missing_can_be_the_whole_signal():
    X, y = np.tile([[1.0], [np.nan]], (50, 1)), np.tile([0, 1], 50)
    assert GBDT(n_estimators=5).fit(X, y).predict([[np.nan], [1], [1e300]]).tolist() == [1, 0, 0]


def test_a_value_that_was_never_missing_follows_the_majority():
    X = np.arange(100.0)[:, None]
    for cut in (20, 80):
        model = GBDT(n_estimators=30, max_depth=1).fit(X, X[:, 0] > cut)
        assert model.predict([[np.nan]]) == (cut == 20)


@pytest.mark.parametrize(("fraction", "n_used"), [(0.2, 1), (0.6, 3)])
def test_each_tree_sees_its_own_share_of_the_variables(fraction, n_used):
    model = GBDT(n_estimators=30, max_depth=5, column_fraction=fraction)
    forest = model.fit(*continuous_events(2000)).forest_
    used = [set(forest.tree(index).feature) - {-1} for index in range(30)]
    assert max(map(len, used)) == n_used
    assert set.union(*used) == set(range(5))


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_early_stopping_keeps_a_model_that_is_not_overtrained(task):
    X, y, _ = discrete_events(task, 3000)
    kind = "regression" if task == "regression" else "classification"
    model = GBDT(task=kind, n_estimators=150, max_depth=5, learning_rate=0.3)

    def held_out_loss(patience):
        model.set_params(patience=patience).fit(X[::2], y[::2])
        if task == "regression":
            return -model.score(X[1::2], y[1::2])
        return -np.log(model.predict_proba(X[1::2])[np.arange(1500), y[1::2]]).mean()

    assert held_out_loss(None) > held_out_loss(5) + 0.03
    n_rounds, score = list(model.staged_score(X, 5))[-1]
    assert model.notes_ == [f"Early stopping kept {n_rounds} of 150 rounds."]
    assert np.array_equal(score, model.checked_score(X))


def test_passes_an_auc_of_092_on_the_magic_telescope(reference_data):
    table = np.loadtxt(reference_data / "tables" / "magic04.data", str, delimiter=",")[1:]
    X, y = table[:, :-1].astype(float), table[:, -1] == "g"
    model = suite.book("gbdt", n_jobs=1).fit(X[::2], y[::2])
    assert roc_auc_score(y[1::2], model.decision_function(X[1::2])) > 0.92


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_scikit_learns_estimator_checks(task):
    ties = "of cuts that part a few events alike, rounding may pick another for repeated events"
    check_estimator(
        GBDT(task=task, n_estimators=40),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": ties},
        on_skip=None,
    )
