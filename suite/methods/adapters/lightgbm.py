"""LightGBM (Ke and others, 2017)."""

from typing import Any

import numpy as np

from suite.methods.adapters.library import LibraryBooster, weights_if_any
from suite.methods.options import option
from suite.methods.stored import LibraryFile

_MOST_LEAVES = 2**17


class LightGBM(LibraryBooster):
    """The library's model is `booster_`.

    LightGBM always grows leaf-wise. With 2^depth leaves allowed, that ends in the level-wise tree.
    """

    extra: dict[str, Any] | None = option(None, "More of LightGBM's own parameters, by its names.")

    late_imports = ("lightgbm",)

    def _parameters(self, n_events: int) -> dict[str, Any]:
        leaves = self.max_leaves or 2 ** min(self.max_depth or 64, 64)
        return {
            "objective": self.task_,
            "num_class": len(self.classes_) if self.task_ == "multiclass" else 1,
            "learning_rate": self.learning_rate,
            "max_depth": self.max_depth or -1,
            "num_leaves": min(leaves, max(2, n_events), _MOST_LEAVES),
            "lambda_l2": self.l2,
            "min_sum_hessian_in_leaf": self.min_hessian,
            "min_data_in_leaf": 0,
            "min_data_in_bin": 1,
            "min_gain_to_split": self.min_gain,
            "max_bin": self.max_bins,
            "bagging_fraction": self.row_fraction,
            "bagging_freq": int(self.row_fraction < 1),
            "feature_fraction": self.column_fraction,
            "num_threads": self.threads,
            "seed": self.random_state,
            "verbosity": -1,
            **(self.extra or {}),
        }

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        import lightgbm

        parameters = self._parameters(len(X))
        events = lightgbm.Dataset(X, y, weight=weights_if_any(weight), params=parameters)
        self.booster_ = lightgbm.train(parameters, events, self.n_estimators)

    def _margin(self, X: np.ndarray, rounds: int | None) -> np.ndarray:
        return np.asarray(
            self.booster_.predict(X, num_iteration=rounds, raw_score=True, num_threads=self.threads)
        )

    def fitted_state(self) -> dict[str, Any]:
        model = LibraryFile("lightgbm.txt", self.booster_.model_to_string().encode())
        return super().fitted_state() | {"booster_": model}

    def restore(self, state: dict[str, Any]) -> None:
        import lightgbm

        booster = lightgbm.Booster(model_str=state["booster_"].content.decode())
        super().restore(state | {"booster_": booster})
