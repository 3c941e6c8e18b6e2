"""Each method's working point on one data set: its yields, significance and systematic errors."""

from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from suite.cell import Cell
from suite.errors import DataError, StoreError
from suite.metrics import Estimate, UndefinedError
from suite.metrics.significance import FIGURES, Counting, Figure, ProcessYield, Quote, significance
from suite.metrics.systematics import DistortionPoints, Uncertainty, estimate_uncertainty
from suite.reports.comparison import Comparison, tie_limit
from suite.reports.entry import Entry
from suite.reports.measures import Value
from suite.sample import BACKGROUND, SIGNAL, Sample
from suite.split import Role
from suite.store import Store
from suite.study import Significance
from suite.working_point import cell_threshold, counting

HAND, OPTIMISED, PLAIN = "hand cuts", "optimised cuts", "cuts"


class Systematics(NamedTuple):
    """`nuisances` has their descriptions by name; `joint_background` is B at each joint point."""

    nuisances: dict[str, str]
    background: Uncertainty
    signal: Uncertainty
    joint_background: np.ndarray

    def relative(self, measured: tuple[float, float]) -> Value:
        """As a share of the nominal background."""
        return Value(*(number / self.background.nominal for number in measured))

    @property
    def sigma(self) -> Value:
        """The joint relative error of B, without the part that is Monte Carlo noise."""
        return self.relative((self.background.joint_without_noise, self.background.joint.error))


@dataclass(eq=False)
class WorkingPoint:
    """One method's selection, quoted on test events. With folds, each has its own threshold.

    Attributes:
        trained: The significance of the same selection on training events.
        gain: The ratio of significances, for each kind of baseline.
        with_systematics: The significance with the joint error of B.
        unevaluated: The status and the reason, if there should be `systematics` and are none.
    """

    entry: Entry
    cells: list[Cell]
    thresholds: list[float]
    signal: Value
    background: Value
    effective_background: float
    is_reliable: bool
    processes: tuple[ProcessYield, ...]
    figures: dict[Figure, Value]
    significance: Value
    trained: Value | None
    gain: dict[str, Value] = field(default_factory=dict)
    systematics: Systematics | None = None
    with_systematics: Value | None = None
    unevaluated: tuple[str, str] | None = None

    @property
    def name(self) -> str:
        return self.entry.name


class Contest(NamedTuple):
    """The methods by one significance, best first, and those that cannot be told from the best."""

    ranked: list[WorkingPoint]
    tied: list[WorkingPoint]


