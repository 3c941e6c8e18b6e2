"""Writing a run's page and table, unless those already there are still right."""

import contextlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from suite.atomic import replacing
from suite.fingerprint import code_digest, digest
from suite.reports.spreadsheet import csv_text
from suite.store import REPORT_FILE, TABLE_FILE, Store

if TYPE_CHECKING:
    import pandas as pd

_MEMO_FILE = ".report.json"


@dataclass(frozen=True)
class Summary:
    """A row for each cell, the verdict in plain sentences, and the path of the page.

    `leaders` and `cautions` stand in for the rows and the verdict where those are too long to read.
    """

    rows: list[dict[str, Any]]
    verdict: list[str]
    leaders: list[dict[str, str]]
    cautions: list[str]
    page: Path

    @cached_property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        nan = float("nan")
        return pd.DataFrame(
            [{key: nan if value is None else value for key, value in r.items()} for r in self.rows]
        )


def publish(store: Store, force: bool = False) -> Summary:
    """Write index.html and results.csv. With nothing new since the last time, nothing is drawn."""
    page, table, memo = (store.folder / name for name in (REPORT_FILE, TABLE_FILE, _MEMO_FILE))
    sources = _sources_digest(store)
    if not force:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            last = json.loads(memo.read_text(encoding="utf-8"))
            if last["sources"] == sources and last["written"] == [_stamp(page), _stamp(table)]:
                return Summary(**last["summary"], page=page)

    from suite.reports.overview import cautions, leaders
    from suite.reports.page import render
    from suite.reports.results import Results
    from suite.reports.rows import cell_rows
    from suite.reports.verdict import sentences

    results = Results(store)
    summary = Summary(
        cell_rows(results), sentences(results), leaders(results), cautions(results), page
    )
    _write(table, csv_text(summary.rows))
    _write(page, render(results))
    last = {"summary": {key: value for key, value in vars(summary).items() if key != "page"}}
    _write(memo, json.dumps(last | {"sources": sources, "written": [_stamp(page), _stamp(table)]}))
    return summary


def _sources_digest(store: Store) -> str:
    run = store.run()
    folders = [store.cell_folder(cell) for cell in run.cells if cell.key]
    folders += map(store.dataset_folder, sorted({cell.data for cell in run.cells if cell.data}))
    stored = [[_stamp(path) for path in sorted(folder.glob("*"))] for folder in folders]
    templates = sorted(Path(__file__).with_name("templates").iterdir())
    code = [code_digest(__name__), *(path.read_text(encoding="utf-8") for path in templates)]
    models = [store.model_path(cell) is None for cell in run.cells]
    return digest([repr(run), stored, models, code])


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def _write(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="replace", newline="")
