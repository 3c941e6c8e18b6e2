"""Toy samples whose true likelihood ratio is known, and with it the best possible ROC curve."""

import numpy as np
from pydantic import Field

from suite.datasets.generators.base import Generator
from suite.errors import DataError
from suite.sample import Dataset, Sample

MOST_VALUES = 4_000_000_000
_BLOCK_VALUES = 2**20


class Toy(Generator):
    """A subclass draws events of one class, and gives ln p(x|signal)/p(x|background)."""

    dimensions: int = Field(4, ge=1, le=10_000, description="The number of variables.")
    signal_fraction: float = Field(0.5, gt=0, lt=1, description="The share that is signal.")
    weight_spread: float = Field(
        0.0, ge=0, le=5, description="The width of the logarithm of the event weights."
    )

    def draw(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def load(self) -> Dataset:
        if self.events * self.dimensions > MOST_VALUES:
            raise DataError(
                f"{self.events:,} events of {self.dimensions:,} variables are more than the limit "
                f"of {MOST_VALUES:,} values. Lower `events` or `dimensions`."
            )
        rng = np.random.default_rng(self.seed)
        is_signal = np.arange(self.events) < round(self.events * self.signal_fraction)
        rng.shuffle(is_signal)
        features = np.empty((self.events, self.dimensions), dtype=np.float32)
        log_ratio = np.empty(self.events)
        step = max(1, _BLOCK_VALUES // self.dimensions)  # keeps the float64 temporaries small
        for start in range(0, self.events, step):
            block = slice(start, start + step)
            features[block] = self.draw(rng, is_signal[block])
            log_ratio[block] = self.log_ratio(features[block].astype(np.float64))
        spread = self.weight_spread
        weight = rng.lognormal(-(spread**2) / 2, spread, self.events) if spread else None
        sample = Sample(
            features=features,
            names=tuple(f"x{i + 1}" for i in range(self.dimensions)),
            target=is_signal.astype(np.int32),
            weight=np.ones(self.events) if weight is None else weight,
            event_id=np.arange(self.events, dtype=np.int64),
            process=is_signal.astype(np.int16),
            process_names=("background", "signal"),
            true_log_ratio=log_ratio,
        )
        return Dataset(sample)


class ShiftedGaussians(Toy):
    """Two Gaussians of one covariance Σ, their means apart by δ. Fisher is optimal.

    With Δ² = δᵀΣ⁻¹δ the best AUC is Φ(Δ/√2). The shift grows from the first variable to the last.
    """

    separation: float = Field(2.0, ge=0, description="Δ, the Mahalanobis distance of the means.")
    correlation: float = Field(0.7, ge=0, lt=1, description="Between every two variables.")

    def _shift_and_slope(self) -> tuple[np.ndarray, np.ndarray]:
        """δ and Σ⁻¹δ. Σ = (1 − ρ) I + ρ 11ᵀ has a closed-form inverse."""
        rho, shift = self.correlation, np.arange(1.0, self.dimensions + 1)
        slope = (shift - rho * shift.sum() / (1 + (self.dimensions - 1) * rho)) / (1 - rho)
        scale = self.separation / np.sqrt(shift @ slope)
        return scale * shift, scale * slope

    def draw(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        X = rng.normal(0, np.sqrt(1 - self.correlation), (len(is_signal), self.dimensions))
        X += rng.normal(0, np.sqrt(self.correlation), (len(is_signal), 1))
        return X + np.outer(is_signal - 0.5, self._shift_and_slope()[0])

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        return X @ self._shift_and_slope()[1]


class UnequalCovariances(Toy):
    """Two Gaussians of one mean, so that no linear method can do better than chance.

    Without correlation the best AUC is the CDF of the F(d, d) distribution at the variance ratio.
    """

    variance_ratio: float = Field(4.0, gt=0, description="Background variance over signal's.")
    correlation: float = Field(
        0.0, gt=-1, lt=1, description="Of x1 with x2, x3 with x4, ... in signal; opposite in "
        "background."
    )  # fmt: skip

    def _stretch(self, sign: np.ndarray | float) -> np.ndarray:
        """The standard deviations along each pair's axes x1 + x2 and x1 − x2."""
        along = np.resize([1.0, -1.0], self.dimensions)
        along[self.dimensions // 2 * 2 :] = 0
        variance = np.where(np.asarray(sign) > 0, 1, self.variance_ratio)
        return np.sqrt(variance * (1 + sign * self.correlation * along))

    def _turn(self, X: np.ndarray) -> np.ndarray:
        """To the pairs' axes, or back from them."""
        paired, turned = self.dimensions // 2 * 2, X.copy()
        first, second = X[:, 0:paired:2], X[:, 1:paired:2]
        turned[:, 0:paired:2] = (first + second) / np.sqrt(2)
        turned[:, 1:paired:2] = (first - second) / np.sqrt(2)
        return turned

    def draw(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        stretch = np.where(is_signal[:, None], self._stretch(1), self._stretch(-1))
        return self._turn(rng.standard_normal(stretch.shape) * stretch)

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        signal, background = self._stretch(1), self._stretch(-1)
        exponent = self._turn(X) ** 2 @ (background**-2 - signal**-2) / 2
        return exponent + np.log(background / signal).sum()


class PlanarToy(Toy):
    """The classes differ in the first two variables; any others are Gaussian noise."""

    dimensions: int = Field(2, ge=2, le=10_000, description="Those past the second are noise.")
    blur: float = Field(0.3, ge=0.01, description="The Gaussian smearing of the pattern.")

    def draw_plane(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        noise = rng.standard_normal((len(is_signal), self.dimensions - 2))
        return np.hstack([self.draw_plane(rng, is_signal), noise])


class Rings(PlanarToy):
    """Concentric rings of radius 1, 2, 3, ...: signal, background, signal, ..."""

    rings: int = Field(3, ge=2, le=100, description="How many rings in all.")

    def draw_plane(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        ring = 2 - is_signal + 2 * rng.integers((self.rings + is_signal) // 2)
        radius, angle = rng.normal(ring, self.blur), rng.uniform(0, 2 * np.pi, len(ring))
        return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        radius = np.hypot(X[:, 0], X[:, 1])

        def log_density(first: int) -> np.ndarray:
            rings = np.arange(first, self.rings + 1, 2)
            centres = np.r_[rings, -rings]  # a radius smeared below zero lands on the far side
            exponents = -(((radius - centres[:, None]) / self.blur) ** 2) / 2
            return np.logaddexp.reduce(exponents) - np.log(len(rings))

        return log_density(1) - log_density(2)


class Checkerboard(PlanarToy):
    """Signal on the black squares, background on the white. Two squares a side make XOR.

    With an even number, neither variable tells anything alone.
    """

    squares: int = Field(4, ge=2, le=100, description="Squares a side, each of width 1.")
    blur: float = Field(0.15, ge=0.01, description="The Gaussian smearing of the pattern.")

    def draw_plane(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        corners = np.indices((self.squares, self.squares)).reshape(2, -1).T
        black_first = corners[np.argsort(corners.sum(axis=1) % 2, kind="stable")]
        n_black = (len(corners) + 1) // 2
        square = rng.integers(
            np.where(is_signal, 0, n_black), np.where(is_signal, n_black, len(corners))
        )
        inside = rng.random((len(square), 2)) + rng.normal(0, self.blur, (len(square), 2))
        return black_first[square] + inside - self.squares / 2

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        from scipy.special import ndtr

        even, odd = parity = np.zeros((2, len(X), 2))
        for strip in range(self.squares):
            distance = np.abs(X[:, :2] - (strip + 0.5 - self.squares / 2))
            near, far = (0.5 - distance) / self.blur, (-0.5 - distance) / self.blur
            parity[strip % 2] += ndtr(near) - ndtr(far)
        black = even[:, 0] * even[:, 1] + odd[:, 0] * odd[:, 1]
        white = even[:, 0] * odd[:, 1] + odd[:, 0] * even[:, 1]
        n_white = self.squares**2 // 2
        tiny = np.finfo(float).tiny
        norm = np.log(n_white / (self.squares**2 - n_white))
        return np.log(black + tiny) - np.log(white + tiny) + norm
