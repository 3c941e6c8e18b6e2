"""From a decayed system at rest to a whole event: initial-state radiation, and the boost."""

from dataclasses import dataclass

import numpy as np

from suite.datasets.generators.hww.kinematics import COLLISION_ENERGY, azimuths, boost
from suite.datasets.generators.hww.partons import rapidity_limit
from suite.datasets.generators.hww.sampling import UNIT_NORMAL, Mixture, draw_gaussians

_EMISSIONS = 4
_PRIMORDIAL_KT = 1.8  # per axis
_JET_RAPIDITY_REACH = 0.85


@dataclass(frozen=True)
class HardScatter:
    """A system's decay products in its rest frame, where a quark comes in along +z.

    Attributes:
        reach: The system's rapidity as a fraction of its kinematic limit.
        products: (4, particle, event): two muons, all neutrinos as one, then any b quarks.
        weight: Of mean 1.
    """

    mass: np.ndarray
    reach: np.ndarray
    products: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Events:
    """What left the collision, in the laboratory. The transverse momenta sum to zero.

    Attributes:
        muons: (4, 2, event).
        neutrinos: Their sum, (4, event).
        partons: (4, parton, event): `n_bottom` b quarks, then the radiation, hardest first.
        remnant: The (px, py) of the beam remnants.
        mass: That of the hard system.
    """

    muons: np.ndarray
    neutrinos: np.ndarray
    partons: np.ndarray
    n_bottom: int
    remnant: np.ndarray
    mass: np.ndarray
    weight: np.ndarray

    def take(self, rows: np.ndarray) -> "Events":
        arrays = {k: v.take(rows, axis=-1) for k, v in vars(self).items() if k != "n_bottom"}
        return Events(n_bottom=self.n_bottom, **arrays)


@dataclass(frozen=True)
class Shower:
    """Emissions form a Poisson process with a Sudakov double logarithm as its mean count:

        N(> pT) = strength · ln²(1 + (Q/pT)^tail),   Q = scale · (M/100 GeV)^growth

    `oversampled` is the mixture from which the hardest emission is drawn instead; see `_momenta`.
    """

    strength: float
    scale: float
    growth: float
    tail: float
    oversampled: Mixture | None = None

    def collide(self, rng: np.random.Generator, hard: HardScatter) -> Events:
        """Radiate, and give the system the opposite of the summed transverse momentum."""
        n = len(hard.mass)
        pt, weight = self._momenta(rng, hard.mass)
        pt_vectors = pt * azimuths(rng, pt.shape)
        remnant = _PRIMORDIAL_KT * rng.standard_normal((2, n))
        recoil = -pt_vectors.sum(axis=1) - remnant
        transverse_mass = np.sqrt(hard.mass**2 + recoil[0] ** 2 + recoil[1] ** 2)
        products = boost(hard.products, np.array([transverse_mass, *recoil, 0 * pt[0]]), hard.mass)

        # Either proton may have held the quark; radiation uses up some of the room for rapidity.
        side = rng.integers(0, 2, n) * 2.0 - 1
        rapidity = hard.reach * rapidity_limit(transverse_mass + pt[0])
        cosh, sinh = np.cosh(rapidity), np.sinh(rapidity)
        products[0], products[3] = (
            cosh * products[0] + sinh * products[3],
            side * (sinh * products[0] + cosh * products[3]),
        )
        spread = _JET_RAPIDITY_REACH * rapidity_limit(pt + 5)
        eta = side * rapidity / 4 + spread * (rng.random(pt.shape) - rng.random(pt.shape))
        rising = np.exp(eta)
        forward, backward = pt * rising / 2, pt / rising / 2
        radiation = np.array([forward + backward, *pt_vectors, forward - backward])

        events = Events(
            muons=products[:, :2],
            neutrinos=products[:, 2],
            partons=np.concatenate([products[:, 3:], radiation], axis=1),
            n_bottom=products.shape[1] - 3,
            remnant=remnant,
            mass=hard.mass,
            weight=hard.weight * weight,
        )
        energy, along = (products[axis].sum(0) + radiation[axis].sum(0) for axis in (0, 3))
        return events.take(np.flatnonzero(energy + np.abs(along) < COLLISION_ENERGY))

    def _momenta(self, rng: np.random.Generator, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # The steps in N are exponential. Half the squared length of a two-dimensional Gaussian is
        # exponential too, so narrower Gaussians oversample hard radiation.
        first, weight = draw_gaussians(rng, 2, len(mass), UNIT_NORMAL, self.oversampled)
        steps = rng.standard_exponential((_EMISSIONS, len(mass)))
        steps[0] = (first[0] ** 2 + first[1] ** 2) / 2
        ratio = np.expm1(np.sqrt(steps.cumsum(axis=0) / self.strength))
        pt = self.scale * (mass / 100) ** self.growth * ratio ** (-1 / self.tail)
        return np.minimum(pt, COLLISION_ENERGY / 2), weight
