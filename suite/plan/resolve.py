"""Resolving each of a study's entries against the catalogue."""

import contextlib
import hashlib
import itertools
import json
import math
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.atomic import replacing
from suite.catalogue import MethodEntry, dataset_entry, method_entry
from suite.cell import FIXED, HAND_CUTS
from suite.datasets import open_source
from suite.distortion import Distortable
from suite.errors import StoreError, StudyError, SuiteError, suggest
from suite.fingerprint import CACHE_FOLDER, digest
from suite.methods.registry import KINDS
from suite.plan.code import code_version
from suite.plan.finding import with_value
from suite.sample import Source
from suite.study import Axes, DatasetUse, FixedModel, HandCuts, Study
from suite.validation import InvalidKeysError

MOST_CELLS = 20_000

Point = dict[str, Any]


class Problems(list[str]):
    """Gathers what is wrong with a study, so that the user hears of it all at once."""

    @contextlib.contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            yield
        except InvalidKeysError as error:
            self.add(*(f"{f'{place}.{key}'.strip('.')}: {text}" for key, text in error.problems))
        except SuiteError as error:
            self.add(f"{place}: {error}")

    def add(self, *problems: str) -> None:
        self.extend(problem for problem in problems if problem not in self)


@dataclass(frozen=True)
class ResolvedDataset:
    """One point of the grid of the study's entry `sweep`.

    Attributes:
        hand_cuts: The cut analysis that its generator brings, if any.
        is_search: Whether the study wrote a `significance` table for it.
    """

    sweep: str
    point: Point
    source: Source
    use: DatasetUse
    hand_cuts: str
    is_search: bool

    @property
    def has_systematics(self) -> bool:
        wanted, source = self.use.systematics, self.source
        return wanted and isinstance(source, Distortable) and bool(source.nuisances())


def resolve_dataset(name: str, study: Study, folder: Path) -> dict[str, ResolvedDataset]:
    """The data set at each point of its grid, by label."""
    resolved = {}
    for label, point, own_table in _grid(name, study.datasets[name]):
        table, base_folder = dataset_entry(name, own_table, folder)
        inherited = {key: getattr(study, key) for key in Axes.model_fields}
        is_search = "significance" in {*table, *study.model_fields_set}
        use = DatasetUse.parse(
            inherited | {key: table.pop(key) for key in DatasetUse.model_fields if key in table}
        )
        if use.folds and (use.split.train or use.split.test):
            problem = "folds decide which events train and test. Remove `train` and `test`."
            raise InvalidKeysError([("split", problem)])
        if unknown := [method for method in use.methods if method not in study.methods]:
            problem = f"{unknown[0]!r} is not in this study. {suggest(unknown[0], study.methods)}"
            raise InvalidKeysError([("methods", problem)])
        correlations = table.pop("correlations", []) if use.nuisances else []
        source = _open(table, base_folder)
        if study.scale != 1:
            use = use.model_copy(update={"sizes": [_scaled(n, study, use) for n in use.sizes]})
            if "generator" in table:
                events = _scaled(source.events, study, use)  # type: ignore[attr-defined]
                source = _open(table | {"events": events}, base_folder)
        hand_cuts = source.hand_cuts() if hasattr(source, "hand_cuts") else ""
        if use.nuisances:
            from suite.datasets.nuisances import with_nuisances

            keys = {"nuisances": use.nuisances, "correlations": correlations}
            source = with_nuisances(
                source, keys, folder if "nuisances" in own_table else base_folder
            )
        resolved[label] = ResolvedDataset(name, point, source, use, hand_cuts, is_search)
    return resolved


def _open(table: Mapping[str, Any], folder: Path) -> Source:
    try:
        return open_source(table, folder)
    except InvalidKeysError as error:
        raise _with_hints(error, ["grid", *DatasetUse.model_fields]) from None


def _scaled(events: int, study: Study, use: DatasetUse) -> int:
    return max(round(events * study.scale), min(events, use.min_events))


def resolve_method(
    name: str, study: Study, shared: Mapping[str, Any], folder: Path
) -> dict[str, MethodEntry]:
    """The method at each point of its grid, by label.

    It takes those of a data set's `shared` options that it has, unless its entry sets them.
    """
    resolved = {}
    for label, _, table in _grid(name, study.methods[name]):
        if "device" in table:
            raise InvalidKeysError([("device", 'set it for the study, as in devices = ["gpu"].')])
        if "weights" in table:
            resolved[label] = _fixed_entry(FixedModel.parse(table), folder)
            continue
        if "selection" in table or table.get("method", name) == HAND_CUTS:
            cuts = HandCuts.parse({"selection": shared.get("selection", "")} | table)
            resolved[label] = MethodEntry(FIXED, {"selection": cuts.selection}, cuts.description)
            continue
        entry = method_entry(name, table)
        if shared:
            known = checked_options(entry)
            entry = method_entry(name, {k: v for k, v in shared.items() if k in known} | table)
        checked_options(entry)
        resolved[label] = entry
    return resolved


