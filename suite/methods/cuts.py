"""Rectangular cuts."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from suite.errors import DataError
from suite.methods.base import Method
from suite.methods.boxes import NestedBoxes
from suite.methods.cut_efficiencies import (
    CountedEfficiencies,
    Efficiencies,
    FactorisedEfficiencies,
)
from suite.methods.cut_grid import MOST_CUTS, CutGrid, make_grid
from suite.methods.cut_search import filled, optimised, polished, scan
from suite.methods.cut_significance import Experiment, most_significant_box, nested_around
from suite.methods.options import option

Force = Literal["none", "min", "max", "smart"]
Etcetera = Literal["..."]  # last in a list: the entry before it holds for all further variables

_COARSE_EVENTS_A_CLASS = 8000
# With S ≪ B ≪ 1, the Asimov significance is S/√B, whose best box does not depend on the yields.
_FAINT_SIGNAL, _FAINT_BACKGROUND = 1e-7, 1e-3


class Cuts(Method):
    """Keep an event if  lowerᵥ < xᵥ ≤ upperᵥ  for every variable v; a missing value fails a cut.

    For each signal efficiency the search looks for the box that lets the least background through
    (the TMVA Users Guide's rectangular cut optimisation; see `cut_search` for the objective). Each
    box lies inside the last, so cuts have a score like any method: the share of the signal that is
    lost before the event is. A threshold of 0.3 is one set of cuts, which keeps 70% of the signal.

    Cuts are easy to read and to check against data, but a box cannot follow a correlation or
    hold two separate regions.
    """

    search: Literal["scan", "monte-carlo", "simplex", "genetic", "fixed"] = option(
        "scan", 'How boxes are found; "fixed" takes `cut_min` and `cut_max` as the one box.'
    )
    efficiencies: Literal["events", "pdf"] = option(
        "events", "Count the events in a box, or multiply one-dimensional PDFs' integrals."
    )
    force: Force | Sequence[Force | Etcetera] = option(
        "none",
        'For all variables or each: "min" has no lower cut, "max" no upper cut, and "smart" only '
        "the cut on the side of the background's mean.",
    )
    cut_min: Sequence[float | Etcetera | None] = option(
        (), "For each variable, the lowest cut allowed."
    )
    cut_max: Sequence[float | Etcetera | None] = option(
        (), "For each variable, the highest cut allowed."
    )
    n_cuts: int = option(160, "Candidate cuts on each variable.", ge=3, le=MOST_CUTS - 1)
    n_starts: int = option(6, "Descents that the scan tries.", ge=1)
    n_samples: int = option(20_000, "Boxes that the three other searches try.", ge=1)
    polish: bool = option(True, "Refine the boxes that the search found, on all events.")
    optimise: Literal["accuracy", "significance"] = option(
        "accuracy",
        'What the working box maximises. For "significance" a study supplies the yields; without '
        "them it is S/√B.",
    )
    signal_yield: float | None = option(
        None, "Expected signal before cuts; one box is then optimised for significance.", gt=0
    )
    background_yield: float | None = option(None, "Expected background before cuts.", gt=0)
    background_uncertainty: float = option(0.0, "The background's relative uncertainty.", ge=0)
    min_effective_background: float = option(
        25.0, "The least effective number of background training events in that box.", ge=0
    )

    accepts_missing: ClassVar[bool] = True
    warm_up_options: ClassVar[Mapping[str, Any]] = {"n_starts": 1, "n_samples": 1}
    late_imports: ClassVar[tuple[str, ...]] = ("scipy.optimize",)

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    @property
    def neutral_score(self) -> float:
        """The threshold that applies the working box."""
        return self.threshold() if hasattr(self, "boxes_") else 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        problems = [
            (name, '"..." belongs at the end, after the entry that it repeats.')
            for name in ("force", "cut_min", "cut_max")
            if "..." in [*getattr(self, name)[:1], *getattr(self, name)[:-1]]
        ]
        if problems:
            return problems
        if (self.signal_yield is None) != (self.background_yield is None):
            absent = "signal_yield" if self.signal_yield is None else "background_yield"
            problems.append((absent, "a significance needs both yields; add this one."))
        low, high = self._ranges(max(len(self.cut_min), len(self.cut_max)))
        if len(empty := np.flatnonzero(~(low < high))):
            problems.append(("cut_min", f"it must be below cut_max, for variable {empty[0]} too."))
        if self.search == "fixed" and np.isinf([low, high]).all():
            problems.append(("search", '"fixed" needs its cuts in cut_min or cut_max.'))
        return problems

    def selection(
        self, signal_efficiency: float | None = None, names: Sequence[str] | None = None
    ) -> str:
        """The cuts nearest to this training efficiency, as a ROOT selection string.

        By default, the working box: the one of greatest significance if there are yields, and
        otherwise the one that classifies the most weight correctly.
        """
        box = self._box(signal_efficiency)
        if names is None:
            names = getattr(self, "feature_names_in_", None)
        return self.boxes_.selection(box, names)

    def threshold(self, signal_efficiency: float | None = None) -> float:
        """The events that score above this are those that pass `selection(signal_efficiency)`."""
        box = self._box(signal_efficiency)
        return float(np.append(0, self.boxes_.scores)[box : box + 2].mean())

    def _box(self, signal_efficiency: float | None) -> int:
        check_is_fitted(self)
        if signal_efficiency is None:
            return self.working_box_
        return self.boxes_.nearest(signal_efficiency)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self.boxes_.apply(X, self.n_jobs)

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        self.notes_: list[str] = []
        ranges = self._ranges(X.shape[1])
        if self.search == "fixed":
            signal, background = _efficiencies(ranges[0][None], ranges[1][None], X, y, weight)
            self.boxes_ = NestedBoxes.single(*ranges, signal[0], background[0])
            self.working_box_ = 0
            return
        grid = make_grid(X, weight * y, self._sides(X, y, weight), ranges, self.n_cuts)
        chain, working = np.zeros((1, 0), np.intp), None
        if grid.faces:
            chain, working = self._search(grid, y, weight)
        self._keep(grid, filled(chain), working, X, y, weight)

    def _for_each_variable(self, name: str, n_variables: int, default: Any) -> list[Any]:
        given = getattr(self, name)
        entries = [given, "..."] if isinstance(given, str) else list(given)
        entries = [default if entry is None else entry for entry in entries]
        if entries[-1:] == ["..."]:
            return (entries[:-1] + entries[-2:-1] * n_variables)[:n_variables]
        if len(entries) > n_variables:
            raise DataError(
                f"`{name}` has {len(entries)} entries, but there are {n_variables} variables. "
                "Give at most one for each."
            )
        return entries + [default] * (n_variables - len(entries))

    def _ranges(self, n_variables: int) -> tuple[np.ndarray, np.ndarray]:
        low = self._for_each_variable("cut_min", n_variables, -np.inf)
        high = self._for_each_variable("cut_max", n_variables, np.inf)
        return np.array(low, np.float64), np.array(high, np.float64)

    def _sides(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> list[tuple[bool, ...]]:
        """For each variable, whether each of its cuts is a lower one."""
        sides = {"none": (True, False), "min": (False,), "max": (True,)}
        return [
            (_signal_lies_higher(X[:, variable], y, weight),) if force == "smart" else sides[force]
            for variable, force in enumerate(self._for_each_variable("force", X.shape[1], "none"))
        ]

    def _search(
        self, grid: CutGrid, y: np.ndarray, weight: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The chain, and the box in it that is optimised for significance."""
        rng = np.random.default_rng(self.random_state)
        exact: Efficiencies
        rough: Efficiencies
        if self.efficiencies == "pdf":
            exact = rough = FactorisedEfficiencies(grid, y, weight)
        else:
            exact = rough = CountedEfficiencies(grid, y, weight, np.arange(len(y)))
            if len(y) > 3 * _COARSE_EVENTS_A_CLASS:
                rough = CountedEfficiencies(grid, y, *_thinned(y, weight, rng))
        if self.search in ("scan", "fixed"):
            chain = scan(rough, self.n_starts, rng)
        else:
            chain = optimised(rough, self.search, self.n_samples, rng)
        if self.polish:
            chain = polished(exact, chain)
        if self.signal_yield is None and self.optimise == "accuracy":
            return chain, None
        experiment = Experiment(
            self.signal_yield or _FAINT_SIGNAL,
            self.background_yield or _FAINT_BACKGROUND,
            self.background_uncertainty,
            self.min_effective_background,
        )
        box = most_significant_box(exact, chain, experiment)
        if box is None:
            box = np.zeros_like(chain[0])
            self.notes_.append(
                f"No box holds {self.min_effective_background:g} effective background events, so "
                "the working box has no cuts. Add events, or lower min_effective_background."
            )
        return nested_around(box, exact, chain), box

    def _keep(
        self,
        grid: CutGrid,
        chain: np.ndarray,
        working: np.ndarray | None,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray,
    ) -> None:
        """Store the boxes that no tighter one beats, with their efficiencies and scores."""
        lower, upper = grid.bounds(chain)
        signal, background = _efficiencies(lower, upper, X, y, weight)
        if working is None:
            signal_total, background_total = np.bincount(y, weight)[::-1]
            box = int(np.argmax(signal * signal_total - background * background_total))
        else:
            box = int(np.argmax((chain == working).all(axis=1)))
        best_tighter = np.maximum.accumulate(np.append(signal[1:], 0)[::-1])[::-1]
        kept = signal > best_tighter + 1e-12
        kept[box] = True
        # Midway through the signal that each box holds and the next does not; and always rising.
        held = np.append(np.clip(np.maximum(signal, best_tighter)[kept], 0, 1), 0)
        scores = 1 - (held[:-1] + held[1:]) / 2
        scores = scores * (1 - 1e-9) + np.linspace(0, 1e-9, len(held))[1:]
        self.boxes_ = NestedBoxes(lower[kept], upper[kept], scores, signal[kept], background[kept])
        self.working_box_ = int(np.count_nonzero(kept[:box]))


def _efficiencies(
    lower: np.ndarray, upper: np.ndarray, X: np.ndarray, y: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The share of the signal, and of the background, inside each of some nested boxes."""
    unknown = np.zeros(len(lower))
    passed = NestedBoxes(lower, upper, unknown, unknown, unknown).n_passed(X)
    sums = np.bincount(2 * passed + y, weight, 2 * len(lower) + 2).reshape(-1, 2)
    at_least = sums[::-1].cumsum(axis=0)[::-1]
    background, signal = (at_least[1:] / at_least[0]).T
    return signal, background


def _signal_lies_higher(values: np.ndarray, y: np.ndarray, weight: np.ndarray) -> bool:
    present = ~np.isnan(values)
    weight = weight * present
    totals, sums = np.bincount(y, weight), np.bincount(y, weight * np.where(present, values, 0))
    return bool(sums[1] * totals[0] > sums[0] * totals[1])


def _thinned(
    y: np.ndarray, weight: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and rows of an unbiased smaller sample, in which heavy events are the likeliest."""
    size = np.abs(weight)
    chance = np.minimum(1, size * (_COARSE_EVENTS_A_CLASS / np.bincount(y, size))[y])
    return weight / chance, np.flatnonzero(rng.random(len(y)) < chance)
