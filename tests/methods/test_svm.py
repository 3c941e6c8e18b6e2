import numpy as np
import pytest
from scipy.special import logit
from sklearn.svm import SVC, SVR

import suite
from suite.errors import DataError, StudyError, UnavailableError
from suite.methods import svm
from suite.methods.svm import SVM
from tests.methods.tmva_toy import toy


@pytest.fixture
def events():
    X, y, weight = toy()
    return X[:400].astype(float), y[:400], weight[:400] ** 3


@pytest.mark.parametrize("kernel_bytes", [0, 1e9])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"gamma": 0.3, "C": 5}, {"gamma": 0.3, "C": 5}),
        (
            {"kernel": "polynomial", "degree": 2, "theta": 0.5, "C": 0.01},
            {"kernel": "poly", "degree": 2, "coef0": 0.5, "gamma": 1, "C": 0.01},
        ),
    ],
)
def test_the_stored_vectors_score_as_libsvm_does(ours, theirs, kernel_bytes, events, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_KERNEL_BYTES", kernel_bytes)
    X = events[0]
    expected = SVC(tol=1e-6, **theirs).fit(*events).decision_function(X)
    scores = SVM(tol=1e-6, **ours).fit(*events).decision_function(X)
    np.testing.assert_allclose(logit(scores), expected, atol=1e-4)


def test_a_gamma_for_each_variable_rescales_it(events):
    X, y, weight = events
    expected = SVM(gamma=1.0, tol=1e-6).fit(X * [1, 0.5, 2], y, weight)
    model = SVM(gamma=[1, 0.25, 4], tol=1e-6).fit(X + 1e7, y, weight)
    np.testing.assert_allclose(
        model.decision_function(X + 1e7), expected.decision_function(X * [1, 0.5, 2]), atol=1e-5
    )


def test_regression_does_not_depend_on_the_targets_units(events):
    X = events[0]
    target = np.sin(X[:, 0]) + X[:, 1]
    target = (target - target.mean()) / target.std()
    expected = SVR(gamma=1, tol=1e-6).fit(X, target).predict(X)
    model = SVM(task="regression", tol=1e-6).fit(X, 1000 * target + 5)
    np.testing.assert_allclose(model.predict(X), 1000 * expected + 5, atol=0.1)


def test_the_fast_exponential_equals_numpys():
    values = np.linspace(-60, 0, 1001)
    expected = np.exp(values)
    svm._exponentiate(values)
    np.testing.assert_allclose(values, expected, rtol=1e-11, atol=1e-17)


def test_unusable_gammas_are_explained(events):
    with pytest.raises(StudyError, match="gamma"):
        suite.book("svm", gamma=[1, 0, 1])
    with pytest.raises(DataError, match="2 values, but there are 3 variables"):
        SVM(gamma=[1, 1]).fit(*events)


def test_too_many_events_are_refused_at_once():
    with pytest.raises(UnavailableError, match="raise `max_events`"):
        SVM().fit(np.zeros((100_001, 1)), np.arange(100_001) % 2)
