"""Input transforms."""

from typing import Any

import numpy as np


def transform_problem(name: str) -> str | None:
    """What is wrong with the name of a transform, if anything."""
    raise NotImplementedError


def fit_transform(name: str, X: np.ndarray, y: np.ndarray | None, weight: np.ndarray) -> Any:
    """A `@stored` object whose `apply(X)` gives the transformed events."""
    raise NotImplementedError
