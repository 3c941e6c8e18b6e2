"""From physical weights to training weights, in one way for every method."""

from typing import Literal

import numpy as np

NegativeWeights = Literal["keep", "drop", "absolute"]


def training_weights(
    weight: np.ndarray, class_index: np.ndarray | None, negative: NegativeWeights
) -> np.ndarray:
    """Weights of mean 1; with `class_index`, every class has the same total.

    The physical scale must not reach a method: given weights of 10⁻⁶, the boosters' least hessian
    and L2 penalty outweigh the data, and they return a constant.
    """
    if negative == "drop":
        weight = np.maximum(weight, 0)
    elif negative == "absolute":
        weight = np.abs(weight)
    if class_index is not None:
        weight = weight / np.bincount(class_index, weight)[class_index]
    weight = weight * (np.count_nonzero(weight) / weight.sum())
    # Rounding removes the last bits, which depend on the physical scale and could break a tie.
    return weight.astype(np.float32).astype(np.float64)
