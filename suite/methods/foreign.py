"""A user's own scikit-learn estimator, given as a class or as `module:Class`."""

import importlib
import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from suite.errors import suggest
from suite.methods.base import Method, TaskOption, task_option
from suite.methods.options import option, options_of


class Foreign(Method):
    """Gives any estimator the interface of our own methods."""

    maker: Any = option(None, "An estimator or its class, or `module:Class`.")
    arguments: Mapping[str, Any] | None = option(None, "What the maker is called with.")
    task: TaskOption = task_option()

    tasks = ("binary", "multiclass", "regression")

    @classmethod
    def of(cls, maker: Any, options: Mapping[str, Any]) -> Self:
        ours = {*options_of(Method), "task"}
        arguments = {key: value for key, value in options.items() if key not in ours}
        shared = {key: value for key, value in options.items() if key in ours}
        return cls(maker=maker, arguments=arguments, **shared)

    def conflicts(self) -> list[tuple[str, str]]:
        try:
            maker = self._maker()
        except Exception as error:  # importing runs the user's code, which can raise anything
            remedy = "Put the module beside the study, or install it."
            return [("method", f"cannot load {self.maker}: {error}. {remedy}")]
        parameters = inspect.signature(maker if isinstance(maker, type) else type(maker)).parameters
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            unknown = [key for key in self.arguments or {} if key not in parameters]
            if unknown:
                return [(key, f"unknown option. {suggest(key, parameters)}") for key in unknown]
        return []

    def _maker(self) -> Any:
        if not isinstance(self.maker, str):
            return self.maker
        module_name, _, name = self.maker.partition(":")
        module = importlib.import_module(module_name)
        if not hasattr(module, name):
            raise LookupError(f"it has no {name!r}. {suggest(name, dir(module)).rstrip('.')}")
        maker = getattr(module, name)
        # A study passes arguments to the maker, so it must not be just any callable.
        if not hasattr(maker, "fit"):
            raise TypeError(f"{name} is not a class with a `fit` method")
        return maker

    def _new_estimator(self) -> Any:
        maker = self._maker()
        if not isinstance(maker, type):
            estimator = clone(maker, safe=False)
            return estimator.set_params(**self.arguments) if self.arguments else estimator
        accepted = inspect.signature(maker).parameters
        shared = {key: getattr(self, key) for key in options_of(Method) if key in accepted}
        return maker(**shared, **self.arguments or {})

    @property
    def accepts_missing(self) -> bool:  # type: ignore[override]
        estimator = self._new_estimator()
        return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan

    @property
    def neutral_score(self) -> float:
        return 0.0 if hasattr(self.estimator_, "decision_function") else 0.5

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        self.estimator_ = self._new_estimator()
        self.notes_ = []
        last, keyword = self.estimator_, "sample_weight"
        if isinstance(last, Pipeline):
            last, keyword = last[-1], f"{last.steps[-1][0]}__sample_weight"
        if has_fit_parameter(last, "sample_weight"):
            self.estimator_.fit(X, y, **{keyword: weight})
            return
        if weight.max() > 1.1 * weight.min():
            rows = _resample(weight, self.random_state)
            X, y = X[rows], y[rows]
            self.notes_.append("It takes no weights, so events were drawn in proportion to theirs.")
        self.estimator_.fit(X, y)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return respond(self.estimator_, X, self.task_)


def respond(estimator: Any, X: Any, task: str) -> np.ndarray:
    """A fitted estimator's finest response, in the form of `Method.raw_score`."""
    names = ["decision_function", "predict_proba"] * (task != "regression") + ["predict"]
    function = next(getattr(estimator, name) for name in names if hasattr(estimator, name))
    score = np.asarray(function(X), dtype=np.float64)
    return score[:, -1] if score.ndim == 2 and task != "multiclass" else score


def _resample(weight: np.ndarray, seed: int) -> np.ndarray:
    """Systematic resampling: each event appears its weight's share of times, to within one."""
    steps = np.arange(len(weight)) + np.random.default_rng(seed).random()
    cumulative = np.cumsum(weight)
    return np.searchsorted(cumulative, steps * (cumulative[-1] / len(weight)))
