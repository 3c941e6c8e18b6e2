"""Cells and results, as tables for the terminal."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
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
_MOST_ROWS, _MOST_DATASETS = 100, 8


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
    """A small study gets a row for each cell that ran; a large one, a row for each data set."""
    console, results = plain_console(), summary.table
    ran = results[results["status"] != "skipped"]
    has_many_datasets = len(summary.leaders) > _MOST_DATASETS
    if has_many_datasets or len(ran) > _MOST_ROWS:
        tables = [_leaders_table(summary.leaders)]
    else:
        tables = [
            _results_table(str(name), rows) for name, rows in ran.groupby("dataset", sort=False)
        ]
    for table in tables:
        console.print()
        console.print(table)
    console.print()
    for sentence in summary.cautions if has_many_datasets else summary.verdict:
        console.print(sentence, soft_wrap=not console.is_terminal)
    for line in _problems(summary.rows):
        console.print(line, soft_wrap=True)
    console.print(f"\nReport: {summary.page}", soft_wrap=True)


def _leaders_table(rows: list[dict[str, str]]) -> Table:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    table = new_table(headings)
    for row in rows:
        table.add_row(*(row.get(heading, "") for heading in headings))
    return table


def _problems(rows: list[dict[str, Any]]) -> Iterator[Text]:
    """A line for each reason that cells, or their systematics, have no result."""
    places: dict[tuple[str, str], Counter[str]] = {}
    for row in rows:
        place = f"{row['dataset']} / {row['method']}" + " (GPU)" * (row["device"] == "gpu")
        if row["status"] != "ok":
            places.setdefault((row["status"], row["reason"]), Counter())[place] += 1
        elif row["systematics_status"] == "error":
            problem = "error", row["systematics_reason"]
            places.setdefault(problem, Counter())[f"the systematics of {place}"] += 1
    for (status, reason), counts in places.items():
        others = f" and {counts.total() - 1:,} more" * (counts.total() > 1)
        heading = status.replace("_", " ").capitalize()
        text = f"{heading} in {next(iter(counts))}{others}: {reason}".removesuffix(": ")
        yield Text(text, STATUS_STYLES.get(status, ""))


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
