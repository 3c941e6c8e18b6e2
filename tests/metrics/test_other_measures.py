import numpy as np
import pytest
from sklearn import metrics as reference

from suite import metrics


@pytest.fixture
def classes():
    rng = np.random.default_rng(0)
    target = rng.integers(0, 3, 400)
    return target, rng.normal(np.eye(3)[target]), rng.lognormal(size=400)


def test_values_equal_scikit_learns(classes):
    target, margin, weight = classes
    chance = np.exp(margin) / np.exp(margin).sum(axis=1, keepdims=True)
    given, weighted = margin.argmax(axis=1), {"sample_weight": weight}
    loss = reference.log_loss(target, chance, **weighted)
    for score in (margin, chance):
        assert metrics.quality("multiclass", target, score, weight) == pytest.approx(loss)
    assert metrics.accuracy(*classes).value == pytest.approx(
        reference.accuracy_score(target, given, **weighted)
    )
    assert metrics.f1(*classes).value == pytest.approx(
        reference.f1_score(target, given, average="macro", **weighted)
    )
    assert metrics.confusion_matrix(*classes) == pytest.approx(
        reference.confusion_matrix(target, given, **weighted)
    )
    assert metrics.quality("regression", target, margin[:, 0], weight) == pytest.approx(
        reference.root_mean_squared_error(target, margin[:, 0], **weighted)
    )


@pytest.mark.parametrize("name", ["log_loss", "accuracy", "f1", "rmse"])
def test_an_events_influence_is_the_slope_against_its_weight(classes, name):
    (target, score, weight), measure = classes, getattr(metrics, name)
    score = score[:, 0] if name == "rmse" else score
    estimate = measure(target, score, weight)
    for event in range(8):
        nudged = measure(target, score, weight * (1 + 1e-6 * (np.arange(400) == event)))
        slope = (nudged.value - estimate.value) / 1e-6
        assert estimate.influence[event] == pytest.approx(slope, abs=1e-7)


@pytest.mark.parametrize(("shift", "truth"), [(0, 0), (1, 0.204054), (2, 0.5504), (3, 0.802757)])
def test_separation_of_two_gaussians(shift, truth):
    y = np.repeat([0, 1], 100_000)
    values = np.random.default_rng(shift).normal(shift * y)
    values[0] = 1e30
    assert metrics.separation(y, values) == pytest.approx(truth, abs=0.004)


def test_missing_and_discrete_values_separate():
    assert metrics.separation([0, 0, 1, 1], [1, 2, np.nan, np.nan]) == 1
    assert metrics.separation([0, 0, 1, 1], [0, 0, 1, 1]) == 1


def test_sculpting_is_found_only_where_the_score_follows_the_spectator():
    rng = np.random.default_rng(0)
    mass, weight = rng.uniform(80, 180, 8000), rng.choice([1.0, -1.0], 8000, p=[0.9, 0.1])
    peaked = metrics.sculpting(-abs(mass + rng.normal(0, 5, 8000) - 125), mass, weight, 0.1)
    assert peaked.is_clear
    assert peaked.centre[peaked.efficiency.argmax()] == pytest.approx(125, abs=6)
    for score in (rng.normal(size=8000), np.zeros(8000)):
        flat = metrics.sculpting(score, mass, weight, 0.1)
        assert not flat.is_clear
        assert flat.efficiency.mean() == pytest.approx(0.1, abs=0.005)
