"""Bringing a run's folder up to date with a plan: check the data, then run what is missing."""

import contextlib
from dataclasses import replace
from pathlib import Path

from suite.atomic import replacing
from suite.cell import FIXED, Cell
from suite.errors import DataError, StoreError, UnavailableError, list_problems
from suite.plan import Plan
from suite.runner.isolation import Isolator, run_cell
from suite.runner.observer import Observer
from suite.runner.systematics import check_nuisances, evaluate_systematics
from suite.sample import BACKGROUND, SIGNAL, Dataset, Finding, Sample
from suite.split import Role
from suite.store import DamagedError, Run, Store
from suite.study import Significance


def execute(
    plan: Plan, store: Store, run: Run, observer: Observer, scheduler: str | None, fresh: bool
) -> None:
    """`run` describes the study; its cells are filled in here. `fresh` reruns finished cells."""
    with Isolator(list(dict.fromkeys(cell.kind for cell in plan.cells))) as isolator:
        if not scheduler and (fresh or not all(map(store.content_digest, plan.sources))):
            isolator.start()
        cells = _store_datasets(plan, store, observer)
        store.write_run(replace(run, cells=cells))
        store.drop_other_datasets(set(plan.sources))
        # Two names for one job share a key, and it runs once.
        pending = [*{c.key: c for c in cells if fresh or not _is_finished(c, store)}.values()]
        observer.planned(len(pending), len(cells))
        if scheduler and pending:
            from suite.runner.cluster import run_on_cluster

            run_on_cluster(scheduler, pending, store, plan.file.folder, observer)
        for cell in () if scheduler else pending:
            observer.started(cell)
            with replacing(store.cell_folder(cell)) as scratch:
                result = run_cell(isolator, cell, store.folder, plan.file.folder, scratch)
            observer.finished(cell, result)
        evaluate_systematics(plan, cells, store, isolator, observer)


def _store_datasets(plan: Plan, store: Store, observer: Observer) -> list[Cell]:
    """Load and check each data set that is not stored yet; give the plan's cells, with keys."""
    keyed, problems = list(plan.cells), []
    for key, source in plan.sources.items():
        places = [place for place, cell in enumerate(plan.cells) if cell.data == key]
        name = plan.cells[places[0]].dataset
        try:
            if store.content_digest(key) is None:
                observer.loading(name)
                store.write_dataset(key, _checked(source.load()))
            observer.loaded(name, dataset := store.dataset(key))
            content = str(store.content_digest(key))
            for place in places:
                settings = plan.datasets[keyed[place].dataset].use.significance
                keyed[place] = _with_goal(keyed[place], dataset.sample, settings).keyed(content)
            cells = [keyed[place] for place in places]
            new = [cell for cell in cells if not store.cell_folder(cell).is_dir()]
            _check_splits(dataset, new)
            _check_fixed_models(dataset, new, plan.file.folder)
            check_nuisances(plan, cells, dataset.sample, store)
        except (DataError, StoreError) as error:
            problems.append(f"{name}: {error}".replace("\n", "\n  "))
    if problems:
        raise DataError(list_problems("Nothing was trained", problems))
    return keyed


def _with_goal(cell: Cell, sample: Sample, settings: Significance) -> Cell:
    """Tell optimised cuts the yields, which balanced training weights hide, and the study's aim.

    A baseline that was optimised for another figure than its rivals' would flatter them.
    """
    if not cell.is_optimised_cuts or sample.task != "binary":
        return cell
    yields = {
        name: float(f"{sample.weight[sample.target == label].sum():.9g}")
        for name, label in (("signal_yield", SIGNAL), ("background_yield", BACKGROUND))
    }
    goal = {"min_effective_background": settings.min_effective_background}
    if settings.figure.endswith("with_sigma"):
        goal["background_uncertainty"] = settings.background_uncertainty
    return replace(cell, options=yields | goal | cell.options)


def _checked(dataset: Dataset) -> Dataset:
    from suite.datasets.check import check_dataset

    dataset = check_dataset(dataset)
    if any(finding.level == "error" for finding in dataset.findings):
        serious = [finding for finding in dataset.findings if finding.level != "note"]
        raise DataError(list_problems("the data check failed", [*map(_sentence, serious)]))
    return dataset


def _sentence(finding: Finding) -> str:
    return f"{finding.problem} {finding.remedy}".strip()


def _check_splits(dataset: Dataset, cells: list[Cell]) -> None:
    """A split that cannot work should stop the run now, not fail in every cell."""
    sample = dataset.sample
    # Later repeats differ from the first by chance alone.
    for split in {replace(cell.split, size=None) for cell in cells if cell.repeat == 0}:
        roles = split.roles(sample)
        where, remedy = "", "Add events, or change `split`."
        if split.folds:
            where = f" of fold {split.fold}"
            remedy = (
                f"The fold is the event id modulo {split.folds}: if the ids follow a pattern, such "
                'as all being even, give a formula such as fold = "floor(event / 2)".'
            )
        for role in (Role.TRAIN, Role.TEST):
            if not (roles == role).any():
                raise DataError(
                    f"no event is left for the {role.name.lower()} part{where}. {remedy}"
                )
        trained = sample.target[roles == Role.TRAIN]
        for index, name in enumerate(sample.class_names):
            if not (trained == index).any():
                raise DataError(f"the training part{where} has no {name} event. {remedy}")


def _check_fixed_models(dataset: Dataset, cells: list[Cell], study_folder: Path) -> None:
    for cell in {
        (cell.dataset, cell.method): cell for cell in cells if cell.kind == FIXED
    }.values():
        from suite.runner.fixed import open_fixed

        with contextlib.suppress(UnavailableError):  # the cell will be skipped, with this reason
            open_fixed(cell, dataset, study_folder)


def _is_finished(cell: Cell, store: Store) -> bool:
    """Errors and skips are tried again; so is a cell that hit a limit which has since changed."""
    try:
        result = store.result(cell)
    except DamagedError:
        return False
    if result is None:
        return False
    if result.status == "timeout":
        return result.time_limit_s == cell.time_limit_s
    if result.status == "out_of_memory":
        return result.memory_limit_mb == cell.memory_limit_mb
    return result.status == "ok"
