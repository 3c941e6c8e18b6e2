"""What every format offers: named columns, read in chunks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from suite.datasets.columns import Chunk, Kind
from suite.errors import DataError, list_problems, suggest

_VALUES_IN_A_CHUNK = 8_000_000
_FEWEST_ROWS, _MOST_ROWS = 4096, 500_000


class EventTable:
    """One tree, file or table. It holds no file open between reads.

    Attributes:
        name: For messages.
        kinds: What each column holds, in the file's order.
        notes: What was assumed in reading it, for the user to check.
    """

    name: str
    kinds: Mapping[str, Kind]
    notes: Sequence[str] = ()
    is_text = False
    # The number of rows, where that is known without reading them.
    stated_rows: int | None = None

    def count_rows(self) -> int:
        """The number of rows. A text file is read to find it."""
        if self.stated_rows is None:
            self.stated_rows = sum(len(chunk) for chunk in self.chunks([]))
        return self.stated_rows

    def chunks(self, names: Collection[str], rows: int | None = None) -> Iterator[Chunk]:
        """Those columns alone, in order, about `rows` rows at a time; at least one chunk."""
        if problems := self.missing(names):
            raise DataError(list_problems("Cannot read the data", problems))
        if rows is None:
            rows = min(max(_VALUES_IN_A_CHUNK // max(len(names), 1), _FEWEST_ROWS), _MOST_ROWS)
        done = 0
        for columns, count in self._read(list(dict.fromkeys(names)), rows):
            # A file may store far more in one piece, but what is computed from it stays small.
            step = count if count <= 2 * rows else rows
            for start in range(0, count, step) if count else [0]:
                stop = min(start + step, count)
                part = {name: column[start:stop] for name, column in columns.items()}
                yield Chunk(part, np.arange(done + start, done + stop))
            done += count

    def head(self, names: Collection[str], rows: int) -> Chunk:
        """At most that many rows from the start."""
        return next(self.chunks(names, rows)).take(slice(rows))

    def missing(self, names: Collection[str]) -> list[str]:
        """A sentence for each of `names` that cannot be read."""
        return [
            f"{name!r} in {self.name} holds neither numbers, text nor lists of numbers. "
            "Use one of its parts, or leave it out."
            if name in self.kinds
            else f"{self.name} has no column {name!r}. {suggest(name, self.kinds)}"
            for name in names
            if self.kinds.get(name, "other") == "other"
        ]

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        """Each chunk's columns, and its number of rows."""
        raise NotImplementedError


def damaged(name: str, cause: object) -> DataError:
    detail = " ".join(str(cause).split())[:160] or type(cause).__name__
    return DataError(
        f"Cannot read {name}: it is truncated or damaged ({detail}). Copy or write it again."
    )
