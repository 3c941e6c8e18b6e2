"""Opening users' files, each as an `EventTable`. A format's library is imported when needed."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from suite.datasets.columns import Chunk
from suite.datasets.declaration import TextOptions
from suite.datasets.formats.base import EventTable
from suite.datasets.locations import FileLocation, Location, MemoryLocation, OpenMLLocation, locate
from suite.errors import DataError

T = TypeVar("T")

_FOREIGN = {
    b"PK\x03\x04": "a spreadsheet or a zip archive",
    b"\x89HDF": "HDF5",
    b"\x93NUM": "NumPy's",
}


def open_tables(
    source: Any, folder: Path = Path(), text: TextOptions | None = None
) -> list[EventTable]:
    """The tables of `FILE[:TREE]`, a pattern, a table in memory, or a list of those."""
    return [open_table(location, text) for location in locate(source, folder)]


def open_table(
    location: Location, text: TextOptions | None = None, as_text: Collection[str] = ()
) -> EventTable:
    """The format is told from the content. A text file's columns `as_text` are never numbers."""
    if isinstance(location, MemoryLocation | OpenMLLocation):
        from suite.datasets.formats.memory import MemoryTable, OpenMLTable

        if isinstance(location, OpenMLLocation):
            return OpenMLTable(location)
        return MemoryTable(location.table, location.name)
    if is_root(location):
        from suite.datasets.formats.root import open_root

        return open_root(location)
    if location.tree:
        raise DataError(f"{location.name} is not a ROOT file. Remove ':{location.tree}'.")
    start = _first_bytes(location)
    if start.startswith(b"PAR1") or location.path.suffix == ".parquet":
        from suite.datasets.formats.parquet import ParquetTable

        return ParquetTable(location)
    if start[:4] in _FOREIGN:
        raise DataError(
            f"The format of {location.name} is {_FOREIGN[start[:4]]}. "
            "Save it as CSV, Parquet or ROOT."
        )
    from suite.datasets.formats.text import TextTable

    return TextTable(location, text or TextOptions(), as_text, start.startswith(b"\x1f\x8b"))


def is_root(location: FileLocation) -> bool:
    return _first_bytes(location).startswith(b"root\0") or location.path.suffix == ".root"


def _first_bytes(location: FileLocation) -> bytes:
    try:
        with location.path.open("rb") as stream:
            start = stream.read(6)
    except OSError as error:
        raise DataError(f"Cannot read {location.name}: {error.strerror}.") from None
    if not start:
        raise DataError(f"{location.name} is empty. Copy or write it again.")
    return start


def chain(
    tables: Iterable[EventTable], names: Collection[str]
) -> Iterator[tuple[EventTable, Chunk]]:
    """The chunks of several tables, with `Entry$` counting on through them as in a TChain."""
    before = 0
    for table in tables:
        rows = 0
        for chunk in table.chunks(names):
            rows += len(chunk)
            yield table, replace(chunk, entries_before=before)
        before += rows


def one_ahead(chunks: Iterator[T]) -> Iterator[T]:
    """Read the next chunk on another thread while this one is used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, chunks, None)
        while (chunk := coming.result()) is not None:
            coming = reader.submit(next, chunks, None)
            yield chunk
