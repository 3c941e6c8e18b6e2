"""What all figures share: labels that stay text, plain ticks, and each method's look."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from matplotlib.transforms import offset_copy

from suite.reports.entry import Entry
from suite.reports.palette import BACKGROUND_COLOUR, COLOURS, INK, SIGNAL_COLOUR
from suite.sample import Task

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")


def plain(text: str, most: int = 40) -> str:
    """A user's text, shortened in the middle if need be, and safe from matplotlib's `$…$`."""
    if len(text) > most:
        text = f"{text[: most // 2 - 1]}…{text[-(most // 2) :]}"
    return _CONTROL_CHARACTERS.sub(" ", text).replace("$", r"\$")


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots()[1]


def title(ax: Axes, text: str, most: int = 34) -> None:
    ax.set_title(plain(text, most), loc="left", fontweight="bold")


def class_colours(task: Task, n_classes: int) -> list[str]:
    if task == "binary":
        return [BACKGROUND_COLOUR, SIGNAL_COLOUR]
    return [COLOURS[number % len(COLOURS)] for number in range(n_classes)]


def line_style(entry: Entry) -> dict[str, Any]:
    look = entry.look
    dashes = (0, look.dashes) if look.dashes else "-"
    return {"color": look.colour, "linestyle": dashes, "gid": f"method-{look.number}"}


def marker_style(entry: Entry) -> dict[str, Any]:
    return line_style(entry) | {"marker": entry.look.marker, "linestyle": "none"}


def key(
    ax: Axes, lines: Sequence[tuple[str, str]], right: bool = True, below: bool = False
) -> None:
    """Coloured (text, colour) lines in a corner: a legend at a fraction of its cost."""
    for place, (text, colour) in enumerate(lines[::-1] if below else lines):
        shift = (4 + 10 * place) * (1 if below else -1)
        where = offset_copy(ax.transAxes, ax.figure, -2 if right else 6, shift, "points")  # type: ignore[arg-type]
        align: dict[str, Any] = {
            "ha": "right" if right else "left",
            "va": "bottom" if below else "top",
        }
        ax.text(
            right, not below, plain(text, 48), color=colour, size="small", transform=where, **align
        )


def legend_below(ax: Axes, handles: list[Any], labels: list[str]) -> None:
    """Under the axes, where it hides no curve however many there are."""
    longest = max(map(len, labels), default=0)
    legend = ax.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, -24, -30, "points"),  # type: ignore[arg-type]
        ncols=3 if longest <= 19 else 2 if longest <= 34 else 1,
        frameon=False,
        fontsize=8.5,
        handlelength=2.6,
        columnspacing=1.0,
        labelspacing=0.35,
    )
    for handle, sample, text in zip(handles, legend.get_lines(), legend.get_texts(), strict=True):
        sample.set_gid(handle.get_gid())
        text.set_gid(handle.get_gid())


def power_of_ten(value: float) -> str:
    exponent = round(np.log10(value))
    if 1e-3 <= value < 1e5 or not np.isclose(value, 10.0**exponent, atol=0):
        return f"{value:,.0f}" if value >= 1000 else f"{value:g}"
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def log_axis(
    ax: Axes, which: str, low: float, high: float, label: Callable[[float], str] = power_of_ten
) -> None:
    """A logarithmic axis with few ticks, labelled without mathtext, which is slow."""
    ax.set(**{f"{which}scale": "log"})
    ax.set(**{f"{which}lim": (low, high)})
    decades = np.log10(high / low)
    powers = np.arange(np.floor(np.log10(low)), np.log10(high) + 1, 1 + decades // 6.5)
    steps = [1] if decades > 2.2 else [1, 3] if decades > 1.3 else [1, 2, 5]
    ticks = np.outer(10.0**powers, steps).ravel()
    label_ticks(getattr(ax, f"{which}axis"), ticks[(ticks >= low) & (ticks <= high)], label)


def label_ticks(axis: Axis, ticks: Any, label: Callable[[float], str]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_major_formatter(FuncFormatter(lambda value, _: label(value)))
    axis.set_minor_locator(NullLocator())


def name_rows(ax: Axes, names: Sequence[str], most: int = 28) -> None:
    """Name the rows y = 0, 1, ... from the top. Texts cost a fraction of what ticks do."""
    ax.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    where = offset_copy(ax.get_yaxis_transform(), ax.figure, -5, 0, "points")  # type: ignore[arg-type]
    for row, name in enumerate(names):
        ax.text(0, row, plain(name, most), ha="right", va="center_baseline", transform=where)


def name_columns(ax: Axes, names: Sequence[str], slanted: bool, first: float = 0) -> None:
    ax.set_xticks([])
    where = offset_copy(ax.get_xaxis_transform(), ax.figure, 0, -5, "points")  # type: ignore[arg-type]
    style: dict[str, Any] = {"ha": "center", "va": "top"}
    if slanted:
        style = {"ha": "right", "va": "center", "rotation": 50, "rotation_mode": "anchor"}
    for column, name in enumerate(names):
        ax.text(first + column, 0, plain(name, 24), transform=where, **style)


def error_bars(ax: Axes, x: Any, y: Any, error: Any, colour: str, marker: str = "o") -> None:
    """Points with vertical bars, as two artists in all."""
    gaps = np.full(len(x), np.nan)
    bars = np.c_[x, x, gaps].ravel(), np.c_[y - error, y + error, gaps].ravel()
    ax.plot(*bars, color=colour, linewidth=0.7)
    ax.plot(x, y, marker, color=colour, markersize=2.8, markeredgewidth=0)


def heat_map(
    ax: Axes,
    values: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    colours: str,
    limits: tuple[float, float],
    printed: np.ndarray | None = None,
) -> None:
    """A named table of colours. `printed` holds the text for each place, if any."""
    image = ax.imshow(values, colours, vmin=limits[0], vmax=limits[1], aspect="auto")
    image.set_interpolation("none")
    name_rows(ax, rows)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    name_columns(ax, columns, slanted=max(map(len, columns)) * len(columns) > 36)
    ax.spines[:].set_visible(False)
    if printed is None:
        return
    brightness = image.to_rgba(values)[..., :3] @ [0.3, 0.59, 0.11]
    for row, column in np.argwhere(printed != ""):
        dark = brightness[row, column] < 0.5 and np.isfinite(values[row, column])
        style: dict[str, Any] = {"color": "white" if dark else INK, "size": "small"}
        ax.text(column, row, printed[row, column], ha="center", va="center_baseline", **style)
