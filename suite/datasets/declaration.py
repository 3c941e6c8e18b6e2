"""The keys of a data set that comes from files."""

# ruff: noqa: RUF012 (pydantic copies the default of a field)

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from suite.validation import Table


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_formula(value: Any) -> Any:
    return repr(value) if type(value) in (int, float) else value


def _as_control(value: Any) -> Any:
    has_keys = isinstance(value, dict) and not {"files", "file"}.isdisjoint(value)
    return value if has_keys or value is None else {"files": value}


Many = BeforeValidator(_listed)
# Paths, or from Python the tables themselves.
Sources = Annotated[list[Any], Many]
Formulas = Annotated[list[str], Many]
Weight = Annotated[str | None, BeforeValidator(_as_formula)]
Numbers = Annotated[list[float], Many]
Positive = Annotated[float, Field(gt=0)]


class TextOptions(Table):
    """How to read text files, where their content does not settle it."""

    separator: Annotated[str, Field(pattern=r"^[\t -!#-~]$")] | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip_lines: Annotated[int, Field(ge=0, le=100_000)] = 0


class Control(Table):
    """Real data. The data set's cut applies to it, but none of the simulation's weights."""

    files: Annotated[Sources, Field(min_length=1)]
    cut: str | None = None
    weight: Weight = None


class Process(Control):
    """One named part of a class. Its weight replaces the data set's; its cut adds to it."""

    class_name: str | None = Field(None, alias="class")
    validation_files: Sources = []
    test_files: Sources = []
    scale: float = 1.0
    cross_section: Positive | None = None
    sum_of_weights: Positive | None = None
    expected: Positive | None = Field(None, alias="yield")


class Declaration(TextOptions):
    """A data set's table. docs/your-data.md describes each key."""

    signal: Sources = []
    background: Sources = []
    files: Sources = []
    processes: dict[str, Process] = {}
    openml: int | str | None = None
    validation_signal: Sources = []
    validation_background: Sources = []
    validation_files: Sources = []
    test_signal: Sources = []
    test_background: Sources = []
    test_files: Sources = []
    control: Annotated[Control | None, BeforeValidator(_as_control)] = None

    label: str | None = None
    signal_value: Annotated[list[str | bool | int | float], Many] = []
    target: str | None = None
    variables: Annotated[Formulas, Field(min_length=1)] | None = None
    ignore: Formulas = []
    spectators: Formulas = []
    categories: Formulas = []
    sentinels: dict[str, Numbers] | Numbers = []
    cut: str | None = None
    weight: Weight = None
    signal_weight: Weight = None
    background_weight: Weight = None
    luminosity: Positive | None = None
    event_id: str | None = None
    fold: str | None = None

    def named_processes(self) -> dict[str, Process]:
        """All processes, however they were written. That of `files` or `openml` has no name."""
        found = {}
        for key in ("signal", "background", "files"):
            if getattr(self, key):
                found["" if key == "files" else key] = Process.model_construct(
                    files=getattr(self, key),
                    validation_files=getattr(self, f"validation_{key}"),
                    test_files=getattr(self, f"test_{key}"),
                    class_name=None if key == "files" else key,
                )
        if self.openml is not None:
            found[""] = Process.model_construct(files=[])
        for name, process in self.processes.items():
            stated = process.class_name or name
            if stated.lower() in ("signal", "background"):
                process = process.model_copy(update={"class_name": stated.lower()})
            found[name] = process
        return found

    def formulas(self) -> list[str]:
        """All that may name a column."""
        parts = [self, *self.processes.values(), *filter(None, [self.control])]
        texts = [
            *(self.variables or ()),
            *self.spectators,
            *self.categories,
            *self.ignore,
            *(self.sentinels if isinstance(self.sentinels, dict) else ()),
            *(self.label, self.target, self.event_id, self.fold),
            *(self.signal_weight, self.background_weight),
            *(getattr(part, key) for part in parts for key in ("cut", "weight")),
        ]
        return [text for text in texts if text]

    def conflicts(self) -> Iterator[tuple[str, str]]:
        """(key, explanation) for each key that is right alone, but not beside the others."""
        yield from self._class_conflicts()
        yield from self._file_conflicts()
        yield from self._scale_conflicts()
        if self.variables and self.ignore:
            yield "ignore", "it only shortens the default list. Remove it, or `variables`."

    def _class_conflicts(self) -> Iterator[tuple[str, str]]:
        processes = self.named_processes()
        classes = {process.class_name for process in processes.values()} - {None}
        if self.label and self.target:
            yield "target", "give `label` to classify or `target` to regress, not both."
        if self.signal_value and self.target:
            yield "signal_value", "a regression has no signal. Remove it."
        for key in ("label", "signal_value", "target", "files", "openml"):
            if classes and getattr(self, key):
                yield (
                    key,
                    (
                        "classes come either from the files (`signal`, `background`, a process's "
                        "`class`) or from a column (`files` with `label` or `target`). "
                        "Choose one way."
                    ),
                )
                return
        for present, absent in (("signal", "background"), ("background", "signal")):
            if classes == {present}:
                yield absent, f"there is only {present}. Add the files of the {absent}."
        for name in self.processes:
            if not (self.label or self.target or processes[name].class_name):
                yield f"processes.{name}.class", 'add it: "signal", "background" or your own.'

    def _file_conflicts(self) -> Iterator[tuple[str, str]]:
        processes = self.named_processes().values()
        if not processes:
            yield "files", "name the events: `signal` and `background`, `files` or `processes`."
        if self.files and self.openml is not None:
            yield "openml", "give `files` or `openml`, not both."
        for key in ("signal", "background", "files"):
            if key in self.processes and getattr(self, key):
                yield f"processes.{key}", "that name is taken. Choose another."
            for part in (f"validation_{key}", f"test_{key}"):
                if getattr(self, part) and not getattr(self, key):
                    yield part, f"it goes with `{key}`, the files to train on. Add those."
        tested = [bool(process.test_files) for process in processes]
        validated = [bool(process.validation_files) for process in processes]
        if any(tested) and not all(tested):
            yield "test_files", "some processes have test files and some none. Give them to all."
        if any(validated) and not all(validated + tested):
            yield "validation_files", "give every process validation and test files, or drop these."

    def _scale_conflicts(self) -> Iterator[tuple[str, str]]:
        has_cross_section = any(process.cross_section for process in self.processes.values())
        if has_cross_section and not self.luminosity:
            yield "luminosity", "add it, in the inverse of the cross sections' unit."
        if self.luminosity and not has_cross_section:
            yield "luminosity", "no process has a `cross_section`. Add those, or remove it."
        for name, process in self.processes.items():
            if process.cross_section and process.expected:
                yield f"processes.{name}.yield", "give it or `cross_section`, not both."
            if process.sum_of_weights and not process.cross_section:
                yield f"processes.{name}.sum_of_weights", "it goes with `cross_section`. Add that."
            if process.scale == 0:
                yield f"processes.{name}.scale", "0 leaves nothing. Remove the process instead."
