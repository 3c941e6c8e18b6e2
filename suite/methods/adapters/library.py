"""What the adapters of boosting libraries share."""

from collections.abc import Iterator

import numpy as np

from suite.methods.booster import Booster
from suite.threads import thread_count


class LibraryBooster(Booster):
    """A subclass translates the shared options, and scores a range of its boosting rounds."""

    def _margin(self, X: np.ndarray, rounds: int | None) -> np.ndarray:
        """The response of the first `rounds` rounds, or of them all."""
        raise NotImplementedError

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self._margin(X, None).astype(np.float64, copy=False)

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        # Spaced by ratio: that is where the curve bends, and the early stages are cheap.
        for rounds in np.unique(np.geomspace(1, self.n_estimators, most).round().astype(int)):
            yield int(rounds), self._margin(X, int(rounds)).astype(np.float64, copy=False)

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)


def weights_if_any(weight: np.ndarray) -> np.ndarray | None:
    """Every library has a faster path for unweighted events."""
    return None if (weight == 1).all() else weight
