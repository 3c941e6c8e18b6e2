"""The few stored steps that imported models need in order to answer exactly as TMVA does."""

from typing import Any

import numpy as np
from scipy.special import softmax

from suite.methods.likelihood import ClassLikelihood
from suite.methods.network import Network
from suite.methods.stored import stored
from suite.methods.trees.forest import Forest

_LEAST_LIKELIHOOD = 1e3 * np.finfo(float).tiny
# What an importer puts in a table where TMVA has no density at all; far below any real product.
EMPTY_DENSITY = 1e-149
_BLOCK_VALUES = 2**20


@stored
class SinglePrecision:
    """TMVA holds events as float32, before and after each transform."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return X.astype(np.float32, copy=False)


@stored
class OnColumns:
    """A transform of some of the variables, as in `VarTransform=D(a,b)`."""

    transform: Any
    inputs: list[int]
    outputs: list[int]

    def apply(self, X: np.ndarray) -> np.ndarray:
        transformed = X.copy()
        transformed[:, self.outputs] = self.transform.apply(X.take(self.inputs, axis=1))
        return transformed


@stored
class BoostedVotes:
    """The votes of boosted linear discriminants: `Boost_Transform` of each one's response."""

    discriminants: Network
    cuts: np.ndarray
    orientations: np.ndarray
    transform: str

    def apply(self, X: np.ndarray) -> np.ndarray:
        response = self.discriminants.apply(X)
        excess = response - self.cuts
        if self.transform == "step":
            return np.where(excess * self.orientations > 0, 1.0, -1.0)
        if self.transform == "log":
            return np.log(np.maximum(excess, 0) + np.exp(-1))
        return np.exp(-((excess - 1) ** 2) / 2) if self.transform == "gauss" else response


@stored
class CentralTrees:
    """AdaBoostR2's answer: the mean of the third of the trees around their weighted median.

    Each tree is an output of `forest`.
    """

    forest: Forest
    weights: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        step = 1 + _BLOCK_VALUES // len(self.weights)
        blocks = (self._central_mean(X[start : start + step]) for start in range(0, len(X), step))
        return np.concatenate([[], *blocks])[:, None]

    def _central_mean(self, X: np.ndarray) -> np.ndarray:
        n_trees = len(self.weights)
        answers = self.forest.score(X).reshape(len(X), n_trees)
        order = answers.argsort(axis=1, kind="stable")
        below = self.weights[order].cumsum(axis=1) <= self.weights.sum() / 2
        median, rank = below.sum(axis=1, keepdims=True), np.arange(n_trees)
        central = (rank >= median - n_trees // 6) & (rank <= median + n_trees // 6)
        return np.take_along_axis(answers, order, axis=1).mean(axis=1, where=central)


@stored
class RoundedLikelihood:
    """A class's likelihood as TMVA's arithmetic leaves it, in units of the background's.

    TMVA floors each product near the least float64, and rounds L_S/(L_S + L_B) before it takes the
    inverse Fermi function. That caps the score near 2.3. The background's own has no `parts`.
    """

    parts: list[ClassLikelihood]

    def log_likelihood(self, X: np.ndarray) -> np.ndarray:
        if not self.parts:
            return np.zeros(len(X))
        signal, background = (_floored(part.log_likelihood(X)) for part in self.parts)
        share = signal / (signal + background)
        return -np.log(1 / np.where(share < 1, share.clip(_LEAST_LIKELIHOOD), 1 - 1e-15) - 1)


def _floored(log_likelihood: np.ndarray) -> np.ndarray:
    likelihood = np.exp(log_likelihood)
    met_empty = likelihood < 1e20 * EMPTY_DENSITY
    likelihood[met_empty] *= _LEAST_LIKELIHOOD / EMPTY_DENSITY
    return np.maximum(likelihood, _LEAST_LIKELIHOOD)


@stored
class ClassProbabilities:
    """From log-odds, as TMVA answers for several classes."""

    def apply(self, score: np.ndarray) -> np.ndarray:
        return softmax(score, axis=1)


@stored
class TargetRange:
    """Undoes the normalisation of a regression's target."""

    scale: float
    offset: float

    def apply(self, score: np.ndarray) -> np.ndarray:
        return score * self.scale + self.offset
