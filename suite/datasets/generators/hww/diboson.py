"""qq̄ → WW → μνμν at leading order, with the full spin correlation: the irreducible background.

Let b be the W that the quark p₁ emits (W⁺ for u, W⁻ for d), a the other, and ε their decay
currents. With t = (p₁−k_b)², r = s/(s−mZ²), c_R = 2|Q| sin²θ_W (1−r) and c_L = c_R + r:

    V   = (εa·εb)(kb−ka) + 2(ka·εb) εa − 2(kb·εa) εb
    M_L = v̄ [ε̸a (p̸₁−k̸b) ε̸b/t + c_L V̸/s] P_L u,      M_R = c_R v̄ V̸ P_R u/s
"""

import numpy as np

from suite.datasets.generators.hww.collision import HardScatter
from suite.datasets.generators.hww.kinematics import (
    SIN2_WEINBERG,
    W_MASS,
    Z_MASS,
    axes_along,
    azimuths,
    boost,
    decay_at_rest,
    decay_to_massless,
    dot,
    isotropic_axes,
    kallen,
    w_mass_quantile,
)
from suite.datasets.generators.hww.partons import Production, quark_pairs
from suite.datasets.generators.hww.sampling import roulette

# Trials are unweighted up to this multiple of the mean weight; the few above it stay heavier.
_UNWEIGHTING_LEVEL = 5
_HEAVIEST_W = 120.0
_FORWARD_PEAK_WIDTH = 130.0  # GeV


class WPairs:
    cross_section = 1400.0

    def __init__(self) -> None:
        self._production = Production(np.geomspace(130, 3000, 200), quark_pairs, _rough_partonic)

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        """Of `n` trials, about a fifth are kept."""
        mass, reach, flavour, _ = self._production.draw(rng, n)
        up = flavour > 0
        mass_a, mass_b = w_mass_quantile(rng.random((2, n)), _HEAVIEST_W)
        velocity = np.sqrt(kallen((mass_a / mass) ** 2, (mass_b / mass) ** 2))

        # The angle is drawn as 1/(pole − cos θ), which follows the t-channel's forward peak.
        pole = 1 + (_FORWARD_PEAK_WIDTH / mass) ** 2
        span = np.log((pole + 1) / (pole - 1))
        cosine = np.clip(pole - (pole - 1) * np.exp(span * rng.random(n)), -1, 1)
        b, a = decay_at_rest(mass, mass_b, mass_a, axes_along(cosine, azimuths(rng, n))[2])
        axes_a, axes_b = isotropic_axes(rng, n), isotropic_axes(rng, n)
        squared = squared_amplitude(
            a, b, decay_current(a, mass_a, axes_a), decay_current(b, mass_b, axes_b), up
        )
        weight = squared * velocity / mass**2 * (pole - cosine) * span / _rough_partonic(mass, up)

        kept, weight = _unweight(rng, weight)
        fermion_a, anti_a = decay_to_massless(a[:, kept], mass_a[kept], axes_a[2][:, kept])
        fermion_b, anti_b = decay_to_massless(b[:, kept], mass_b[kept], axes_b[2][:, kept])
        # The muon is the W⁻'s fermion and the W⁺'s antifermion.
        products = np.where(
            up[kept],
            np.stack([anti_b, fermion_a, fermion_b + anti_a], axis=1),
            np.stack([anti_a, fermion_b, fermion_a + anti_b], axis=1),
        )
        return HardScatter(mass[kept], reach[kept], products, weight)


def _rough_partonic(mass: np.ndarray, _: np.ndarray) -> np.ndarray:
    """Only the efficiency depends on this guess at σ̂."""
    return np.sqrt(np.maximum(1 - (2 * W_MASS / mass) ** 2, 0) + 0.01) / mass


def _unweight(rng: np.random.Generator, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept, factor = roulette(rng, weight / (_UNWEIGHTING_LEVEL * weight.mean()))
    weight = weight[kept] * factor
    return kept, weight / weight.mean()


def decay_current(boson: np.ndarray, mass: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """ū γ^μ P_L v for a fermion that flies along the last of `axes` in the boson's rest frame."""
    real, imaginary = (boost(np.array([0 * mass, *(mass * e)]), boson, mass) for e in axes[:2])
    return real + 1j * imaginary


def squared_amplitude(
    a: np.ndarray, b: np.ndarray, current_a: np.ndarray, current_b: np.ndarray, up: np.ndarray
) -> np.ndarray:
    """|M_L|² + |M_R|² in the rest frame, with the quark along +z.

    Between those spinors a chain of slashed vectors is one element of a product of 2×2 matrices.
    """
    energy = a[0] + b[0]
    s = energy**2
    k = np.array([energy / 2 - b[0], -b[1], -b[2], energy / 2 - b[3]])
    row = current_a[0] + current_a[3], current_a[1] - 1j * current_a[2]
    column = current_b[1] - 1j * current_b[2], current_b[0] - current_b[3]
    lowering = k[1] - 1j * k[2]
    exchange = row[0] * ((k[0] - k[3]) * column[0] - lowering * column[1]) + row[1] * (
        (k[0] + k[3]) * column[1] - lowering.conj() * column[0]
    )
    vx, vy = (
        dot(current_a, current_b) * (b[1:3] - a[1:3])
        + 2 * dot(a, current_b) * current_a[1:3]
        - 2 * dot(b, current_a) * current_b[1:3]
    )
    r = s / (s - Z_MASS**2)
    right = 2 * np.where(up, 2 / 3, 1 / 3) * SIN2_WEINBERG * (1 - r)
    left_handed = exchange * (s / dot(k, k)) + (right + r) * (vx - 1j * vy)
    right_handed = right * (vx + 1j * vy)
    return (np.abs(left_handed) ** 2 + np.abs(right_handed) ** 2) / s
