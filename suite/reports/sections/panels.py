"""Panels that several sections lay out in the same way."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from suite.reports.blocks import SMALL, Panel
from suite.reports.comparison import Comparison
from suite.reports.entry import Entry


def for_each_method(
    data: Comparison,
    draw: Callable[..., Any],
    name: str,
    entries: Sequence[Entry] | None = None,
    size: tuple[float, float] = SMALL,
) -> list[Panel]:
    entries = data.shown() if entries is None else entries
    return [Panel(f"{name} {entry.name}", partial(draw, data, entry), size) for entry in entries]


def with_rows(width: float, n_rows: int) -> tuple[float, float]:
    """The size of a panel that has a named row for each of `n_rows` things."""
    return width, 13.5 * max(n_rows, 3)


def methods_note(data: Comparison, most: int | None = None) -> str:
    shown = len(data.shown(most))
    if shown == len(data.ranked):
        return ""
    return (
        f"This shows {shown} of {len(data.ranked)} methods: the best of each family, then the next "
        "best. The table has them all."
    )


def variables_note(data: Comparison, shown: int) -> str:
    total, by = len(data.sample.names), data.inputs.power_name
    return (
        ""
        if shown >= total
        else f"This shows the {shown} of {total:,} variables with the most {by}."
    )
