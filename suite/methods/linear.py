"""The linear response that Fisher's discriminant and LD share."""

import numpy as np

from suite.jit import kernel
from suite.methods.stored import stored
from suite.threads import map_ranges

_LEAST_VALUES_PER_THREAD = 1_000_000


@stored
class LinearResponse:
    """offset + Σ coefficients[i]·x[i]"""

    coefficients: np.ndarray
    offset: float

    def score(self, X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        score = np.empty(len(X))
        map_ranges(
            lambda a, b: _weighted_sums(X[a:b], self.coefficients, self.offset, score[a:b]),
            len(X),
            n_jobs,
            least=1 + _LEAST_VALUES_PER_THREAD // X.shape[1],
        )
        return score


@kernel(reorder=True)
def _weighted_sums(X: np.ndarray, coefficients: np.ndarray, offset: float, out: np.ndarray) -> None:
    for event in range(X.shape[0]):
        total = 0.0
        for variable in range(X.shape[1]):
            total += coefficients[variable] * X[event, variable]
        out[event] = offset + total
