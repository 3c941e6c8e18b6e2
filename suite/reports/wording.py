"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Sequence

from suite.reports.measures import Value

STATUS_WORDS = {
    "ok": "undefined",
    "skipped": "skipped",
    "timeout": "timeout",
    "out_of_memory": "out of memory",
    "error": "error",
    "not_run": "not run",
    "damaged": "damaged",
}


def decimals(error: float) -> int:
    """The decimal places that show an error to two figures, or to one if it starts with 4 to 9."""
    return max(0, -math.floor(math.log10(error / 3.95))) if 1e-12 < error < math.inf else 4


def fixed(value: float, places: int, sign: str = "") -> str:
    return f"{round(value, places) + 0.0:{sign}.{places}f}".replace("-", "−")


def with_error(found: Value, places: int | None = None, sign: str = "") -> str:
    places = decimals(found.error) if places is None else places
    return f"{fixed(found.value, places, sign)} ± {fixed(found.error, places)}"


def number(value: float) -> str:
    """Three figures, or a whole number with its thousands marked."""
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e10 else f"{value:.3g}").replace("-", "−", 1)


def seconds(value: float) -> str:
    for unit, size, limit in (("ms", 1e-3, 0.9995), ("s", 1, 180), ("min", 60, 7200)):
        if value < limit:
            rounded = float(f"{value / size:.2g}") if value < 0.01 else value / size
            return f"{number(rounded)}\N{NO-BREAK SPACE}{unit}"
    return f"{number(value / 3600)} h"


def megabytes(value: float) -> str:
    if value >= 1000:
        return f"{number(value / 1000)} GB"
    return f"{value:.0f} MB" if value >= 10 else f"{value:.1f} MB"


def p_value(value: float) -> str:
    return "< 0.001" if value < 0.001 else f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def listed(names: Sequence[str], most: int = 8) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
