"""Parquet files, through pyarrow. A member of a struct is the column `struct.member`."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from suite.datasets.columns import Kind, as_column
from suite.datasets.formats.base import EventTable, damaged
from suite.datasets.locations import FileLocation

_FAILURES = (pa.ArrowException, OSError, ValueError)


class ParquetTable(EventTable):
    def __init__(self, location: FileLocation):
        self.name, self._path = location.name, location.path
        try:
            with pq.ParquetFile(self._path) as file:
                schema, self.stated_rows = file.schema_arrow, file.metadata.num_rows
        except _FAILURES as error:
            raise damaged(self.name, error) from None
        leaves = [leaf for field in schema for leaf in _leaves([field.name], field.type, False)]
        self.kinds = {".".join(route): kind for route, kind in leaves}
        self._routes = {".".join(route): route for route, _ in leaves}
        self._schema = schema

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        fields = list(dict.fromkeys(self._routes[name][0] for name in names))
        try:
            with pq.ParquetFile(self._path, pre_buffer=False) as file:
                empty = [self._schema.empty_table()]
                for batch in file.iter_batches(rows, columns=fields) if self.stated_rows else empty:
                    yield {name: self._column(batch, name) for name in names}, batch.num_rows
        except _FAILURES as error:
            raise damaged(self.name, error) from None

    def _column(self, batch: Any, name: str) -> Any:
        field, *members = self._routes[name]
        column = as_column(batch[field])
        return as_column(column[tuple(members)]) if members else column


def _leaves(route: list[str], held: Any, in_list: bool) -> Iterator[tuple[list[str], Kind]]:
    types = pa.types
    held = getattr(held, "storage_type", held)
    if types.is_struct(held):
        for member in held:
            yield from _leaves([*route, member.name], member.type, in_list)
    elif types.is_list(held) or types.is_large_list(held) or types.is_fixed_size_list(held):
        yield from _leaves(route, held.value_type, True)
    elif any(
        test(held)
        for test in (types.is_integer, types.is_floating, types.is_boolean, types.is_decimal)
    ):
        yield route, "list" if in_list else "number"
    elif any(test(held) for test in (types.is_string, types.is_large_string, types.is_dictionary)):
        yield route, "other" if in_list else "text"
    else:
        yield route, "empty" if types.is_null(held) else "other"
