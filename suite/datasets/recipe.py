"""Matching a data set's formulas with the columns of its files, before any event is used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from suite.datasets.column_names import DESCRIPTIONS, purpose_of
from suite.datasets.columns import Chunk
from suite.datasets.declaration import Control, Declaration, Process
from suite.datasets.formats import chain, open_table
from suite.datasets.formats.base import EventTable
from suite.datasets.formulas import Formula, Vocabulary
from suite.datasets.inputs import DEFAULT_FOLD, Inputs, Variable
from suite.datasets.locations import Location
from suite.datasets.selection import (
    NOT_IN_EVERY_FILE,
    by_reason,
    find_class_markers,
    find_event_number,
    some_of,
    sort_columns,
)
from suite.datasets.spelling import spelt_alike
from suite.errors import DataError, list_problems, suggest
from suite.sample import Finding
from suite.split import Role

CANNOT_LOAD = "Cannot load the data"


@dataclass(frozen=True, eq=False)
class Part:
    """One process, or the control sample, with its files and formulas.

    Attributes:
        weights: By class. Where a label gives the class, each row takes its own class's.
    """

    name: str
    declared: Process
    tables: Mapping[EventTable, Role]
    weights: Mapping[str, Formula | None]
    cuts: tuple[Formula, ...]
    spectators: tuple[Variable, ...]
    columns: tuple[str, ...]


class Piece(NamedTuple):
    """Raw columns, with the process and the file that they come from."""

    part: Part
    table: EventTable
    chunk: Chunk


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that is needed to turn raw columns into a data set. Its categories are still empty."""

    declaration: Declaration
    parts: tuple[Part, ...]
    control: Part | None
    inputs: Inputs
    label: Formula | None
    target: Formula | None
    findings: tuple[Finding, ...]

    def read(self) -> Iterator[Piece]:
        """The columns that the formulas need, as stored, process by process."""
        for part in filter(None, (*self.parts, self.control)):
            for table, chunk in chain(part.tables, part.columns):
                yield Piece(part, table, chunk)


def write_recipe(
    declaration: Declaration,
    locations: Mapping[str, Sequence[tuple[Location, Role]]],
    control: Sequence[Location],
) -> Recipe:
    """Opens each file's header. One `DataError` lists everything that does not match."""
    return _Writer(declaration).write(locations, control)


