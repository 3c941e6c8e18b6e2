"""Single bosons: Z/γ* → μμ, Z/γ* → ττ → μμ, and W → μν with a jet that fakes the second muon.

    σ̂(Z/γ*) ∝ [Q² − 2Q v_q v_l Re χ + (v_q²+a_q²)(v_l²+a_l²)|χ|²]/s

with χ = s/(4 sin²θ_W cos²θ_W (s − mZ² + i mZΓZ)), a = T₃ and v = T₃ − 2Q sin²θ_W.
"""

from dataclasses import replace

import numpy as np

from suite.datasets.generators.hww.collision import Events, HardScatter
from suite.datasets.generators.hww.kinematics import (
    SIN2_WEINBERG,
    W_MASS,
    W_WIDTH,
    Z_MASS,
    Z_WIDTH,
    axes_along,
    azimuths,
    decay_at_rest,
    transverse,
    w_mass_quantile,
)
from suite.datasets.generators.hww.partons import Production, quark_pairs
from suite.datasets.generators.hww.sampling import TabulatedDensity

_Z_CROSS_SECTION = 2.0e6  # fb, for each lepton flavour, above this mass:
_Z_QUOTED_ABOVE = 60.0
_TAU_TO_MUON = 0.174
_Z_MASS_EDGES = np.union1d(np.geomspace(12, 2000, 200), np.arange(_Z_QUOTED_ABOVE, 110, 0.25))
_COSINE_EDGES = np.linspace(-1, 1, 101)
_SOFTEST_FAKING_JET = 20.0


def _z_partonic(mass: np.ndarray, flavour: np.ndarray) -> np.ndarray:
    charge, isospin = np.where(flavour > 0, 2 / 3, -1 / 3), np.where(flavour > 0, 0.5, -0.5)
    v_quark, v_lepton = isospin - 2 * charge * SIN2_WEINBERG, -0.5 + 2 * SIN2_WEINBERG
    s = mass**2
    chi = s / (4 * SIN2_WEINBERG * (1 - SIN2_WEINBERG) * (s - Z_MASS**2 + 1j * Z_MASS * Z_WIDTH))
    resonant = (v_quark**2 + 0.25) * (v_lepton**2 + 0.25) * np.abs(chi) ** 2
    return (charge**2 - 2 * charge * v_quark * v_lepton * chi.real + resonant) / s


def _central(rapidity: np.ndarray) -> np.ndarray:
    """Beyond this a system seldom leaves two muons in the detector."""
    return np.where(np.abs(rapidity) < 2.4, 1, 0.05)


def _off_peak(mass: np.ndarray, rapidity: np.ndarray) -> np.ndarray:
    """Favours what the Z veto keeps and the cuts on the muons' momenta let through."""
    favour = np.interp(mass, [12, 30, 76, 88, 94, 106], [0.5, 2, 4, 0.12, 0.12, 4])
    return favour * _central(rapidity)


def _hard_muons(mass: np.ndarray, rapidity: np.ndarray) -> np.ndarray:
    return np.clip((mass / Z_MASS) ** 2, 0.02, 3) * _central(rapidity)


def _back_to_back(rng: np.random.Generator, mass: np.ndarray, cosine: np.ndarray) -> np.ndarray:
    direction = axes_along(cosine, azimuths(rng, len(mass)))[2]
    return np.stack(decay_at_rest(mass, 0.0, 0.0, direction), axis=1)


class ZToMuons:
    """Above 12 GeV. Any missing energy is the detector's."""

    _bias = staticmethod(_off_peak)

    def __init__(self, oversample: bool):
        bias = self._bias if oversample else None
        self._production = Production(_Z_MASS_EDGES, quark_pairs, _z_partonic, bias)
        self._angle = TabulatedDensity([_COSINE_EDGES], lambda cosine: 1 + cosine**2)
        self.cross_section = _Z_CROSS_SECTION / self._production.share_above(_Z_QUOTED_ABOVE)

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        mass, reach, _, weight = self._production.draw(rng, n)
        (cosine,), _ = self._angle.draw(rng, n)
        products = np.concatenate([_back_to_back(rng, mass, cosine), np.zeros((4, 1, n))], axis=1)
        return HardScatter(mass, reach, products, weight)


class ZToTaus(ZToMuons):
    """Each muon is collinear with its τ, and takes a fraction x of density 5/3 − 3x² + 4x³/3."""

    _bias = staticmethod(_hard_muons)

    def __init__(self, oversample: bool):
        super().__init__(oversample)
        self.cross_section *= _TAU_TO_MUON**2
        self._fraction = TabulatedDensity(
            [np.linspace(0, 1, 201)],
            lambda x: 5 / 3 - 3 * x**2 + 4 * x**3 / 3,
            (lambda x: np.clip(x, 0.05, 0.5) ** 2) if oversample else None,
        )

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        taus = super().scatter(rng, n)
        (fraction,), weight = self._fraction.draw(rng, 2 * n)
        muons = taus.products[:, :2] * fraction.reshape(2, n)
        neutrinos = (taus.products[:, :2] - muons).sum(axis=1, keepdims=True)
        products = np.concatenate([muons, neutrinos], axis=1)
        return replace(taus, products=products, weight=taus.weight * weight[:n] * weight[n:])


class WWithFake:
    """`scatter` leaves the second muon empty; `fake_muons` fills it from the hardest jet."""

    cross_section = 400.0  # 20,500 pb × a jet in 20% of events × a fake rate of 10⁻⁴

    def __init__(self) -> None:
        self._production = Production(
            w_mass_quantile(np.linspace(0.01, 1, 200), 200.0),
            quark_pairs,
            lambda mass, _: mass**2 / ((mass**2 - W_MASS**2) ** 2 + (W_MASS * W_WIDTH) ** 2),
        )

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter:
        mass, reach, flavour, weight = self._production.draw(rng, n)
        # (1 ∓ cos θ)²: the μ⁻ of a W⁻ follows the quark, and the μ⁺ of a W⁺ the antiquark.
        cosine = (2 * np.cbrt(rng.random(n)) - 1) * np.where(flavour > 0, -1, 1)
        products = np.insert(_back_to_back(rng, mass, cosine), 1, 0, axis=1)
        return HardScatter(mass, reach, products, weight)


def fake_muons(rng: np.random.Generator, events: Events) -> Events:
    """In events with a jet, a muon takes a fraction z > 0.4 of it, with density ∝ z⁻³."""
    events = events.take(np.flatnonzero(transverse(events.partons[:, 0]) > _SOFTEST_FAKING_JET))
    fraction = rng.uniform(1, 0.4**-2, len(events.weight)) ** -0.5
    events.muons[:, 1] = fraction * events.partons[:, 0]
    events.partons[:, 0] *= 1 - fraction
    return replace(events, weight=events.weight / events.weight.mean())
