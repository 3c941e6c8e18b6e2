"""The figure of merit for regression."""

import numpy as np
from numpy.typing import ArrayLike

from suite.metrics.estimate import Estimate, weighted_mean
from suite.metrics.inputs import UndefinedError, as_values, as_weights, require_positive


def rmse(target: ArrayLike, prediction: ArrayLike, weight: ArrayLike | None = None) -> Estimate:
    """The root of the weighted mean of (prediction − target)²."""
    truth = as_values(target, "target")
    residual = as_values(prediction, "prediction", len(truth)) - truth
    weights = as_weights(weight, len(truth))
    require_positive(weights.sum(), "sample")
    square = weighted_mean(residual**2, weights)
    if square.value < 0:
        raise UndefinedError("Negative weights make the mean square negative. Use more events.")
    root = float(np.sqrt(square.value))
    return Estimate(root, square.influence / (2 * root) if root else square.influence)
