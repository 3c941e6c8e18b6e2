"""Toy parton densities, and the mass and rapidity that they give a produced system.

Each is x·f(x, Q) = A x⁻ᵃ (1−x)ᵇ (x/0.07)^(−c ln(Q/100 GeV)), fitted to Pythia's default set
(NNPDF2.3 LO) from 20 to 800 GeV. Only shapes are taken from them, never cross sections.
"""

from collections.abc import Callable

import numpy as np

from suite.datasets.generators.hww.kinematics import COLLISION_ENERGY
from suite.datasets.generators.hww.sampling import TabulatedDensity

_GLUON = (0.390, 0.646, 5.69)
_UP_VALENCE = (2.55, -0.503, 4.12)
_DOWN_VALENCE = (1.45, -0.512, 5.15)
_LIGHT_SEA = (0.0684, 0.441, 7.10)
_SCALING_VIOLATION = 0.036
# Squared ratios to the light sea: charm, and strange plus bottom.
_HEAVY_UP_PAIRS, _HEAVY_DOWN_PAIRS = 0.58**2, 0.66**2 + 0.40**2
_FLAVOUR_EDGES = np.array([-1.0, 0.0, 1.0])

Luminosity = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def _density(shape: tuple[float, float, float], x: np.ndarray, scale: np.ndarray) -> np.ndarray:
    size, a, b = shape
    return size * x**-a * (1 - x) ** b * (x / 0.07) ** (-_SCALING_VIOLATION * np.log(scale / 100))


def gluon_pairs(x1: np.ndarray, x2: np.ndarray, mass: np.ndarray, _: np.ndarray) -> np.ndarray:
    return _density(_GLUON, x1, mass) * _density(_GLUON, x2, mass)


def quark_pairs(
    x1: np.ndarray, x2: np.ndarray, mass: np.ndarray, flavour: np.ndarray
) -> np.ndarray:
    """A quark at `x1`, up-type where `flavour` is positive, and an antiquark at `x2`."""
    up = flavour > 0
    valence = np.where(up, _density(_UP_VALENCE, x1, mass), _density(_DOWN_VALENCE, x1, mass))
    sea = _density(_LIGHT_SEA, x1, mass) * (1 + np.where(up, _HEAVY_UP_PAIRS, _HEAVY_DOWN_PAIRS))
    return (valence + sea) * _density(_LIGHT_SEA, x2, mass)


def rapidity_limit(mass: np.ndarray) -> np.ndarray:
    return np.log(COLLISION_ENERGY / mass)


class Production:
    """dσ/dM dy ∝ x₁f(x₁) x₂f(x₂) σ̂(M)/M, with x₁,₂ = M e^±y/√s.

    `partonic(mass, channel)` is σ̂, and `bias(mass, rapidity)` oversamples. The channel is a third
    variable drawn with them: by default the quark's flavour, positive for up-type.
    """

    def __init__(
        self,
        mass_edges: np.ndarray,
        luminosity: Luminosity,
        partonic: Callable[[np.ndarray, np.ndarray], np.ndarray],
        bias: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
        channel_edges: np.ndarray = _FLAVOUR_EDGES,
    ):
        def density(mass: np.ndarray, reach: np.ndarray, channel: np.ndarray) -> np.ndarray:
            limit = rapidity_limit(mass)
            x1, x2 = np.exp(limit * (reach - 1)), np.exp(-limit * (reach + 1))
            return luminosity(x1, x2, mass, channel) * partonic(mass, channel) * limit / mass

        self._table = TabulatedDensity(
            [mass_edges, np.linspace(-1, 1, 41), channel_edges],
            density,
            None if bias is None else lambda m, reach, _: bias(m, reach * rapidity_limit(m)),
        )

    def draw(self, rng: np.random.Generator, n: int) -> tuple[np.ndarray, ...]:
        """Mass, rapidity as a fraction of its limit, channel and weight."""
        values, weight = self._table.draw(rng, n)
        return *values, weight

    def share_above(self, mass: float) -> float:
        """The part of the cross section above `mass`, which must be one of the edges."""
        return float(self._table.probability[self._table.edges[0][:-1] >= mass].sum())
