"""Finding a *chain* of nested boxes: a row of face positions for each, from loose to tight.

Every search lowers one objective. For a box with efficiencies s and b, and n cuts,

    cost = √[(b + (1 + κ n) e) / s] + μ (√(1 − s) − t)².

At any s the cost is least for the least background; the root makes equal steps of it about equally
significant. The second term is a spring that holds the box near its place t along the ROC curve,
yet lets one cut loosen so that another can tighten. e is the share of one background event, so a
cut that removes next to nothing is not made, and an empty corner is not taken for a pure one.
"""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from suite.jit import kernel
from suite.methods.cut_efficiencies import BACKGROUND, SIGNAL, Efficiencies

Optimiser = Literal["monte-carlo", "simplex", "genetic"]

_EVENTS_A_CUT = 0.7  # κ
_SOFT, _FIRM, _STIFF = 2.0, 6.0, 40.0  # μ
_LOOSEST_PLACE, _TIGHTEST_PLACE = -0.03, 0.95  # t
_COARSE_BOXES, _FINE_BOXES = 7, 25
_MOST_SWEEPS, _LEAST_GAIN = 8, 1e-3
_STEPS_BETWEEN_BOXES = 24
_POPULATION = 40


def box_cost(
    tally: np.ndarray,
    n_cuts: np.ndarray,
    place: np.ndarray | float,
    event_share: float,
    stiffness: float = _FIRM,
) -> np.ndarray:
    """The objective. Signed weights can take an efficiency out of [0, 1], so both are clipped."""
    signal = np.minimum(np.maximum(tally[SIGNAL], 1e-30), 1)
    background = np.maximum(tally[BACKGROUND], 0) + (1 + _EVENTS_A_CUT * n_cuts) * event_share
    return np.sqrt(background / signal) + stiffness * np.square(np.sqrt(1 - signal) - place)


def _places(n_boxes: int) -> np.ndarray:
    return np.linspace(_LOOSEST_PLACE, _TIGHTEST_PLACE, n_boxes)


def _importance(places: np.ndarray) -> np.ndarray:
    """Where nested boxes compete, each counts by its stretch of the s axis, times √s."""
    importance = (places + 0.15) * np.sqrt(1.02 - places**2)
    return importance / importance.sum()