class _Writer:
    def __init__(self, declaration: Declaration):
        self.declared = declaration
        self.problems: list[str] = []
        self.findings: list[Finding] = []
        self.tables: list[EventTable] = []
        self.columns: dict[str, None] = {}
        self.vocabulary = Vocabulary(())
        # Why a column is not a default input.
        self.taken: dict[str, str] = {}
        self.lacking: dict[str, dict[EventTable, None]] = {}

    def write(
        self, locations: Mapping[str, Sequence[tuple[Location, Role]]], control: Sequence[Location]
    ) -> Recipe:
        declared, processes = self.declared, self.declared.named_processes()
        *by_process, control_tables = self._open(
            [*locations.values(), [(location, Role.UNUSED) for location in control]]
        )
        tables = dict(zip(locations, by_process, strict=True))
        self.tables = [table for opened in tables.values() for table in opened]
        if not any(set(table.kinds.values()) - {"empty"} for table in self.tables):
            self.problems += [
                f"{table.name} holds no rows. Check the file." for table in self.tables
            ]
            self._raise_problems()
        self.columns = dict.fromkeys(name for table in self.tables for name in table.kinds)
        definitions = [*(declared.variables or ()), *declared.spectators]
        self.vocabulary = Vocabulary(self.columns, definitions)

        label, target = self._answer(has_classes=any(p.class_name for p in processes.values()))
        event_id = self._parse(self._event_id(), "the event id")
        fold = self._parse(declared.fold, "the fold") or event_id or Formula.parse(DEFAULT_FOLD)
        weights = {name: self._weights(process) for name, process in processes.items()}
        spectators = self._variables(declared.spectators)
        for spectator in spectators:
            if len(spectator.formula.columns) == 1 and "[" not in spectator.formula.expression:
                self.taken.setdefault(spectator.formula.columns[0], "a spectator")
        variables = self._variables(
            declared.variables or self._default_variables(tables, control_tables)
        )
        self._check_variables(variables, spectators)
        self._note_unused_weights(weights.values())
        inputs = Inputs(
            variables, self._column_sentinels([*variables, *spectators], target), event_id, fold
        )

        measured = [variable.formula for variable in variables]
        shared = [*measured, label, target, event_id, fold]
        parts = tuple(
            self._part(name, process, tables[name], weights[name], spectators, shared)
            for name, process in processes.items()
        )
        real_data = None
        if declared.control:
            real_data = self._control(declared.control, control_tables, spectators, measured)
        self._raise_problems()
        return Recipe(declared, parts, real_data, inputs, label, target, tuple(self.findings))

    def _raise_problems(self) -> None:
        for column, (first, *others) in self.lacking.items():
            also = (
                f" The same goes for {some_of([each.name for each in others], 3)}."
                if others
                else ""
            )
            self.problems.append(first.missing([column])[0] + also)
        if self.problems:
            raise DataError(list_problems(CANNOT_LOAD, list(dict.fromkeys(self.problems))))

    def _open(
        self, groups: Sequence[Sequence[tuple[Location, Role]]]
    ) -> list[dict[EventTable, Role]]:
        tables, places = [], []
        for index, group in enumerate(groups):
            for location, role in group:
                try:
                    tables.append(open_table(location, self.declared, self.declared.categories))
                    places.append((index, role))
                except DataError as error:
                    self.problems.append(str(error))
        opened: list[dict[EventTable, Role]] = [{} for _ in groups]
        tables = spelt_alike(tables, self.declared.formulas())
        for table, (index, role) in zip(tables, places, strict=True):
            opened[index][table] = role
            self.findings += [Finding("note", note) for note in table.notes]
        return opened

    def _parse(self, text: str | None, use: str | None = None) -> Formula | None:
        """`use` keeps the formula's columns out of the default inputs."""
        if not text or not text.strip():
            return None
        try:
            formula = self.vocabulary.parse(text)
        except DataError as error:
            self.problems.append(str(error))
            return None
        for column in formula.columns if use else ():
            self.taken.setdefault(column, f"{'' if formula.column else 'part of '}{use}")
        return formula

    def _answer(self, has_classes: bool) -> tuple[Formula | None, Formula | None]:
        """The label and the target; where neither is given, the one that the file points to."""
        label, target = self.declared.label, self.declared.target
        if not (has_classes or label or target):
            first = self.tables[0]
            named = [name for name in first.kinds if name.lower() == "label"]
            answer = getattr(first, "answer", None) or next(iter(named), None)
            if answer is None:
                likely = [name for name in first.kinds if purpose_of(name) == "label"]
                self.problems.append(
                    "Say what to predict: `label` for a class, or `target` for a quantity. "
                    + suggest(next(iter(likely), "label"), first.kinds)
                )
            elif named or first.kinds[answer] == "text" or self.declared.signal_value:
                label = answer
            else:
                target = answer
        return self._parse(label, "the label"), self._parse(target, "the target")

    def _event_id(self) -> str | None:
        """An evident event number is used unasked: candidates of one event must not be split."""
        if self.declared.event_id is not None:
            return self.declared.event_id
        if column := find_event_number(self.tables):
            problem = (
                f"{column} is taken as the event id: rows that share it are never split apart."
            )
            self.findings.append(
                Finding("note", problem, 'Set `event_id` to another formula, or "" for none.')
            )
        return column

    def _weights(self, process: Process) -> dict[str, Formula | None]:
        declared = self.declared
        by_class = {"signal": declared.signal_weight, "background": declared.background_weight}
        if process.class_name:
            by_class = {process.class_name: by_class.get(process.class_name)}
        elif process.weight or not any(by_class.values()):
            by_class = {"": None}
        return {
            name: self._parse(process.weight or text or declared.weight, "the weight")
            for name, text in by_class.items()
        }

    def _note_unused_weights(self, weights: Iterable[Mapping[str, Formula | None]]) -> None:
        unused = [name for name in self.columns if purpose_of(name) == "weight"]
        if unused and not any(any(by_class.values()) for by_class in weights):
            problem = f"Every row has weight 1, although the files have {some_of(unused)}."
            remedy = f'To use it, set `weight`, or the weight of one class, to "{unused[0]}".'
            self.findings.append(Finding("warning", problem, remedy))

    def _default_variables(
        self, tables: Mapping[str, Iterable[EventTable]], control: Iterable[EventTable]
    ) -> list[str]:
        declared = self.declared
        by_class: dict[str | None, list[EventTable]] = defaultdict(list)
        for name, process in declared.named_processes().items():
            by_class[process.class_name] += islice(tables[name], 1)
            # A cut on one process alone would tell it from the others.
            if own_cut := self._parse(process.cut):
                for column in own_cut.columns if len(tables) > 1 else ():
                    self.taken.setdefault(column, f"read by the cut of {name}")
        plain, reasons = sort_columns([*self.tables, *control], self.taken, declared.ignore)
        for name in find_class_markers(list(by_class.values()), plain):
            plain.remove(name)
            reasons[name] = "constant in each class, like a label"
        plain += [
            name
            for name in declared.categories
            if reasons.get(name) == "text" and reasons.pop(name)
        ]
        for pattern in declared.ignore:
            if pattern not in self.columns and not set(pattern) & set("*?["):
                self.problems.append(
                    f"`ignore` names no column {pattern!r}. {suggest(pattern, self.columns)}"
                )
        grouped = by_reason(reasons)
        account = "; ".join(f"{some_of(names)} ({reason})" for reason, names in grouped.items())
        if not plain:
            self.problems.append(
                f"No plain numeric column is left as an input: {account}. List `variables`."
            )
        elif reasons:
            level: Any = "warning" if NOT_IN_EVERY_FILE in grouped else "note"
            remedy = "List `variables` to choose the inputs yourself."
            self.findings.append(Finding(level, f"Left out of the inputs: {account}.", remedy))
        return plain

    def _variables(self, texts: Sequence[str]) -> tuple[Variable, ...]:
        variables = []
        for text in texts:
            if not text.strip():
                self.problems.append("A variable or a spectator is empty. Remove it.")
            if formula := self._parse(text):
                names = (formula.name, formula.column)
                is_text = any(
                    table.kinds.get(formula.column or "") == "text" for table in self.tables
                )
                is_category = is_text or any(name in self.declared.categories for name in names)
                sentinels = self._sentinels(formula.name) if formula.column != formula.name else ()
                variables.append(
                    Variable(formula.name, formula, sentinels, () if is_category else None)
                )
        return tuple(variables)

    def _sentinels(self, name: str) -> tuple[float, ...]:
        declared = self.declared.sentinels
        return tuple(declared.get(name, ()) if isinstance(declared, dict) else declared)

    def _column_sentinels(
        self, variables: Sequence[Variable], target: Formula | None
    ) -> dict[str, tuple[float, ...]]:
        formulas = filter(None, [*(variable.formula for variable in variables), target])
        columns = [name for formula in formulas for name in formula.columns]
        return {name: self._sentinels(name) for name in columns if self._sentinels(name)}

    def _check_variables(
        self, variables: Sequence[Variable], spectators: Sequence[Variable]
    ) -> None:
        names = Counter(variable.name for variable in (*variables, *spectators))
        for name, count in names.items():
            if count > 1:
                self.problems.append(
                    f"{name!r} appears {count} times among the variables and spectators. "
                    "Keep one, or name them apart with `name := formula`."
                )
        known = [*names, *self.columns]
        by_name = self.declared.sentinels if isinstance(self.declared.sentinels, dict) else {}
        for key, listed in (("categories", self.declared.categories), ("sentinels", by_name)):
            for name in set(listed).difference(known):
                self.problems.append(f"`{key}` names no variable {name!r}. {suggest(name, known)}")
        for variable in variables:
            self._warn_of_bookkeeping(variable)

    def _warn_of_bookkeeping(self, variable: Variable) -> None:
        for column in variable.formula.columns:
            use, purpose = self.taken.get(column, ""), purpose_of(column)
            if not use.startswith("the "):
                use = DESCRIPTIONS[purpose] if purpose and variable.formula.column else ""
            if use:
                subject = (
                    column if variable.name == column else f"{variable.name} reads {column}, which"
                )
                remedy = "A method can cheat with it. Keep it only if real data has it too."
                self.findings.append(Finding("warning", f"The input {subject} is {use}.", remedy))

    def _part(
        self,
        name: str,
        process: Process,
        tables: Mapping[EventTable, Role],
        weights: Mapping[str, Formula | None],
        spectators: tuple[Variable, ...],
        shared: Sequence[Formula | None],
    ) -> Part:
        cuts = (*self._conditions(self.declared.cut), *self._conditions(process.cut))
        watched = [spectator.formula for spectator in spectators]
        formulas = list(filter(None, [*shared, *watched, *weights.values(), *cuts]))
        for index, table in enumerate(tables):
            self._check_formulas(table, formulas, is_first=index == 0)
        columns = dict.fromkeys(column for formula in formulas for column in formula.columns)
        return Part(name, process, tables, weights, cuts, spectators, tuple(columns))

    def _conditions(self, cut: str | None) -> list[Formula]:
        """The steps of the cut flow, each under the words that the user wrote."""
        if not cut or not (whole := self._parse(cut)):
            return []
        steps, written = whole.conditions(), Formula.parse(cut, self.columns).conditions()
        if len(steps) != len(written):
            return steps
        return [replace(step, name=own.name) for step, own in zip(steps, written, strict=True)]

    def _control(
        self,
        control: Control,
        tables: Mapping[EventTable, Role],
        spectators: Sequence[Variable],
        measured: Sequence[Formula],
    ) -> Part:
        """Real data lacks the spectators that are truth from the simulation."""
        process = Process.model_construct(files=[], cut=control.cut)
        present = tuple(
            spectator
            for spectator in spectators
            if not any(table.missing(spectator.formula.columns) for table in tables)
        )
        return self._part(
            "data", process, tables, {"": self._parse(control.weight)}, present, measured
        )

    def _check_formulas(
        self, table: EventTable, formulas: Sequence[Formula], is_first: bool
    ) -> None:
        delicate = []
        for formula in formulas:
            kinds = {name: table.kinds.get(name, "other") for name in formula.columns}
            for name in (name for name, kind in kinds.items() if kind == "other"):
                self.lacking.setdefault(name, {})[table] = None
            if "other" not in kinds.values() and {"list", "text"} & set(kinds.values()):
                delicate.append(formula)
        # One row shows a bare list, or text in a sum. A process's files are alike, so one will do.
        if delicate and is_first:
            row = table.head({name for formula in delicate for name in formula.columns}, 1)
            for formula in delicate:
                try:
                    formula.evaluate(row)
                except DataError as error:
                    self.problems.append(str(error))
