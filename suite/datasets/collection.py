"""Weighing, cutting and collecting the rows of raw chunks, with a tally of what was lost."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from suite.datasets.columns import Chunk
from suite.datasets.formulas.operators import real
from suite.datasets.growing import Growing
from suite.datasets.inputs import Variable, encode, fill, narrowest_float, whole_numbers
from suite.datasets.labels import Labels
from suite.datasets.recipe import Part, Piece, Recipe
from suite.errors import DataError
from suite.fingerprint import digest

ALL_ROWS = "all rows"
NONZERO_WEIGHT = "weight != 0"
HAS_TARGET = "the target has a value"
_BITS_FOR_ROWS = 40


@dataclass
class Tally:
    """One part's rows: where they lie in the sample, and (rows, weight) by step and label code."""

    start: int
    stop: int = 0
    flow: dict[str, defaultdict[int, np.ndarray]] = field(default_factory=dict)

    def count(
        self, step: str, passed: Any, weight: Any, codes: np.ndarray | None, rows: int
    ) -> None:
        """`passed` is None for all rows, and `weight` None for weights of 1."""
        totals = self.flow.setdefault(step, defaultdict(lambda: np.zeros(2)))
        if passed is not None:
            rows = int(np.count_nonzero(passed))
            weight, codes = (None if each is None else each[passed] for each in (weight, codes))
        if codes is None:
            totals[0] += rows, rows if weight is None else weight.sum()
            return
        counts, sums = np.bincount(codes), np.bincount(codes, weight)
        for code in np.flatnonzero(counts):
            totals[int(code)] += counts[code], sums[code]


class Collector:
    """The selected rows of the simulation, or of the control sample.

    Labels and categories are numbered as they are met; `assemble` puts them in order.
    """

    def __init__(
        self, recipe: Recipe, parts: Sequence[Part], vocabularies: dict[str, dict[str, int]]
    ):
        self.recipe, self.vocabularies = recipe, vocabularies
        self.is_control = parts[0] is recipe.control
        label = None if self.is_control else recipe.label
        self.labels = Labels(label.expression, recipe.declaration.signal_value) if label else None
        self.tallies: dict[Part, Tally] = {}
        self.faults: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        self._first_ids = _first_ids(parts)
        self._has_roles = len({role for part in parts for role in part.tables.values()}) > 1
        self._expected = sum(table.stated_rows or 0 for part in parts for table in part.tables)
        self.features = Growing(np.float32, self._expected, (len(recipe.inputs.variables),))
        self.arrays: dict[str, Growing] = {}
        self.spectators: dict[str, Growing] = {}

    def add(self, piece: Piece) -> None:
        part, table, chunk = piece
        if part not in self.tallies:
            self.tallies[part] = Tally(self.features.used)
        try:
            chunk, per_row = self._select(piece)
            self._identify(part, chunk, per_row)
            self._measure(part, chunk, self.faults[table.name])
        except DataError as error:
            raise DataError(f"In {table.name}: {error}") from None
        if self._has_roles:
            per_row["given_role"] = np.int8(part.tables[table])
        for key, values in per_row.items():
            self._append(self.arrays, key, values, len(chunk))
        self.tallies[part].stop = self.features.used

    def _append(self, arrays: dict[str, Growing], key: str, values: Any, rows: int) -> None:
        if key not in arrays:
            arrays[key] = Growing(values.dtype, self._expected)
        arrays[key].extend(rows)[:] = values

    def _select(self, piece: Piece) -> tuple[Chunk, dict[str, Any]]:
        """The rows that pass, with their weights and their labels or targets."""
        part, table, chunk = piece
        recipe, tally, faults = self.recipe, self.tallies[part], self.faults[table.name]
        per_row: dict[str, Any] = {}
        codes = passed = None
        if self.labels and recipe.label:
            codes = per_row["target"] = self.labels.encode(recipe.label.evaluate(chunk))
            if unlabelled := int(np.count_nonzero(codes < 0)):
                faults[recipe.label.expression, "unlabelled"] += unlabelled
                passed = codes >= 0
        weight = self._weigh(part, chunk, codes)
        counted = weight
        if weight is not None and not np.isfinite(weight).all():
            counted = np.where(np.isfinite(weight), weight, 0.0)

        steps = [(cut.name, cut.passes(chunk)) for cut in part.cuts]
        if recipe.target and not self.is_control:
            per_row["target"] = real(recipe.target.numbers(chunk, recipe.inputs.column_sentinels))
            steps.append((HAS_TARGET, np.isfinite(per_row["target"])))
        if weight is not None:
            steps.append((NONZERO_WEIGHT, weight != 0))
        tally.count(ALL_ROWS, passed, counted, codes, len(chunk))
        for step, passes in dict(steps).items():
            if not passes.all():
                passed = passes if passed is None else passed & passes
            tally.count(step, passed, counted, codes, len(chunk))

        if passed is not None:
            rows = np.flatnonzero(passed)
            chunk = chunk.take(rows)
            per_row = {key: values[rows] for key, values in per_row.items()}
            weight = None if weight is None else weight[rows]
        if weight is not None:
            faults["weight", "unweighable"] += int(np.count_nonzero(~np.isfinite(weight)))
        return chunk, per_row | {"weight": np.float64(1) if weight is None else weight}

    def _weigh(self, part: Part, chunk: Chunk, codes: np.ndarray | None) -> np.ndarray | None:
        weights = [real(each.numbers(chunk)) if each else None for each in part.weights.values()]
        if len(weights) == 1 or self.labels is None:
            return weights[0]
        signal, background = (1.0 if weight is None else weight for weight in weights)
        return np.where(np.append(self.labels.is_signal(), False)[codes], signal, background)

    def _identify(self, part: Part, chunk: Chunk, per_row: dict[str, Any]) -> None:
        inputs = self.recipe.inputs
        if inputs.event_id and not self.is_control:
            per_row["event_id"] = whole_numbers(inputs.event_id, chunk)
        else:
            per_row["event_id"] = chunk.entries + (self._first_ids[part] + chunk.entries_before)
        if inputs.fold is not inputs.event_id and not self.is_control:
            per_row["fold_id"] = inputs.fold_ids(chunk)

    def _measure(self, part: Part, chunk: Chunk, faults: Counter[Any]) -> None:
        columns = [
            self._values(variable, chunk, faults) for variable in self.recipe.inputs.variables
        ]
        if self.features.array.dtype == np.float32 and narrowest_float(columns) is np.float64:
            self.features.widen(np.float64)
        fill(self.features.extend(len(chunk)), columns)
        for spectator in part.spectators:
            values = real(self._values(spectator, chunk, faults))
            self._append(self.spectators, spectator.name, values, len(chunk))

    def _values(self, variable: Variable, chunk: Chunk, faults: Counter[Any]) -> np.ndarray:
        values = variable.values(chunk, self.recipe.inputs.column_sentinels, faults)
        if variable.categories is None:
            return values
        codes = self.vocabularies.setdefault(variable.name, {})
        for text in values.categories:
            codes.setdefault(text, len(codes))
        return encode(values, codes)


def _first_ids(parts: Sequence[Part]) -> dict[Part, int]:
    """Each process numbers its rows from a start that depends on its name alone."""
    blocks: dict[int, Part] = {}
    for part in sorted(parts, key=lambda part: part.name):
        block = int(digest(part.name), 16) >> (_BITS_FOR_ROWS + 2)
        while block in blocks:
            block += 1
        blocks[block] = part
    return {part: block << _BITS_FOR_ROWS for block, part in blocks.items()}
