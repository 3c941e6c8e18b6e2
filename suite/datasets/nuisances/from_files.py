"""The raw columns of users' files, with the rows that fail the nominal cuts but might pass."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from suite.datasets.assembly import Assembly
from suite.datasets.collection import Collector
from suite.datasets.formats import chain, open_table
from suite.datasets.formats.base import EventTable
from suite.datasets.formulas import Formula, Vocabulary
from suite.datasets.inputs import Inputs
from suite.datasets.locations import Location
from suite.datasets.nuisances.branches import branch_problems
from suite.datasets.nuisances.declaration import Effects
from suite.datasets.nuisances.events import (
    Block,
    RawEvents,
    Variant,
    acts_on,
    other_weights,
    weight_key,
)
from suite.datasets.recipe import Part, Piece, Recipe
from suite.datasets.spelling import spelt_alike
from suite.distortion import EventChoice
from suite.errors import DataError, suggest
from suite.sample import Sample


class _Nominal(Collector):
    """Collects the nominal sample, and can then place any raw row just as it placed those."""

    def label_codes(self, piece: Piece) -> np.ndarray:
        if self.labels is None or self.recipe.label is None:
            return np.zeros(len(piece.chunk), np.intp)
        return self.labels.encode(self.recipe.label.evaluate(piece.chunk))

    def ids(self, piece: Piece) -> dict[str, Any]:
        per_row: dict[str, Any] = {}
        self._identify(piece.part, piece.chunk, per_row)
        return per_row

    def total_weight(self, pieces: Iterable[Piece]) -> float:
        total = 0.0
        for piece in pieces:
            codes = self.label_codes(piece)
            weight = self._weigh(piece.part, piece.chunk, codes)
            counted = np.ones(len(codes)) if weight is None else weight
            total += counted[(codes >= 0) & np.isfinite(counted)].sum()
        return total


class FileOrigin:
    def __init__(
        self,
        recipe: Recipe,
        declared: Mapping[str, Effects],
        alternatives: Mapping[tuple[str, int, str], list[Location]],
    ) -> None:
        self._recipe, self._declared = recipe, declared
        self._problems: list[str] = []
        parts, keys = {part.name: part for part in recipe.parts}, recipe.declaration
        self._tables: dict[tuple[Part, Variant | None], list[EventTable]] = {
            (part, None): list(part.tables) for part in recipe.parts
        }
        self._kinds = {
            name: kind
            for part in recipe.parts
            for t in part.tables
            for name, kind in t.kinds.items()
        }
        for (name, side, part_name), locations in alternatives.items():
            try:
                opened = [open_table(location, keys, keys.categories) for location in locations]
                self._tables[parts[part_name], (name, side)] = spelt_alike(opened, self._kinds)
            except DataError as error:
                self._problems.append(f"nuisances.{name}: {error}")
        vocabulary = Vocabulary(self._kinds, [*(keys.variables or ()), *keys.spectators])
        self._weights = other_weights(declared, vocabulary.parse, self._problems)

    def problems(self) -> Iterator[str]:
        yield from self._problems
        yield from branch_problems(self._declared, self._problem_with)
        for (part, variant), tables in self._tables.items():
            for table in tables if variant else ():
                yield from (
                    f"nuisances.{variant[0]}: {text}"
                    for text in table.missing(part.columns)
                    if variant
                )
            for owner, formula in self._weights_of(part).items():
                lacking = [text for table in tables for text in table.missing(formula.columns)]
                try:
                    if not lacking:
                        formula.numbers(tables[0].head(formula.columns, 1))
                except DataError as error:
                    lacking = [str(error)]
                if lacking:
                    yield f"{weight_key(owner)}: {lacking[0]} `processes` limits it to some."

    def _problem_with(self, branch: str) -> str | None:
        read = [name for part in self._recipe.parts for name in self._columns(part)]
        if branch not in self._kinds:
            if branch in self._recipe.inputs.names:
                return f"{branch!r} is a formula. Name the branches that it reads."
            return f"the files have no branch {branch!r}. {suggest(branch, self._kinds)}"
        if (
            self._kinds[branch] not in ("number", "list")
            or branch in self._recipe.declaration.categories
        ):
            return f"{branch!r} does not hold measured numbers. Name a branch that does."
        if branch not in read:
            return (
                f"no variable, cut or weight reads {branch!r}, so this changes nothing. Remove it."
            )
        return None

    def _weights_of(self, part: Part) -> dict[Variant, Formula]:
        """The other weight formulas that may apply; where a label gives the class, to either."""
        classes = (
            [part.declared.class_name] if part.declared.class_name else ["signal", "background"]
        )
        names = {part.name, *classes, *(f"{part.name} ({name})" for name in classes)}
        return {
            variant: formula
            for variant, formula in self._weights.items()
            if names & set(self._declared[variant[0]].processes or names)
        }

    def _columns(self, part: Part) -> list[str]:
        others = (name for each in self._weights_of(part).values() for name in each.columns)
        return list(dict.fromkeys([*part.columns, *others]))

    def _read(self, part: Part, variant: Variant | None) -> Iterator[Piece]:
        for table, chunk in chain(self._tables[part, variant], self._columns(part)):
            yield Piece(part, table, chunk)

    def prepare(self, choose: EventChoice | None) -> RawEvents:
        """Reads the files twice: a row's process and scale are known only once all are read."""
        recipe = self._recipe
        collected = _Nominal(recipe, recipe.parts, {})
        for part in recipe.parts:
            for piece in self._read(part, None):
                collected.add(piece)
        assembly = Assembly(recipe, collected)
        dataset = assembly.dataset(None)
        nominal, inputs = dataset.sample, Inputs.from_json(dataset.inputs)
        blocks: list[Block] = []
        file_sides = defaultdict(set)
        for part, variant in self._tables:
            scale, processes = assembly.scales[part], assembly.process_of_code[part]
            if variant:
                scale *= self._relative_scale(part, variant, collected)
                for process in set(processes.tolist()) & acts_on(
                    self._declared[variant[0]], nominal
                ):
                    file_sides[variant[0], process].add(variant[1])
            for piece in self._read(part, variant):
                found = self._blocks(piece, collected, processes, nominal, choose)
                blocks += [replace(block, scale=scale, variant=variant) for block in found]
        spectators = [
            replace(each, categories=nominal.spectator_categories.get(each.name))
            for each in recipe.parts[0].spectators
        ]
        sentinels = defaultdict(tuple, inputs.column_sentinels)
        for variable in (*recipe.inputs.variables, *spectators):
            if column := variable.formula.column:
                sentinels[column] = (*sentinels[column], *variable.sentinels)
        for name in self._kinds.keys() - sentinels.keys():
            listed = recipe.declaration.sentinels
            sentinels[name] = tuple(listed.get(name, ()) if isinstance(listed, dict) else listed)
        # Only one row of each process is kept: names, types and classes are all that is needed.
        outline = nominal.take(np.unique(nominal.process, return_index=True)[1])
        return RawEvents(
            lambda _: blocks, outline, inputs, spectators, self._weights, sentinels, file_sides
        )

    def _relative_scale(self, part: Part, variant: Variant, collected: _Nominal) -> float:
        """A cross section is shared among the files' own events, unless their sum is declared."""
        if not part.declared.cross_section or part.declared.sum_of_weights:
            return 1.0
        nominal, other = (collected.total_weight(self._read(part, v)) for v in (None, variant))
        if not other > 0:
            raise DataError(
                f"nuisances.{variant[0]}: the weights in its files for {part.name} sum to "
                f"{other:g}, so they cannot be scaled to a cross section. Check the files."
            )
        return nominal / other

    def _blocks(
        self,
        piece: Piece,
        collected: _Nominal,
        process_of_code: np.ndarray,
        nominal: Sample,
        choose: EventChoice | None,
    ) -> Iterator[Block]:
        part, _, chunk = piece
        changing = {name for effects in self._declared.values() for name in effects.branches}
        moving_cuts = [cut for cut in part.cuts if changing & set(cut.columns)]
        codes = collected.label_codes(piece)
        process = np.append(process_of_code, -1)[np.minimum(codes, len(process_of_code))]
        possible = process >= 0
        for cut in part.cuts:
            if cut not in moving_cuts:
                possible &= cut.passes(chunk)
        chunk, process = chunk.take(np.flatnonzero(possible)), process[possible]
        ids = collected.ids(piece._replace(chunk=chunk))
        chosen = choose(ids["event_id"], process) if choose else True
        for index in np.unique(process).tolist():
            rows = np.flatnonzero(chosen & (process == index))
            target = nominal.target[np.argmax(nominal.process == index)]
            labels = {key: values[rows] for key, values in ids.items()}
            labels["target"] = np.full(len(rows), target)
            weight = part.weights.get(nominal.class_names[target], part.weights.get(""))
            if len(rows):
                yield Block(chunk.take(rows), index, labels, weight, cuts=moving_cuts)
