"""A whole run, as the report sees it."""

from collections.abc import Iterator, Mapping

from suite.errors import DataError, suggest
from suite.reports.comparison import Comparison
from suite.reports.outcome import Outcome
from suite.reports.palette import looks
from suite.store import Store

# Panels are shared among the data sets, so that no study's page grows too large to open.
_PANELS_IN_ALL, _MOST_PANELS, _FEWEST_PANELS = 200, 24, 2


class Results(Mapping[str, Comparison]):
    """A `Comparison` for each data set, in the study's order."""

    def __init__(self, store: Store) -> None:
        self.store, self.run = store, store.run()
        self.outcomes = [Outcome.read(store, cell) for cell in self.run.cells]
        grouped: dict[str, list[Outcome]] = {}
        for outcome in self.outcomes:
            grouped.setdefault(outcome.cell.dataset, []).append(outcome)
        self.looks = looks(self.run.cells)
        most = min(max(_PANELS_IN_ALL // max(len(grouped), 1), _FEWEST_PANELS), _MOST_PANELS)
        self._comparisons = {
            name: Comparison(name, store, outcomes, self.looks, most, self.run)
            for name, outcomes in grouped.items()
        }
        self.machines = {
            o.machine: o.result.machine for o in self.outcomes if o.result and o.machine
        }

    def __getitem__(self, name: str) -> Comparison:
        if name not in self:
            raise DataError(f"The run has no data set {name!r}. {suggest(name, self)}")
        return self._comparisons[name]

    def __contains__(self, name: object) -> bool:
        return name in self._comparisons

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)
