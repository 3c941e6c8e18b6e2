"""Finding a study, and resolving each of its entries against the catalogue."""

import itertools
import math
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.catalogue import MethodEntry, dataset_entry, entries, method_entry
from suite.datasets import open_source
from suite.errors import StudyError, SuiteError, suggest
from suite.sample import Source
from suite.study import Sampling, Study
from suite.validation import InvalidKeysError, read_toml

MOST_CELLS = 20_000
StudyLike = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class StudyFile:
    """A study's content, and where it came from. Paths and modules are relative to `folder`."""

    name: str
    content: Mapping[str, Any]
    text: str
    folder: Path
    argument: str | None


def find_study(study: StudyLike) -> StudyFile:
    """`study` is a TOML file, a name in the catalogue, or the content itself."""
    if isinstance(study, Mapping):
        return StudyFile("study", study, repr(dict(study)), Path.cwd(), None)
    argument, presets = os.fspath(study), entries("reports")
    path = Path(argument) if Path(argument).is_file() else presets.get(argument)
    if path is None:
        files = [str(path) for path in Path(argument).parent.glob("*.toml")]
        raise StudyError(
            f"{argument!r} is neither a study file nor a study in the catalogue. "
            + suggest(argument, [*presets, *files])
        )
    return StudyFile(path.stem, *read_toml(path), path.absolute().parent, argument)


class Problems(list[str]):
    """Gathers what is wrong with a study, so that the user hears of it all at once."""

    @contextmanager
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
    source: Source
    sampling: Sampling
    description: str


def resolve_dataset(name: str, study: Study, folder: Path) -> ResolvedDataset:
    table, folder = dataset_entry(name, study.datasets[name], folder)
    description = str(table.pop("description", ""))
    own = Sampling.parse({key: table.pop(key) for key in Sampling.model_fields if key in table})
    inherited = {key: getattr(study, key) for key in Sampling.model_fields}
    sampling = Sampling(**inherited | {key: getattr(own, key) for key in own.model_fields_set})
    if sampling.folds and (sampling.split.train or sampling.split.test):
        problem = "folds decide which events train and test. Remove `train` and `test`, or `folds`."
        raise InvalidKeysError([("split", problem)])
    return ResolvedDataset(open_source(table, folder), sampling, description)


def resolve_method(name: str, study: Study) -> dict[str, MethodEntry]:
    """The method at each point of its option grid, by label."""
    table = dict(study.methods[name])
    grid = table.pop("grid", {})
    if not isinstance(grid, dict) or not all(isinstance(v, list) and v for v in grid.values()):
        problem = "give a list of values for each option, as in grid = { max_depth = [2, 4] }."
        raise InvalidKeysError([("grid", problem)])
    refuse_too_many(math.prod(map(len, grid.values())))
    if "device" in table or "device" in grid:
        raise InvalidKeysError([("device", "set it for the study, as in devices = ['gpu'].")])
    points = {}
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        entry = method_entry(name, table | point)
        _check_options(entry)
        label = ", ".join(f"{key}={value}" for key, value in point.items())
        points[f"{name} ({label})" if point else name] = entry
    return points


def _check_options(entry: MethodEntry) -> None:
    try:
        entry.book()
    except InvalidKeysError as error:
        problems = []
        for key, text in error.problems:
            if text.startswith("unknown option") and key.lower().rstrip("s") == "grid":
                text = "unknown key. Did you mean 'grid'?"
            elif isinstance(entry.options.get(key), list) and text.startswith("got"):
                text += f" To try each value, write grid = {{ {key} = [...] }}."
            problems.append((key, text))
        raise InvalidKeysError(problems) from None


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
