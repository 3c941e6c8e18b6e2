"""Column names in text files, whose letter case changes with the program that saved them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from suite.datasets.formats.base import EventTable
from suite.datasets.formulas import FormulaError, Vocabulary
from suite.datasets.selection import some_of


def spelt_alike(tables: Sequence[EventTable], formulas: Iterable[str] = ()) -> list[EventTable]:
    """The tables, with each text file's columns spelt as in the formulas, or as in the first file.

    Where one file or the formulas tell two names apart by case, as `m` and `M`, case matters.
    """
    if not any(table.is_text for table in tables):
        return list(tables)
    exact_first = sorted(tables, key=lambda table: table.is_text)
    known = {name for table in tables for name in table.kinds}
    chosen: dict[str, str | None] = {}
    for names in (_names_in(list(formulas), known), *(table.kinds for table in exact_first)):
        spellings = defaultdict(list)
        for name in names:
            spellings[name.casefold()].append(name)
        for key, (name, *others) in spellings.items():
            chosen[key] = None if others else chosen.get(key, name)
    respelt = []
    for table in tables:
        new = {name: chosen[name.casefold()] or name for name in table.kinds}
        differs = table.is_text and list(new) != list(new.values())
        respelt.append(_Respelt(table, new) if differs else table)
    return respelt


def _names_in(formulas: list[str], known: set[str]) -> set[str]:
    vocabulary, keys = Vocabulary(known, formulas), {name.casefold() for name in known}
    names = set()
    for text in formulas:
        if text.casefold() in keys:  # it may hold spaces, and then would not parse
            names.add(text)
            continue
        with suppress(FormulaError):  # raised again where the formula is used
            names.update(vocabulary.parse(text).columns)
    return names


class _Respelt(EventTable):
    is_text = True

    def __init__(self, table: EventTable, new_names: Mapping[str, str]):
        self._table, self._old = table, {new: old for old, new in new_names.items()}
        self.name, self.stated_rows = table.name, table.stated_rows
        self.kinds = {new_names[name]: kind for name, kind in table.kinds.items()}
        changes = [f"{old} as {new}" for old, new in new_names.items() if old != new]
        self.notes = [*table.notes, f"In {self.name}, letter case is ignored: {some_of(changes)}."]

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        for columns, count in self._table._read([self._old[name] for name in names], rows):
            yield {name: columns[self._old[name]] for name in names}, count
