"""LightGBM (Ke and others, 2017)."""

import contextlib
from functools import partial
from typing import Any, Literal

import numpy as np

from suite.methods.adapters.library import LibraryBooster, weights_if_any
from suite.methods.adapters.lightgbm_device import device_parameters, find_device, verified_on
from suite.methods.base import Scorer
from suite.methods.devices.device import Device
from suite.methods.options import option
from suite.methods.stored import LibraryFile
from suite.methods.trees.forest import Forest, Tree

_MOST_LEAVES = 2**17
# Histograms are made row by row up to these sizes, and column by column above them. Left to
# choose, LightGBM tries both, which with many variables costs as much as the binning.
_ROW_WISE_VARIABLES, _ROW_WISE_THREADS = 100, 20
_MISSING_GOES_LEFT, _SAW_NAN = 2, 8  # bits of a split's `decision_type`


class LightGBM(LibraryBooster):
    """The library's model is `booster_`.

    LightGBM always grows leaf-wise. With 2^depth leaves allowed, that ends in the level-wise tree.
    """

    device: Literal["cpu", "gpu", "opencl"] = option(
        "cpu", 'In a study, `devices` sets this. "opencl" takes any OpenCL device, even a CPU.'
    )

    late_imports = ("lightgbm",)

    def find_device(self) -> Device:
        """The device that a fit would use, or an `UnavailableError` that says why there is none."""
        return find_device(gpu_only=self.device != "opencl")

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
        }

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        import lightgbm

        device = None if self.device == "cpu" else self.find_device()
        row_wise = X.shape[1] <= _ROW_WISE_VARIABLES and self.threads <= _ROW_WISE_THREADS
        on_cpu = {"force_row_wise" if row_wise else "force_col_wise": True}
        parameters = self._parameters(len(X)) | (device_parameters(device) if device else on_cpu)
        events = lightgbm.Dataset(X, y, weight=weights_if_any(weight), params=parameters)
        with verified_on(device) if device else contextlib.nullcontext():
            self.booster_ = lightgbm.train(parameters, events, self.n_estimators)
        self.device_ = str(device or "cpu")
        self.notes_ = [f"Trained on {device.name}; LightGBM scores on the CPU."] if device else []

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster_.predict(X, raw_score=True, num_threads=self.threads))

    def scorer(self) -> Scorer:
        """A call of the library costs more than our whole walk, which adds in the same order."""
        return partial(self.forest().score, n_jobs=self.n_jobs)

    def forest(self) -> Forest:
        texts = self.booster_.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]
        n_outputs = self.booster_.num_model_per_iteration()
        return Forest.from_trees([_tree(text, i % n_outputs) for i, text in enumerate(texts)])

    def fitted_state(self) -> dict[str, Any]:
        model = LibraryFile("lightgbm.txt", self.booster_.model_to_string().encode())
        return super().fitted_state() | {"booster_": model}

    def restore(self, state: dict[str, Any]) -> None:
        import lightgbm

        booster = lightgbm.Booster(model_str=state["booster_"].content.decode())
        super().restore(state | {"booster_": booster})


def _tree(text: str, output: int) -> Tree:
    """One tree of LightGBM's text format, which numbers its splits and its leaves apart."""
    lines = dict(line.split("=") for line in text.splitlines() if "=" in line)

    def numbers(key: str, dtype: type) -> np.ndarray:
        return np.array(lines[key].split(), dtype=dtype)

    value, threshold = numbers("leaf_value", float), numbers("threshold", float)
    decision, at_leaves = numbers("decision_type", int), np.full(len(value), -1)
    left, right = (numbers(key, int) for key in ("left_child", "right_child"))
    # It reads any |x| ≤ 1e-35 as zero, so an event on that very threshold goes right.
    threshold[threshold == -float(np.float32(1e-35))] *= 1 + 1e-15
    # Where it saw no missing value in training, LightGBM reads one as zero.
    missing_left = np.where(decision & _SAW_NAN, decision & _MISSING_GOES_LEFT, threshold >= 0)
    return Tree(
        feature=np.append(numbers("split_feature", int), at_leaves + 1),
        threshold=np.append(threshold, at_leaves + 1),
        left=np.append(np.where(left < 0, len(left) + ~left, left), at_leaves),
        right=np.append(np.where(right < 0, len(left) + ~right, right), at_leaves),
        value=np.append(np.zeros(len(left)), value),
        missing_left=np.append(missing_left, at_leaves + 1),
        output=output,
    )
