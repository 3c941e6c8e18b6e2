"""gg → H → WW → μνμν, with off-shell Ws and their spin correlation.

With xᵢ = qᵢ²/mH², λ = (1−x₁−x₂)² − 4x₁x₂ and Dᵢ = (qᵢ²−mW²)² + mW²ΓW², the W masses follow

    dΓ/dq₁²dq₂² ∝ √λ (λ + 12x₁x₂)/(D₁D₂)

and the decay angles |M|² ∝ (μ⁺·ν̄)(μ⁻·ν). The Higgs has no spin, so the muons tend to fly together.
"""

import numpy as np

from suite.datasets.generators.hww.collision import HardScatter
from suite.datasets.generators.hww.kinematics import (
    W_MASS,
    W_WIDTH,
    axes_along,
    azimuths,
    decay_at_rest,
    decay_to_massless,
    isotropic_axes,
    kallen,
    w_mass_quantile,
)
from suite.datasets.generators.hww.partons import Production, gluon_pairs
from suite.datasets.generators.hww.sampling import TabulatedDensity

# Mass in GeV -> σ(gg → H) × BR(μνμν) in fb, at 14 TeV.
_CROSS_SECTIONS = {125: 125, 140: 240, 150: 292, 160: 339, 170: 315, 180: 272, 200: 176}


class Higgs:
    def __init__(self, mass: float):
        self.mass = mass
        masses, cross_sections = zip(*_CROSS_SECTIONS.items(), strict=True)
        self.cross_section = float(np.interp(mass, masses, cross_sections))
        self._production = Production(np.array([mass, mass + 1e-9]), gluon_pairs, lambda m, _: m)
        on_peak = w_mass_quantile(np.linspace(0, 1, 100), mass)
        edges = np.union1d(on_peak, np.linspace(1, mass, 150))
        self._w_masses = TabulatedDensity([edges, edges], self._mass_density)

    def _mass_density(self, q1: np.ndarray, q2: np.ndarray) -> np.ndarray:
        x1, x2 = (q1 / self.mass) ** 2, (q2 / self.mass) ** 2
        opening = kallen(x1, x2)
        d1, d2 = ((q**2 - W_MASS**2) ** 2 + (W_MASS * W_WIDTH) ** 2 for q in (q1, q2))
        return q1 * q2 * np.sqrt(opening) * (opening + 12 * x1 * x2) / (d1 * d2)

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        (q1, q2), _ = self._w_masses.draw(rng, n)
        is_open = q1 + q2 < self.mass  # a cell of the table can straddle the threshold
        mass, reach, _, weight = self._production.draw(rng, int(is_open.sum()))
        return HardScatter(mass, reach, decay_higgs(rng, mass, q1[is_open], q2[is_open]), weight)


def decay_higgs(
    rng: np.random.Generator, mass: np.ndarray, q1: np.ndarray, q2: np.ndarray
) -> np.ndarray:
    """μ⁺, μ⁻ and the two neutrinos' sum, in the rest frame of a Higgs with Ws of these masses."""
    n = len(mass)
    cos_muon, cos_neutrino, between = _decay_angles(rng, (mass**2 - q1**2 - q2**2) / (2 * q1 * q2))
    frame = isotropic_axes(rng, n)
    plus, minus = decay_at_rest(mass, q1, q2, frame[2])
    muon_axes = axes_along(cos_muon, azimuths(rng, n), frame)
    muon_plane = np.array([np.cross(muon_axes[1], frame[2], axis=0), muon_axes[1], frame[2]])
    antimuon, neutrino = decay_to_massless(plus, q1, muon_axes[2])
    antineutrino, muon = decay_to_massless(
        minus, q2, axes_along(cos_neutrino, between, muon_plane)[2]
    )
    return np.stack([antimuon, muon, neutrino + antineutrino], axis=1)


def _decay_angles(rng: np.random.Generator, gamma: np.ndarray) -> tuple[np.ndarray, ...]:
    """Cosines of μ⁺ and ν̄ to the W⁺'s flight, each in its W's frame, and the azimuth between.

    `gamma` is one W's boost as the other sees it. In these angles the chance of acceptance,
    16 (μ⁺·ν̄)(μ⁻·ν)/(mH²−q₁²−q₂²)², is [(1 − c₁c₂ − s₁s₂ cos φ/γ)² − β²(c₁−c₂)²]/4.
    Only the angles are drawn again on rejection, or the masses would be weighted twice.
    """
    angles = np.empty((4, len(gamma)))
    waiting = np.arange(len(gamma))
    while n := len(waiting):
        waiting = np.tile(waiting, max(1, 2048 // n))  # the last few get many tries at once
        n, inverse = len(waiting), 1 / gamma[waiting]
        (c1, c2), azimuth = rng.uniform(-1, 1, (2, n)), azimuths(rng, n)
        overlap = 1 - c1 * c2 - np.sqrt((1 - c1**2) * (1 - c2**2)) * azimuth[0] * inverse
        accepted = np.flatnonzero(
            4 * rng.random(n) < overlap**2 - (1 - inverse**2) * (c1 - c2) ** 2
        )
        angles[:, waiting[accepted]] = c1[accepted], c2[accepted], *azimuth[:, accepted]
        is_waiting = np.zeros(len(gamma), dtype=bool)
        is_waiting[waiting] = True
        is_waiting[waiting[accepted]] = False
        waiting = np.flatnonzero(is_waiting)
    return angles[0], angles[1], angles[2:]
