"""Drawing from tabulated densities, and oversampling rare events with weights that undo it."""

from collections.abc import Callable, Sequence

import numpy as np

Mixture = Sequence[tuple[float, float]]  # (share, width) of each Gaussian
UNIT_NORMAL: Mixture = ((1.0, 1.0),)


class TabulatedDensity:
    """A density of any number of variables, taken as constant within each cell of a grid.

    With a `bias`, cells are drawn that much more often, and weights of mean 1 make up for it.
    """

    def __init__(
        self,
        edges: Sequence[np.ndarray],
        density: Callable[..., np.ndarray],
        bias: Callable[..., np.ndarray] | None = None,
    ):
        self.edges = edges
        centres = np.meshgrid(*((e[1:] + e[:-1]) / 2 for e in edges), indexing="ij")
        volume = np.prod(np.meshgrid(*map(np.diff, edges), indexing="ij"), axis=0)
        self.probability = density(*centres) * volume
        self.probability /= self.probability.sum()
        favour = np.ones_like(volume) if bias is None else bias(*centres)
        drawn = np.cumsum(self.probability * favour)
        self._cumulative = drawn / drawn[-1]
        self._weight = (drawn[-1] / favour).ravel()

    def draw(self, rng: np.random.Generator, n: int) -> tuple[list[np.ndarray], np.ndarray]:
        """The values of each variable, and the weights."""
        # Searching in order and shuffling afterwards is several times quicker than at random.
        cell = np.searchsorted(self._cumulative, np.sort(rng.random(n)), side="right")
        rng.shuffle(cell)
        indices = np.unravel_index(cell, self.probability.shape)
        values = [
            edges[index] + np.diff(edges)[index] * rng.random(n)
            for edges, index in zip(self.edges, indices, strict=True)
        ]
        return values, self._weight[cell]


def draw_gaussians(
    rng: np.random.Generator, dimensions: int, n: int, true: Mixture, drawn: Mixture | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Vectors from a mixture of round Gaussians, with the weights that turn `drawn` into `true`."""
    shares, widths = zip(*(drawn or true), strict=True)
    vectors = rng.standard_normal((dimensions, n))
    vectors *= rng.choice(widths, n, p=shares) if len(widths) > 1 else widths[0]
    if drawn is None:
        return vectors, np.ones(n)
    radius2 = (vectors**2).sum(axis=0)
    wanted, got = (
        sum(share / width**dimensions * np.exp(-radius2 / (2 * width**2)) for share, width in parts)
        for parts in (true, drawn)
    )
    return vectors, np.divide(wanted, got)


def roulette(rng: np.random.Generator, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The events kept, each with its `chance`, and the factors on their weights that make up."""
    kept = np.flatnonzero(rng.random(len(chance)) < chance)
    return kept, 1 / np.minimum(chance[kept], 1)
