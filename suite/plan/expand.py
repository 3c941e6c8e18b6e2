"""Crossing a study's data sets, methods, sizes, devices, threads, repeats and folds."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.catalogue import MethodEntry
from suite.cell import FIXED, Cell
from suite.errors import StudyError, list_problems, suggest
from suite.fingerprint import code_digest, digest, seed_from
from suite.plan.code import code_version, systematics_version
from suite.plan.exclusions import excludes, unknown_names
from suite.plan.finding import StudyFile, StudyLike, find_study, parse_study
from suite.plan.naming import with_model_names
from suite.plan.resolve import (
    Problems,
    ResolvedDataset,
    allow_imports_from,
    checked_options,
    refuse_too_many,
    resolve_dataset,
    resolve_method,
)
from suite.sample import Source
from suite.split import SplitRule
from suite.study import DatasetUse, Study
from suite.threads import available_cores

Methods = list[tuple[str, str, MethodEntry]]  # family, label, entry


@dataclass(frozen=True)
class Plan:
    """A valid study, expanded. No event has been read yet, so the cells have no keys.

    Attributes:
        settings: What was changed from the study's file, by dotted key.
        datasets: By name.
        methods: The description of each family of methods.
        sources: By the key that cells hold as `data`.
        notes: What the user should know of how the study was understood.
    """

    file: StudyFile
    settings: Mapping[str, Any]
    study: Study
    datasets: dict[str, ResolvedDataset]
    methods: dict[str, str]
    sources: dict[str, Source]
    cells: list[Cell]
    notes: list[str]


def make_plan(
    study: StudyLike, threads: int | None = None, settings: Mapping[str, Any] | None = None
) -> Plan:
    """Check the whole study, then expand it. `threads` and `settings` override the study's own."""
    file, settings = find_study(study), settings or {}
    problems = Problems()

    def stop_at_problems() -> None:
        if problems:
            raise StudyError(list_problems(file.argument or "The study", problems))

    with problems.at(""):
        parsed = parse_study(file.content, settings)
    stop_at_problems()
    allow_imports_from(file.folder)
    datasets: dict[str, ResolvedDataset] = {}
    for name in parsed.datasets:
        with problems.at(f"datasets.{name}"):
            datasets |= resolve_dataset(name, parsed, file.folder)
    all_methods = _resolve_methods(parsed, DatasetUse(), file.folder, problems)
    stop_at_problems()

    with problems.at("the matrix"):
        refuse_too_many(sum(_count_cells(d.use, all_methods) for d in datasets.values()))
    stop_at_problems()
    cells: list[Cell] = []
    sources: dict[str, Source] = {}
    for name, dataset in datasets.items():
        methods = _methods_for(dataset, parsed, all_methods, file.folder, problems)
        with problems.at(f"datasets.{dataset.sweep}"):
            cells += _cross(name, dataset, methods, parsed, threads, sources)
    stop_at_problems()
    for index, exclusion in enumerate(parsed.exclude):
        problems.add(*(f"exclude[{index}].{text}" for text in unknown_names(exclusion, cells)))
    cells = [cell for cell in cells if not any(excludes(rule, cell) for rule in parsed.exclude)]
    if not cells:
        problems.add("exclude: no cell is left. Remove an exclusion.")
    stop_at_problems()

    families = {family: entry for family, _, entry in all_methods}
    return Plan(
        file=file,
        settings=settings,
        study=parsed,
        datasets=datasets,
        methods={family: entry.description for family, entry in families.items()},
        sources={cell.data: sources[cell.data] for cell in cells},
        # Repeats are outermost, so that a slow spell of the machine hits all methods alike.
        cells=sorted(with_model_names(cells), key=lambda cell: cell.repeat),
        notes=[f"{family}: {note}" for family, entry in families.items() for note in entry.notes],
    )


def _resolve_methods(study: Study, use: DatasetUse, folder: Path, problems: Problems) -> Methods:
    methods: Methods = []
    for family in use.methods or study.methods:
        with problems.at(f"methods.{family}"):
            points = resolve_method(family, study, use.options, folder)
            methods += [(family, label, entry) for label, entry in points.items()]
    return methods


