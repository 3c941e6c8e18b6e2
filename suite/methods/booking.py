"""What `suite.book` returns: a method, with the steps from physical events to its input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from suite.errors import DataError, suggest
from suite.methods.base import Method, Scorer, drop_weightless
from suite.methods.foreign import Foreign
from suite.methods.options import option, option_problems, options_of
from suite.methods.preparation import Imputer, encode_categories, fit_imputer, has_missing
from suite.methods.printing import formulas_after
from suite.methods.registry import KINDS
from suite.methods.transforms import fit_transform, transform_problem
from suite.methods.weights import NegativeWeights, training_weights
from suite.sample import Task

_PAST_TENSE = {"keep": "kept", "drop": "dropped", "absolute": "absolute"}


@dataclass(kw_only=True)
class Preparation:
    """The options that every booking has, whatever its method."""

    transforms: Sequence[str] = option(
        (),
        'A chain of "normalise", "decorrelate", "pca" and "gaussianise". One is learnt from a '
        'single class if it ends in ":signal" or ":background".',
    )
    negative_weights: Literal["auto", "keep", "drop", "absolute"] = option(
        "auto", 'How training treats them. "auto" keeps them where that is sound, else drops them.'
    )
    balance_classes: bool = option(True, "Give each class the same total weight in training.")
    categorical: Sequence[int] = option(
        (), "Columns that hold category codes 0, 1, ... A study finds text columns by itself."
    )


class Booking(Method):
    """A method that takes physical weights, of any scale and sign, and missing values.

    Its parameters are `kind`, those of `Preparation`, and those of the method itself. The fitted
    method is `method_`; `steps_` come before it, and `output_steps_`, if any, after it.
    """

    def __init__(self, kind: Any = "gbdt", **options: Any) -> None:
        self.kind = kind
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        defaults = {
            name: declared.default
            for owner in self._owners()
            for name, declared in options_of(owner).items()
        }
        return {"kind": self.kind, **defaults, **self._options}

    def given_options(self) -> dict[str, Any]:
        """Those of the parameters that were set, by the caller or by a preset."""
        return dict(self._options)

    def set_params(self, **params: Any) -> Self:
        self.kind = params.pop("kind", self.kind)
        self._options = {**self._options, **params}
        return self

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"Booking({self.kind!r}{options})"

    def _owners(self) -> tuple[type, type]:
        return KINDS[self.kind].load() if self.kind in KINDS else Method, Preparation

    def preparation(self) -> Preparation:
        own = options_of(Preparation)
        return Preparation(**{key: value for key, value in self._options.items() if key in own})

    def method(self) -> Method:
        """The fitted method; before a fit, a new one."""
        return self.method_ if hasattr(self, "method_") else self._new_method()

    def _new_method(self) -> Method:
        own = options_of(Preparation)
        options = {key: value for key, value in self._options.items() if key not in own}
        if self.kind in KINDS:
            return KINDS[self.kind].load()(**options)
        return Foreign.of(self.kind, options)

    def option_problems(self) -> list[tuple[str, str]]:
        if self.kind in KINDS:
            problems = option_problems(self._options, *self._owners())
        elif isinstance(self.kind, str) and ":" not in self.kind:
            return [("kind", f"unknown kind of method {self.kind!r}. {suggest(self.kind, KINDS)}")]
        else:
            shared = options_of(Method) | options_of(Preparation)
            ours = {key: value for key, value in self._options.items() if key in shared}
            problems = option_problems(ours, *self._owners())
        if problems:
            return problems
        method, preparation = self._new_method(), self.preparation()
        if preparation.negative_weights == "keep" and not method.accepts_negative_weights:
            return [("negative_weights", 'this method cannot train on them. Choose "drop".')]
        faults = filter(None, map(transform_problem, preparation.transforms))
        return [("transforms", fault) for fault in faults] + method.conflicts()

    @property
    def tasks(self) -> tuple[Task, ...]:  # type: ignore[override]
        return self.method().tasks

    accepts_missing = True

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    @property
    def neutral_score(self) -> float:
        return self.method().neutral_score

    @property
    def gives_log_odds(self) -> bool:
        return self.method().gives_log_odds and not getattr(self, "output_steps_", ())

    @property
    def regresses(self) -> bool:
        return self._options.get("task") == "regression"

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        method, preparation = self._new_method(), self.preparation()
        X, y, weight = drop_weightless(X, y, self._training_weights(y, weight, method))
        self.steps_: list[Any] = []
        self.output_steps_: list[Any] = []
        self.notes_: list[str] = []
        self.saw_missing_ = has_missing(X)
        if preparation.categorical:
            X = self._encode_categories(X, y, weight, method.random_state)
        if preparation.transforms or not method.accepts_missing:
            if self.saw_missing_:
                self.notes_.append("Missing values were filled with the training median.")
            # A missing category has a code of its own by now.
            any_missing = self.saw_missing_ and has_missing(X)
            self.steps_.append(fit_imputer(X, any_missing))
            X = self.steps_[-1].apply(X) if any_missing else X
        for name in preparation.transforms:
            self.steps_.append(fit_transform(name, X, None if self.regresses else y, weight))
            X = self.steps_[-1].apply(X)
        self.method_ = method.fit_checked(X, y, weight)
        self.notes_ += getattr(method, "notes_", [])

    def _training_weights(self, y: np.ndarray, weight: np.ndarray, method: Method) -> np.ndarray:
        preparation = self.preparation()
        policy: NegativeWeights = "keep" if method.accepts_negative_weights else "drop"
        if preparation.negative_weights != "auto":
            policy = preparation.negative_weights
        self.negative_weights_ = _PAST_TENSE[policy] if weight.min() < 0 else "none"
        balanced = preparation.balance_classes and not self.regresses
        return training_weights(weight, y if balanced else None, policy)

    def _encode_categories(
        self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, seed: int
    ) -> np.ndarray:
        columns = list(self.preparation().categorical)
        if not 0 <= min(columns) <= max(columns) < X.shape[1]:
            raise DataError(f"`categorical` must hold column numbers from 0 to {X.shape[1] - 1}.")
        target = y[:, None] if self.regresses else y[:, None] == np.arange(1, len(self.classes_))
        encoder, X = encode_categories(X, target, weight, columns, seed)
        self.steps_.append(encoder)
        self.notes_.append("Each text category was replaced by its mean target in training.")
        return X

    def prepared(self, X: np.ndarray, finite: bool = False) -> np.ndarray:
        """`X` as the method itself sees it. To know that it is `finite` spares a pass over it."""
        for step in self.steps_:
            if not (finite and isinstance(step, Imputer) and not step.flagged):
                X = step.apply(X)
        return X

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self.score_by(self.method_.raw_score, X)

    def finite_score(self, X: np.ndarray) -> np.ndarray:
        return self.score_by(self.method_.raw_score, X, finite=True)

    def score_by(self, scorer: Scorer, X: np.ndarray, finite: bool = False) -> np.ndarray:
        """The steps, a scorer of the fitted method, and then the output steps."""
        score = scorer(self.prepared(X, finite))
        for step in getattr(self, "output_steps_", ()):
            score = step.apply(score)
        return score

    @available_if(lambda self: self.kind == "cuts")
    def selection(
        self, signal_efficiency: float | None = None, names: Sequence[str] | None = None
    ) -> str:
        """The cuts nearest to this training efficiency, as a ROOT selection string.

        By default they are the cuts that `predict` applies.
        """
        check_is_fitted(self)
        if names is None:
            numbered = [f"x{column}" for column in range(self.n_features_in_)]
            names = list(getattr(self, "feature_names_in_", numbered))
        cuts: Any = self.method_
        return cuts.selection(signal_efficiency, formulas_after(self.steps_, names))

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        return self.method_.staged_score(self.prepared(X), most)
