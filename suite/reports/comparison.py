"""Every method on one data set: who is best, and who cannot be told from the best."""

from functools import cached_property
from statistics import NormalDist

import numpy as np

from suite.errors import DataError, suggest
from suite.metrics import Estimate, UndefinedError, higher_is_better
from suite.reports.entry import Entry, wider_error
from suite.reports.inputs import InputSummary
from suite.reports.measures import MEASURES, Events, Value, mean_estimate
from suite.reports.outcome import Outcome
from suite.reports.palette import Look
from suite.sample import Dataset, Sample
from suite.store import Run, Store

FALSE_ALARM_RATE = 0.05


def tie_limit(n_methods: int) -> float:
    """How many paired errors behind the best a method may be, and still tie.

    The best of many is partly the luckiest, so the 5% is shared among its rivals (Bonferroni).
    """
    return NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / 2 / max(n_methods - 1, 1))


class Comparison:
    """One data set's results, as the figures and sections take them.

    Attributes:
        entries: One for each method, device, size and thread count, in the study's order.
        headline: One for each method and device, at the largest size and its most threads.
        ranked: Those of them that have a quality, the best first.
        most_panels: How many methods or variables a figure of the report may show.
    """

    def __init__(
        self,
        name: str,
        store: Store,
        outcomes: list[Outcome],
        looks: dict[tuple[str, str], Look],
        most_panels: int,
        run: Run,
    ) -> None:
        self.run = run
        self.name, self.store, self.outcomes, self.most_panels = name, store, outcomes, most_panels
        started = dict.fromkeys(outcome.cell.data for outcome in outcomes if outcome.result)
        datasets = {key: store.dataset(key) for key in started if key}
        events = {key: Events(dataset.sample) for key, dataset in datasets.items()}
        groups: dict[tuple, list[Outcome]] = {}
        for outcome in outcomes:
            c = outcome.cell
            groups.setdefault((c.method, c.device, c.size, c.threads, c.data), []).append(outcome)
        self.entries = [
            Entry(store, events.get(data), group, looks[method, device])
            for (method, device, _, _, data), group in groups.items()
        ]
        for place in dict.fromkeys((entry.cell.size, entry.cell.data) for entry in self.entries):
            _judge([e for e in self.entries if (e.cell.size, e.cell.data) == place])

        finished = [entry for entry in self.entries if entry.quality] or self.entries
        self.size = max((entry.cell.size for entry in finished), key=lambda size: size or np.inf)
        self.headline = _one_for_each_method([e for e in self.entries if e.cell.size == self.size])
        self.ranked = best_first([entry for entry in self.headline if entry.quality])
        leader = (self.ranked or self.headline)[0]
        self._dataset, self._events = datasets.get(leader.cell.data), leader.events
        self.has_data = self._dataset is not None

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None:
            raise DataError(f"Nothing has been run on {self.name!r} yet. Run the study first.")
        return self._dataset

    @property
    def sample(self) -> Sample:
        return self.dataset.sample

    @property
    def events(self) -> Events:
        return self._events or Events(self.sample)

    @property
    def measure_name(self) -> str:
        """The name of the figure that methods are ranked by."""
        return next(iter(MEASURES[self.sample.task].values()))

    @cached_property
    def inputs(self) -> InputSummary:
        return InputSummary(self.sample)

    def entry(self, method: str | Entry) -> Entry:
        if isinstance(method, Entry):
            return method
        by_name = {entry.name: entry for entry in self.ranked}
        if method not in by_name:
            raise DataError(
                f"{method!r} has no result on {self.name!r}. {suggest(method, by_name)}"
            )
        return by_name[method]

    def shown(self, most: int | None = None) -> list[Entry]:
        """The entries that a figure has room for: the best of each family, then the next best."""
        leaders = {entry.cell.family: entry for entry in reversed(self.ranked)}
        queue = sorted(self.ranked, key=lambda entry: leaders[entry.cell.family] is not entry)
        return best_first(queue[: most or self.most_panels])

    @cached_property
    def optimum(self) -> tuple[Value, Value] | None:
        """The AUC of the true likelihood ratio, and how far the best method is behind it."""
        if not self.ranked or self.sample.task != "binary" or self.sample.true_log_ratio is None:
            return None
        best, ratio = self.ranked[0], self.sample.true_log_ratio
        events, ideal, reached = self.events, [], []
        try:
            for repeat in best.by_repeat:
                responses = best.responses(repeat)
                rows = responses.test_rows
                ideal.append(events.measure(rows, ratio[rows], ranking_only=True)["auc"])
                reached.append(events.measure(rows, responses.test, ranking_only=True)["auc"])
        except UndefinedError:
            return None
        limit = mean_estimate(ideal)
        return Value.of(limit), Value.of(limit - mean_estimate(reached))


def best_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda e: (e.standing != "best", e.behind.value if e.behind else 0))


def _one_for_each_method(entries: list[Entry]) -> list[Entry]:
    chosen: dict[str, Entry] = {}
    for entry in entries:
        rivals = chosen.get(entry.name, entry), entry
        chosen[entry.name] = max(rivals, key=lambda e: (bool(e.quality), e.cell.threads))
    return list(chosen.values())


def _judge(entries: list[Entry]) -> None:
    """Evaluate entries that share their events, and set each one's standing."""
    estimates: dict[Entry, Estimate] = {}
    for entry in entries:
        if (estimate := entry.evaluate()) is not None:
            estimates[entry] = Estimate(estimate.value, estimate.influence.astype(np.float32))
    rivals = _one_for_each_method(list(estimates))
    if not rivals or rivals[0].events is None:
        return
    sign = 1 if higher_is_better(rivals[0].events.sample.task) else -1
    best = max(rivals, key=lambda entry: sign * estimates[entry].value)
    for entry, estimate in estimates.items():
        difference = estimates[best] - estimate
        shared = best.by_repeat.keys() & entry.by_repeat.keys()
        each = [best.by_repeat[repeat] - entry.by_repeat[repeat] for repeat in shared]
        entry.behind = Value(sign * difference.value, wider_error(difference.error, each))
        ties = entry.behind.value <= tie_limit(len(rivals)) * entry.behind.error + 1e-12
        entry.standing = "best" if entry is best else "tie" if ties else "behind"