def _methods_for(
    dataset: ResolvedDataset, study: Study, all_methods: Methods, folder: Path, problems: Problems
) -> Methods:
    use = dataset.use
    if not (use.methods or use.options):
        return all_methods
    known = [key for *_, entry in all_methods for key in checked_options(entry)]
    for key in use.options.keys() - set(known):
        place = f"datasets.{dataset.sweep}.options.{key}"
        problems.add(f"{place}: no method here has this option. {suggest(key, known)}")
    return _resolve_methods(study, use, folder, problems)


def _count_cells(use: DatasetUse, methods: Methods) -> int:
    n_methods = sum(not use.methods or family in use.methods for family, *_ in methods)
    axes = [len(use.sizes), len(use.threads), len(use.devices), use.folds, use.repeats]
    return n_methods * math.prod(length or 1 for length in axes)


def _cross(
    name: str,
    dataset: ResolvedDataset,
    methods: Methods,
    study: Study,
    threads: int | None,
    sources: dict[str, Source],
) -> Iterator[Cell]:
    """The cells of one data set. Their sources are added to `sources`."""
    use = dataset.use
    # A data set that compares thread counts keeps its own.
    thread_counts = [threads] if threads and len(use.threads) < 2 else use.threads
    code = {kind: code_version(kind) for kind in {entry.kind for *_, entry in methods}}
    for repeat, split in _splits(use, study.seed):
        source = dataset.source.with_events(split.events_needed())
        # A stored data set holds what the check found, and its marks on duplicates.
        data = digest([source.identity(), code_digest("suite.datasets.check")])
        sources[data] = source
        # Further repeats would multiply the cost, and say nothing new about the nuisances.
        is_varied = repeat == 0 and dataset.has_systematics
        systematics = systematics_version(source, data, use) if is_varied else ""
        for family, label, entry in methods:
            seed = seed_from("method", study.seed, repeat, split.fold)
            options = {"random_state": seed, **entry.options}
            if entry.kind == FIXED and options.get("selection") == "":
                options["selection"] = _own_hand_cuts(dataset, family)
            n_jobs = options.pop("n_jobs", None) or 0
            counts = [n_jobs] if n_jobs > 0 else thread_counts or [available_cores()]
            for device, count in dict.fromkeys(itertools.product(use.devices, counts)):
                yield Cell(
                    dataset=name,
                    method=label,
                    family=family,
                    kind=entry.kind,
                    options=options,
                    split=split,
                    device=device,
                    threads=count,
                    repeat=repeat,
                    time_limit_s=study.limits.time_s,
                    memory_limit_mb=study.limits.memory_mb,
                    # A fixed model may read spectators, which the events' digest leaves out.
                    code=code[entry.kind] + data * (entry.kind == FIXED),
                    data=data,
                    batch_sizes=use.batch_sizes,
                    diagnostics=use.diagnostics,
                    sweep=dataset.sweep,
                    point=dataset.point,
                    systematics=systematics,
                )


def _own_hand_cuts(dataset: ResolvedDataset, method: str) -> str:
    if not dataset.hand_cuts:
        raise StudyError(
            f'{method} has no cuts for this data set. Give it selection = "x > 0 && ...", in its '
            "own table or in the data set's `options`."
        )
    return dataset.hand_cuts


def _splits(use: DatasetUse, study_seed: int) -> Iterator[tuple[int, SplitRule]]:
    sizes: list[int | None] = [*dict.fromkeys(use.sizes)] or [None]
    folds: list[int | None] = [*range(use.folds or 0)] or [None]
    for repeat, size, fold in itertools.product(range(use.repeats), sizes, folds):
        seed = seed_from("split", study_seed, repeat)
        parts = use.split.model_dump()
        yield repeat, SplitRule(seed, **parts, size=size, fold=fold, folds=use.folds)
