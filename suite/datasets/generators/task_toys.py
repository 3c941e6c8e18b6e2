"""Toy samples for regression, and for more than two classes."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from suite.datasets.generators.base import Generator
from suite.datasets.generators.stand_ins import plain_sample
from suite.sample import Dataset


class Calorimeter(Generator):
    """A shower's energy in GeV, from what each layer measures and where the particle hit.

    The plain sum of the layers is a poor estimate: late showers leak out of the back, and a crack
    in the middle loses up to a third of the energy.
    """

    layers: int = Field(4, ge=1, le=100, description="Layers, together 18 radiation lengths deep.")
    sampling: float = Field(0.1, ge=0, description="The stochastic term: σ/E = sampling/√E.")

    def load(self) -> Dataset:
        from scipy.special import gammainc

        rng = np.random.default_rng(self.seed)
        energy, impact = rng.uniform(5, 100, self.events), rng.uniform(-1, 1, self.events)
        start = rng.exponential(1.3, (self.events, 1))
        depth = np.maximum(np.linspace(0, 18, self.layers + 1) - start, 0)
        # The mean profile in depth is a gamma distribution whose peak moves as ln E.
        contained = gammainc(3 + 0.5 * np.log(energy)[:, None], 0.5 * depth)
        seen = energy * (1 - np.exp(-((impact / 0.15) ** 2)) / 3)
        deposit = seen[:, None] * np.maximum(np.diff(contained), 0)
        measured = rng.normal(deposit, self.sampling * np.sqrt(deposit))
        sample = plain_sample(np.column_stack([measured, impact]).astype(np.float32), energy, ())
        names = (*(f"layer{i + 1}" for i in range(self.layers)), "impact")
        return Dataset(replace(sample, names=names))


class Spirals(Generator):
    """One class on each arm of a spiral, in equal shares."""

    classes: int = Field(3, ge=2, le=50, description="The number of arms.")
    turns: float = Field(0.75, ge=0, description="How often each arm winds round the centre.")
    blur: float = Field(0.08, ge=0, description="The Gaussian smearing; the radius is 1.")

    def load(self) -> Dataset:
        rng = np.random.default_rng(self.seed)
        arm = rng.permutation(np.arange(self.events, dtype=np.int32) % self.classes)
        radius = np.sqrt(rng.random(self.events))
        angle = 2 * np.pi * (arm / self.classes + self.turns * radius)
        points = rng.normal(radius * [np.cos(angle), np.sin(angle)], self.blur)
        names = tuple(f"arm {i + 1}" for i in range(self.classes))
        return Dataset(plain_sample(np.ascontiguousarray(points.T, np.float32), arm, names))