class Search:
    """Attributes:
    points: Those with a working point, in the order of the AUC.
    missing: Why each other method has none.
    baselines: The cut analyses by kind; the last is the one to beat.
    signal, background: The sums of weights before any selection.
    doubt: Why those may not be expected yields, if there is a reason to think so.
    """

    def __init__(self, data: Comparison, settings: Significance, is_declared: bool) -> None:
        self.settings, self.is_declared = settings, is_declared
        self.figure: Figure = settings.figure
        self.figure_with_sigma: Figure = (
            "simple_with_sigma" if self.figure.startswith("simple") else "asimov_with_sigma"
        )
        self._store, self._sample = data.store, data.sample
        sample = data.sample
        self.background, self.signal = map(float, np.bincount(sample.target, sample.weight, 2))
        self.doubt = _doubt(sample, self.signal, self.background)
        self.points: list[WorkingPoint] = []
        self.missing: dict[str, str] = {}
        self.baselines: dict[str, WorkingPoint] = {}
        self._evaluate(data)

    @property
    def figure_name(self) -> str:
        return FIGURES[self.figure]

    @property
    def is_worth_quoting(self) -> bool:
        """Nothing is claimed unasked of weights that may not be yields."""
        return self.is_declared or not self.doubt

    @property
    def baseline(self) -> str | None:
        return next(reversed(self.baselines), None)

    def point(self, entry: Entry) -> WorkingPoint:
        for point in self.points:
            if point.entry is entry:
                return point
        raise DataError(f"{entry.name} has no working point. {self.missing.get(entry.name, '')}")

    def _evaluate(self, data: Comparison) -> None:
        repeat = min(min(entry.by_repeat) for entry in data.ranked)
        entries = [entry for entry in data.ranked if repeat in entry.by_repeat]
        self.missing = {
            e.name: "Its first repeat did not finish." for e in data.ranked if e not in entries
        }
        rows = entries[0].responses(repeat).test_rows
        events, kinds = counting(self._sample, rows, self.settings), _baselines(data, entries)
        quotes: dict[str, Quote] = {}
        plain: dict[WorkingPoint, tuple[Estimate, float]] = {}
        varied: dict[WorkingPoint, tuple[Estimate, float]] = {}
        for entry in dict.fromkeys([*kinds, *entries]):  # the baselines first
            cells = [o.cell for o in entry.outcomes if o.cell.repeat == repeat]
            try:
                point, quote, kept = self._working_point(entry, cells, events, rows)
            except (UndefinedError, StoreError) as error:
                self.missing[entry.name] = str(error).replace(str(self._store.folder), "")
                continue
            if entry in kinds and point.significance.value > 0:
                self.baselines[kinds[entry]], quotes[kinds[entry]] = point, quote
            point.gain = {k: Value.of(quote.gain_over(q, self.figure)) for k, q in quotes.items()}
            plain[point] = _compact(quote.significance[self.figure]), 0.0
            _read_systematics(point, self._store)
            if point.systematics:
                varied[point] = self._with_systematics(point, point.systematics.sigma, events, kept)
        if len(quotes) > 1:  # the hand cuts came before there was anything to compare them with
            (_, by_hand), (kind, other) = quotes.items()
            self.baselines[HAND].gain[kind] = Value.of(by_hand.gain_over(other, self.figure))
        self.points = sorted(plain, key=lambda point: entries.index(point.entry))
        self.nominal, self.varied = _contest(plain), _contest(varied)

    def _working_point(
        self, entry: Entry, cells: list[Cell], events: Counting, rows: np.ndarray
    ) -> tuple[WorkingPoint, Quote, np.ndarray]:
        sample, store = self._sample, self._store
        kept, trained = np.zeros(len(sample), bool), None
        thresholds: list[float] = []
        for cell in reversed(cells):
            scores = store.scores(cell)
            threshold = cell_threshold(
                cell, sample, scores, self.settings, store.trained_path(cell)
            )
            passes = scores.score >= threshold
            kept |= passes & (scores.role == Role.TEST)
            thresholds.insert(0, threshold)
        try:
            quote = events.quote(kept[rows])
        except UndefinedError:
            raise UndefinedError(
                "No background is left among its test events, so there is no significance to "
                "quote. Use more background events, or looser cuts."
            ) from None
        train = scores.rows(Role.TRAIN)
        if sample.weight[train][passes[train] & (sample.target[train] == BACKGROUND)].sum() > 0:
            on_training = counting(sample, train, self.settings).quote(passes[train])
            trained = Value.of(on_training.significance[self.figure])
        figures = {figure: Value.of(found) for figure, found in quote.significance.items()}
        point = WorkingPoint(
            entry=entry,
            cells=cells,
            thresholds=thresholds,
            signal=Value.of(quote.signal),
            background=Value.of(quote.background),
            effective_background=quote.effective_background,
            is_reliable=quote.is_reliable,
            processes=quote.processes,
            figures=figures,
            significance=figures[self.figure],
            trained=trained,
        )
        return point, quote, kept[rows]

    def _with_systematics(
        self, point: WorkingPoint, sigma: Value, events: Counting, kept: np.ndarray
    ) -> tuple[Estimate, float]:
        """The significance for the measured `sigma`, in place of any that the study assumed, and
        the further error that comes from that of `sigma` itself.
        """
        figure = self.figure_with_sigma
        quote = events.quote(kept, sigma.value)
        s, b, found = point.signal.value, point.background.value, quote.significance[figure]
        wider = np.sqrt(quote.sigma**2 + b**2 * sigma.error * (2 * sigma.value + sigma.error))
        further = abs(found.value - float(significance(figure, s, b, wider)))
        point.with_systematics = Value(found.value, float(np.hypot(found.error, further)))
        return _compact(found), further


