"""Tables that are in memory already, and those that scikit-learn fetches from OpenML."""

from collections.abc import Iterator
from typing import Any

from suite.datasets.columns import Chunk, by_name, kind_of
from suite.datasets.formats.base import EventTable
from suite.datasets.locations import OpenMLLocation
from suite.errors import DataError


class MemoryTable(EventTable):
    def __init__(self, table: Any, name: str):
        self.name = name
        self._whole = Chunk.of(table, by_name(table))
        self.kinds = {name: kind_of(column) for name, column in self._whole.columns.items()}
        self.stated_rows = len(self._whole)

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        total = len(self._whole)
        for start in range(0, max(total, 1), rows):
            columns = {name: self._whole.columns[name][start : start + rows] for name in names}
            yield columns, min(rows, total - start)


class OpenMLTable(MemoryTable):
    """`answer` is the column that OpenML names as the one to predict, if there is just one."""

    def __init__(self, location: OpenMLLocation):
        from sklearn.datasets import fetch_openml

        key = {"data_id" if isinstance(location.key, int) else "name": location.key}
        try:
            fetched = fetch_openml(**key, as_frame=True)
        except (OSError, ValueError) as error:
            raise DataError(
                f"Cannot fetch {location.name}: {error}. Check its number and the network; "
                "once fetched, it is kept in scikit-learn's data folder."
            ) from None
        super().__init__(fetched.frame, location.name)
        self.answer = fetched.target_names[0] if len(fetched.target_names) == 1 else None
