"""Four-vectors and two-body decays, for many events at once.

A four-vector is an array whose first axis is (E, px, py, pz), in GeV, and whose last is the event.
"""

import numpy as np

COLLISION_ENERGY = 14_000.0
W_MASS, W_WIDTH = 80.38, 2.085
Z_MASS, Z_WIDTH = 91.19, 2.495
TOP_MASS = 172.5
SIN2_WEINBERG = 0.231

Z_AXIS = np.eye(3)[:, :, None]


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


def transverse(momentum: np.ndarray) -> np.ndarray:
    return np.sqrt(momentum[1] ** 2 + momentum[2] ** 2)


def pseudorapidity(momentum: np.ndarray) -> np.ndarray:
    return np.arcsinh(momentum[3] / transverse(momentum))


def azimuths(rng: np.random.Generator, shape: int | tuple[int, ...]) -> np.ndarray:
    """The cosine and the sine of uniform angles."""
    # The half-angle form needs one tangent, which is quicker than a sine and a cosine.
    half = np.tan(rng.uniform(-np.pi / 2, np.pi / 2, shape))
    return np.array([1 - half**2, 2 * half]) / (1 + half**2)


def axes_along(cosine: np.ndarray, azimuth: np.ndarray, frame: np.ndarray = Z_AXIS) -> np.ndarray:
    """Three right-handed unit vectors, of which the last has these angles within `frame`."""
    sine = np.sqrt(1 - cosine**2)
    outward = azimuth[0] * frame[0] + azimuth[1] * frame[1]
    sideways = azimuth[0] * frame[1] - azimuth[1] * frame[0]
    return np.array(
        [cosine * outward - sine * frame[2], sideways, sine * outward + cosine * frame[2]]
    )


def isotropic_axes(rng: np.random.Generator, n: int) -> np.ndarray:
    return axes_along(rng.uniform(-1, 1, n), azimuths(rng, n))


def boost(momentum: np.ndarray, parent: np.ndarray, mass: np.ndarray | float) -> np.ndarray:
    """Carry vectors from the rest frame of `parent` to the frame in which that is given."""
    along = momentum[1] * parent[1] + momentum[2] * parent[2] + momentum[3] * parent[3]
    energy = (momentum[0] * parent[0] + along) / mass
    push = (momentum[0] + energy) / (parent[0] + mass)
    return np.array([energy, *(momentum[axis] + push * parent[axis] for axis in (1, 2, 3))])


def kallen(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """λ(1, x₁, x₂) for daughters of squared mass xᵢM²; zero where the decay is closed."""
    return np.maximum((1 - x1 - x2) ** 2 - 4 * x1 * x2, 0) * (x1 + x2 < 1)


def decay_at_rest(
    mass: np.ndarray | float,
    first: np.ndarray | float,
    second: np.ndarray | float,
    direction: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Two daughters of masses `first` and `second`, of which the first flies along `direction`."""
    energy = np.broadcast_to((mass**2 + first**2 - second**2) / (2 * mass), direction.shape[1:])
    momentum = np.sqrt(np.maximum(energy**2 - first**2, 0)) * direction
    return np.array([energy, *momentum]), np.array([mass - energy, *-momentum])


def decay_to_massless(
    parent: np.ndarray, mass: np.ndarray, direction: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two massless daughters; the first flies along `direction` in the parent's rest frame."""
    first = boost(np.array([mass, *(mass * direction)]) / 2, parent, mass)
    return first, parent - first


def w_mass_quantile(share: np.ndarray, highest: float) -> np.ndarray:
    """Quantiles of the W's relativistic Breit-Wigner, between 1 GeV and `highest`."""
    low, high = np.arctan((np.array([1, highest]) ** 2 - W_MASS**2) / (W_MASS * W_WIDTH))
    return np.sqrt(W_MASS**2 + W_MASS * W_WIDTH * np.tan(low + share * (high - low)))