def _fixed_entry(fixed: FixedModel, folder: Path) -> MethodEntry:
    path = folder / fixed.weights
    if not path.exists():
        hint = suggest(path.name, (beside.name for beside in path.parent.glob("*")))
        raise InvalidKeysError([("weights", f"there is no {path}. {hint}")])
    content = hashlib.sha256()
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        content.update(file.read_bytes())
    options = {
        "weights": os.path.relpath(path, folder),
        "efficiency": fixed.efficiency,
        "content": content.hexdigest()[:16],
    }
    return MethodEntry(FIXED, options, fixed.description or f"{path.name}, as it was trained")


def checked_options(entry: MethodEntry) -> list[str]:
    """The names of all the method's options, once those that are given have been found right."""
    if entry.kind == FIXED:
        return [key for key in entry.options if key == "selection"]
    if entry.kind not in KINDS:
        return _book_and_list(entry)
    # Booking imports scikit-learn and numba, which would be most of a rerun's time.
    memo = CACHE_FOLDER / "bookings" / digest([repr(entry), code_version(entry.kind)])
    with contextlib.suppress(OSError, ValueError):
        return list(json.loads(memo.read_bytes()))
    names = _book_and_list(entry)
    with contextlib.suppress(StoreError), replacing(memo) as scratch:
        scratch.write_text(json.dumps(names))
    return names


def _book_and_list(entry: MethodEntry) -> list[str]:
    try:
        return list(entry.book().get_params())
    except InvalidKeysError as error:
        problems = [
            (key, f"{text} To try each value, write grid = {{ {key} = [...] }}.")
            if isinstance(entry.options.get(key), list) and text.startswith("got")
            else (key, text)
            for key, text in error.problems
        ]
        raise _with_hints(
            InvalidKeysError(problems), ["grid", "method", "tmva", "weights", "selection"]
        ) from None


def _with_hints(error: InvalidKeysError, own_keys: list[str]) -> InvalidKeysError:
    """A source or a method knows only its own keys, but the study's stand in the same table."""
    problems = []
    for key, text in error.problems:
        if text.startswith(("unknown key", "unknown option")):
            hint = suggest(key, own_keys, cutoff=0.8)
            if key in Study.model_fields and key not in own_keys:
                text = "this key belongs to the whole study. Move it above the first [table]."
            elif hint.startswith("Did you mean"):
                text = f"unknown key. {hint}"
        problems.append((key, text))
    return InvalidKeysError(problems)


def _grid(name: str, entry: Mapping[str, Any]) -> Iterator[tuple[str, Point, dict[str, Any]]]:
    """The label, the point and the whole table, for each point of an entry's `grid`."""
    table = dict(entry)
    grid = dict(_flattened(table.pop("grid", {})))
    if not all(key and isinstance(values, list) and values for key, values in grid.items()):
        problem = "give a list of values for each key, as in grid = { max_depth = [2, 4] }."
        raise InvalidKeysError([("grid", problem)])
    refuse_too_many(math.prod(map(len, grid.values())))
    for values in itertools.product(*grid.values()):
        point, whole = {}, table
        for key, value in zip(grid, values, strict=True):
            point[key.rpartition(".")[2]], whole = value, with_value(whole, key, value)
        label = ", ".join(f"{key}={value}" for key, value in point.items())
        yield f"{name} ({label})" if point else name, point, whole


def _flattened(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _flattened(inner, f"{prefix}.{key}" if prefix else key)
    else:
        yield prefix, value


def refuse_too_many(n_cells: int) -> None:
    if n_cells > MOST_CELLS:
        raise StudyError(
            f"that makes {n_cells:,} cells, and the limit is {MOST_CELLS:,}. "
            "Shorten a grid, or split the study."
        )


def allow_imports_from(folder: Path) -> None:
    """A user's `module:Class` may sit beside the study or in the working folder.

    They go last on the path, so that a stray `random.py` there cannot replace the real one.
    """
    sys.path.extend(p for p in dict.fromkeys([str(folder), str(Path.cwd())]) if p not in sys.path)
