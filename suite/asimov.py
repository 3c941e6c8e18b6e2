"""The median significance of a counting experiment. Both metrics and methods need it."""

import numpy as np
from numpy.typing import ArrayLike


def asimov(signal: ArrayLike, background: ArrayLike, sigma: ArrayLike = 0.0) -> np.ndarray:
    """Z for expected yields S and B > 0, where B has the absolute uncertainty σ:

        Z² = 2[(S+B) ln((S+B)(B+σ²) / (B² + (S+B)σ²)) − (B²/σ²) ln(1 + σ²S / (B(B+σ²)))]

    The profile likelihood ratio on the Asimov data set (Cowan, Cranmer, Gross and Vitells, 2011).
    As σ → 0 it becomes 2[(S+B) ln(1 + S/B) − S].
    """
    s, b, variance = np.asarray(signal, float), np.asarray(background, float), np.square(sigma)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = (s + b) * np.log1p(s * b / (b * b + (s + b) * variance))
        pull = variance * s / (b * (b + variance))
        fitted = s * b / (b + variance) * np.where(pull == 0, 1, np.log1p(pull) / pull)
    return np.sqrt(2 * np.maximum(observed - fitted, 0))
