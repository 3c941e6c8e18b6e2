"""Where events come from: generators, and users' files with their formulas."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from suite.sample import Source

# A data set's table that holds one of these says itself where its events come from.
SOURCE_KEYS = frozenset({"generator", "signal", "background", "files", "processes", "openml"})


def open_source(table: Mapping[str, Any], folder: Path) -> Source:
    """The source that a data set's table describes, with paths relative to `folder`.

    Reads no event. A wrong key raises `InvalidKeysError`; a missing file, `DataError`.
    """
    if "generator" in table:
        from suite.datasets.generators import open_generator

        return open_generator(table)
    from suite.datasets.files import open_files

    return open_files(table, folder)
