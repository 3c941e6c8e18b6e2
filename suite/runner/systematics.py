"""The stage after the cells: which of them need their systematics, and storing what is found."""

import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

from suite.atomic import replacing, scratch_beside
from suite.cell import Cell
from suite.errors import DataError
from suite.plan import Plan
from suite.result import Result
from suite.runner.isolation import Isolator
from suite.runner.observer import Observer
from suite.runner.protocol import SystematicsJob
from suite.sample import Sample
from suite.store import DamagedError, Store


def check_nuisances(plan: Plan, cells: list[Cell], sample: Sample, store: Store) -> None:
    """Match declared nuisances with the events, unless they have been evaluated as they are."""
    varied = [cell for cell in cells if cell.systematics]
    evaluated = {cell.systematics for cell in varied if store.systematics_folder(cell).is_dir()}
    for cell in {cell.systematics: cell for cell in varied}.values():
        if cell.systematics in evaluated or not plan.datasets[cell.dataset].use.nuisances:
            continue
        if sample.task != "binary":
            raise DataError(
                "`nuisances` act on the yields of a signal and a background, which a "
                f"{sample.task} task does not have. Remove them."
            )
        _source(plan, cell).check(sample)


def evaluate_systematics(
    plan: Plan, cells: list[Cell], store: Store, isolator: Isolator, observer: Observer
) -> None:
    """One job for each data set, so that all its methods and folds share each distorted copy."""
    by_dataset = defaultdict(list)
    for cell in cells:
        if cell.systematics and (result := store.result(cell)) and result.status == "ok":
            by_dataset[cell.dataset].append(cell)
    for name, finished in by_dataset.items():
        pending = {cell.key: cell for cell in _headline(finished) if not _is_done(cell, store)}
        if pending:
            began = time.monotonic()
            results = _run(plan, list(pending.values()), store, isolator, observer)
            observer.varied(name, results, time.monotonic() - began)


def _source(plan: Plan, cell: Cell) -> Any:
    """Not `plan.sources`: data sets that differ only in their nuisances share an entry there."""
    return plan.datasets[cell.dataset].source.with_events(cell.split.events_needed())


def _headline(cells: list[Cell]) -> list[Cell]:
    """Those that the report compares: at the largest size, and each method's most threads."""
    size = max(cell.size or 0 for cell in cells)
    largest = sorted((c for c in cells if (c.size or 0) == size), key=lambda cell: cell.threads)
    return list({(cell.method, cell.device, cell.fold): cell for cell in largest}.values())


def _is_done(cell: Cell, store: Store) -> bool:
    """A skip is final, as it follows from the model; a timeout is until the limit changes."""
    try:
        result = store.systematics_result(cell)
    except DamagedError:
        return False
    if result is None or result.status in ("error", "out_of_memory"):
        return False
    return result.status != "timeout" or result.time_limit_s == cell.time_limit_s


def _run(
    plan: Plan, cells: list[Cell], store: Store, isolator: Isolator, observer: Observer
) -> dict[str, Result]:
    first, results = cells[0], {}
    use, run_folder = plan.datasets[first.dataset].use, store.folder.absolute()
    with scratch_beside(run_folder / "systematics") as scratch:
        scratch.mkdir()
        job = SystematicsJob(
            cell=first,
            run_folder=run_folder,
            study_folder=plan.file.folder,
            scratch=scratch,
            cells=cells,
            source=_source(plan, first),
            significance=use.significance,
            n_joint=use.distortion_points,
        )
        observer.waiting(f"the systematics of {first.dataset}")
        whole = isolator.run(job, partial(observer.varying, first.dataset))
        for cell in cells:
            with replacing(store.systematics_folder(cell)) as folder:
                if whole.status == "ok":
                    (job.scratch / cell.key).rename(folder)
                else:
                    folder.mkdir()
                    store.write_result(folder, replace(whole, time_limit_s=cell.time_limit_s))
            result = store.systematics_result(cell) or whole
            if cell.method not in results or result.status != "ok":
                results[cell.method] = result
    return results
