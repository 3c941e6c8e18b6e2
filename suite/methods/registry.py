"""The kinds of method, by the names that presets, studies and saved models use."""

import importlib
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from suite.methods.base import Method


class Kind(NamedTuple):
    """Where a method lives; nothing is imported until it is needed."""

    module: str
    class_name: str
    libraries: tuple[str, ...] = ()  # distributions whose version can change its results

    def load(self) -> "type[Method]":
        return getattr(importlib.import_module(self.module), self.class_name)


KINDS = {
    "cuts": Kind("suite.methods.cuts", "Cuts"),
    "likelihood": Kind("suite.methods.likelihood", "Likelihood"),
    "pders": Kind("suite.methods.pders", "PDERS"),
    "knn": Kind("suite.methods.knn", "KNN"),
    "fisher": Kind("suite.methods.fisher", "Fisher"),
    "ld": Kind("suite.methods.ld", "LD"),
    "hmatrix": Kind("suite.methods.hmatrix", "HMatrix"),
    "mlp": Kind("suite.methods.mlp", "MLP"),
    "svm": Kind("suite.methods.svm", "SVM", ("scikit-learn",)),
    "bdt": Kind("suite.methods.bdt", "BDT"),
    "gbdt": Kind("suite.methods.gbdt", "GBDT"),
    "xgboost": Kind("suite.methods.adapters.xgboost", "XGBoost", ("xgboost",)),
    "lightgbm": Kind("suite.methods.adapters.lightgbm", "LightGBM", ("lightgbm",)),
    "sklearn-hgb": Kind("suite.methods.adapters.sklearn_hgb", "SklearnHGB", ("scikit-learn",)),
    "root-tmva": Kind("suite.methods.adapters.root_tmva", "RootTMVA"),
}
