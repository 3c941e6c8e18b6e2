"""The one box of greatest expected significance on the training events."""

from typing import NamedTuple

import numpy as np

from suite.asimov import asimov
from suite.methods.cut_efficiencies import SIGNAL, Efficiencies
from suite.methods.cut_search import sweep

_STARTS, _MOST_SWEEPS = 6, 20
_ROUNDING = 1e-9


class Experiment(NamedTuple):
    """Expected yields before any cut, and how well the background after the cuts must be known."""

    signal: float
    background: float
    relative_uncertainty: float
    min_effective_background: float

    def cost(self, tally: np.ndarray, _n_cuts: object = None) -> np.ndarray:
        """Minus the Asimov significance; infinite where too few background events remain.

        As for a classifier's threshold, the error from the size of the background's sample counts
        only if the background is said to be uncertain at all.
        """
        signal, background, variance = tally
        floor = self.min_effective_background * (1 - _ROUNDING)
        is_known = (background > _ROUNDING) & (background**2 >= floor * variance)
        background = np.where(is_known, background, 1)
        sigma = np.sqrt((self.relative_uncertainty * background) ** 2 + variance)
        z = asimov(
            self.signal * np.maximum(signal, 0),
            self.background * background,
            self.background * sigma if self.relative_uncertainty else 0.0,
        )
        return np.where(is_known, -z, np.inf)


def most_significant_box(
    efficiencies: Efficiencies, chain: np.ndarray, experiment: Experiment
) -> np.ndarray | None:
    """Climb one face at a time from the chain's best few boxes; `None` if no box is allowed."""
    starts = np.unique(np.vstack([np.zeros_like(chain[0]), chain]), axis=0)
    costs = experiment.cost(efficiencies.of(starts))
    best, least = None, np.inf
    for start in np.argsort(costs, kind="stable")[: min(_STARTS, np.isfinite(costs).sum())]:
        box, last = starts[[start]], costs[start]
        for _ in range(_MOST_SWEEPS):
            previous, last = last, sweep(efficiencies, box, range(box.shape[1]), experiment.cost)
            if last >= previous * (1 + _ROUNDING):
                break
        if last < least:
            best, least = box[0], last
    return best


def nested_around(box: np.ndarray, efficiencies: Efficiencies, chain: np.ndarray) -> np.ndarray:
    """The chain with `box` in it: looser boxes widen to hold it, and tighter ones shrink to fit."""
    n_looser = np.count_nonzero(efficiencies.of(chain)[SIGNAL] > efficiencies.of(box[None])[SIGNAL])
    return np.vstack([np.minimum(chain[:n_looser], box), box, np.maximum(chain[n_looser:], box)])
