"""Input transforms: each is learnt from the training events, and keeps the number of variables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from suite.errors import DataError, suggest
from suite.methods.blocks import map_events, serial_blas
from suite.methods.moments import moments, reciprocal, whitening
from suite.methods.options import option
from suite.methods.stored import stored

CLASS_NAMES = ("background", "signal")
_MOST_KNOTS = 2000
_LEAST_EVENTS_PER_KNOT = 10


@stored
class Rescaling:
    """(x − origin) · scale, variable by variable."""

    origin: np.ndarray
    scale: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return map_events(lambda x: ((x - self.origin) * self.scale).astype(X.dtype), X, 1)


@stored
class AffineTransform:
    """(x − origin) @ matrix: column j of the matrix makes the new variable j."""

    origin: np.ndarray
    matrix: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return map_events(lambda x: ((x - self.origin) @ self.matrix).astype(X.dtype), X, 1)


@stored
class CumulativeTransform:
    """Each variable's cumulative distribution F(x), or if `gaussian` the normal quantile Φ⁻¹(F(x)).

    Attributes:
        knots: For each variable, rising values. F is linear between them and constant outside.
        shares: For each variable, F at its knots; strictly between 0 and 1.
    """

    knots: list[np.ndarray]
    shares: list[np.ndarray]
    gaussian: bool

    def apply(self, X: np.ndarray) -> np.ndarray:
        transformed = np.empty_like(X)
        for variable, table in enumerate(zip(self.knots, self.shares, strict=True)):
            share = np.interp(X[:, variable], *table)
            transformed[:, variable] = ndtri(share) if self.gaussian else share
        return transformed


Transform = Rescaling | AffineTransform | CumulativeTransform


def _normalise(X: np.ndarray, weight: np.ndarray) -> Rescaling:
    """The range of each variable becomes [−1, 1]."""
    low, high = X.min(axis=0).astype(np.float64), X.max(axis=0).astype(np.float64)
    return Rescaling((low + high) / 2, 2 / np.where(high > low, high - low, 2.0))


def _standardise(X: np.ndarray, weight: np.ndarray) -> Rescaling:
    """Each variable gets a mean of 0 and a variance of 1."""
    _, mean, covariance = moments(X, weight, diagonal=True)
    width = np.sqrt(np.abs(np.diag(covariance)))
    return Rescaling(mean, reciprocal(np.where(width > 0, width, 1.0)))


def _decorrelate(X: np.ndarray, weight: np.ndarray) -> AffineTransform:
    """x → C^(−1/2) x: of all the maps to unit covariance, the one that moves the events least."""

    def inverse_root(covariance: np.ndarray) -> np.ndarray:
        # Turning a whitening back stays exact where the eigenvalues of C span many decades.
        basis = whitening(covariance)
        left, _, right = np.linalg.svd(basis, full_matrices=False)
        return basis @ (left @ right).T

    matrix = _on_varying(inverse_root, moments(X, weight).covariance)
    return AffineTransform(np.zeros(X.shape[1]), matrix)


def _pca(X: np.ndarray, weight: np.ndarray) -> AffineTransform:
    """A rotation about the mean onto the eigenvectors of C, the widest first."""

    def principal_axes(covariance: np.ndarray) -> np.ndarray:
        axes = np.linalg.svd(covariance @ whitening(covariance), full_matrices=False).U
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
        # An axis of no width gives 0, or a method would magnify its rounding errors.
        return np.pad(axes, [(0, 0), (0, len(axes) - axes.shape[1])])

    _, mean, covariance = moments(X, weight)
    return AffineTransform(mean, _on_varying(principal_axes, covariance))


def _on_varying(make: Callable[[np.ndarray], np.ndarray], covariance: np.ndarray) -> np.ndarray:
    """A matrix that leaves constant variables alone: they may vary in the other class."""
    matrix = np.eye(len(covariance))
    varying = np.flatnonzero(np.diag(covariance))
    if len(varying):
        with serial_blas():
            matrix[np.ix_(varying, varying)] = make(covariance[np.ix_(varying, varying)])
    return matrix


def _uniform(X: np.ndarray, weight: np.ndarray) -> CumulativeTransform:
    """Each variable becomes flat between 0 and 1."""
    knots, shares = zip(*(_cumulative(values, weight) for values in X.T), strict=True)
    return CumulativeTransform(list(knots), list(shares), gaussian=False)


def _gaussianise(X: np.ndarray, weight: np.ndarray) -> CumulativeTransform:
    """Each variable becomes a standard normal one."""
    flat = _uniform(X, weight)
    return CumulativeTransform(flat.knots, flat.shares, gaussian=True)


def _cumulative(values: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots, and the share of the weight below each; events on a knot count as half below."""
    order = np.argsort(values)
    values, below = values[order], np.append(0, np.cumsum(weight[order]))
    n_knots = np.clip(len(values) // _LEAST_EVENTS_PER_KNOT, _LEAST_EVENTS_PER_KNOT, _MOST_KNOTS)
    knots = np.unique(values[np.linspace(0, len(values) - 1, n_knots).astype(np.intp)])
    first, last = values.searchsorted(knots, "left"), values.searchsorted(knots, "right")
    shares = np.maximum.accumulate((below[first] + below[last]) / (2 * below[-1]))
    least = 0.5 / len(values)
    return knots.astype(np.float64), shares.clip(least, 1 - least)


_FITTERS: dict[str, Callable[[np.ndarray, np.ndarray], Transform]] = {
    "normalise": _normalise,
    "standardise": _standardise,
    "decorrelate": _decorrelate,
    "pca": _pca,
    "gaussianise": _gaussianise,
    "uniform": _uniform,
}


def transform_problem(name: str) -> str | None:
    """What is wrong with the name of a transform, if anything."""
    kind, colon, source = name.partition(":")
    if kind not in _FITTERS:
        return f"unknown transform {kind!r}. {suggest(kind, _FITTERS)}"
    if colon and source not in CLASS_NAMES:
        return f"unknown class {source!r} in {name!r}. {suggest(source, CLASS_NAMES)}"
    return None


def fit_transform(name: str, X: np.ndarray, y: np.ndarray | None, weight: np.ndarray) -> Transform:
    """Learn a transform such as "pca", or "pca:signal" from one class of `y` alone."""
    kind, _, source = name.partition(":")
    if source:
        if y is None or y.max() > 1:
            raise DataError(
                f"The transform {name!r} needs a signal and a background class. "
                f"Use {kind!r}, which learns from all the events."
            )
        chosen = y == CLASS_NAMES.index(source)
        X, weight = X.compress(chosen, axis=0), weight[chosen]
    return _FITTERS[kind](X, weight)


def class_transforms_option() -> Any:
    """The `class_transforms` option of a method that models each class on its own."""
    return option((), "A chain of transforms that each class learns from its own events.")


def class_transform_problems(names: Sequence[str]) -> list[tuple[str, str]]:
    faults = (
        f"each class learns its own. Leave the class out of {name!r}."
        if ":" in name
        else transform_problem(name)
        for name in names
    )
    return [("class_transforms", fault) for fault in faults if fault]


def fit_chain(names: Sequence[str], X: np.ndarray, weight: np.ndarray) -> list[Transform]:
    """Transforms that each learn from the output of the one before."""
    chain: list[Transform] = []
    for name in names:
        X = apply_chain(chain[-1:], X)
        chain.append(_FITTERS[name](X, weight))
    return chain


def apply_chain(chain: Sequence[Transform], X: np.ndarray) -> np.ndarray:
    for transform in chain:
        X = transform.apply(X)
    return X
