"""gg → tt̄ → bμν bμν. The Ws are polarised; the tops' spins are not correlated.

    dσ/dcos θ ∝ (α_s² β/s)(1/(6τ₁τ₂) − 3/8)(τ₁² + τ₂² + ρ − ρ²/(4τ₁τ₂))

with τ₁,₂ = (1 ∓ β cos θ)/2 and ρ = 4mt²/s. The decay follows |M|² ∝ (t·μ⁺)(b·ν).
"""

import numpy as np

from suite.datasets.generators.hww.collision import HardScatter
from suite.datasets.generators.hww.kinematics import (
    TOP_MASS,
    W_MASS,
    axes_along,
    azimuths,
    boost,
    decay_at_rest,
    decay_to_massless,
    isotropic_axes,
    w_mass_quantile,
)
from suite.datasets.generators.hww.partons import Production, gluon_pairs
from suite.datasets.generators.hww.sampling import TabulatedDensity

_HEAVIEST_W = 120.0
_QCD_SCALE = 0.17
_MASS_EDGES = 2 * TOP_MASS * np.cosh(np.linspace(0, 3, 100))
_COSINE_EDGES = np.sin(np.linspace(-np.pi / 2, np.pi / 2, 31))


class TopPairs:
    cross_section = 11_500.0

    def __init__(self) -> None:
        self._production = Production(
            _MASS_EDGES, gluon_pairs, _partonic, channel_edges=_COSINE_EDGES
        )
        self._muon_angle = TabulatedDensity([np.linspace(-1, 1, 201)], _muon_angle_density)

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        mass, reach, cosine, weight = self._production.draw(rng, n)
        tops = decay_at_rest(mass, TOP_MASS, TOP_MASS, axes_along(cosine, azimuths(rng, n))[2])
        first, second = (boost(self.decay_top(rng, n), top, TOP_MASS) for top in tops)
        products = [
            first[:, 0],
            second[:, 0],
            first[:, 1] + second[:, 1],
            first[:, 2],
            second[:, 2],
        ]
        return HardScatter(mass, reach, np.stack(products, axis=1), weight)

    def decay_top(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """The muon, the neutrino and the b quark in the top's rest frame."""
        w_mass = w_mass_quantile(rng.random(n), _HEAVIEST_W)
        frame = isotropic_axes(rng, n)
        w, bottom = decay_at_rest(TOP_MASS, w_mass, 0.0, frame[2])
        (cosine,), _ = self._muon_angle.draw(rng, n)
        direction = axes_along(cosine, azimuths(rng, n), frame)[2]
        return np.stack([*decay_to_massless(w, w_mass, direction), bottom], axis=1)


def _partonic(mass: np.ndarray, cosine: np.ndarray) -> np.ndarray:
    rho = (2 * TOP_MASS / mass) ** 2
    beta = np.sqrt(1 - rho)
    product = (1 - (beta * cosine) ** 2) / 4
    squared = (1 / (6 * product) - 3 / 8) * (1 - 2 * product + rho - rho**2 / (4 * product))
    coupling = 1 / np.log(mass**2 * product / _QCD_SCALE**2)  # runs with the top's transverse mass
    return coupling**2 * beta / mass**2 * squared


def _muon_angle_density(cosine: np.ndarray) -> np.ndarray:
    """To the W's flight, in its frame: 70% longitudinal and 30% left-handed."""
    return TOP_MASS**2 * (1 - cosine**2) + W_MASS**2 * (1 - cosine) ** 2
