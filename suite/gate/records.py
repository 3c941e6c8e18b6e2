"""A run's results.csv, which is all that the gate reads, and so all that a baseline needs."""

import csv
import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from suite.errors import StoreError
from suite.store import TABLE_FILE, Store

_NEEDED = ("dataset", "method", "device", "status")


@dataclass(frozen=True)
class Record:
    """One cell. A column that the file lacks reads as empty."""

    fields: Mapping[str, str]

    def text(self, column: str) -> str:
        return (self.fields.get(column) or "").strip()

    def number(self, column: str) -> float:
        try:
            return float(self.text(column) or math.nan)
        except ValueError:
            raise StoreError(
                f"{self.name} has {self.text(column)!r} as its {column}, which is no number. "
                f"Use {TABLE_FILE} as `suite run` wrote it."
            ) from None

    def count(self, column: str) -> int:
        """A whole number such as the repeat; 0 where there is none."""
        return int(self.number(column)) if self.text(column) else 0

    @property
    def place(self) -> tuple[str, str, int]:
        """What it shares with the other methods that had the same job."""
        return self.text("dataset"), self.text("device"), self.count("size")

    @property
    def name(self) -> str:
        """The same for all its repeats, folds and thread counts."""
        size = f", {self.text('size').removesuffix('.0')} events" if self.text("size") else ""
        device = ", GPU" if self.text("device") == "gpu" else ""
        return f"{self.text('dataset')} / {self.text('method')}{size}{device}"

    @property
    def split(self) -> tuple[int, int]:
        return self.count("repeat"), self.count("fold")

    @property
    def is_ok(self) -> bool:
        return self.text("status") == "ok"


def table_path(path: Path) -> Path:
    return path if path.is_file() else path / TABLE_FILE


def is_unfinished(folder: Path) -> bool:
    """Whether its last run stopped early, which leaves no table or that of the run before."""
    store = Store(folder)
    if not store.holds_a_run():
        return False
    if not table_path(folder).is_file():
        return True
    listed = {record.text("key") for each in read_records(folder).values() for record in each}
    return not listed <= {"", *(cell.key for cell in store.run().cells)}


def read_records(path: Path) -> dict[str, list[Record]]:
    """The cells of a run's folder, or of a copy of its results.csv, by name."""
    path, by_name = table_path(path), defaultdict(list)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            records = [Record(row) for row in csv.DictReader(file) if any(row.values())]
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        raise StoreError(f"Cannot read {path} ({error}). Give a run's folder.") from None
    for record in records:
        if lacking := [column for column in _NEEDED if not record.text(column)]:
            raise StoreError(
                f"{path} has a row without {', '.join(lacking)}. Use {TABLE_FILE} as `suite run` "
                "wrote it, with commas between the columns."
            )
        by_name[record.name].append(record)
    return dict(by_name)
