"""Fisher's linear discriminant, and Mahalanobis's variant of it."""

from typing import Literal

import numpy as np

from suite.methods.base import Method
from suite.methods.linear import LinearResponse
from suite.methods.moments import between_classes, class_moments, inverse, pooled_covariance
from suite.methods.options import option


class Fisher(Method):
    """The axis on which the classes' means lie furthest apart, for their spread along it.

    With class weights S and B, means μ and covariances C, the score is

        F · (x − (μ_S + μ_B)/2),    F = √(SB)/(S + B) · W⁻¹ (μ_S − μ_B),    W = C_S + C_B

    (R. A. Fisher, Annals of Eugenics 7 (1936) 179, on TMVA's scale). Mahalanobis's variant adds
    the covariance of the two means to W, which shortens F and does not turn it.

    Nothing beats it on two Gaussians of one covariance. It is blind to a variable whose mean is
    the same in both classes, however its shapes differ.

    Negative weights are sound: only sums enter.
    """

    variant: Literal["fisher", "mahalanobis"] = option(
        "fisher", "Whether the matrix is that within the classes, or the full one."
    )

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        background, signal = class_moments(X, y, weight, self.n_jobs)
        spread = signal.covariance + background.covariance
        if self.variant == "mahalanobis":
            spread += between_classes(signal, background)
        scale = np.sqrt(signal.total * background.total) / (signal.total + background.total)
        precision = inverse(spread, pooled_covariance(signal, background))
        coefficients = scale * np.sum(precision * (signal.mean - background.mean), axis=1)
        offset = -coefficients @ (signal.mean + background.mean) / 2
        self.response_ = LinearResponse(coefficients, float(offset))

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self.response_.score(X, self.n_jobs)
