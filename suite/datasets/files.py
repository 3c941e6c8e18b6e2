"""A data set from users' files.

Opening one only checks its keys and finds its files, and imports no library that reads them.
Loading has three steps, which can be taken apart to change a column before formulas see it:

    recipe = source.recipe()             # the files' columns, matched with the formulas
    pieces = recipe.read()               # raw columns, in chunks
    dataset = assemble(recipe, pieces)   # weights, cuts and variables
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from suite.datasets.declaration import Declaration
from suite.datasets.formats import one_ahead
from suite.datasets.locations import Location, OpenMLLocation, locate
from suite.errors import DataError, list_problems
from suite.fingerprint import code_digest
from suite.sample import Dataset
from suite.split import Role
from suite.validation import InvalidKeysError

if TYPE_CHECKING:
    from suite.datasets.recipe import Recipe

_FILE_KEYS = {"files", "validation_files", "test_files"}
_SOURCE_KEYS = {
    prefix + key
    for prefix in ("", "validation_", "test_")
    for key in ("signal", "background", "files")
}


@dataclass(frozen=True, eq=False)
class FileSource:
    """A declaration, with the files that were found for each process and for the control."""

    declaration: Declaration
    locations: Mapping[str, list[tuple[Location, Role]]]
    control: list[Location]

    def identity(self) -> Any:
        without_files: Any = dict.fromkeys(_SOURCE_KEYS, True) | {
            "processes": {"__all__": _FILE_KEYS},
            "control": _FILE_KEYS,
        }
        return [
            self.declaration.model_dump(exclude=without_files, exclude_defaults=True),
            [
                [name, [[location.identity(), int(role)] for location, role in found]]
                for name, found in self.locations.items()
            ],
            [location.identity() for location in self.control],
            code_digest(__name__),
        ]

    def recipe(self) -> "Recipe":
        from suite.datasets.recipe import write_recipe

        return write_recipe(self.declaration, self.locations, self.control)

    def load(self) -> Dataset:
        from suite.datasets.assembly import assemble

        recipe = self.recipe()
        return assemble(recipe, one_ahead(recipe.read()))

    def with_events(self, events: int) -> Self:
        return self


def open_files(table: Mapping[str, Any], folder: Path) -> FileSource:
    """The source that a data set's table describes, with paths relative to `folder`."""
    declaration = Declaration.parse(table)
    if conflicts := list(declaration.conflicts()):
        raise InvalidKeysError(conflicts)
    problems: list[str] = []

    def find(sources: list[Any]) -> list[Location]:
        try:
            return locate(sources, folder)
        except DataError as error:
            problems.append(str(error))
            return []

    locations: dict[str, list[tuple[Location, Role]]] = {}
    for name, process in declaration.named_processes().items():
        parts = {
            Role.TRAIN: process.files,
            Role.VALIDATION: process.validation_files,
            Role.TEST: process.test_files,
        }
        locations[name] = [(each, role) for role, part in parts.items() for each in find(part)]
    if declaration.openml is not None:
        locations[""] = [(OpenMLLocation(declaration.openml), Role.TRAIN)]
    control = find(declaration.control.files) if declaration.control else []
    if problems:
        raise DataError(list_problems("Cannot find the data", problems))
    return FileSource(declaration, locations, control)
