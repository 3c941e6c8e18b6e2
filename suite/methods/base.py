"""What every method shares: options, input checks, labels and scikit-learn's protocol."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self, dataclass_transform

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from suite.errors import DataError
from suite.methods.options import option, option_problems
from suite.sample import Task
from suite.validation import InvalidKeysError

FEATURE_DTYPES = [np.float64, np.float32]
Scorer = Callable[[np.ndarray], np.ndarray]


def task_option() -> Any:
    """The `task` option of a method that can also regress."""
    return option("classification", "Whether the target is a class or a quantity.")


TaskOption = Literal["classification", "regression"]


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(option,))
@dataclass(kw_only=True, eq=False, repr=False)
class Method(BaseEstimator):
    """A subclass declares its options as fields, and writes `_fit` and `raw_score`.

    Weights are used as given; `suite.book` adds the step from physical to training weights.
    """

    n_jobs: int | None = option(None, "Threads; by default, every available core.")
    random_state: int = option(0, "The seed. One seed gives one model, on any threads.", ge=0)

    tasks: ClassVar[tuple[Task, ...]] = ("binary",)
    accepts_missing: ClassVar[bool] = False
    # Options that make a fit trivial without changing which code it runs, for untimed warm-ups.
    warm_up_options: ClassVar[Mapping[str, Any]] = {}
    # Modules that are imported only on use, so that a runner can import them ahead of any timing.
    late_imports: ClassVar[tuple[str, ...]] = ()
    # What `staged_score` counts, for a method that learns step by step.
    stage_name: ClassVar[str | None] = None

    def __init_subclass__(cls, **kwargs: Any) -> None:
        dataclass(kw_only=True, eq=False, repr=False)(cls)
        super().__init_subclass__(**kwargs)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        """Learn from checked input, which must not be changed.

        `X` is writable, C-ordered, float32 or float64. `y` is an int32 class index (1 is signal)
        or a float64 quantity; `self.task_` says which. `weight` is float64 and nowhere zero, and
        each class has a positive total. Sentences left in `self.notes_` reach the report.
        """
        raise NotImplementedError

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        """The float64 response to unchecked `X` in the form that `_fit` gets.

        One number an event, higher for signal; or one for each class; or the regressed quantity.
        """
        raise NotImplementedError

    def finite_score(self, X: np.ndarray) -> np.ndarray:
        """`raw_score`, where no value is missing."""
        return self.raw_score(X)

    def scorer(self) -> Scorer:
        """The quickest function that gives `raw_score`'s very numbers. Making it may take time."""
        return self.raw_score

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        """(steps taken, `raw_score` at that point) for up to `most` points along the training."""
        return iter(())

    @property
    def accepts_negative_weights(self) -> bool:
        """Whether the training is sound with them."""
        return False

    @property
    def neutral_score(self) -> float:
        """The score above which `predict` says signal."""
        return 0.0

    @property
    def gives_log_odds(self) -> bool:
        """Whether the score is a log-odds, so that there is a `predict_proba`."""
        return False

    def conflicts(self) -> list[tuple[str, str]]:
        """(option, explanation) for what types and bounds alone cannot rule out."""
        return []

    @property
    def regresses(self) -> bool:
        return getattr(self, "task", None) == "regression"

    def option_problems(self) -> list[tuple[str, str]]:
        """(option, explanation) for everything that is wrong with the options."""
        return option_problems(self.get_params(deep=False), type(self)) or self.conflicts()

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if problems := self.option_problems():
            raise InvalidKeysError(problems, type(self).__name__)
        if _is_ready(X) and type(y) is np.ndarray and y.shape == X.shape[:1] and _is_numbers(y):
            self.__dict__.pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, y_numeric=self.regresses, **self._array_form())
        return self.fit_checked(*drop_weightless(X, y, checked_weights(sample_weight, len(y))))

    def fit_checked(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self:
        """`fit`, for a caller that has already checked the options and the arrays."""
        self.n_features_in_ = X.shape[1]
        if self.regresses:
            self.task_: Task = "regression"
            y = y.astype(np.float64)
            if weight.sum() <= 0:
                raise DataError("The weights need a positive total. Check their sign.")
        else:
            self.classes_, y = encode_classes(y, weight)
            self.task_ = "binary" if len(self.classes_) == 2 else "multiclass"
            if self.task_ not in self.tasks:
                raise DataError(
                    "Only binary classification is supported. This method got "
                    f"{len(self.classes_)} classes: merge them into signal and background."
                )
        if not self.accepts_negative_weights and weight.min() < 0:
            raise DataError(
                f"{type(self).__name__} cannot train on negative weights. "
                "Use suite.book(), which leaves those events out of the training."
            )
        self._fit(X, y, weight)
        return self

    def fitted_state(self) -> dict[str, Any]:
        """All that is needed to score, in the forms that `suite.methods.stored` allows."""
        return {key: value for key, value in vars(self).items() if key.endswith("_")}

    def restore(self, state: dict[str, Any]) -> None:
        """The inverse of `fitted_state`."""
        self.__dict__.update(state)

    def checked_score(self, X: Any) -> np.ndarray:
        """`raw_score` of any table or array, for every task."""
        by_position = hasattr(self, "n_features_in_") and not hasattr(self, "feature_names_in_")
        if by_position and _is_ready(X) and X.shape[1] == self.n_features_in_:
            return self.finite_score(X)
        check_is_fitted(self)
        return self.raw_score(validate_data(self, X, reset=False, **self._array_form()))

    @available_if(lambda self: not self.regresses)
    def decision_function(self, X: Any) -> np.ndarray:
        return self.checked_score(X)

    @available_if(lambda self: self.gives_log_odds and not self.regresses)
    def predict_proba(self, X: Any) -> np.ndarray:
        log_odds = self.checked_score(X)
        if log_odds.ndim == 2:
            return softmax(log_odds, axis=1)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: Any) -> np.ndarray:
        score = self.checked_score(X)
        if self.regresses:
            return score
        best = score.argmax(axis=1) if score.ndim == 2 else score > self.neutral_score
        return self.classes_[best.astype(np.intp)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as scikit-learn's tools expect. The response is `decision_function`."""
        mixin = RegressorMixin if self.regresses else ClassifierMixin
        return mixin.score(self, X, y, sample_weight)

    def _array_form(self) -> dict[str, Any]:
        """One layout and one write flag, so that a kernel is compiled once for each dtype."""
        finite = "allow-nan" if self.accepts_missing else True
        return {
            "dtype": FEATURE_DTYPES,
            "order": "C",
            "force_writeable": True,
            "ensure_all_finite": finite,
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self.accepts_missing
        if self.regresses:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type = "classifier"
            tags.classifier_tags = ClassifierTags(multi_class="multiclass" in self.tasks)
        return tags


def is_surely_finite(values: np.ndarray) -> bool:
    """By their sum, in one pass and with no copy. A sum that overflows gives a needless no."""
    return math.isfinite(np.einsum("i->", values.reshape(-1)))


def _is_ready(X: Any) -> bool:
    """Whether scikit-learn's checks, which outlast a quick method, would leave `X` as it is."""
    is_matrix = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype in FEATURE_DTYPES
    return is_matrix and X.flags.carray and is_surely_finite(X)


def _is_numbers(y: np.ndarray) -> bool:
    return y.dtype.kind in "biu" or (y.dtype.kind == "f" and is_surely_finite(y))


def checked_weights(sample_weight: Any, n_events: int) -> np.ndarray:
    """A private float64 copy of the weights; all 1 if there are none."""
    if sample_weight is None:
        return np.ones(n_events)
    weight = np.array(np.asarray(sample_weight), dtype=np.float64)
    if weight.shape != (n_events,):
        raise DataError(
            f"sample_weight has shape {weight.shape}. Give one weight for each of the "
            f"{n_events} events."
        )
    if bad := np.count_nonzero(~np.isfinite(weight)):
        raise DataError(f"{bad} weights are NaN or infinite. Mend or remove those events.")
    if not weight.any():
        raise DataError("All weights are zero. Give at least some events a weight.")
    return weight


def drop_weightless(
    X: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Events of weight zero must have no effect, not even on bin edges or row counts."""
    if weight.all():
        return X, y, weight
    kept = weight != 0
    return X[kept], y[kept], weight[kept]


def encode_classes(y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels, and each event's int32 index among them. The last of two is signal."""
    low, high = (y.min(), y.max()) if y.dtype.kind in "biu" else (None, None)
    if low is not None and high is not None and int(high) - int(low) == 1:
        classes, index = np.array([low, high]), y == high  # spares the usual case a sort
    else:
        check_classification_targets(y)
        classes, index = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise DataError("The events are all of one class. Give both signal and background.")
    index = index.astype(np.int32)
    for label, total in zip(classes, np.bincount(index, weight), strict=True):
        if total <= 0:
            raise DataError(
                f"The weights of class {label} sum to {total:.3g}, but a class needs a positive "
                "total. Check the sign of its weights, or add events."
            )
    return classes, index
