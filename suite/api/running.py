"""Running a study, and rebuilding its report."""

import json
import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from suite.api.progress import Progress
from suite.api.tmva_trees import write_tmva_trees
from suite.errors import StudyError
from suite.plan import Plan, make_plan
from suite.plan.finding import StudyLike
from suite.reports import publish
from suite.runner.collecting import collect_models
from suite.runner.execute import execute
from suite.store import Run, Store

if TYPE_CHECKING:
    import pandas as pd

    from suite.reports import Summary


def run(
    study: StudyLike,
    out: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    settings: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    fresh: bool = False,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Do what `suite run` does, and give the results: one row a cell, as in `results.csv`.

    Args:
        study: A catalogue name, a TOML file, or such a file's content as a dict.
        out: The run's folder; by default `runs/NAME`.
        threads: Threads for each cell, in place of the study's.
        settings: Values in place of the study's, by dotted key, as {"limits.time_s": 60}.
        scheduler: The address of a Dask scheduler, to run the cells on its workers.
        fresh: Rerun the cells that are already finished, too.
        quiet: Show no progress.

    The table's `attrs` hold the "verdict" and the path of the "report".
    """
    if threads is not None and threads < 1:
        raise StudyError(f"threads is {threads}. Give 1 or more.")
    plan = make_plan(study, threads, settings)
    return _as_table(run_plan(plan, out, scheduler, fresh, quiet))


def report(folder: str | os.PathLike[str]) -> "pd.DataFrame":
    """Rebuild a run's report from its stored scores, without training; give its results."""
    return _as_table(rebuild(Path(folder)))


def run_plan(
    plan: Plan,
    out: str | os.PathLike[str] | None,
    scheduler: str | None,
    fresh: bool,
    quiet: bool = False,
) -> "Summary":
    store = Store(Path("runs", plan.file.name) if out is None else Path(out))
    with store.locked(), Progress(plan, quiet) as progress:
        execute(plan, store, _describe(plan), progress, scheduler, fresh)
        progress.waiting("the report")
        collect_models(store)
        if plan.study.trees:
            write_tmva_trees(store)
        return publish(store)


def rebuild(folder: Path) -> "Summary":
    store = Store(folder)
    store.run()  # says what is wrong with a folder that holds no run, before the lock creates it
    with store.locked():
        collect_models(store)
        return publish(store, force=True)


def _describe(plan: Plan) -> Run:
    file, threads = plan.file, {cell.threads for cell in plan.cells}
    # A report gets shared, so it holds the study's file name and not the way to it.
    command = f"suite run {shlex.quote(Path(file.argument).name)}" if file.argument else ""
    for key, value in plan.settings.items() if command else ():
        command += f" --set {shlex.quote(f'{key}={json.dumps(value, default=str)}')}"
    if command and len(threads) == 1:
        command += f" --threads {threads.pop()}"
    return Run(
        name=file.name,
        title=plan.study.title,
        description=plan.study.description,
        study=file.text,
        command=command,
        datasets={name: dataset.use.description for name, dataset in plan.datasets.items()},
        methods=plan.methods,
        significance={name: d.use.significance.model_dump() for name, d in plan.datasets.items()},
        searches=[name for name, dataset in plan.datasets.items() if dataset.is_search],
    )


def _as_table(summary: "Summary") -> "pd.DataFrame":
    from suite.api.display import ResultTable  # imports pandas, which the command does without

    table = ResultTable(summary.table)
    table.attrs.update(verdict=summary.verdict, report=str(summary.page))
    return table
