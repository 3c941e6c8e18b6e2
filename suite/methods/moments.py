"""Weighted means and covariances, and their inverses where variables are constant or dependent."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from suite.methods.blocks import map_blocks, serial_blas

# A direction this thin, beside the variables' own variance, holds only float32 rounding errors.
_ROUNDING_VARIANCE = 1e-13
_LEAST_CLASS_VARIANCE = 1e-10
_MOST_PARTIAL_SUMS = 48


class Moments(NamedTuple):
    total: float
    mean: np.ndarray
    covariance: np.ndarray  # divided by the total weight, with no n − 1


def moments(
    X: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray | None = None,
    n_jobs: int | None = 1,
    diagonal: bool = False,
) -> Moments:
    """Of all events or of some `rows`. A constant variable gets a variance of exactly zero.

    `diagonal` leaves the covariances between variables, which take most of the time, at zero.
    """
    weight = weight if rows is None else weight[rows]
    # Sums about one of the events keep their digits, however far the variables are from zero.
    heaviest = weight.argmax()
    origin = X[heaviest if rows is None else rows[heaviest]].astype(np.float64)

    def sums(block: slice) -> tuple[np.ndarray, np.ndarray]:
        shifted = (X[block] if rows is None else X.take(rows[block], axis=0)).astype(np.float64)
        shifted -= origin
        first = weight[block] @ shifted
        if diagonal:
            return first, weight[block] @ np.square(shifted, out=shifted)
        # A matrix times its own transpose takes half the time of any other product.
        shifted *= np.sqrt(np.abs(weight[block]))[:, None]
        products, negative = shifted.T @ shifted, shifted[weight[block] < 0]
        return first, products - 2 * negative.T @ negative if len(negative) else products

    # Wide samples get longer blocks, so that the partial sums never outgrow the events.
    width = X.shape[1] if diagonal else min(X.shape[1], _MOST_PARTIAL_SUMS)
    total = float(weight.sum())
    blocks = map_blocks(sums, len(weight), width, n_jobs)
    shift, products = (sum(parts) / total for parts in zip(*blocks, strict=True))
    spread = np.diag(products - shift**2) if diagonal else products - np.outer(shift, shift)
    return Moments(total, origin + shift, spread)


def class_moments(
    X: np.ndarray, y: np.ndarray, weight: np.ndarray, n_jobs: int | None, diagonal: bool = False
) -> tuple[Moments, Moments]:
    """Those of the background, then of the signal."""
    rows = (np.flatnonzero(y == label) for label in (0, 1))
    background, signal = (moments(X, weight, own, n_jobs, diagonal) for own in rows)
    return background, signal


def between_classes(a: Moments, b: Moments) -> np.ndarray:
    """The covariance of the two classes' means."""
    difference = a.mean - b.mean
    return a.total * b.total / (a.total + b.total) ** 2 * np.outer(difference, difference)


def pooled_covariance(a: Moments, b: Moments) -> np.ndarray:
    """The covariance of both classes' events together."""
    within = (a.total * a.covariance + b.total * b.covariance) / (a.total + b.total)
    return within + between_classes(a, b)


def reciprocal(values: np.ndarray) -> np.ndarray:
    """1/x, or 0 where x is: a variable of no width is then ignored."""
    return np.divide(1.0, values, out=np.zeros(values.shape), where=values != 0)


def whitening(covariance: np.ndarray) -> np.ndarray:
    """W with WᵀCW = 1: a column for each direction in which the events vary.

    It is found from the correlations, so that the variables' units have no say in what is left out.
    """
    scale = reciprocal(np.sqrt(np.abs(np.diag(covariance))))
    with serial_blas():
        variances, axes = np.linalg.eigh(covariance * scale * scale[:, None])
    variances = np.abs(variances)  # negative weights can give a thin direction either sign
    kept = variances > _ROUNDING_VARIANCE
    return scale[:, None] * axes[:, kept] / np.sqrt(variances[kept])


def inverse(covariance: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """C⁻¹, where `overall` is the covariance of all the events.

    A direction in which no event varies says nothing, and is ignored. One in which only
    `covariance` has no width separates the classes, and is given a very small one.
    """
    if (plain := _plain_inverse(covariance, overall)) is not None:
        return plain
    basis = whitening(overall)
    with serial_blas():
        variances, axes = np.linalg.eigh(basis.T @ covariance @ basis)
        root = basis @ axes / np.sqrt(np.maximum(np.abs(variances), _LEAST_CLASS_VARIANCE))
        return root @ root.T


def _plain_inverse(covariance: np.ndarray, overall: np.ndarray) -> np.ndarray | None:
    """By Cholesky's C = LLᵀ, many times quicker than eigenvectors; unless a direction is thin."""
    with serial_blas():
        lower, failed = dpotrf(covariance, lower=True)
        if failed:
            return None
        root, _ = dtrtri(lower, lower=True)
        plain = root.T @ root
    # In units of each variable's overall width, no variance is below 1/trace(C⁻¹).
    trace = plain.diagonal() @ np.abs(overall.diagonal())
    return plain if 10 * len(plain) * trace < 1 / _LEAST_CLASS_VARIANCE else None