def sweep(
    efficiencies: Efficiencies,
    chain: np.ndarray,
    faces: Sequence[int],
    cost: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> float:
    """Move each face in turn to its best positions in all boxes at once. Gives the summed cost.

    `cost(tally, n_cuts)` takes tables with a row for each box and a column for each position.
    """
    total = np.inf
    for face, tally in zip(faces, efficiencies.scans(chain, faces), strict=True):
        chain[:, face] = 0
        n_cuts = (chain > 0).sum(axis=1)[:, None] + (np.arange(tally.shape[2]) > 0)
        total = _cheapest_rising_path(cost(tally, n_cuts), chain, face)
    return total


@kernel
def _cheapest_rising_path(costs: np.ndarray, chain: np.ndarray, face: int) -> float:
    """Dynamic programming: a position for each box, never less than the last, of least total."""
    n_boxes, n_positions = costs.shape
    for box in range(1, n_boxes):
        best_so_far = np.inf
        for position in range(n_positions):
            best_so_far = min(best_so_far, costs[box - 1, position])
            costs[box, position] += best_so_far
    limit = n_positions - 1
    for box in range(n_boxes - 1, -1, -1):
        best = 0
        for position in range(limit + 1):
            if costs[box, position] < costs[box, best]:
                best = position
        chain[box, face] = limit = best
    return costs[n_boxes - 1, chain[n_boxes - 1, face]]


def _settle(
    efficiencies: Efficiencies,
    chain: np.ndarray,
    faces: Sequence[int],
    stiffness: float = _FIRM,
    most_sweeps: int = _MOST_SWEEPS,
) -> float:
    """Sweep until that no longer pays. Gives the weighted mean cost."""
    places, last = _places(len(chain))[:, None], np.inf
    importance = _importance(places)

    def cost(tally: np.ndarray, n_cuts: np.ndarray) -> np.ndarray:
        return importance * box_cost(tally, n_cuts, places, efficiencies.event_share, stiffness)

    for _ in range(most_sweeps):
        previous, last = last, sweep(efficiencies, chain, faces, cost)
        if previous - last < _LEAST_GAIN * last:
            break
    return last


def scan(efficiencies: Efficiencies, n_starts: int, rng: np.random.Generator) -> np.ndarray:
    """A coarse chain: the best of several descents from no cuts at all.

    The face that moves first decides which minimum is reached. The descents therefore start with
    different faces, the best on their own first, and with a soft spring, which allows long moves.
    """
    open_chain = np.zeros((_COARSE_BOXES, len(efficiencies.last_positions)), np.intp)
    faces, places = range(open_chain.shape[1]), _places(_COARSE_BOXES)[:, None]
    alone = [
        box_cost(tally, np.ones(1), places, efficiencies.event_share).min(axis=1).sum()
        for tally in efficiencies.scans(open_chain, faces)
    ]
    ranked = np.argsort(alone, kind="stable").tolist()
    results = []
    for start in range(n_starts):
        first = ranked[start % len(ranked)]
        others = [face for face in ranked if face != first]
        order = [first, *(rng.permutation(others).tolist() if start else others)]
        chain = open_chain.copy()
        _settle(efficiencies, chain, order, _SOFT, most_sweeps=2)
        _settle(efficiencies, chain, order, _FIRM, most_sweeps=2)
        results.append((_settle(efficiencies, chain, order, _STIFF, most_sweeps=1), start, chain))
    return min(results)[2]


def polished(efficiencies: Efficiencies, coarse: np.ndarray) -> np.ndarray:
    """A finer chain, swept to a minimum, and then spread evenly along the curve."""
    between = np.linspace(0, len(coarse) - 1, _FINE_BOXES)
    columns = [np.interp(between, np.arange(len(coarse)), positions) for positions in coarse.T]
    chain = np.column_stack(columns).round().astype(np.intp)
    for stiffness in (_FIRM, _STIFF):
        _settle(efficiencies, chain, range(chain.shape[1]), stiffness)
    return chain


def optimised(
    efficiencies: Efficiencies, optimiser: Optimiser, n_samples: int, rng: np.random.Generator
) -> np.ndarray:
    """A coarse chain, box by box: the middle one first, then each between its neighbours."""
    places = _places(_COARSE_BOXES)
    chain = np.zeros((_COARSE_BOXES, len(efficiencies.last_positions)), np.intp)

    def fill(first: int, stop: int, outer: np.ndarray, inner: np.ndarray) -> None:
        if first == stop:
            return
        middle = (first + stop) // 2

        def boxes(points: np.ndarray) -> np.ndarray:
            # Most faces of a good box are loose or idle, so most of the unit cube must mean that.
            tightness = np.square(np.clip(1.5 * np.atleast_2d(points) - 0.5, 0, 1))
            return outer + np.round(tightness * (inner - outer)).astype(np.intp)

        def cost(points: np.ndarray) -> np.ndarray:
            tried = boxes(points)
            tally, n_cuts = efficiencies.of(tried), np.count_nonzero(tried, axis=1)
            return box_cost(tally, n_cuts, places[middle], efficiencies.event_share)

        best = _minimum(cost, len(outer), optimiser, max(1, n_samples // _COARSE_BOXES), rng)
        chain[middle] = boxes(best)[0]
        fill(first, middle, outer, chain[middle])
        fill(middle + 1, stop, chain[middle], inner)

    fill(0, _COARSE_BOXES, chain[0].copy(), efficiencies.last_positions)
    return chain


def _minimum(
    cost: Callable[[np.ndarray], np.ndarray],
    n_faces: int,
    optimiser: Optimiser,
    n_samples: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The best point of the unit cube that about `n_samples` trials find."""
    from scipy.optimize import differential_evolution, minimize

    def random_points(n: int) -> np.ndarray:
        # Each point has its own reach, or boxes with many faces would nearly all be empty.
        return rng.random((n, n_faces)) * rng.uniform(0.3, 1, (n, 1))

    cube = [(0, 1)] * n_faces
    if optimiser == "genetic":
        return differential_evolution(
            lambda points: cost(points.T),
            cube,
            init=random_points(_POPULATION),
            maxiter=n_samples // _POPULATION,
            tol=1e-4,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=rng,
        ).x
    n_random = n_samples if optimiser == "monte-carlo" else 1 + n_samples // 10
    best = np.zeros(n_faces)
    for done in range(0, n_random, 4096):
        points = np.vstack([best, random_points(min(4096, n_random - done))])
        best = points[cost(points).argmin()]
    if optimiser == "monte-carlo":
        return best
    # The cost is a staircase, on which a small simplex would see no slope.
    simplex = np.vstack([best, best + np.diag(np.where(best < 0.6, 0.4, -0.4))])
    options = {"initial_simplex": simplex, "maxfev": n_samples, "adaptive": True, "xatol": 0.01}
    return minimize(
        lambda point: cost(point)[0], best, method="Nelder-Mead", bounds=cube, options=options
    ).x


def filled(chain: np.ndarray) -> np.ndarray:
    """The chain from no cuts at all, in small steps: the faces move evenly between its boxes."""
    n_faces = chain.shape[1]
    chain = np.vstack([np.zeros(n_faces, np.intp), chain])
    fractions = np.arange(_STEPS_BETWEEN_BOXES)[:, None] / _STEPS_BETWEEN_BOXES
    stagger = (np.arange(n_faces) + 0.5) / max(n_faces, 1)  # so that faces step one at a time
    moves = np.floor(np.diff(chain, axis=0)[:, None] * fractions + stagger).astype(np.intp)
    steps = np.vstack([*(chain[:-1, None] + moves), chain[-1]])
    return steps[np.append(True, np.diff(steps, axis=0).any(axis=1))]
