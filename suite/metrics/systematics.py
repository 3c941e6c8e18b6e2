"""The systematic error of a yield, estimated in two ways, and why the two differ.

For B = B₀ + g·θ + ½θᵀHθ, shifting one nuisance at a time gives σ² = |g|². Drawing them all at once
from N(0, C) gives gᵀCg, plus ½ tr H² if C = I. The excess is thus prior correlations, curvature
(the diagonal of H) and interactions (the rest of it). But a few heavy events that cross a threshold
also scatter the yields. Keeping the yields of independent sub-samples tells that noise apart.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from suite.distortion import Distort
from suite.errors import DataError
from suite.sample import Sample
from suite.split import mix_bits
from suite.threads import map_ranges

JOINT_POINTS = 400
SUBSAMPLES = 32
# ±1 give the usual estimate; with ±2 they fix a quartic, the nuisance's response on its own.
_SHIFTS = np.array([1.0, -1.0, 2.0, -2.0])
_POWERS = np.arange(1, len(_SHIFTS) + 1)
_SIGNIFICANT_ERRORS = 2.0


@dataclass(frozen=True, eq=False)
class DistortionPoints:
    """Where to evaluate: θ = 0, each nuisance alone at ±1 and ±2, then the `joint` draws."""

    joint: np.ndarray

    @classmethod
    def draw(
        cls,
        n_nuisances: int,
        correlation: np.ndarray | None = None,
        n_joint: int = JOINT_POINTS,
        seed: int = 0,
    ) -> Self:
        """Pairs ±θ whose covariance is exactly `correlation`, so a linear response has no error.

        There are at least eight for each nuisance, and an even number.
        """
        if n_nuisances < 1:
            raise DataError("There are no nuisances to vary. Declare at least one.")
        half = _matched_normals(max((n_joint + 1) // 2, 4 * n_nuisances), n_nuisances, seed)
        if correlation is not None:
            half = half @ _matrix_power(correlation, 0.5)
        return cls(np.concatenate([half, -half]))

    @property
    def thetas(self) -> np.ndarray:
        """(point, nuisance)."""
        n = self.joint.shape[1]
        return np.concatenate([np.zeros((1, n)), np.kron(np.eye(n), _SHIFTS[:, None]), self.joint])


def _matched_normals(n: int, dimensions: int, seed: int) -> np.ndarray:
    """Normal draws, nudged until the means of zᵢzⱼ and zᵢ²zⱼ² are those of the distribution.

    Plain draws would miss the variance of a term θᵢθⱼ by 20%.
    """
    from scipy.optimize import minimize

    identity = np.eye(dimensions)

    def mismatch(flat: np.ndarray) -> tuple[float, np.ndarray]:
        z = flat.reshape(n, dimensions)
        second, fourth = z.T @ z / n - identity, (z**2).T @ z**2 / n - 1 - 2 * identity
        gradient = 4 * z @ second + 8 * z * (z**2 @ fourth)
        return n * float((second**2).sum() + (fourth**2).sum()), gradient.ravel()

    start = np.random.default_rng(seed).standard_normal(n * dimensions)
    z = minimize(mismatch, start, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    z = z.reshape(n, dimensions)
    return z @ _matrix_power(z.T @ z / n, -0.5)


def _matrix_power(matrix: np.ndarray, power: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 0) ** power @ vectors.T


def yields_at(
    points: DistortionPoints,
    distort: Distort,
    selections: Mapping[str, Callable[[Sample], np.ndarray]],
    weigh: Callable[[Sample], np.ndarray] = lambda sample: sample.weight,
    n_jobs: int | None = 1,
) -> dict[str, np.ndarray]:
    """For each frozen selection, its yields as (class, point, sub-sample); class 1 is signal.

    A selection must depend on the variables alone: where a point changes only weights, it is not
    called again. Each thread holds one distorted sample, so memory does not grow with the points.
    """
    thetas = points.thetas
    nominal = distort(thetas[0])
    nominal_masks = {name: select(nominal) for name, select in selections.items()}
    yields = {name: np.zeros((2, len(thetas), SUBSAMPLES)) for name in selections}

    waiting = iter(range(len(thetas)))  # shared, since some points cost far more than others

    def evaluate(*_: int) -> None:
        for point in waiting:
            if not len(sample := distort(thetas[point])):
                continue
            subsample = mix_bits(sample.event_id.astype(np.uint64)) % np.uint64(SUBSAMPLES)
            cell, weight = sample.target * SUBSAMPLES + subsample.astype(np.intp), weigh(sample)
            is_unmoved = all(map(_same, _variables(sample), _variables(nominal)))
            for name, select in selections.items():
                kept = weight * (nominal_masks[name] if is_unmoved else select(sample))
                yields[name][:, point] = np.bincount(cell, kept, 2 * SUBSAMPLES).reshape(2, -1)

    map_ranges(evaluate, len(thetas), n_jobs, least=1)
    return yields


def _variables(sample: Sample) -> list[np.ndarray]:
    return [sample.features, *sample.spectators.values()]


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=True)


class Measured(NamedTuple):
    """A value with its error from the number of simulated events."""

    value: float
    error: float


class Impact(NamedTuple):
    """The change of a yield when the nuisance of this index alone moves by +1σ and by −1σ."""

    nuisance: int
    up: float
    down: float
    half_difference: Measured


@dataclass(frozen=True)
class Uncertainty:
    """The systematic error of one yield.

    Attributes:
        one_at_a_time, joint: The two estimates of σ, as they come, noise included.
        mean_shift: The mean over the joint points, less the nominal yield.
        ranking: The nuisances, largest effect first.
        linear, correlations, curvature, interactions, noise: Variances that sum to `joint`².
            The first four are free of noise; they can be negative.
        non_linear: Curvature plus interactions.
    """

    nominal: float
    one_at_a_time: Measured
    joint: Measured
    mean_shift: Measured
    ranking: tuple[Impact, ...]
    linear: Measured
    correlations: Measured
    curvature: Measured
    interactions: Measured
    non_linear: Measured
    noise: float

    @property
    def joint_without_noise(self) -> float:
        return float(np.sqrt(max(self.joint.value**2 - self.noise, 0)))

    @property
    def is_non_linear(self) -> bool:
        """Whether the non-linearity is more than noise or rounding could give."""
        rounding = 1e-9 * (self.joint.value + 1e-6 * abs(self.nominal)) ** 2
        return abs(self.non_linear.value) > _SIGNIFICANT_ERRORS * self.non_linear.error + rounding


def estimate_uncertainty(points: DistortionPoints, yields: np.ndarray) -> Uncertainty:
    """From the yields at `points.thetas`: (point, sub-sample), or (point,) if free of noise."""
    n_joint, n_nuisances = points.joint.shape
    if len(yields) != len(points.thetas):
        raise DataError(f"There are {len(yields)} yields for {len(points.thetas)} points.")
    yields = np.asarray(yields, dtype=np.float64).reshape(len(yields), -1)
    change = yields - yields[0]
    alone = change[1:-n_joint].reshape(n_nuisances, len(_SHIFTS), -1)
    together = change[-n_joint:]
    slopes = (alone[:, 0] - alone[:, 1]) / 2
    quartics = np.linalg.solve(_SHIFTS[:, None] ** _POWERS, alone)
    additive = np.tensordot(points.joint[:, :, None] ** _POWERS, quartics, axes=2)

    # Four responses, each closer to the truth than the last; variances are their squared lengths.
    responses = [slopes] + [
        (response - response.mean(axis=0)) / np.sqrt(n_joint)
        for response in (points.joint @ slopes, additive, together)
    ]
    grams = [response.T @ response for response in responses]
    independent, correlated, curved, full = grams
    impacts = [
        Impact(index, float(up.sum()), float(down.sum()), _total(slopes[index]))
        for index, (up, down, *_) in enumerate(alone)
    ]
    return Uncertainty(
        nominal=float(yields[0].sum()),
        one_at_a_time=_width(independent),
        joint=_width(full),
        mean_shift=_total(together.mean(axis=0)),
        ranking=tuple(sorted(impacts, key=lambda impact: -max(abs(impact.up), abs(impact.down)))),
        linear=_variance(independent),
        correlations=_variance(correlated - independent),
        curvature=_variance(curved - correlated),
        interactions=_variance(full - curved),
        non_linear=_variance(full - correlated),
        noise=float(full.sum()) - _variance(full).value,
    )


def _total(parts: np.ndarray) -> Measured:
    error = np.sqrt(len(parts) * parts.var(ddof=1)) if len(parts) > 1 else 0.0
    return Measured(float(parts.sum()), float(error))


def _variance(gram: np.ndarray) -> Measured:
    """A variance without its noise, from the products of the sub-samples' responses.

    Noise is independent between sub-samples, so it enters only the products of one with itself.
    The mean of the others is unbiased; its error is the jackknife's.
    """
    m = len(gram)
    if m < 3:
        return Measured(float(gram.sum()), 0.0)
    with_others = gram.sum(axis=1) - np.diag(gram)
    without_each = (with_others.sum() - 2 * with_others) * m**2 / ((m - 1) * (m - 2))
    value = with_others.sum() * m / (m - 1)
    return Measured(float(value), float(np.sqrt((m - 1) * without_each.var())))


def _width(gram: np.ndarray) -> Measured:
    width = float(np.sqrt(max(gram.sum(), 0)))
    return Measured(width, _variance(gram).error / (2 * width) if width else 0.0)
