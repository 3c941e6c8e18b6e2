import numpy as np
import pytest
from scipy.special import entr
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import suite
from suite.methods.bdt import BDT
from suite.methods.gbdt import GBDT
from suite.methods.trees.forest import Forest

EVERY_CUT = {"n_cuts": None, "min_node_fraction": 0.0}
IMPURITIES = {
    "gini": lambda p, total: p * (1 - p),
    "cross-entropy": lambda p, total: entr(p) + entr(1 - p),
    "misclassification": lambda p, total: min(p, 1 - p),
    "significance": lambda p, total: p * np.sqrt(total),
}


def events(n_events=2000, seed=0):
    """Shifted Gaussians, rounded so that every value has a bin. The best AUC is 0.84."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_events)
    X = (rng.normal(size=(n_events, 4)) + 0.7 * y[:, None]).round(1)
    return X, y, rng.uniform(0.5, 2, n_events)


def leaf_of_each(model, index, X):
    tree = model.forest_.tree(index)
    return Forest.from_trees([tree._replace(value=np.arange(len(tree.left)))]).score(X).astype(int)


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("seed", range(3))
def test_a_cut_is_the_best_of_a_naive_search(criterion, seed):
    X, y, weight = events(300, seed)
    X[::7, :3] = np.nan

    def impurity(left):
        sides = [(weight[side] @ y[side], weight[side].sum()) for side in (left, ~left)]
        return sum(
            all_ * IMPURITIES[criterion](min(s / all_, 1), all_) for s, all_ in sides if all_
        )

    cuts = [(x <= t) | (np.isnan(x) & side) for x in X.T for t in set(x) for side in (True, False)]
    model = BDT(n_estimators=1, max_depth=1, criterion=criterion, **EVERY_CUT).fit(X, y, weight)
    assert impurity(leaf_of_each(model, 0, X) == 1) == pytest.approx(min(map(impurity, cuts)), 1e-5)


@pytest.mark.parametrize("beta", [0.5, 1.0])
def test_adaboost_equals_scikit_learns(beta):
    X, y, weight = events()
    model = BDT(n_estimators=15, max_depth=2, learning_rate=beta, **EVERY_CUT).fit(X, y, weight)
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=15)
    peer.set_params(learning_rate=beta).fit(X, y, weight)
    assert model.decision_function(X) == pytest.approx(peer.decision_function(X) / 2, abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"boost": "epsilon", "learning_rate": 0.1},
        {"leaves": "purity"},
        {"negative_boost": "same"},
        {"negative_boost": "inverse"},
    ],
)
def test_purities_and_votes_follow_a_naive_reweighting(options):
    X, y, weight = events()
    weight[::20] *= -1 if "negative_boost" in options else 1
    model = BDT(n_estimators=6, max_depth=2, **options).fit(X, y, weight)
    votes, sign = [], 2 * y - 1
    for index in range(6):
        leaf = leaf_of_each(model, index, X)
        purity = np.clip(
            np.bincount(leaf, weight * y)[leaf] / np.bincount(leaf, weight)[leaf], 0, 1
        )
        assert model.forest_.tree(index).purity[leaf] == pytest.approx(purity, abs=1e-3)
        if model.leaves == "purity":
            agreement = np.average(sign * (2 * purity - 1), weights=weight)
            votes.append(0.5 * np.log((1 + agreement) / (1 - agreement)))
            weight = weight * np.exp(-votes[-1] * sign * (2 * purity - 1))
        else:
            wrong = (purity > 0.5) != y
            error = np.average(wrong, weights=weight)
            votes.append(0.2 if model.boost == "epsilon" else 0.5 * np.log((1 - error) / error))
            direction = np.sign(weight) if model.negative_boost == "inverse" else 1
            weight = weight * np.exp(votes[-1] * wrong * direction)
    assert model.tree_weights_ == pytest.approx(np.array(votes) / sum(votes), abs=1e-3)


def test_gradient_boost_is_the_boosters_log_odds_on_tmvas_scale():
    X, y, _ = events()
    shared = {"n_estimators": 5, "learning_rate": 0.1, "max_depth": 2}
    log_odds = GBDT(**shared).fit(X, y).decision_function(X)
    response = BDT(boost="gradient", **shared, **EVERY_CUT).fit(X, y).decision_function(X)
    assert response == pytest.approx(2 / (1 + np.exp(-log_odds)) - 1, abs=1e-3)


@pytest.mark.parametrize("boost", ["adaboost", "gradient"])
@pytest.mark.parametrize("limit", [{"min_node_fraction": 0.05}, {"min_node_events": 100}])
def test_no_leaf_is_smaller_than_the_limit_however_heavy_its_events(boost, limit):
    X, y, weight = events()
    model = BDT(boost=boost, n_estimators=10, max_depth=None, **EVERY_CUT | limit)
    model.fit(X, y, weight**6)
    sizes = [np.unique(leaf_of_each(model, i, X), return_counts=True)[1] for i in range(10)]
    assert 100 <= np.concatenate(sizes).min() < 110


def test_a_node_that_is_pure_enough_is_not_cut():
    model = BDT(n_estimators=1, max_depth=None, max_node_purity=0.8, **EVERY_CUT).fit(*events())
    tree = model.forest_.tree(0)
    assert 0.25 < np.abs(tree.purity[tree.left >= 0] - 0.5).max() < 0.3
    assert tree.cover[tree.left < 0].sum() == pytest.approx(1)


def test_a_yes_no_leaf_says_signal_above_the_purity_limit():
    tree = BDT(n_estimators=1, max_depth=5, purity_limit=0.8).fit(*events()).forest_.tree(0)
    assert np.array_equal(tree.value, np.where(tree.purity > 0.8, 1, -1))


def test_each_node_draws_its_own_variables():
    X, y, _ = events()
    X[:, 0] += 5 * y
    forest = BDT(boost="bagging", n_estimators=400, random_variables="sqrt").fit(X, y).forest_
    assert np.mean(forest.feature[forest.starts[:-1]] == 0) == pytest.approx(2 / 4, abs=0.08)


@pytest.mark.parametrize(
    ("preset", "least"),
    [("tree", 0.78), ("bdt", 0.81), ("bdt-epsilon", 0.82), ("bdtg", 0.81), ("brt", 0.82)],
)
def test_presets_come_near_the_best_auc_and_their_stages_end_at_their_score(preset, least):
    model, (X, y, _) = suite.book(preset, n_jobs=1).fit(*events(6000)), events(10_000, seed=1)
    score, stages = model.decision_function(X), [s for _, s in model.staged_score(X, 5)]
    assert roc_auc_score(y, score) > least
    assert stages[-1] == pytest.approx(score)
    assert 0.05 < np.abs(stages[0]).max() <= 1 + 1e-9


@pytest.mark.parametrize("boost", ["adaboost", "epsilon", "gradient", "bagging"])
@pytest.mark.parametrize("bagged_fraction", [None, 0.001])
def test_separable_and_hopeless_samples_give_finite_scores(boost, bagged_fraction):
    y = np.arange(200) % 2
    model = BDT(boost=boost, n_estimators=300, bagged_fraction=bagged_fraction)
    for X, auc in [(y[:, None] * 1.0, 1.0), (np.ones((200, 1)), 0.5)]:
        score = model.fit(X, y).decision_function(X)
        assert np.abs(score).max() <= 1 + 1e-9
        assert bagged_fraction or roc_auc_score(y, score) == auc


@pytest.mark.parametrize("boost", ["adaboost", "gradient", "bagging"])
def test_scikit_learns_estimator_checks(boost):
    counted = "node sizes and bags count events, so a weight of 2 is not two events"
    check_estimator(
        BDT(boost=boost, n_estimators=20),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": counted},
        on_skip=None,
    )
