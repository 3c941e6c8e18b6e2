"""Crossing a study's data sets, methods, sizes, devices, threads, repeats and folds."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from suite.catalogue import MethodEntry
from suite.cell import Cell
from suite.errors import StudyError, list_problems, suggest
from suite.fingerprint import digest, seed_from
from suite.plan.code import code_version
from suite.plan.resolve import (
    Problems,
    ResolvedDataset,
    StudyFile,
    StudyLike,
    allow_imports_from,
    find_study,
    refuse_too_many,
    resolve_dataset,
    resolve_method,
)
from suite.sample import Source
from suite.split import SplitRule
from suite.study import Exclusion, Study
from suite.threads import available_cores

Methods = dict[str, dict[str, MethodEntry]]  # by family, then by point of the grid


@dataclass(frozen=True)
class Plan:
    """A valid study, expanded. No event has been read yet, so the cells have no keys.

    Attributes:
        datasets, methods: The description of each data set and each family of methods.
        sources: By the key that cells hold as `data`.
        notes: What the user should know of how the study was understood.
    """

    file: StudyFile
    study: Study
    datasets: dict[str, str]
    methods: dict[str, str]
    sources: dict[str, Source]
    cells: list[Cell]
    notes: list[str]


def make_plan(study: StudyLike, threads: int | None = None) -> Plan:
    """Check the whole study, then expand it. `threads` overrides the study's own."""
    file = find_study(study)
    problems = Problems()

    def stop_at_problems() -> None:
        if problems:
            raise StudyError(list_problems(file.argument or "The study", problems))

    with problems.at(""):
        parsed = Study.parse(file.content)
    stop_at_problems()
    allow_imports_from(file.folder)
    datasets: dict[str, ResolvedDataset] = {}
    methods: Methods = {}
    for name in parsed.datasets:
        with problems.at(f"datasets.{name}"):
            datasets[name] = resolve_dataset(name, parsed, file.folder)
    for name in parsed.methods:
        with problems.at(f"methods.{name}"):
            methods[name] = resolve_method(name, parsed)
    stop_at_problems()

    thread_counts = [threads] if threads else parsed.threads or [available_cores()]
    with problems.at("the matrix"):
        refuse_too_many(_count_cells(parsed, datasets, methods) * len(thread_counts))
    stop_at_problems()
    sources: dict[str, Source] = {}
    with problems.at("sizes"):
        cells = list(_cross(parsed, datasets, methods, thread_counts, sources))
    stop_at_problems()
    for index, exclusion in enumerate(parsed.exclude):
        problems.add(*(f"exclude[{index}].{text}" for text in _unknown_names(exclusion, cells)))
    cells = [c for c in cells if not any(_excludes(rule, c) for rule in parsed.exclude)]
    if not cells:
        problems.add("exclude: no cell is left. Remove an exclusion.")
    stop_at_problems()

    firsts = {name: next(iter(points.values())) for name, points in methods.items()}
    return Plan(
        file=file,
        study=parsed,
        datasets={name: dataset.description for name, dataset in datasets.items()},
        methods={name: entry.description for name, entry in firsts.items()},
        sources={cell.data: sources[cell.data] for cell in cells},
        cells=cells,
        notes=[f"{name}: {note}" for name, entry in firsts.items() for note in entry.notes],
    )


def _count_cells(study: Study, datasets: dict[str, ResolvedDataset], methods: Methods) -> int:
    splits = sum((len(d.sampling.sizes) or 1) * (d.sampling.folds or 1) for d in datasets.values())
    return splits * study.repeats * len(study.devices) * sum(map(len, methods.values()))


def _cross(
    study: Study,
    datasets: dict[str, ResolvedDataset],
    methods: Methods,
    thread_counts: list[int],
    sources: dict[str, Source],
) -> Iterator[Cell]:
    """Repeats are outermost, so that a slow spell of the machine hits all methods alike."""
    entries = [(family, *point) for family, points in methods.items() for point in points.items()]
    code = {kind: code_version(kind) for kind in {entry.kind for *_, entry in entries}}
    for repeat, (name, dataset) in itertools.product(range(study.repeats), datasets.items()):
        for split in _splits(dataset, seed_from("split", study.seed, repeat)):
            source = dataset.source.with_events(split.events_needed())
            data = digest(source.identity())
            sources[data] = source
            seed = seed_from("method", study.seed, repeat, split.fold)
            for family, label, entry in entries:
                options = {"random_state": seed, **entry.options}
                own_threads = options.pop("n_jobs", None) or 0
                counts = [own_threads] if own_threads > 0 else thread_counts
                for device, threads in dict.fromkeys(itertools.product(study.devices, counts)):
                    yield Cell(
                        dataset=name,
                        method=label,
                        family=family,
                        kind=entry.kind,
                        options=options,
                        split=split,
                        device=device,
                        threads=threads,
                        repeat=repeat,
                        time_limit_s=study.limits.time_s,
                        memory_limit_mb=study.limits.memory_mb,
                        code=code[entry.kind],
                        data=data,
                    )


def _splits(dataset: ResolvedDataset, seed: int) -> Iterator[SplitRule]:
    sampling = dataset.sampling
    for size in dict.fromkeys(sampling.sizes) or [None]:
        for fold in range(sampling.folds) if sampling.folds else [None]:
            yield SplitRule(
                seed, **sampling.split.model_dump(), size=size, fold=fold, folds=sampling.folds
            )


def _matches(pattern: str, name: str) -> bool:
    """Only `*` is special: the label of a grid point may hold brackets."""
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) is not None


def _excludes(rule: Exclusion, cell: Cell) -> bool:
    def named(patterns: list[str], *names: str) -> bool:
        return not patterns or any(_matches(p, name) for p in patterns for name in names)

    return (
        named(rule.dataset, cell.dataset)
        and named(rule.method, cell.family, cell.method)
        and (not rule.device or cell.device in rule.device)
        and (not rule.size or cell.size in rule.size)
        and (not rule.threads or cell.threads in rule.threads)
    )


def _unknown_names(rule: Exclusion, cells: list[Cell]) -> Iterator[str]:
    known = {
        "dataset": dict.fromkeys(cell.dataset for cell in cells),
        "method": dict.fromkeys(name for cell in cells for name in (cell.family, cell.method)),
        "size": dict.fromkeys(str(cell.size) for cell in cells if cell.size),
    }
    for key, names in known.items():
        for pattern in map(str, getattr(rule, key)):
            if not any(_matches(pattern, name) for name in names):
                yield f"{key}: {pattern!r} matches nothing in this study. {suggest(pattern, names)}"
