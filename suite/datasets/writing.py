"""Writing a table of events to ROOT, CSV or Parquet, whole or not at all."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from suite.atomic import replacing
from suite.errors import DataError

Columns = Mapping[str, np.ndarray]
TREE_NAME = "Events"
_CHUNK_ROWS = 500_000


def write_table(path: Path, chunks: Iterable[Columns]) -> None:
    """Write one or more chunks of the same columns, in the format that the suffix names."""
    write = writer_for(path)
    with replacing(path) as scratch:
        write(scratch, (part for chunk in chunks for part in _in_parts(chunk)))


def writer_for(path: Path) -> Callable[[Path, Iterator[Columns]], None]:
    writers = {".root": _write_root, ".csv": _write_csv, ".parquet": _write_parquet}
    if path.suffix.lower() not in writers:
        raise DataError(f"Cannot tell a format from {path}. End it in {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _in_parts(columns: Columns) -> Iterator[Columns]:
    """A ROOT basket must stay below 1 GB, and no writer should copy a whole large table."""
    n_rows = len(next(iter(columns.values())))
    for start in range(0, max(n_rows, 1), _CHUNK_ROWS):
        rows = slice(start, start + _CHUNK_ROWS)
        yield {name: np.ascontiguousarray(values[rows]) for name, values in columns.items()}


def _write_root(path: Path, chunks: Iterator[Columns]) -> None:
    import awkward as ak
    import uproot

    # uproot would read a colon in a path as the start of a tree's name.
    with path.open("w+b") as file, uproot.recreate(file) as root_file:
        tree = None
        for chunk in chunks:
            branches = {
                name: ak.Array(values.tolist()) if values.dtype.kind in "OU" else values
                for name, values in chunk.items()
            }
            if tree is None:  # assigning a dict would write an RNTuple, which older ROOT lacks
                types = {
                    name: "string" if values.dtype.kind in "OU" else values.dtype
                    for name, values in chunk.items()
                }
                tree = root_file.mktree(TREE_NAME, types)
            tree.extend(branches)


def _write_csv(path: Path, chunks: Iterator[Columns]) -> None:
    import pyarrow.csv

    _write_arrow(path, chunks, pyarrow.csv.CSVWriter)


def _write_parquet(path: Path, chunks: Iterator[Columns]) -> None:
    import pyarrow.parquet

    _write_arrow(path, chunks, pyarrow.parquet.ParquetWriter)


def _write_arrow(path: Path, chunks: Iterator[Columns], open_writer: Any) -> None:
    import pyarrow

    tables = (pyarrow.table(dict(chunk)) for chunk in chunks)
    first = next(tables)
    with open_writer(str(path), first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)
