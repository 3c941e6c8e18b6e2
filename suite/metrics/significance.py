"""Counting significance: against the threshold, at a working point, and as a gain over cuts.

A working point is chosen on validation events and quoted on test events. Maximising on the test
events themselves would pick a downward fluctuation of their background.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from suite.asimov import asimov
from suite.errors import DataError, suggest
from suite.metrics.estimate import Estimate, effective_size
from suite.metrics.inputs import (
    UndefinedError,
    as_signal_mask,
    as_values,
    as_weights,
    require_positive,
)

Figure = Literal["simple", "simple_with_sigma", "asimov", "asimov_with_sigma"]
FIGURES: dict[Figure, str] = dict(
    zip(get_args(Figure), ("S/√B", "S/√(B+σ²)", "Asimov Z", "Asimov Z with σ"), strict=True)
)
DEFAULT_FIGURE: Figure = "asimov"

LEAST_EFFECTIVE_BACKGROUND = 25.0  # an error of 20% on B
LEAST_BACKGROUND = 3.0  # below this the asymptotic formulas fail
# A process with no survivor is flagged if one more event would change B by this much.
_COMPARABLE_SHARE = 0.1
_RELATIVE_STEP = 1e-4


def simple_significance(
    signal: ArrayLike, background: ArrayLike, sigma: ArrayLike = 0.0
) -> np.ndarray:
    """S/√(B+σ²), which needs S ≪ B and a large B. NaN where B is not positive."""
    background = np.where(np.asarray(background) > 0, background, np.nan)
    return np.asarray(signal) / np.sqrt(background + np.square(sigma))


def significance(
    figure: Figure, signal: ArrayLike, background: ArrayLike, sigma: ArrayLike = 0.0
) -> np.ndarray:
    """One of the `FIGURES`; NaN where B is not positive. Two of them ignore σ, the error of B."""
    if figure not in FIGURES:
        raise DataError(f"Unknown significance {figure!r}. {suggest(figure, FIGURES)}")
    sigma = sigma if figure.endswith("with_sigma") else 0.0
    if figure.startswith("simple"):
        return simple_significance(signal, background, sigma)
    is_defined = np.asarray(background) > 0
    z = asimov(np.maximum(signal, 0), np.where(is_defined, background, 1.0), np.asarray(sigma))
    return np.where(is_defined, z, np.nan)


@dataclass(frozen=True, eq=False)
class Scan:
    """The yields with `score >= threshold`, at each distinct score from the highest down.

    `sigma` is the error of B: from the number of simulated events, and any systematic.
    """

    threshold: np.ndarray
    signal: np.ndarray
    background: np.ndarray
    sigma: np.ndarray
    effective_background: np.ndarray

    def significance(self, figure: Figure = DEFAULT_FIGURE) -> np.ndarray:
        return significance(figure, self.signal, self.background, self.sigma)

    def allowed(
        self,
        least_effective: float = LEAST_EFFECTIVE_BACKGROUND,
        least_background: float = LEAST_BACKGROUND,
    ) -> np.ndarray:
        """The thresholds that leave some signal, and enough background for B to be trusted."""
        slack = 1 - 1e-9  # so that rounding cannot turn 25 equal events into too few
        enough = self.effective_background >= least_effective * slack
        enough &= self.background >= least_background * slack
        return enough & (self.background > 0) & (self.signal > 0)

    def working_point(
        self,
        figure: Figure = DEFAULT_FIGURE,
        least_effective: float = LEAST_EFFECTIVE_BACKGROUND,
        least_background: float = LEAST_BACKGROUND,
    ) -> float:
        """The allowed threshold of the highest significance; `UndefinedError` if there is none."""
        allowed = self.allowed(least_effective, least_background)
        if not allowed.any():
            raise UndefinedError(
                f"No threshold leaves B ≥ {least_background:g} from at least {least_effective:g} "
                f"effective events: before any cut, B = {self.background[-1]:.3g} from "
                f"{self.effective_background[-1]:.3g}. Use more background events, with weights "
                "that sum to the expected yields."
            )
        return float(self.threshold[np.where(allowed, self.significance(figure), -np.inf).argmax()])


@dataclass(frozen=True)
class ProcessYield:
    """What a selection leaves of one process.

    Attributes:
        event_weight: The mean size of its weights before the selection.
        is_unmeasured: None of its events survives, though a single one would matter beside B.
    """

    name: str
    is_signal: bool
    rows: int
    value: float
    error: float
    event_weight: float
    is_unmeasured: bool


@dataclass(frozen=True, eq=False)
class Quote:
    """A selection's yields and significances, with errors from the number of simulated events."""

    signal: Estimate
    background: Estimate
    sigma: float
    effective_background: float
    significance: dict[Figure, Estimate]
    processes: tuple[ProcessYield, ...]

    @property
    def is_reliable(self) -> bool:
        """Whether B is large enough, and known well enough, for the figures and their errors."""
        return self.effective_background >= 10 and self.background.value >= 1

    def gain_over(self, baseline: "Quote", figure: Figure = DEFAULT_FIGURE) -> Estimate:
        """The ratio of significances. Events that both selections keep cancel in its error."""
        mine, theirs = self.significance[figure], baseline.significance[figure]
        if not theirs.value > 0:
            raise UndefinedError("The baseline selects no signal, so there is no gain over it.")
        ratio = mine.value / theirs.value
        spread = mine - Estimate(theirs.value, ratio * theirs.influence)
        return Estimate(ratio, spread.influence / theirs.value)


