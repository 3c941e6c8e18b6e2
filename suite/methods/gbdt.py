"""Gradient-boosted decision trees, as in XGBoost and LightGBM.

The score F is a sum of small trees, each fitted to what those before it got wrong. With g and h the
first and second derivatives of an event's loss with respect to F, and G and H their weighted sums
in a node, the loss falls most, to second order, if the node's events move by

    -G / (H + l2),    and it then falls by half of    G² / (H + l2).

A tree takes the cuts that raise the sum of the second most, and moves each leaf by `learning_rate`
times the first. The loss is the cross entropy for classes, which makes F a log-odds, and the
squared error for a quantity. (Friedman, Ann. Statist. 29 (2001) 1189; Chen and Guestrin, KDD 2016.)

Limits: cuts are parallel to the axes, at the edges of at most 255 bins a variable. The score is
constant outside the range of the training events. Negative weights make the loss unbounded.
"""

from collections.abc import Iterator

import numpy as np

from suite.methods.booster import Booster
from suite.methods.options import option
from suite.methods.trees.gradient_boosting import EarlyStopping, boost_gradient
from suite.methods.trees.grower import Rules


class GBDT(Booster):
    """Gradient-boosted trees for two classes, several classes, or a quantity."""

    patience: int | None = option(
        None,
        "Stop after this many rounds without a new least loss on held-out events, and keep the "
        "best round. None trains every round, on every event.",
        ge=1,
    )
    validation_fraction: float = option(0.1, "The share that `patience` holds out.", gt=0, lt=1)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        rules = Rules(
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            max_bins=self.max_bins,
            l2=self.l2,
            min_hessian=self.min_hessian,
            min_gain=self.min_gain,
            row_fraction=self.row_fraction,
            column_fraction=self.column_fraction,
        )
        stopping = EarlyStopping(self.patience, self.validation_fraction) if self.patience else None
        self.forest_ = boost_gradient(
            X,
            y,
            weight,
            self.task_,
            rules,
            n_rounds=self.n_estimators,
            learning_rate=self.learning_rate,
            seed=self.random_state,
            n_jobs=self.n_jobs,
            stopping=stopping,
        )
        n_rounds = self.forest_.n_trees // len(self.forest_.base_score)
        self.notes_: list[str] = []
        if n_rounds < self.n_estimators:
            self.notes_.append(f"Early stopping kept {n_rounds} of {self.n_estimators} rounds.")

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self.forest_.score(X, self.n_jobs)

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        return self.forest_.staged_score(X, most)
