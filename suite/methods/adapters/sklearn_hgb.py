"""scikit-learn's histogram gradient booster."""

from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from suite.methods.adapters.library import LibraryBooster, weights_if_any
from suite.methods.trees.forest import Forest, Tree

_FIXED_IN_THE_LIBRARY = {"min_hessian": 1e-3, "min_gain": 0.0, "row_fraction": 1.0}


class SklearnHGB(LibraryBooster):
    """The library's model is `booster_`. It has no format but pickle, so it is saved as a forest.

    `column_fraction` applies to each split here, not to each tree.
    """

    late_imports = ("suite.methods.adapters.sklearn_binning",)

    def conflicts(self) -> list[tuple[str, str]]:
        return [
            (name, f"scikit-learn's booster fixes this at {value:g}. Remove the option.")
            for name, value in _FIXED_IN_THE_LIBRARY.items()
            if getattr(self, name) != value
        ]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        from suite.methods.adapters.sklearn_binning import Classifier, Regressor

        ratio = self.hessian_ratio(1)
        self.booster_: Any = (Regressor if self.regresses else Classifier)(
            max_iter=self.n_estimators,
            learning_rate=self.learning_rate * ratio,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaves,
            l2_regularization=self.l2 * ratio,
            max_bins=self.max_bins,
            max_features=float(self.column_fraction),
            min_samples_leaf=1,
            early_stopping=False,
            random_state=self.random_state,
        )
        with _openmp().limit(limits=self.threads):
            self.booster_.fit(X, y, weights_if_any(weight))

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        if isinstance(self.booster_, Forest):
            return self.booster_.score(X, self.n_jobs)
        with _openmp().limit(limits=self.threads):
            return (self.booster_.predict if self.regresses else self.booster_.decision_function)(X)

    def forest(self) -> Forest:
        if isinstance(self.booster_, Forest):
            return self.booster_
        trees = [
            Tree(
                feature=nodes["feature_idx"],
                threshold=nodes["num_threshold"],
                left=np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)),
                right=np.where(nodes["is_leaf"], -1, nodes["right"].astype(int)),
                value=nodes["value"],
                missing_left=nodes["missing_go_to_left"],
                output=output,
            )
            for one_round in self.booster_._predictors
            for output, nodes in enumerate(predictor.nodes for predictor in one_round)
        ]
        return Forest.from_trees(trees, self.booster_._baseline_prediction.ravel())

    def fitted_state(self) -> dict[str, Any]:
        return super().fitted_state() | {"booster_": self.forest()}


@cache
def _openmp() -> ThreadpoolController:
    """The booster has no thread count of its own."""
    return ThreadpoolController().select(user_api="openmp")
