"""The checks of each lesson's exercises: a module with `EXERCISES`, in the notebook's order."""

from functools import lru_cache
from typing import Any

import numpy as np

from suite.api.samples import LoadedSample, load

Array = np.ndarray
Rng = np.random.Generator


@lru_cache(maxsize=32)
def own_sample(dataset: str, seed: int, **parameters: Any) -> LoadedSample:
    """A copy of the notebook's events that the student cannot have changed."""
    return load(dataset, seed=seed, **parameters)