class Counting:
    """Labelled events whose weights sum to the expected yields, as `yield_weights` makes them.

    Args:
        process, process_names: Each row's index into the names; by default, the two classes.
        event_id: Rows that share one fluctuate together in the errors of a `Quote`.
        relative_sigma: A systematic error of B, as a fraction, for the figures with σ.
        absent: The mean size of a weight, by name, for backgrounds with no row among these.
    """

    def __init__(
        self,
        y: ArrayLike,
        weight: ArrayLike | None = None,
        process: np.ndarray | None = None,
        process_names: Sequence[str] = ("background", "signal"),
        event_id: np.ndarray | None = None,
        relative_sigma: float = 0.0,
        absent: Mapping[str, float] | None = None,
    ):
        self._is_signal = as_signal_mask(y)
        self._weight = as_weights(weight, len(self._is_signal))
        self._signal_weight = np.where(self._is_signal, self._weight, 0.0)
        self._background_weight = self._weight - self._signal_weight
        require_positive(self._signal_weight.sum(), "signal")
        require_positive(self._background_weight.sum(), "background")
        self._process = self._is_signal.astype(np.intp) if process is None else process
        self._process_names = process_names
        self._event = None if event_id is None else np.unique(event_id, return_inverse=True)[1]
        self._relative_sigma, self._absent = relative_sigma, absent or {}

    def scan(self, score: ArrayLike) -> Scan:
        score = as_values(score, "score", len(self._weight))
        counted = np.flatnonzero(self._weight)
        order = counted[np.argsort(score[counted])[::-1]]
        score, background = score[order], self._background_weight[order]
        last_of_tie = np.flatnonzero(np.append(score[1:] != score[:-1], True))
        s, b, variance = (
            weight.cumsum()[last_of_tie]
            for weight in (self._signal_weight[order], background, background**2)
        )
        sigma = np.sqrt(variance + (self._relative_sigma * b) ** 2)
        effective = np.divide(b**2, variance, out=np.zeros_like(b), where=variance > 0)
        return Scan(score[last_of_tie], s, b, sigma, effective)

    def quote(self, selected: ArrayLike, relative_sigma: float | None = None) -> Quote:
        """The result for a mask such as `score >= threshold`; `UndefinedError` without background.

        `relative_sigma` replaces the one given before, as when it was measured for this selection.
        """
        selected = as_values(selected, "selected", len(self._weight)) != 0
        relative = self._relative_sigma if relative_sigma is None else relative_sigma
        signal, background = (
            self._yield(weight * selected)
            for weight in (self._signal_weight, self._background_weight)
        )
        require_positive(background.value, "selected background")
        # The figures depend on three sums over events, so each event's influence is their gradient.
        terms = np.array([signal.influence, background.influence, background.influence**2])
        sums = terms.sum(axis=1)
        steps = _RELATIVE_STEP * np.where(sums != 0, np.abs(sums), 1)
        s, b, variance = sums[:, None] + np.column_stack([np.zeros(3), np.diag(steps)])
        sigma = np.sqrt(variance + (relative * b) ** 2)
        figures = {}
        for figure in FIGURES:
            z = significance(figure, s, b, sigma)
            figures[figure] = Estimate(float(z[0]), (z[1:] - z[0]) / steps @ terms)
        return Quote(
            signal,
            background,
            float(sigma[0]),
            effective_size(background.influence),
            figures,
            self._process_yields(selected, background.value),
        )

    def _yield(self, weight: np.ndarray) -> Estimate:
        estimate = Estimate(float(weight.sum()), weight)
        return estimate if self._event is None else estimate.grouped(self._event)

    def _process_yields(self, selected: np.ndarray, background: float) -> tuple[ProcessYield, ...]:
        yields = []
        for index, name in enumerate(self._process_names):
            members = (self._process == index) & (self._weight != 0)
            if not (members.any() or name in self._absent):
                continue
            left = self._yield(self._weight * (members & selected))
            rows = int(np.count_nonzero(members & selected))
            is_signal = bool(members.any() and self._is_signal[members].all())
            size = self._absent.get(name) or float(np.abs(self._weight[members]).mean())
            unmeasured = not (rows or is_signal) and size >= _COMPARABLE_SHARE * background
            yields.append(
                ProcessYield(name, is_signal, rows, left.value, left.error, size, unmeasured)
            )
        return tuple(yields)