def _compact(estimate: Estimate) -> Estimate:
    return Estimate(estimate.value, estimate.influence.astype(np.float32))


def _baselines(data: Comparison, entries: list[Entry]) -> dict[Entry, str]:
    """The study's first of each kind. Plain cuts stand in where none are optimised."""
    found: dict[str, Entry] = {}
    for entry in (entry for entry in data.headline if entry in entries):
        cell = entry.cell
        if cell.is_one_box:
            found.setdefault(OPTIMISED if cell.is_optimised_cuts else HAND, entry)
        elif cell.kind == "cuts":
            found.setdefault(PLAIN, entry)
    kinds = (HAND, OPTIMISED if OPTIMISED in found else PLAIN)
    return {found[kind]: kind for kind in kinds if kind in found}


def _doubt(sample: Sample, signal: float, background: float) -> str:
    by_class = [sample.weight[sample.target == label] for label in (BACKGROUND, SIGNAL)]
    unweighted = [n for n, w in zip(sample.class_names, by_class, strict=True) if np.all(w == 1)]
    if unweighted:
        return f"every {' and '.join(unweighted)} event has weight 1"
    if all(abs(weight.mean() - 1) < 0.05 for weight in by_class):
        return "the weights average 1"
    is_balanced = signal > 0.9 * background
    return "the signal weighs about as much as the background, or more" if is_balanced else ""


def _read_systematics(point: WorkingPoint, store: Store) -> None:
    if not point.cells[0].systematics:
        return
    try:
        for result in map(store.systematics_result, point.cells):
            if result is None or result.status != "ok":
                unfinished = "not_run", "Run the study again to finish it."
                point.unevaluated = (result.status, result.reason) if result else unfinished
                return
        folds = [store.distorted_yields(cell) for cell in point.cells]
    except StoreError:
        point.unevaluated = "damaged", "Run the study again: only what is damaged is redone."
        return
    first, yields = folds[0], np.sum([fold.yields for fold in folds], axis=0)
    points = DistortionPoints(first.joint)
    point.systematics = Systematics(
        dict(zip(first.names.tolist(), first.descriptions.tolist(), strict=True)),
        estimate_uncertainty(points, yields[BACKGROUND]),
        estimate_uncertainty(points, yields[SIGNAL]),
        yields[BACKGROUND, -len(first.joint) :].sum(axis=1),
    )


def _contest(found: dict[WorkingPoint, tuple[Estimate, float]]) -> Contest:
    """A selection with too little background to be trusted comes after all that have enough."""
    ranked = sorted(found, key=lambda point: (not point.is_reliable, -found[point][0].value))
    tied = []
    for point in ranked[1:]:
        (best, best_further), (other, further) = found[ranked[0]], found[point]
        lead = best - other
        error = np.sqrt(lead.error**2 + best_further**2 + further**2)
        if point.is_reliable and lead.value <= tie_limit(len(ranked)) * error + 1e-12:
            tied.append(point)
    return Contest(ranked, tied)


_SEARCHES: WeakKeyDictionary[Comparison, Search | None] = WeakKeyDictionary()


def search_in(data: Comparison) -> Search | None:
    """`None` unless the data set has weights, nuisances, a baseline or a `significance` table."""
    if data not in _SEARCHES:
        _SEARCHES[data] = None
        if data.ranked and data.sample.task == "binary":
            cells = [entry.cell for entry in data.ranked]
            is_declared = data.name in data.run.searches or any(
                cell.systematics or cell.is_hand_cuts or cell.is_optimised_cuts for cell in cells
            )
            if is_declared or np.any(data.sample.weight != 1):
                settings = Significance(**data.run.significance.get(data.name, {}))
                _SEARCHES[data] = Search(data, settings, is_declared)
    return _SEARCHES[data]


def required_search(data: Comparison) -> Search:
    search = search_in(data)
    if search is None or not search.points:
        raise DataError(
            f"No method has a working point on {data.name!r}. That needs a signal and a "
            "background with weights, or a `significance` table in the study."
        )
    return search
