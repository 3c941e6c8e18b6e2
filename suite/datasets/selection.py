"""Which columns become inputs when a study does not list its variables, and why others do not."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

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
_ROWS_TO_JUDGE_AN_ID = 2000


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
    return plain, reasons


def find_event_number(tables: Sequence[EventTable]) -> str | None:
    """The column that evidently numbers the events in every table, if there is one."""
    for name in filter(is_named_event_number, tables[0].kinds):
        if all(table.kinds.get(name) == "number" for table in tables) and all(
            could_number_events(table.head([name], _ROWS_TO_JUDGE_AN_ID).columns[name])
            for table in tables
        ):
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
