import numpy as np
import pytest
from scipy.special import expit, logit

import suite
from suite.datasets.check import check_dataset
from suite.datasets.generators import open_generator
from suite.errors import StudyError
from suite.metrics import roc_auc

ORIGINALS = {
    "football": (19_673, 46, "multiclass"),
    "fraud": (284_807, 30, "binary"),
    "bci": (20_497, 2048, "binary"),
    "planet": (40_479, 2048, "binary"),
    "higgs": (11_000_000, 28, "binary"),
    "airline": (115_069_017, 13, "binary"),
}
BINARY = [name for name, (*_, task) in ORIGINALS.items() if task == "binary"]


def source(name, **parameters):
    return open_generator({"generator": f"synthetic-{name}", **parameters})


def sample(name, events, **parameters):
    return source(name, events=events, **parameters).load().sample


@pytest.mark.parametrize("name", ORIGINALS)
def test_each_has_its_originals_shape_and_says_that_it_is_synthetic(name):
    dataset = source(name, events=600).load()
    found = source(name).events, dataset.sample.features.shape[1], dataset.sample.task
    assert found == ORIGINALS[name]
    assert "synthetic" in dataset.findings[0].problem


@pytest.mark.parametrize("name", BINARY)
def test_the_true_likelihood_ratio_predicts_the_share_of_signal(name):
    extra = {"signal_fraction": 0.3} if name == "fraud" else {}
    events = sample(name, 40_000, dimensions=12, **extra)
    chance = expit(events.true_log_ratio + logit(events.target.mean()))
    for rows in np.array_split(np.argsort(chance), 8):
        error = np.sqrt((chance[rows] * (1 - chance[rows])).sum()) / len(rows)
        assert events.target[rows].mean() == pytest.approx(chance[rows].mean(), abs=4 * error)


@pytest.mark.parametrize("name", ["higgs", "airline"])
def test_deep_trees_beat_stumps_on_another_seed_and_stay_below_the_truth(name):
    train, test = sample(name, 10_000), sample(name, 10_000, seed=1)

    def auc(depth):
        model = suite.book("lightgbm", n_estimators=40, max_depth=depth, n_jobs=1)
        model.fit(train.features, train.target)
        return roc_auc(test.target, model.decision_function(test.features))

    assert 0.6 < auc(1) + 0.04 < auc(5) < roc_auc(test.target, test.true_log_ratio)


def test_the_columns_are_of_the_originals_kinds():
    airline, planet = sample("airline", 5000).features, sample("planet", 200).features
    assert (airline == np.rint(airline)).all()
    assert len(np.unique(airline[:, 3])) == 7
    assert planet.min() == 0
    assert 0.3 < (planet == 0).mean() < 0.7
    assert sample("fraud", 50_000, dimensions=3).target.sum() == 86
    shares = np.bincount(sample("football", 20_000).target) / 20_000
    np.testing.assert_allclose(shares, [0.46, 0.25, 0.29], atol=0.02)


@pytest.mark.parametrize("name", ORIGINALS)
@pytest.mark.parametrize(("events", "dimensions"), [(1, 3), (300, 3), (300, 77)])
def test_any_size_works_and_one_seed_gives_one_sample(name, events, dimensions):
    first, second = (sample(name, events, dimensions=dimensions) for _ in range(2))
    assert first.features.shape == (events, dimensions)
    assert np.isfinite(first.features).all()
    np.testing.assert_equal(first.arrays(), second.arrays())


def test_a_sample_too_large_to_hold_is_refused_before_it_is_made():
    with pytest.raises(StudyError, match="Lower one"):
        source("airline", dimensions=100)


@pytest.mark.parametrize(
    ("table", "least_score"),
    [
        ({"generator": "calorimeter"}, 0.98),
        ({"generator": "spirals"}, 0.9),
        ({"generator": "synthetic-airline", "task": "regression"}, 0.3),
    ],
)
def test_the_other_tasks_pass_the_data_check_and_can_be_learnt(table, least_score):
    dataset = open_generator(table | {"events": 4000}).load()
    assert not [finding for finding in check_dataset(dataset).findings if finding.level != "note"]
    X, y = dataset.sample.features, dataset.sample.target
    task = {"task": "regression"} if dataset.sample.task == "regression" else {}
    model = suite.book("lightgbm", n_estimators=100, n_jobs=1, **task).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > least_score
