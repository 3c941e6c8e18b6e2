"""The loop of gradient boosting, which GBDT and TMVA's gradient-boosted BDT share.

Each round sums the loss's derivatives g and h in the leaves of a new tree, and takes a part of
Newton's step there: the leaf's value is -learning_rate × G / (H + l2).
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from suite.errors import DataError
from suite.jit import kernel
from suite.methods.trees.forest import Forest
from suite.methods.trees.grower import Grower, Rules
from suite.methods.trees.workspace import Loss
from suite.sample import Task

_LOSSES = {"binary": Loss.LOGISTIC, "multiclass": Loss.SOFTMAX, "regression": Loss.SQUARED}
_LARGEST_STEP = 1e4  # in log-odds; without a penalty, a hessian near 0 could make it any size


@dataclass(frozen=True)
class EarlyStopping:
    patience: int
    fraction: float


def boost_gradient(
    X: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    task: Task,
    rules: Rules,
    *,
    n_rounds: int,
    learning_rate: float,
    seed: int,
    n_jobs: int | None,
    stopping: EarlyStopping | None = None,
    largest_step: float = _LARGEST_STEP,
) -> Forest:
    """A forest whose score is the log-odds, or the regressed quantity."""
    loss, rng = _LOSSES[task], np.random.default_rng(seed)
    judge = None
    if stopping:
        judge = _Judge(y, weight, loss, stopping, rng)
        weight = weight.copy()
        weight[judge.rows] = 0
    base_score, unit, margin = _starting_point(y, weight, loss)
    if loss == Loss.SQUARED:
        rules, largest_step = replace(rules, min_gain=rules.min_gain / unit / unit), np.inf
    label = np.empty(0, np.int32) if loss == Loss.SQUARED else y
    grower = Grower(X, label, weight, margin, loss, rules, rng, n_jobs)
    step_rule = float(learning_rate), float(rules.l2), float(largest_step)
    with grower.threads():
        # The margins are a tree behind, so judging the last round takes the start of one more.
        for index in range(n_rounds * len(margin) + (judge is not None)):
            rounds_done, output = divmod(index, len(margin))
            nodes = grower.grow(output)
            if judge and output == 0 and judge.has_seen_enough(margin, rounds_done):
                break
            _set_newton_steps(nodes, *step_rule)
            grower.keep()
    nodes, sizes = grower.kept_nodes((judge.best_round if judge else n_rounds) * len(margin))
    return grower.forest(nodes, sizes, base_score, value=nodes["value"] * unit)


@kernel
def _set_newton_steps(nodes: np.ndarray, learning_rate: float, l2: float, largest: float) -> None:
    for node in nodes:
        step = -node.g / (node.h + l2) if node.h > 0 else 0.0
        node.value = learning_rate * min(max(step, -largest), largest)


def _starting_point(
    y: np.ndarray, weight: np.ndarray, loss: Loss
) -> tuple[np.ndarray, float, np.ndarray]:
    """The best constant score, the unit of the margins, and the margins."""
    if loss == Loss.SQUARED:
        # Single precision holds the residuals of any target, once they are centred and scaled.
        mean = np.einsum("i,i", y, weight) / weight.sum()
        unit = max(y.max() - mean, mean - y.min()) or 1.0
        margin = np.empty((1, len(y)), np.float32)
        for first in range(0, len(y), 2**16):
            margin[0, first : first + 2**16] = (mean - y[first : first + 2**16]) / unit
        return np.array([mean]), unit, margin
    totals = np.bincount(y, weight)
    base = np.log(totals[1:] / totals[0] if loss == Loss.LOGISTIC else totals / totals.sum())
    return base, 1.0, base.astype(np.float32)[:, None].repeat(len(y), axis=1)


class _Judge:
    """Holds some events of each class out of the training, and follows the loss on them."""

    def __init__(
        self,
        y: np.ndarray,
        weight: np.ndarray,
        loss: Loss,
        stopping: EarlyStopping,
        rng: np.random.Generator,
    ) -> None:
        strata = np.zeros(len(y), np.int32) if loss == Loss.SQUARED else y
        held = []
        for stratum in range(strata.max() + 1):
            members = np.flatnonzero(strata == stratum)
            count = min(int(np.ceil(stopping.fraction * len(members))), len(members) - 1)
            held.append(rng.choice(members, count, replace=False))
        self.rows = np.sort(np.concatenate(held))
        if not len(self.rows):
            raise DataError("Too few events to hold any out. Add events, or unset `patience`.")
        self._y, self._weight = y[self.rows], weight[self.rows]
        self._loss, self._patience = loss, stopping.patience
        self._least_loss, self.best_round = np.inf, 0

    def has_seen_enough(self, margins: np.ndarray, rounds_done: int) -> bool:
        margin = margins[:, self.rows]
        if self._loss == Loss.SQUARED:
            losses = margin[0].astype(np.float64) ** 2
        elif self._loss == Loss.LOGISTIC:
            wrongness = np.where(self._y, -margin[0], margin[0])
            losses = np.maximum(wrongness, 0) + np.log1p(np.exp(-np.abs(wrongness)))
        else:
            losses = logsumexp(margin, axis=0) - margin[self._y, np.arange(len(self._y))]
        loss = (losses * self._weight).sum()
        if rounds_done and loss < self._least_loss:
            self._least_loss, self.best_round = loss, rounds_done
        return rounds_done - self.best_round >= self._patience
