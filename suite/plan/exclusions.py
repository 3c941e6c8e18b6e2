"""Leaving cells out of the matrix."""

import re
from collections.abc import Iterator

from suite.cell import Cell
from suite.errors import suggest
from suite.study import Exclusion


def matches(pattern: str, name: str) -> bool:
    """Only `*` is special: the label of a grid point may hold brackets."""
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) is not None


def excludes(rule: Exclusion, cell: Cell) -> bool:
    def named(patterns: list[str], *names: str) -> bool:
        return not patterns or any(matches(p, name) for p in patterns for name in names)

    return (
        named(rule.dataset, cell.sweep, cell.dataset)
        and named(rule.method, cell.family, cell.method)
        and (not rule.device or cell.device in rule.device)
        and (not rule.size or cell.size in rule.size)
        and (not rule.threads or cell.threads in rule.threads)
    )


def unknown_names(rule: Exclusion, cells: list[Cell]) -> Iterator[str]:
    known = {
        "dataset": dict.fromkeys(name for cell in cells for name in (cell.sweep, cell.dataset)),
        "method": dict.fromkeys(name for cell in cells for name in (cell.family, cell.method)),
        "size": dict.fromkeys(str(cell.size) for cell in cells if cell.size),
    }
    for key, names in known.items():
        for pattern in map(str, getattr(rule, key)):
            if not any(matches(pattern, name) for name in names):
                yield f"{key}: {pattern!r} matches nothing in this study. {suggest(pattern, names)}"
