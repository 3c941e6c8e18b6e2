"""Drawing one panel as compact SVG that can sit in the page beside hundreds of others."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import matplotlib.style
from markupsafe import Markup, escape
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from suite.reports.blocks import Panel
from suite.reports.palette import INK, MUTED

# Text stays text, in the reader's own font. It is laid out in a wider one, so nothing collides.
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "axes.titlesize": 10,
    "axes.titley": 1.0,
    "axes.facecolor": "none",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "path.simplify_threshold": 0.2,
}
_FONTS = "Helvetica,Arial,'Liberation Sans',sans-serif"
# Left, bottom, right and top. Panels keep these at least, so that neighbours line up.
_MARGINS = (46, 18, 12, 20)
# matplotlib drops lines beyond its canvas, so that has room on every side, and is cropped after.
_ROOM = 500

_TAG_RUN = re.compile(r"<(?:path|use|rect|image|text)\b[^>]*>")
_TIDYING = [
    (re.compile(r"^.*?<svg[^>]*>|<style.*?</style>|<!--.*?-->", re.DOTALL), ""),
    (re.compile(r'<g id="(method-\d+)"'), r'<g class="method \1"'),
    (re.compile(r'<g id="[^"]*"'), "<g"),
    (re.compile(r">\s*\n\s*<"), "><"),
    (re.compile(r"<g>(<(?:path[^>]*/|text[^>]*>[^<]*</text)>)</g>"), r"\1"),
]
_TAG_TIDYING = [
    (re.compile(r"font-family: '[^']*';? ?| transform=\"rotate\(-?0 [^)]*\)\"|xlink:"), ""),
    (re.compile(r'(?<=[ "])(-?\d+\.\d\d)\d+(?=[\s"])'), r"\1"),
    (re.compile(r"\s+L "), "L"),
    (re.compile(r"\s\s+|\n"), " "),
]


class _Renderer(RendererSVG):
    """Notes where text falls, which spares the second pass that a tight layout would take."""

    def __init__(self, width: float, height: float, output: io.StringIO) -> None:
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        super().__init__(width + 2 * _ROOM, height + 2 * _ROOM, output, metadata=metadata)
        left, bottom, right, top = _MARGINS
        least = Bbox.from_extents(-left, -bottom, width + right, height + top)
        self.boxes = [least.translated(_ROOM, _ROOM)]

    def draw_text(self, gc: Any, x: float, y: float, *args: Any, **kwargs: Any) -> None:
        super().draw_text(gc, x, y, *args, **kwargs)
        # Text well inside the axes cannot reach the margins.
        is_inside = (
            30 < x - _ROOM < self.width - 2 * _ROOM - 30
            and 12 < y - _ROOM < self.height - 2 * _ROOM - 4
        )
        if (text := kwargs.get("mtext")) is not None and not is_inside:
            self.boxes.append(text.get_window_extent(self).padded(2))


@contextmanager
def report_style() -> Iterator[None]:
    """The same figures whatever the user's own matplotlib settings, which are restored after."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The reader's browser has the glyphs that matplotlib's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def panel_svg(panel: Panel, number: int) -> Markup:
    """Call it within `report_style`. `number` keeps this panel's ids apart from the others'."""
    (width, height), output = panel.size, io.StringIO()
    mpl.rcParams["svg.hashsalt"] = str(number)
    renderer = _Renderer(width, height, output)
    across, up = renderer.width, renderer.height
    figure = Figure((across / 72, up / 72), dpi=72, frameon=False)
    panel.draw(figure.add_axes((_ROOM / across, _ROOM / up, width / across, height / up)))
    figure.draw(renderer)
    renderer.finalize()
    body = output.getvalue()
    for pattern, replacement in _TIDYING:
        body = pattern.sub(replacement, body)
    box = Bbox.union(renderer.boxes)
    return Markup(
        f'<svg viewBox="{box.x0:.0f} {up - box.y1:.0f} {box.width:.0f} {box.height:.0f}" '
        f'style="--width:{box.width:.0f}" role="img" aria-label="{escape(panel.name)}" '
        f'font-family="{_FONTS}" stroke-linejoin="round">{_TAG_RUN.sub(_tidy_tag, body)}'
    )


def _tidy_tag(tag: re.Match[str]) -> str:
    """Only tags are touched, never the text between them."""
    text = tag[0]
    for pattern, replacement in _TAG_TIDYING:
        text = pattern.sub(replacement, text)
    return text
