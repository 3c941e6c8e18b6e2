"""Decision trees as TMVA grows them: alone, boosted or bagged.

A tree cuts each node where its children are purest. With p = S / (S + B) the purity of a node, the
impurity is (S + B) times p (1 - p) (Gini), -p ln p - (1 - p) ln(1 - p) (cross entropy),
min(p, 1 - p) (misclassification) or, as TMVA defines it, S / √(S + B) (significance).
A leaf answers ±1, by its purity, or the purity itself. One tree is unstable, so many vote:

- AdaBoost (Freund and Schapire, JCSS 55 (1997) 119). A tree that misclassifies a share ε of the
  weight gets the vote α = β ln((1 - ε) / ε), and the weights of those events grow by exp(α).
  With `bagged_fraction`, they do so once for each copy of the event in the tree's bag.
- ε-boost (Roe et al., NIM A 543 (2005) 577). They grow by a fixed exp(2 ε), and votes are equal.
- Bagging (Breiman, Mach. Learn. 24 (1996) 123). Each tree sees a resample; votes are equal. With a
  few random variables for each node, this is a random forest.
- Gradient boost: see `gbdt`. The response is tanh(F / 2) of the log-odds F.

Otherwise the response is the mean answer, weighted by the votes. It is no probability.

Limits: two classes; cuts parallel to the axes, at the edges of 255 bins a variable; no pruning.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from suite.jit import kernel
from suite.methods.base import Method
from suite.methods.options import option
from suite.methods.trees.gradient_boosting import boost_gradient
from suite.methods.trees.grower import Grower, Rules
from suite.methods.trees.workspace import NONE, Criterion, Loss

_LEAST_ERROR = 1e-6  # keeps the vote of a faultless tree finite
_LARGEST_STEP = 4.0  # in log-odds; negative weights can cancel a leaf's hessian


class BDT(Method):
    """TMVA's boosted decision trees. The defaults are those of its usual booking."""

    boost: Literal["adaboost", "epsilon", "gradient", "bagging"] = option(
        "adaboost", "How the trees are combined."
    )
    n_estimators: int = option(850, "The number of trees.", ge=1)
    learning_rate: float = option(
        0.5, "AdaBoost's β, the ε of ε-boost, or gradient boost's shrinkage.", gt=0, le=10
    )
    max_depth: int | None = option(3, "The most cuts from root to leaf; None for no limit.", ge=1)
    max_leaves: int | None = option(None, "The most leaves in a tree, best cut first.", ge=2)
    min_node_fraction: float = option(
        0.025, "The least share of the events, and of their weight, in a node.", ge=0, le=0.5
    )
    min_node_events: int = option(1, "The least number of events in a node.", ge=1)
    max_node_purity: float = option(
        1.0, "A node this pure in signal or in background is not cut.", gt=0.5, le=1
    )
    criterion: Literal["gini", "cross-entropy", "significance", "misclassification"] = option(
        "gini", "What a cut optimises. Gradient boost has its own."
    )
    n_cuts: int | None = option(
        20, "Cuts tried on each variable in each node; None tries every bin edge.", ge=1
    )
    bagged_fraction: float | None = option(
        None,
        "Each tree sees each event a Poisson number of times, with this mean. "
        "None means no resampling, or 1 for bagging.",
        gt=0,
        le=10,
    )
    random_variables: PositiveInt | Literal["sqrt"] | None = option(
        None, 'Each node tries this many random variables; "sqrt" of their number; None tries all.'
    )
    poisson_variables: bool = option(False, "Make `random_variables` the mean of a Poisson number.")
    leaves: Literal["yes-no", "purity"] = option(
        "yes-no", "A leaf answers ±1, or its purity; AdaBoost is then Real AdaBoost."
    )
    purity_limit: float = option(0.5, "A yes-no leaf says signal above this purity.", gt=0, lt=1)
    negative_boost: Literal["inverse", "same"] = option(
        "inverse", "Whether a misclassified event's negative weight shrinks, or grows like others."
    )

    accepts_missing: ClassVar[bool] = True
    warm_up_options: ClassVar[Mapping[str, Any]] = {"n_estimators": 2}
    stage_name: ClassVar[str | None] = "trees"

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    @property
    def neutral_score(self) -> float:
        return 0.5 if self.leaves == "purity" and self.boost != "gradient" else 0.0

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        drawn = self.random_variables
        rules = Rules(
            max_depth=self.max_depth,
            max_leaves=self.max_leaves,
            min_node_events=self.min_node_events,
            min_node_fraction=self.min_node_fraction,
            max_node_purity=self.max_node_purity,
            n_cuts=self.n_cuts,
            bagged_fraction=self.bagged_fraction or (1.0 if self.boost == "bagging" else None),
            node_variables=int(X.shape[1] ** 0.5 + 0.6) if drawn == "sqrt" else drawn,
            poisson_variables=self.poisson_variables,
        )
        self.notes_: list[str] = []
        if self.boost == "gradient":
            self._fit_gradient(X, y, weight, rules)
        else:
            criterion = Criterion[self.criterion.upper().replace("-", "_")]
            self._fit_votes(X, y, weight, replace(rules, criterion=criterion))

    def _fit_gradient(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, rules: Rules) -> None:
        forest = boost_gradient(
            X,
            y,
            weight,
            "binary",
            replace(rules, l2=np.abs(weight).mean()),
            n_rounds=self.n_estimators,
            learning_rate=self.learning_rate,
            seed=self.random_state,
            n_jobs=self.n_jobs,
            largest_step=_LARGEST_STEP,
        )
        self.forest_ = replace(forest, value=forest.value / 2, base_score=forest.base_score / 2)
        self.tree_weights_ = np.ones(forest.n_trees)

    def _fit_votes(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray, rules: Rules) -> None:
        margin, rng = np.zeros((1, len(y)), np.float32), np.random.default_rng(self.random_state)
        grower = Grower(X, y, weight, margin, Loss.EXPONENTIAL, rules, rng, self.n_jobs)
        with grower.threads():
            votes = list(self._bag(grower) if self.boost == "bagging" else self._boost(grower))
        if len(votes) < self.n_estimators:
            self.notes_.append(
                f"Boosting ended after {len(votes)} of {self.n_estimators} trees: "
                "more could not change the result."
            )
        self.tree_weights_ = np.array(votes) / sum(votes)
        nodes, sizes = grower.kept_nodes()
        _set_answers(nodes, True, 0.5)
        purity = (1 + nodes["value"]) / 2
        _set_answers(nodes, False, float(self.purity_limit))
        answer = purity if self.leaves == "purity" else nodes["value"]
        root_weight = nodes["h"][np.cumsum(sizes) - sizes].repeat(sizes)
        cover = np.divide(nodes["h"], root_weight, out=np.ones(len(nodes)), where=root_weight > 0)
        value = answer * self.tree_weights_.repeat(sizes)
        self.forest_ = grower.forest(nodes, sizes, 0.0, value=value, cover=cover, purity=purity)

    def _bag(self, grower: Grower) -> Iterator[float]:
        """Grow the trees, and yield their votes."""
        for _ in range(self.n_estimators):
            grower.grow()
            grower.keep(boost=False)
            yield 1.0

    def _boost(self, grower: Grower) -> Iterator[float]:
        """Grow the trees, and yield their votes. An event's weight is w exp(-y Σ step × answer)."""
        first_total = offset = fading = 0.0
        state, says_purity = grower.state, self.leaves == "purity"
        for index in range(self.n_estimators):
            nodes = grower.grow()
            error, total = _set_answers(nodes, says_purity, float(self.purity_limit))
            if error >= 0.5 and index and self.bagged_fraction is None:
                return  # the weights would stay as they are, and so would the next tree
            vote = self._vote(max(error, _LEAST_ERROR))
            step = vote if says_purity else vote / 2
            nodes["value"] *= step
            grower.keep()
            yield vote

            if total > 0:  # keep the total weight where it began
                first_total = first_total or total
                offset += math.log(first_total / total)
            state["offset"] = state["negative_offset"] = offset
            if self.negative_boost == "inverse":
                fading += 2 * step * (self.bagged_fraction or 1)
                state["negative_offset"], state["negative_sign"] = offset - fading, -1

    def _vote(self, error: float) -> float:
        if self.boost == "epsilon":
            return 2 * self.learning_rate
        return self.learning_rate * max(math.log((1 - min(error, 0.5)) / error), _LEAST_ERROR)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        score = self.forest_.score(X, self.n_jobs)
        return np.tanh(score) if self.boost == "gradient" else score

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        votes = np.cumsum(self.tree_weights_)
        for count, score in self.forest_.staged_score(X, most):
            yield count, np.tanh(score) if self.boost == "gradient" else score / votes[count - 1]


@kernel
def _set_answers(nodes: np.ndarray, says_purity: bool, purity_limit: float) -> tuple[float, float]:
    """Set the values, from -1 to 1. Return the tree's error ε and its total weight."""
    wrong = 0.0
    for node in nodes:
        # S / (S + B), which negative weights can take out of range or leave without meaning.
        purity = min(max(node.g / node.h, 0.0), 1.0) if node.h > 0 else 0.5
        node.value = 2 * purity - 1 if says_purity else 1.0 if purity > purity_limit else -1.0
        if node.left == NONE:
            wrong += (node.g * (1 - node.value) + (node.h - node.g) * (1 + node.value)) / 2
    total = nodes[0].h
    return wrong / total if total > 0 else 0.5, total
