"""The look that each method keeps throughout a report."""

from collections.abc import Iterable
from dataclasses import dataclass

from suite.cell import Cell

SIGNAL_COLOUR, BACKGROUND_COLOUR = "#0072B2", "#D55E00"
INK, MUTED, FAINT = "#1c2330", "#667085", "#e4e7ec"

# Okabe and Ito's colours, then Paul Tol's: both sets are made for colour-blind readers. No set of
# sixteen is safe by colour alone, so the dashes and markers differ too.
COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255"),
    *("#999933", "#44AA99", "#AA4499", "#117733", "#CC6677", "#6699CC", "#997700", "#777777"),
)
_DASHES = ((), (5, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2))
_MARKERS = "osD^vPX<>ph"


@dataclass(frozen=True)
class Look:
    number: int
    colour: str
    dashes: tuple[float, ...]
    marker: str


def looks(cells: Iterable[Cell]) -> dict[tuple[str, str], Look]:
    """A look for each (method, device). The points of a grid get colours while there are enough."""
    families = {(cell.method, cell.device): cell.family for cell in cells}
    methods = list(dict.fromkeys(method for method, _ in families))
    names = list(dict.fromkeys(families.values()))
    by_family = len(methods) > len(COLOURS) and len(names) > 3
    found: dict[tuple[str, str], Look] = {}
    uses: dict[int, int] = {}
    for number, ((method, device), family) in enumerate(families.items()):
        place = names.index(family) if by_family else methods.index(method)
        colour = place % len(COLOURS)
        variant = uses[colour] = uses.get(colour, -1) + 1
        dashes = _DASHES[(colour // 6 + variant) % len(_DASHES)]
        marker = _MARKERS[(colour + variant) % len(_MARKERS)]
        found[method, device] = Look(number, COLOURS[colour], dashes, marker)
    return found
