"""XGBoost (Chen and Guestrin, 2016), with exact or histogram splits."""

import json
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from suite.errors import UnavailableError
from suite.methods.adapters.library import LibraryBooster, weights_if_any
from suite.methods.base import Scorer
from suite.methods.devices.cuda import cuda_device
from suite.methods.devices.device import Device
from suite.methods.options import option
from suite.methods.stored import LibraryFile
from suite.methods.trees.forest import Forest, Tree, threshold_below

_OBJECTIVES = {
    "binary": "binary:logistic",
    "multiclass": "multi:softprob",
    "regression": "reg:squarederror",
}


class XGBoost(LibraryBooster):
    """The library's model is `booster_`. It takes the inputs minus `offset_`, if that is set."""

    splits: Literal["hist", "exact"] = option(
        "hist", "Try cuts between histogram bins, or between every two events."
    )
    device: Literal["cpu", "gpu"] = option("cpu", "In a study, `devices` sets this.")

    late_imports = ("xgboost",)

    def conflicts(self) -> list[tuple[str, str]]:
        if self.splits == "exact" and (self.max_leaves or self.max_depth is None):
            return [("splits", "exact splits are limited by `max_depth` alone. Use that instead.")]
        return []

    def find_device(self) -> Device:
        """The GPU that a fit would use, or an `UnavailableError` that says why there is none."""
        import xgboost

        if self.splits == "exact":
            raise UnavailableError("XGBoost's exact splits run on the CPU only.")
        if not xgboost.build_info()["USE_CUDA"]:
            raise UnavailableError("This XGBoost was built without CUDA.")
        return cuda_device()

    def _parameters(self) -> dict[str, Any]:
        ratio = self.hessian_ratio(2)
        return {
            "objective": _OBJECTIVES[self.task_],
            **({"num_class": len(self.classes_)} if self.task_ == "multiclass" else {}),
            "tree_method": self.splits,
            "device": "cuda" if self.device == "gpu" else "cpu",
            "eta": self.learning_rate * ratio,
            "max_depth": self.max_depth or 0,
            "max_leaves": self.max_leaves or 0,
            "grow_policy": "lossguide" if self.max_leaves else "depthwise",
            "reg_lambda": self.l2 * ratio,
            "min_child_weight": self.min_hessian * ratio,
            "gamma": self.min_gain / ratio,
            "max_bin": self.max_bins,
            "subsample": self.row_fraction,
            "colsample_bytree": self.column_fraction,
            "nthread": self.threads,
            "seed": self.random_state,
        }

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        import xgboost

        gpu = self.find_device() if self.device == "gpu" else None
        self.offset_ = _offset_for_float32(X)
        data = {"label": y, "weight": weights_if_any(weight), "nthread": self.threads}
        events: xgboost.DMatrix
        # A QuantileDMatrix is binned where its input is: on the CPU. A GPU bins a DMatrix itself.
        if self.splits == "hist" and gpu is None:
            events = xgboost.QuantileDMatrix(self._centred(X), max_bin=self.max_bins, **data)
        else:
            events = xgboost.DMatrix(self._centred(X), **data)
        self.booster_ = xgboost.train(self._parameters(), events, self.n_estimators)
        if gpu and not self._configured_device().startswith("cuda"):
            raise UnavailableError(
                f"XGBoost cannot use the {gpu.name}. Its CUDA may need a newer driver."
            )
        self.device_ = self.scoring_device_ = str(gpu or "cpu")

    def _configured_device(self) -> str:
        """Given a GPU that it cannot use, XGBoost only warns, and trains on the CPU."""
        return json.loads(self.booster_.save_config())["learner"]["generic_param"]["device"]

    def _centred(self, X: np.ndarray) -> np.ndarray:
        return X if self.offset_ is None else X - self.offset_

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        X = self._centred(X)
        if self.scoring_device_ == "cpu":
            margin = self.booster_.inplace_predict(
                X, predict_type="margin", validate_features=False
            )
        else:  # in place, the GPU scores only what is already in its memory
            import xgboost

            events = xgboost.DMatrix(X, nthread=self.threads)
            margin = self.booster_.predict(events, output_margin=True)
        return margin.astype(np.float64)

    def scorer(self) -> Scorer:
        """A call of the library costs more than our whole walk, which here adds in float32 too."""
        forest = self._forest(offset=None)
        forest = replace(forest, base_score=forest.base_score.astype(np.float32))
        return partial(self._forest_score, forest)

    def _forest_score(self, forest: Forest, X: np.ndarray) -> np.ndarray:
        return forest.score(self._centred(X), self.n_jobs).astype(np.float64)

    def forest(self) -> Forest:
        return self._forest(self.offset_)

    def _forest(self, offset: np.ndarray | None) -> Forest:
        model = json.loads(self.booster_.save_raw("json"))["learner"]["gradient_booster"]["model"]
        offset = np.zeros(self.n_features_in_) if offset is None else offset
        trees = [
            _tree(nodes, output, offset)
            for nodes, output in zip(model["trees"], model["tree_info"], strict=True)
        ]
        # The scale of the stored base score depends on the objective; that of a prediction by an
        # empty range of trees does not.
        event = np.zeros((1, self.n_features_in_))
        base_score = self.booster_.inplace_predict(
            event, iteration_range=(1, 1), predict_type="margin"
        )
        return Forest.from_trees(trees, base_score.ravel())

    def fitted_state(self) -> dict[str, Any]:
        model = LibraryFile("xgboost.ubj", bytes(self.booster_.save_raw("ubj")))
        return super().fitted_state() | {"booster_": model}

    def restore(self, state: dict[str, Any]) -> None:
        import xgboost

        content = bytearray(state["booster_"].content)
        booster = xgboost.Booster({"nthread": self.threads}, model_file=content)
        super().restore(state | {"booster_": booster, "scoring_device_": "cpu"})


def _tree(nodes: dict[str, Any], output: int, offset: np.ndarray) -> Tree:
    """One tree of XGBoost's JSON. Nodes that it pruned away remain, with no valid variable."""
    feature = np.where(np.array(nodes["left_children"]) < 0, 0, nodes["split_indices"])
    return Tree(
        feature=feature,
        threshold=threshold_below(nodes["split_conditions"]) + offset[feature],
        left=nodes["left_children"],
        right=nodes["right_children"],
        value=np.float32(nodes["split_conditions"]),  # a leaf keeps its value there
        missing_left=nodes["default_left"],
        output=output,
    )


def _offset_for_float32(X: np.ndarray) -> np.ndarray | None:
    """XGBoost rounds inputs to float32, which wipes out a variable such as a time stamp."""
    if X.dtype == np.float32:
        return None
    some = np.sort(X[:: max(1, len(X) // 1000)], axis=0)  # NaN goes last
    known = np.count_nonzero(~np.isnan(some), axis=0)
    low, middle, high = (some[known * q // 20, np.arange(X.shape[1])] for q in (1, 10, 19))
    lost = (high > low) & (np.abs(middle) > 1e3 * (high - low))
    return np.where(lost, middle, 0.0) if lost.any() else None
