"""For each method, the quickest other implementation of the same model, and how far it can go."""

from collections.abc import Callable
from typing import NamedTuple

import lightgbm
import numpy as np
import xgboost
from scipy.stats import gaussian_kde
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import CategoricalNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from tests.benchmarks.side_by_side import WRAPPER

N_TREES = 100


class Peer(NamedTuple):
    """`make` takes our fitted method, and gives an estimator of the same shape.

    Attributes:
        most_events: By the number of variables, few or many: our documented size, or else that
            which the peer fits in a minute or two.
        auc_margin: For a peer whose model differs from ours by design.
    """

    name: str
    make: Callable
    most_events: tuple[float, float] = (np.inf, np.inf)
    most_scored: int | None = None
    least_ratio: float = 1
    auc_margin: float = 0.005


class BareXGBoost:
    def __init__(self, ours):
        self.parameters = ours._parameters()

    def fit(self, X, y):
        if self.parameters["tree_method"] == "hist":
            events = xgboost.QuantileDMatrix(X, y, max_bin=self.parameters["max_bin"], nthread=1)
        else:
            events = xgboost.DMatrix(X, y, nthread=1)
        self.booster = xgboost.train(self.parameters, events, N_TREES)
        return self

    def decision_function(self, X):
        return self.booster.inplace_predict(X, predict_type="margin")


class BareLightGBM:
    def __init__(self, ours, **parameters):
        shape = {"max_depth": ours.max_depth, "num_leaves": 2**ours.max_depth}
        self.parameters = {"objective": "binary", "num_threads": 1, "verbosity": -1}
        self.parameters |= shape | parameters

    def fit(self, X, y):
        self.booster = lightgbm.train(self.parameters, lightgbm.Dataset(X, y), N_TREES)
        return self

    def decision_function(self, X):
        return self.booster.predict(X, raw_score=True, num_threads=1)


class KernelNaiveBayes:
    """scipy's kernel estimate of each variable, tabulated so that it scores quickly."""

    def fit(self, X, y):
        self.tables = []
        for values in X.T:
            grid = np.linspace(values.min(), values.max(), 128)
            background, signal = (gaussian_kde(values[y == c])(grid) + 1e-9 for c in (0, 1))
            self.tables.append((grid, np.log(signal / background)))
        return self

    def decision_function(self, X):
        return sum(np.interp(x, *table) for x, table in zip(X.T, self.tables, strict=True))


def _as_coarse(ours, **parameters):
    """TMVA's trees have few cuts and large leaves, which LightGBM may have too."""
    return BareLightGBM(ours, max_bin=63, **parameters)


def _random_forest(ours):
    tried = min(ours.random_variables / ours.n_features_in_, 1)
    shares = {"bagging_fraction": 0.6, "bagging_freq": 1, "feature_fraction_bynode": tried}
    return _as_coarse(ours, boosting="rf", **shares)


def _histogram_booster(ours):
    return HistGradientBoostingClassifier(**ours.booster_.get_params())


def _naive_bayes(ours):
    bins = KBinsDiscretizer(20, encode="ordinal", strategy="uniform")
    return make_pipeline(bins, CategoricalNB(min_categories=20))


class DecorrelatedNaiveBayes:
    """Each class has its own whitening, and its own histograms of what that gives."""

    def fit(self, X, y):
        self.classes = []
        for label in (0, 1):
            whitening = make_pipeline(StandardScaler(), PCA(whiten=True)).fit(X[y == label])
            model = _naive_bayes(None).fit(whitening.transform(X), y)
            self.classes.append(make_pipeline(whitening, model[0], model[1]))
        return self

    def decision_function(self, X):
        background, signal = (
            model[-1].predict_joint_log_proba(model[:-1].transform(X))[:, label]
            for label, model in enumerate(self.classes)
        )
        return signal - background


def _neighbours(k, **options):
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k, **options))


def _support_vectors(ours):
    return make_pipeline(MinMaxScaler((-1, 1)), SVC(gamma=ours.gamma, tol=ours.tol))


def _network(ours):
    network = MLPClassifier(
        ours.layer_sizes_[1:-1].tolist(),
        {"sigmoid": "logistic"}.get(ours.activation, ours.activation),
        solver="lbfgs" if ours.solver == "bfgs" else "adam",
        max_iter=ours.max_epochs,
        early_stopping=True,
        random_state=0,
    )
    return make_pipeline(StandardScaler(), network)


_LDA = Peer("LinearDiscriminantAnalysis", lambda _: LinearDiscriminantAnalysis(solver="lsqr"))
_NAIVE_BAYES = Peer("CategoricalNB", _naive_bayes, (np.inf, 100_000))
_NETWORK = Peer("MLPClassifier", _network, (np.inf, 100_000))
_BOOSTED = Peer("LightGBM", _as_coarse)

PEERS = {
    "fisher": _LDA,
    "mahalanobis": _LDA,
    "ld": Peer("RidgeClassifier", lambda _: RidgeClassifier(1e-6)),
    "hmatrix": Peer(
        "QuadraticDiscriminantAnalysis",
        lambda _: QuadraticDiscriminantAnalysis(solver="eigen", tol=0),
        auc_margin=0.05,  # TMVA's score is a ratio of χ², where the best is their difference
    ),
    "likelihood": _NAIVE_BAYES,
    "likelihood-d": _NAIVE_BAYES._replace(make=lambda _: DecorrelatedNaiveBayes()),
    "likelihood-kde": Peer("gaussian_kde", lambda _: KernelNaiveBayes(), (np.inf, 10_000)),
    "knn": Peer("KNeighborsClassifier", lambda _: _neighbours(20), (np.inf, 100_000), 2000),
    "pders": Peer(
        "KNeighborsClassifier",
        lambda ours: _neighbours(ours.n_events, metric="chebyshev"),
        (np.inf, 2000),
        2000,
    ),
    "svm": Peer("SVC", _support_vectors, (10_000, 10_000), 2000, WRAPPER),
    "mlp": _NETWORK,
    "mlp-cf": _NETWORK,
    "mlp-deep": _NETWORK,
    "mlp-root": _NETWORK._replace(most_events=(100_000, 10_000)),
    "tree": Peer(
        "DecisionTreeClassifier",
        lambda ours: DecisionTreeClassifier(
            max_depth=ours.max_depth, min_samples_leaf=ours.min_node_fraction
        ),
        (np.inf, 100_000),
        auc_margin=0.02,  # it tries every cut, and TMVA's tree a grid of them
    ),
    "bdt": _BOOSTED._replace(auc_margin=0.02),
    "bdt-epsilon": _BOOSTED._replace(auc_margin=0.02),
    "bdtg": _BOOSTED,
    "brt": Peer("LightGBM", _random_forest, (np.inf, 100_000), auc_margin=0.02),
    "gbdt": Peer("LightGBM", BareLightGBM),
    "xgboost": Peer("XGBoost", BareXGBoost, least_ratio=WRAPPER),
    "xgboost-exact": Peer("XGBoost", BareXGBoost, (100_000, 10_000), least_ratio=WRAPPER),
    "lightgbm": Peer("LightGBM", BareLightGBM, least_ratio=WRAPPER),
    "sklearn-hgb": Peer("HistGradientBoosting", _histogram_booster, least_ratio=WRAPPER),
}
