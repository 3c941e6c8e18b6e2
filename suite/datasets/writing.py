"""Writing a table of events to ROOT, CSV or Parquet, whole or not at all."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from suite.atomic import replacing
from suite.errors import DataError

Columns = Mapping[str, np.ndarray]
TREE_NAME = "Events"
_SUFFIXES = (".root", ".csv", ".parquet")
_CHUNK_ROWS = 500_000


def write_table(path: Path, chunks: Iterable[Columns], tree: str = TREE_NAME) -> None:
    """Write one or more chunks of the same columns, in the format that the suffix names."""
    suffix = format_of(path)
    if suffix == ".root":
        write_trees(path, {tree: chunks})
        return
    import pyarrow.csv
    import pyarrow.parquet

    tables = (pyarrow.table(dict(part)) for part in _in_parts(chunks))
    first = next(tables)
    # Floats seldom repeat, and trying a dictionary on them takes most of the writing's time.
    repeating = [field.name for field in first.schema if not pyarrow.types.is_floating(field.type)]
    parquet_writer = partial(pyarrow.parquet.ParquetWriter, use_dictionary=repeating)
    open_writer = pyarrow.csv.CSVWriter if suffix == ".csv" else parquet_writer
    with replacing(path) as scratch, open_writer(str(scratch), first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table.cast(first.schema))


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise DataError(f"Cannot tell a format from {path}. End it in {', '.join(_SUFFIXES)}.")
    return path.suffix.lower()


def write_trees(path: Path, trees: Mapping[str, Iterable[Columns]]) -> None:
    """TTrees, not the RNTuples that uproot would choose: older ROOT lacks those."""
    import awkward as ak
    import uproot

    # Given a path, uproot would read a colon in it as the start of a tree's name.
    with replacing(path) as scratch, scratch.open("w+b") as file, uproot.recreate(file) as root:
        for name, chunks in trees.items():
            tree = None
            for part in _in_parts(chunks):
                texts = {key for key, values in part.items() if values.dtype.kind in "OU"}
                if tree is None:
                    types = {key: values.dtype for key, values in part.items()}
                    tree = root.mktree(name, types | dict.fromkeys(texts, "string"))
                if len(next(iter(part.values()))):
                    tree.extend({**part, **{key: ak.Array(part[key].tolist()) for key in texts}})


def branch_names(names: Iterable[str]) -> list[str]:
    """Distinct names that ROOT can draw, and that no spreadsheet takes for a formula."""
    taken: dict[str, None] = {}
    for name in names:
        stem = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_") or "column"
        stem = f"x{stem}" if stem[0].isdigit() else stem
        candidates = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
        taken[next(each for each in candidates if each not in taken)] = None
    return list(taken)


def _in_parts(chunks: Iterable[Columns]) -> Iterator[Columns]:
    """A ROOT basket must stay below 1 GB, and no writer should copy a whole large table."""
    for columns in chunks:
        n_rows = len(next(iter(columns.values())))
        for start in range(0, max(n_rows, 1), _CHUNK_ROWS):
            rows = slice(start, start + _CHUNK_ROWS)
            yield {name: np.ascontiguousarray(values[rows]) for name, values in columns.items()}
