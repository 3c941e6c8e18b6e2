"""The six processes, and how each is generated and oversampled until it fills its share of rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import Protocol

import numpy as np

from suite.datasets.generators.hww.collision import Events, HardScatter, Shower
from suite.datasets.generators.hww.detector import TRACKER_ETA, Calibration, Recording, record
from suite.datasets.generators.hww.diboson import WPairs
from suite.datasets.generators.hww.drell_yan import WWithFake, ZToMuons, ZToTaus, fake_muons
from suite.datasets.generators.hww.higgs import Higgs
from suite.datasets.generators.hww.kinematics import transverse
from suite.datasets.generators.hww.sampling import roulette
from suite.datasets.generators.hww.selection import LEADING_PT, by_name, is_selected, trailing_pt
from suite.datasets.generators.hww.top import TopPairs

PROCESS_NAMES = ("hww", "ww", "ttbar", "zmumu", "ztautau", "wjets")
SIGNAL_PROCESS = 0
_SELECTED_SHARES = (0.24, 0.26, 0.2, 0.2, 0.05, 0.05)
# Before any selection the Z needs more, since most of its muons are soft or forward.
_TRUTH_SHARES = (0.18, 0.16, 0.14, 0.42, 0.05, 0.05)

_BATCH = 8192  # trials; small enough for the working arrays to stay in the cache
_ID_BITS = 44
# Events are kept for distortions down to this fraction of the muons' pT thresholds.
_LOOSE_PT = 0.7

# Fitted to the pT of the produced system in Pythia.
_HIGGS_SHOWER = Shower(strength=0.294, scale=79.6, growth=0.545, tail=1.2)
_W_PAIR_SHOWER = Shower(strength=0.081, scale=69.6, growth=0.6, tail=1.58)
_TOP_SHOWER = Shower(strength=0.123, scale=77.5, growth=0.5, tail=1.65)
_BOSON_SHOWER = Shower(strength=0.058, scale=83.3, growth=0.717, tail=1.86)
_HARD_RECOIL = ((0.3, 1.0), (0.25, 0.4), (0.25, 0.15), (0.2, 0.05))


class Reaction(Protocol):
    cross_section: float  # fb, times the branching ratios

    def scatter(self, rng: np.random.Generator, n: int) -> HardScatter: ...


@dataclass(frozen=True)
class Process:
    """A reaction with its radiation, and the way it is sampled.

    Attributes:
        finish: A last step on whole events.
        tails: Whether to oversample large detector errors.
        least_weight: Lighter events, relative to the mean, are thinned out up to this weight.
    """

    index: int
    reaction: Reaction
    shower: Shower
    finish: Callable[[np.random.Generator, Events], Events] | None = None
    tails: bool = False
    least_weight: float = 0.0

    def batches(self, seed: int) -> Iterator[tuple[np.random.Generator, Events]]:
        """Endless events of mean weight 1, each batch with the generator that made it."""
        for batch in count():
            rng = np.random.default_rng([seed, self.index, batch])
            events = self.shower.collide(rng, self.reaction.scatter(rng, _BATCH))
            yield rng, events if self.finish is None else self.finish(rng, events)

    def simulate(
        self, seed: int, rows: int, higgs_mass: float, luminosity: float
    ) -> tuple[Recording, int]:
        """Generate until `rows` events pass the preselection.

        Gives those and all that a distortion could make pass, weighted to `luminosity` in fb⁻¹,
        and the number generated.
        """
        parts, generated = [], 0
        first_id = self.index << _ID_BITS
        for rng, events in self.batches(seed):
            near = np.flatnonzero(_within_reach(events, higgs_mass))
            ids = first_id + generated + near
            recording = record(rng, events.take(near), ids, self.index, self.tails)
            values, _ = recording.reconstruct(Calibration())
            kept, factor = roulette(rng, self._chance_to_keep(values, recording.weight))
            passing = kept[is_selected(values, higgs_mass)[kept]]
            if is_last := len(passing) >= rows:
                kept = kept[kept <= passing[rows - 1]]
            recording.weight[kept] *= factor[: len(kept)]
            parts.append(recording.take(np.bincount(kept, minlength=len(near)) > 0))
            generated += int(near[kept[-1]]) + 1 if is_last else len(events.weight)
            if is_last:
                break
            rows -= len(passing)
        whole = Recording.join(parts)
        scale = self.reaction.cross_section * luminosity / generated
        return replace(whole, weight=whole.weight * scale), generated

    def _chance_to_keep(self, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Thin out backgrounds that look nothing like a Higgs, so that rows go to those that do.

        The choice is made once, on nominal values, so yields stay unbiased under any distortion.
        """
        if self.index == SIGNAL_PROCESS:
            return np.ones(len(weight))
        if self.least_weight:
            return weight / self.least_weight
        v = by_name(values)
        busy = np.where(v["n_btags"] > 0, 0.1, np.where(v["n_jets"] > 1, 0.3, 1.0))
        return np.where(v["jet1_pt"] > 45, busy, 1.0) * np.where(v["m_ll"] > 120, 0.4, 1.0)


def _within_reach(events: Events, higgs_mass: float) -> np.ndarray:
    pt = transverse(events.muons)
    is_inside = np.abs(events.muons[3]) < np.sinh(TRACKER_ETA) * pt
    is_inside &= pt > _LOOSE_PT * trailing_pt(higgs_mass)
    return is_inside[0] & is_inside[1] & (np.maximum(*pt) > _LOOSE_PT * LEADING_PT)


@lru_cache(maxsize=2)
def processes(higgs_mass: float, oversample: bool) -> tuple[Process, ...]:
    """In the order of `PROCESS_NAMES`. Without `oversample`, each is all but unweighted."""
    z_shower = replace(_BOSON_SHOWER, oversampled=_HARD_RECOIL if oversample else None)
    return (
        Process(0, Higgs(higgs_mass), _HIGGS_SHOWER),
        Process(1, WPairs(), _W_PAIR_SHOWER),
        Process(2, TopPairs(), _TOP_SHOWER),
        Process(3, ZToMuons(oversample), z_shower, tails=True, least_weight=2e-3),
        Process(4, ZToTaus(oversample), z_shower, tails=True, least_weight=1e-2),
        Process(5, WWithFake(), _BOSON_SHOWER, finish=fake_muons),
    )


def row_counts(events: int, truth: bool) -> list[int]:
    """How `events` are shared among the processes; each gets at least one."""
    shares = np.cumsum([0, *(_TRUTH_SHARES if truth else _SELECTED_SHARES)])
    return (1 + np.diff(np.rint(shares * (events - len(PROCESS_NAMES))))).astype(int).tolist()
