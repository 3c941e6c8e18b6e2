"""How the runner tells of its progress."""

from collections.abc import Mapping
from typing import Protocol

from suite.cell import Cell
from suite.result import Result
from suite.sample import Dataset


class Observer(Protocol):
    """Whoever shows the progress."""

    def loading(self, name: str) -> None: ...

    def loaded(self, name: str, dataset: Dataset) -> None: ...

    def planned(self, pending: int, total: int) -> None: ...

    def started(self, cell: Cell) -> None: ...

    def finished(self, cell: Cell, result: Result) -> None: ...

    def varying(self, name: str, done: int, total: int) -> None: ...

    def varied(self, name: str, results: Mapping[str, Result], seconds: float) -> None: ...

    def waiting(self, for_what: str) -> None: ...
