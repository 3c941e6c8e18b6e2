"""The H-matrix discriminant: which class gives an event the smaller χ²?"""

from collections.abc import Sequence

import numpy as np

from suite.methods.base import Method
from suite.methods.blocks import map_events
from suite.methods.moments import inverse, moments, pooled_covariance
from suite.methods.stored import stored
from suite.methods.transforms import (
    Transform,
    apply_chain,
    class_transform_problems,
    class_transforms_option,
    fit_chain,
)


@stored
class ClassEllipsoid:
    """One class's mean and inverse covariance H, of the variables that `transforms` give."""

    transforms: list[Transform]
    mean: np.ndarray
    inverse_covariance: np.ndarray

    def chi_squared(self, X: np.ndarray) -> np.ndarray:
        offset = apply_chain(self.transforms, X) - self.mean
        return np.abs(np.einsum("ij,ij->i", offset @ self.inverse_covariance, offset))


class HMatrix(Method):
    """Each class is an ellipsoid, with its own mean μ and its own inverse covariance H:

        χ² = (x − μ)ᵀ H (x − μ),    score = (χ²_B − χ²_S) / (χ²_B + χ²_S)

    The score lies between −1 and 1 (TMVA Users Guide, arXiv:physics/0703039). Unlike Fisher's
    discriminant it sees a difference in width or correlation. But it is not the likelihood ratio
    even of two Gaussians, which goes with χ²_B − χ²_S, so Fisher's often does better.

    Negative weights are sound: only sums enter.
    """

    class_transforms: Sequence[str] = class_transforms_option()

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    def conflicts(self) -> list[tuple[str, str]]:
        return class_transform_problems(self.class_transforms)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        rows = [np.flatnonzero(y == label) for label in (0, 1)]
        ellipsoids, both = [], None
        for label, own in enumerate(rows):
            chain = []
            if self.class_transforms:
                chain = fit_chain(self.class_transforms, X[own], weight[own])
            if chain or both is None:
                seen = apply_chain(chain, X)
                both = [moments(seen, weight, some, self.n_jobs) for some in rows]
            h_matrix = inverse(both[label].covariance, pooled_covariance(*both))
            ellipsoids.append(ClassEllipsoid(chain, both[label].mean, h_matrix))
        self.background_, self.signal_ = ellipsoids

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return map_events(self._response, X, self.n_jobs)

    def _response(self, X: np.ndarray) -> np.ndarray:
        background, signal = self.background_.chi_squared(X), self.signal_.chi_squared(X)
        return (background - signal) / np.maximum(background + signal, np.finfo(float).tiny)
