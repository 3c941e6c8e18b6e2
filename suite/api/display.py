"""How our objects look in a notebook. All text is escaped."""

from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

_MOST_ROWS = 60
_AXES = ["dataset", "method", "device", "size", "threads", "repeat", "fold", "status"]
_FIGURES = ["auc", "auc_error", "log_loss", "rmse", "standing", "fit_s", "score_s", "peak_mb"]


def card(heading: str, paragraphs: Iterable[str] = (), table: pd.DataFrame | None = None) -> str:
    body = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
    if table is not None:
        body += table.to_html(
            index=False, border=0, na_rep="", float_format=_number, max_rows=_MOST_ROWS
        )
    # The classes keep Jupyter from reading Sum$(a) + Sum$(b) as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(heading)}</b></p>{body}</div>'


def _number(value: float) -> str:
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.4f}" if 1e-3 <= abs(value) < 1 else f"{value:.{4 if abs(value) >= 1 else 2}g}"


class ResultTable(pd.DataFrame):
    """A run's results, shown with their verdict. Whatever is made from it is a plain DataFrame."""

    @property
    def _constructor(self) -> Any:
        return pd.DataFrame

    def _repr_html_(self) -> str:
        if not {*_AXES, *_FIGURES, "reason"} <= set(self.columns):  # changed in place
            return pd.DataFrame(self)._repr_html_()
        names = [name for name in _AXES if name == "method" or self[name].nunique() > 1]
        figures = [name for name in [*_FIGURES, "reason"] if any(self[name].dropna())]
        page = Path(self.attrs["report"])
        link = f'<a href="{quote(page.as_posix())}" target="_blank">{escape(str(page))}</a>'
        return (
            card("Verdict", self.attrs["verdict"], self[names + figures])
            + f"<p>These are some of {len(self.columns)} columns. The full report is {link}.</p>"
        )
