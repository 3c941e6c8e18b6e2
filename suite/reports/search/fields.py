"""Places in a table that several sections fill alike."""

from suite.reports.blocks import Badge, Field
from suite.reports.measures import Value
from suite.reports.search.analysis import Contest, WorkingPoint
from suite.reports.wording import with_error

_ROUNDING = 1e-9


def method(point: WorkingPoint) -> Field:
    return Field(point.name, look=point.entry.look)


def measured(found: Value | None, places: int | None = None) -> Field:
    return Field(with_error(found, places), found.value) if found else Field("–")


def gain(found: Value | None) -> Field:
    """A baseline's gain over itself has no error."""
    return Field("1", 1.0) if found and found.error < _ROUNDING else measured(found, 2)


def percent(found: tuple[float, float], sign: str = "") -> Field:
    value = Value(100 * found[0], 100 * found[1])
    return Field(f"{with_error(value, 1, sign)}%", value.value)


def standing(point: WorkingPoint, contest: Contest) -> list[Badge]:
    if not point.is_reliable:
        hint = "B is below 1, or rests on fewer than 10 effective test events"
        return [Badge("too little background", "warning", hint)]
    if point is contest.ranked[0]:
        return [Badge("best", "good")]
    return [Badge("tie", "good", "With the best, within paired errors")] * (point in contest.tied)
