"""LD: the linear discriminant by least squares, which is also linear regression."""

import numpy as np

from suite.methods.base import Method, TaskOption, task_option
from suite.methods.linear import LinearResponse
from suite.methods.moments import inverse, moments


class LD(Method):
    """The linear function nearest to the target: to 1 for signal and 0 for background.

    Minimising Σ w (y − β₀ − β·x)² gives

        β = Cov(x, x)⁻¹ Cov(x, y),    β₀ = ⟨y⟩ − β·⟨x⟩

    For two classes of equal weight, β is parallel to Fisher's axis (Hastie, Tibshirani and
    Friedman, The Elements of Statistical Learning, §4.3). In classification the offset is TMVA's,
    −β·⟨x⟩/2, so the classes do not meet at a score of zero.

    It has the limits of Fisher's discriminant. Negative weights are sound: only sums enter.
    """

    task: TaskOption = task_option()

    tasks = ("binary", "regression")

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    @property
    def neutral_score(self) -> float:
        return getattr(self, "boundary_", 0.0)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        target = y if self.regresses else y.astype(X.dtype)  # or X would be widened with it
        _, mean, joint = moments(np.column_stack([X, target]), weight, n_jobs=self.n_jobs)
        covariance = joint[:-1, :-1]
        coefficients = np.sum(inverse(covariance, covariance) * joint[-1, :-1], axis=1)
        centre = float(coefficients @ mean[:-1])
        intercept = float(mean[-1]) - centre
        if self.regresses:
            self.response_ = LinearResponse(coefficients, intercept)
        else:
            self.response_ = LinearResponse(coefficients, -centre / 2)
            self.boundary_ = 0.5 - intercept - centre / 2  # where the fitted function is 1/2

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self.response_.score(X, self.n_jobs)
