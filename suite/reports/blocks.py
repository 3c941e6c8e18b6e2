"""What a section of the report is made of. All text is plain, and is escaped by the page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from suite.reports.palette import Look

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The width and height of a panel's axes, in points.
SMALL, LARGE = (176.0, 120.0), (340.0, 240.0)


@dataclass(frozen=True)
class Panel:
    """One plot, which can be saved under its `name`."""

    name: str
    draw: Callable[["Axes"], Any]
    size: tuple[float, float] = SMALL


@dataclass(frozen=True)
class Figure:
    title: str
    how_to_read: str
    panels: Sequence[Panel]
    note: str = ""


@dataclass(frozen=True)
class Badge:
    """`tone` is "good", "note", "warning" or "error"."""

    text: str
    tone: str = "note"
    hint: str = ""


@dataclass(frozen=True)
class Field:
    """One place in a table. `order` is what it sorts by, if not its text."""

    text: str = ""
    order: float | None = None
    below: str = ""
    look: Look | None = None
    badges: Sequence[Badge] = ()
    span: int = 1


@dataclass(frozen=True)
class Column:
    title: str
    hint: str = ""
    numeric: bool = True


@dataclass(frozen=True)
class Table:
    """Rows come in named groups, and are sorted within them."""

    title: str
    columns: Sequence[Column]
    groups: dict[str, list[list[Field]]]
    how_to_read: str = ""


@dataclass(frozen=True)
class Notes:
    title: str
    items: Sequence[tuple[Badge, str]] = field(default_factory=list)


@dataclass(frozen=True)
class Listing:
    title: str
    text: str
    folded: bool = False


Block = Figure | Table | Notes | Listing
