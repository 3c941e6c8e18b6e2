"""Cells and results, as tables for the terminal."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich import box
from rich.table import Table
from rich.text import Text

from suite.api.progress import STATUS_STYLES, plain_console
from suite.plan import Plan

if TYPE_CHECKING:
    from suite.reports import Summary

_AXES = ("size", "device", "threads", "repeat", "fold")
_QUALITIES = {"auc": "AUC", "log_loss": "log loss", "rmse": "RMSE"}
_COSTS = {"fit_s": "fit s", "score_s": "score s", "peak_mb": "peak MB"}
_MOST_ROWS = 150


def new_table(texts: Iterable[str], numbers: Iterable[str] = (), title: str = "") -> Table:
    table = Table(
        title=Text(title, "bold") if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
    )
    for heading in texts:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", no_wrap=True)
    return table


def print_cells(plan: Plan) -> None:
    axes = [axis for axis in _AXES if any(getattr(c, axis) is not None for c in plan.cells)]
    rows = [["dataset", "method", *axes]]
    rows += [[c.dataset, c.method, *(_plain(getattr(c, a)) for a in axes)] for c in plan.cells]
    # rich would take a minute to lay out the largest study.
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(*plan.notes, f"{len(plan.cells)} cells. The study is valid.", sep="\n")


def print_summary(summary: "Summary") -> None:
    console, results = plain_console(), summary.table
    if len(results) > _MOST_ROWS:
        counts = results["status"].value_counts()
        console.print(", ".join(f"{count} {status}" for status, count in counts.items()))
    else:
        for dataset, rows in results.groupby("dataset", sort=False):
            console.print()
            console.print(_results_table(str(dataset), rows))
    console.print()
    for sentence in summary.verdict:
        console.print(sentence, soft_wrap=not console.is_terminal)
    failed = results[results["status"] == "error"]
    for row in failed.drop_duplicates(["method", "reason"]).itertuples():
        message = Text(f"Error in {row.dataset} / {row.method}: {row.reason}", "red")
        console.print(message, soft_wrap=True)
    console.print(f"\nReport: {summary.page}", soft_wrap=True)


def _results_table(dataset: str, rows: Any) -> Table:
    axes = [axis for axis in _AXES if rows[axis].nunique() > 1]
    qualities = [key for key in _QUALITIES if key in rows and rows[key].notna().any()][:1]
    headings = [*(_QUALITIES[key] for key in qualities), *_COSTS.values()]
    table = new_table(["method", *axes, "status"], headings, dataset)
    for row in rows.to_dict("records"):
        status = row["status"] + " (disturbed)" * (row.get("disturbed") is True)
        table.add_row(
            str(row["method"]),
            *(_plain(row[axis]) for axis in axes),
            Text(status, STATUS_STYLES.get(row["status"], "")),
            *(_with_error(row[key], row.get(f"{key}_error")) for key in qualities),
            *(_rounded(row[key]) for key in _COSTS),
        )
    return table


def _is_absent(value: Any) -> bool:
    return not isinstance(value, str | int | float) or value != value


def _plain(value: Any) -> str:
    return "" if _is_absent(value) else str(int(value) if isinstance(value, float) else value)


def _rounded(value: Any) -> str:
    return "" if _is_absent(value) else f"{value:,.0f}" if value >= 100 else f"{value:.2g}"


def _with_error(value: Any, error: Any) -> str:
    if _is_absent(value):
        return ""
    if _is_absent(error) or error <= 0:
        return f"{value:.4f}"
    decimals = min(8, max(0, 1 - math.floor(math.log10(error))))
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"
