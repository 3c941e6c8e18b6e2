"""The support vector machine: trained by libsvm through scikit-learn, scored by its formula."""

from collections.abc import Sequence
from functools import cached_property
from math import factorial
from typing import Any, Literal

import numpy as np
from scipy.special import expit

from suite.errors import DataError, UnavailableError
from suite.jit import kernel
from suite.methods.base import Method, TaskOption, task_option
from suite.methods.blocks import map_blocks, map_events
from suite.methods.moments import moments
from suite.methods.options import option
from suite.methods.stored import stored

_MOST_KERNEL_BYTES = 400e6
_CACHE_MB_BESIDE_KERNEL = 40
_LEAST_EXPONENT = -40.0
_SQUARINGS = 6
_TAYLOR_TERMS = tuple(1 / factorial(power) for power in range(13, -1, -1))


@stored
class SupportVectors:
    """offset + Σ coefficients[i] · K(u, vectors[i]), where u = (x − origin) · scale.

    K(u, v) is exp(−|u − v|²) if `degree` is 0, and otherwise (u·v + theta)^degree.
    """

    origin: np.ndarray
    scale: np.ndarray
    degree: int
    theta: float
    vectors: np.ndarray
    coefficients: np.ndarray
    offset: float

    def score(self, X: np.ndarray, n_jobs: int | None) -> np.ndarray:
        def respond(events: np.ndarray) -> np.ndarray:
            values = self.kernel_values((events - self.origin) * self.scale)
            return values @ self.coefficients + self.offset

        return map_events(respond, X, n_jobs, width=len(self.vectors))

    def kernel_values(self, u: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """K for each of `u` and each vector. Its argument is one matrix product."""
        norms = np.einsum("ij,ij->i", u, u)
        values = np.matmul(np.column_stack([u, np.ones(len(u)), norms]), self._partners, out=out)
        if self.degree:
            return np.power(values, self.degree, out=values)
        _exponentiate(values.reshape(-1))
        return values

    @cached_property
    def _partners(self) -> np.ndarray:
        """What multiplies (u, 1, |u|²) to give u·v + theta, or 2u·v − |v|² − |u|²."""
        v, ones = self.vectors.T, np.ones(len(self.vectors))
        if self.degree:
            return np.vstack([v, self.theta * ones, 0 * ones])
        return np.vstack([2 * v, -np.einsum("ij,ij->j", v, v), -ones])


class SVM(Method):
    """The plane with the widest margin between the classes, in a space that a kernel implies:

        f(x) = b + Σ α_i y_i K(x, x_i),    0 ≤ α_i ≤ C w_i,    score = 1 / (1 + exp(−f))

    with K = exp(−γ|x − x′|²) or (x·x′ + θ)^degree (C. Cortes and V. Vapnik, Machine Learning 20
    (1995) 273). Only events on or inside the margin, the support vectors, have α > 0. The score is
    on TMVA's scale, and is not a probability. In regression it is f itself.

    K depends on the variables' units, so normalise them first, as the preset does. Training time
    grows with the square of the number of events or faster.

    Negative weights are not sound: C w is an upper bound on α.
    """

    kernel: Literal["rbf", "polynomial"] = option("rbf", "The form of K.")
    C: float = option(1.0, "The cost of an event inside the margin.", gt=0)
    gamma: float | Sequence[float] = option(1.0, "γ of the RBF kernel; or one for each variable.")
    degree: int = option(3, "The degree of the polynomial kernel.", ge=1)
    theta: float = option(1.0, "θ of the polynomial kernel.", ge=0)
    tol: float = option(0.01, "How near to its optimum the training stops.", gt=0)
    epsilon: float = option(0.1, "The error that costs a regression nothing, in target RMS.", ge=0)
    max_events: int = option(100_000, "More training events are refused: they take hours.", ge=2)
    task: TaskOption = task_option()

    tasks = ("binary", "regression")

    @property
    def neutral_score(self) -> float:
        return 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        gamma = np.asarray(self.gamma)
        usable = gamma.size and np.isfinite(gamma).all() and (gamma > 0).all()
        return [] if usable else [("gamma", "must be above 0.")]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        if len(X) > self.max_events:
            raise UnavailableError(
                f"An SVM's training time grows with the square of its {len(X):,} events. Train on "
                f"at most {self.max_events:,}, or raise `max_events`."
            )
        origin, scale = self._frame(X, weight)
        form = origin, scale, 0 if self.kernel == "rbf" else int(self.degree), float(self.theta)
        u, centre, spread = (X - origin) * scale, 0.0, 1.0
        if self.regresses:  # so that C and epsilon do not depend on the target's units
            _, mean, variance = moments(y[:, None], weight)
            centre, spread = mean.item(), np.sqrt(variance.item()) or 1.0
        every_event = SupportVectors(*form, u, np.zeros(len(u)), 0.0)
        solver = self._solve(every_event, (y - centre) / spread, weight)
        coefficients, offset = solver.dual_coef_[0] * spread, solver.intercept_[0] * spread + centre
        self.machine_ = SupportVectors(*form, u[solver.support_], coefficients, float(offset))

    def _frame(self, X: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An origin and a scale that take γ out of the kernel, and keep its argument exact."""
        n_variables = X.shape[1]
        if self.kernel == "polynomial":
            return np.zeros(n_variables), np.ones(n_variables)
        if np.ndim(self.gamma) and np.size(self.gamma) != n_variables:
            raise DataError(
                f"`gamma` has {np.size(self.gamma)} values, but there are {n_variables} variables. "
                "Give one for each, or a single number."
            )
        return moments(X, weight, diagonal=True).mean, np.sqrt(self.gamma) * np.ones(n_variables)

    def _solve(self, events: SupportVectors, target: np.ndarray, weight: np.ndarray) -> Any:
        from sklearn.svm import SVC, SVR

        u = given = events.vectors
        settings: dict[str, Any] = {"C": self.C, "tol": self.tol}
        if 8 * len(u) ** 2 <= _MOST_KERNEL_BYTES:  # libsvm is slow to make its values one by one
            given = np.empty((len(u), len(u)))
            map_blocks(
                lambda rows: events.kernel_values(u[rows], given[rows]), len(u), len(u), self.n_jobs
            )
            settings |= {"kernel": "precomputed", "cache_size": _CACHE_MB_BESIDE_KERNEL}
        elif events.degree:
            settings |= {"kernel": "poly", "gamma": 1, "degree": self.degree, "coef0": self.theta}
        else:
            settings |= {"kernel": "rbf", "gamma": 1}
        solver = SVR(epsilon=self.epsilon, **settings) if self.regresses else SVC(**settings)
        return solver.fit(given, target, sample_weight=weight)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        response = self.machine_.score(X, self.n_jobs)
        return response if self.regresses else expit(response)


@kernel(reorder=True)
def _exponentiate(values: np.ndarray) -> None:
    """exp(x) = exp(x/64)⁶⁴ by Taylor's series, to 10⁻¹³: unlike the library's, it vectorises."""
    for i in range(len(values)):
        x = min(max(values[i], _LEAST_EXPONENT), 0.0) / 2**_SQUARINGS
        power = 0.0
        for term in _TAYLOR_TERMS:
            power = power * x + term
        for _ in range(_SQUARINGS):
            power *= power
        values[i] = power
