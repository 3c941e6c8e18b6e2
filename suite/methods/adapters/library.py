"""What the adapters of boosting libraries share."""

from collections.abc import Iterator

import numpy as np

from suite.methods.booster import Booster
from suite.methods.trees.forest import Forest
from suite.threads import thread_count


class LibraryBooster(Booster):
    """A subclass translates the shared options. It trains and scores by the library's own code."""

    def forest(self) -> Forest:
        """The library's trees as ours, to draw or to export them."""
        raise NotImplementedError

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        return self.forest().staged_score(X, most)

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    def hessian_ratio(self, factor: float) -> float:
        """A library's multiclass hessian, `factor` p(1 − p), over Friedman's K/(K − 1) p(1 − p).

        A leaf's value is −rate × G/(H + l2). So a library with c times the hessian grows the same
        trees if it gets c times the rate, `l2` and `min_hessian`, and `min_gain` over c.
        """
        return factor * (1 - 1 / len(self.classes_)) if self.task_ == "multiclass" else 1.0


def weights_if_any(weight: np.ndarray) -> np.ndarray | None:
    """Every library has a faster path for unweighted events."""
    return None if (weight == 1).all() else weight
