"""A source together with the nuisances that a study declares for it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from suite.datasets.files import FileSource
from suite.datasets.locations import Location, locate
from suite.datasets.nuisances.declaration import Effects, Nuisances
from suite.distortion import Distort, Distortable, EventChoice, Nuisance, correlation_matrix
from suite.errors import DataError, StudyError, list_problems, suggest
from suite.fingerprint import code_digest
from suite.sample import Dataset, Sample, Source
from suite.validation import InvalidKeysError

if TYPE_CHECKING:
    from suite.datasets.nuisances.events import Origin

# By nuisance, side (+1 or −1) and the name of the process that they stand in for.
Alternatives = Mapping[tuple[str, int, str], list[Location]]
_SIDES = {1: "up", -1: "down"}


@dataclass(frozen=True, eq=False)
class WithNuisances:
    """A `Distortable`. In θ, a generator's own nuisances come before the declared ones."""

    source: Source
    declared: Mapping[str, Effects]
    alternatives: Alternatives
    correlations: list[list[Any]]

    def identity(self) -> Any:
        return self.source.identity()

    def load(self) -> Dataset:
        return self.source.load()

    def with_events(self, events: int) -> Self:
        return replace(self, source=self.source.with_events(events))

    def nuisances(self) -> tuple[Nuisance, ...]:
        declared = (Nuisance(name, effects.summary()) for name, effects in self.declared.items())
        return (*_own_nuisances(self.source), *declared)

    def correlation(self) -> np.ndarray | None:
        return correlation_matrix([each.name for each in self.nuisances()], self.correlations)

    def distortion_identity(self) -> Any:
        files = {"files_up", "files_down"}
        return [
            self.source.distortion_identity() if isinstance(self.source, Distortable) else None,
            [[name, effects.model_dump(exclude=files)] for name, effects in self.declared.items()],
            [[key, [each.identity() for each in some]] for key, some in self.alternatives.items()],
            self.correlations,
            code_digest(__name__),
        ]

    def check(self, nominal: Sample) -> None:
        """Raise one `DataError` for all that the nuisances name and the events lack."""
        self._origin(nominal)

    def distortion(self, choose: EventChoice | None = None) -> Distort:
        from suite.datasets.nuisances.events import Distortion

        origin = self._origin(None)
        return Distortion(self.declared, origin.prepare(choose))

    def _origin(self, nominal: Sample | None) -> "Origin":
        from suite.datasets.nuisances.events import unknown_processes

        origin: Origin
        if isinstance(self.source, FileSource):
            from suite.datasets.nuisances.from_files import FileOrigin

            origin = FileOrigin(self.source.recipe(), self.declared, self.alternatives)
        else:
            from suite.datasets.nuisances.from_generator import GeneratorOrigin

            nominal = self.source.load().sample if nominal is None else nominal
            origin = GeneratorOrigin(self.source, nominal, self.declared)
        problems = list(origin.problems())
        if nominal is not None:
            problems += unknown_processes(self.declared, nominal)
        if problems:
            raise DataError(list_problems("Check the nuisances", list(dict.fromkeys(problems))))
        return origin


def _own_nuisances(source: Source) -> tuple[Nuisance, ...]:
    return source.nuisances() if isinstance(source, Distortable) else ()


def with_nuisances(source: Source, keys: Mapping[str, Any], folder: Path) -> WithNuisances:
    """`keys` are a data set's `nuisances` and `correlations`; paths are relative to `folder`."""
    table = Nuisances.parse(keys)
    problems = [
        (f"nuisances.{own.name}", "the generator has a nuisance of this name. Choose another.")
        for own in _own_nuisances(source)
        if own.name in table.nuisances
    ]
    alternatives = {}
    for name, effects in table.nuisances.items():
        for side, by_process in effects.files.items():
            for process, files in by_process.items():
                try:
                    part = _part_name(source, process)
                    alternatives[name, side, part] = locate(files, folder)
                except DataError as error:
                    problems.append((f"nuisances.{name}.files_{_SIDES[side]}", str(error)))
    whole = WithNuisances(source, table.nuisances, alternatives, table.correlations)
    try:
        whole.correlation()
    except StudyError as error:
        problems.append(("correlations", str(error)))
    if problems:
        raise InvalidKeysError(problems)
    return whole


def _part_name(source: Source, process: str) -> str:
    if not isinstance(source, FileSource):
        raise DataError("a generator has no files to replace. Remove this key.")
    parts = {name or "files": name for name in source.locations}
    if process not in parts:
        raise DataError(f"no files are listed under {process!r}. {suggest(process, parts)}")
    return parts[process]
