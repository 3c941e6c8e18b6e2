"""Which columns become inputs when a study does not list its variables, and why others do not."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from suite.datasets.column_names import (
    DESCRIPTIONS,
    could_number_events,
    is_named_event_number,
    purpose_of,
)
from suite.datasets.formats.base import EventTable

NOT_IN_EVERY_FILE = "not in every file"
TEXT = "text"
LISTS = "a list in each event"
_BY_KIND = {"text": TEXT, "list": LISTS, "empty": "empty", "other": "neither numbers nor text"}
_FEWEST_ROWS, _ROWS_TO_JUDGE = 20, 2000


def sort_columns(
    tables: Sequence[EventTable], taken: Mapping[str, str], ignore: Sequence[str] = ()
) -> tuple[list[str], dict[str, str]]:
    """The plain numeric columns, and the reason against each other one.

    `taken` gives the reason for each column that the study uses in another way.
    """
    plain, reasons = [], {}
    for name in dict.fromkeys(name for table in tables for name in table.kinds):
        kinds = {table.kinds.get(name) for table in tables}
        if name in taken:
            reasons[name] = taken[name]
        elif any(name == pattern or fnmatchcase(name, pattern) for pattern in ignore):
            reasons[name] = "listed in `ignore`"
        elif purpose := purpose_of(name):
            reasons[name] = DESCRIPTIONS[purpose]
        elif None in kinds:
            reasons[name] = NOT_IN_EVERY_FILE
        elif "number" in kinds and kinds <= {"number", "empty"}:
            plain.append(name)
        else:
            reasons[name] = next(reason for kind, reason in _BY_KIND.items() if kind in kinds)
    first = next(iter(tables[0].kinds), None)
    if first in plain[:-1] and tables[0].is_text and _numbers_the_rows(tables[0], first):
        plain.remove(first)
        reasons[first] = "it numbers the rows"
    return plain, reasons


def _numbers_the_rows(table: EventTable, name: str) -> bool:
    """Whole numbers that never repeat, though by chance ten pairs would: a saved index."""
    values = table.head([name], _ROWS_TO_JUDGE).columns[name].astype(np.float64)
    if len(values) < _FEWEST_ROWS or np.any(values != np.round(values)):
        return False
    return len(np.unique(values)) == len(values) and len(values) ** 2 > 20 * np.ptp(values)


def find_class_markers(classes: Sequence[Sequence[EventTable]], names: Sequence[str]) -> list[str]:
    """The columns that have one value at the start of each table, and none in two classes."""
    if len(classes) < 2 or not all(classes):
        return []
    markers = list(names)
    owners: dict[tuple[str, float], int] = {}
    for owner, tables in enumerate(classes):
        for table in tables:
            head = table.head(markers, _ROWS_TO_JUDGE)
            markers = [
                name
                for name, values in head.columns.items()
                if len(values) >= _FEWEST_ROWS
                and np.all(values == values[0])
                and owners.setdefault((name, float(values[0])), owner) == owner
            ]
            if not markers:
                return []
    return markers


def find_event_number(tables: Sequence[EventTable]) -> str | None:
    """The column that evidently numbers the events in every table, if there is one."""
    for name in filter(is_named_event_number, tables[0].kinds):
        if {table.kinds.get(name) for table in tables} in ({"number"}, {"text"}) and all(
            could_number_events(table.head([name], _ROWS_TO_JUDGE).columns[name])
            for table in tables
        ):
            return name
    # A plain "id" may be a particle's type, unless it has far more values than there are types.
    for name in tables[0].kinds:
        if name.lower() in ("id", "uid") and all(t.kinds.get(name) == "number" for t in tables):
            ids = tables[0].head([name], _ROWS_TO_JUDGE).columns[name]
            count = len(np.unique(ids))
            if could_number_events(ids) and max(len(ids) / 20, 30) <= count < len(ids):
                return name
    return None


def by_reason(reasons: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        grouped.setdefault(reason, []).append(name)
    return grouped


def some_of(names: Sequence[str], most: int = 8) -> str:
    """The first few names, and a count of the rest."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")
