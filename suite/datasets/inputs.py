"""From a user's columns to the matrix that a method sees: for training, and ever after.

`Dataset.inputs`, which saved models keep, is `Inputs.to_json()`:

    {
      "version": 1,
      "variables": [
        {"name": "ht", "formula": "Sum$(Jet_pt)"},
        {"name": "mjj", "formula": "mjj", "sentinels": [-999.0]},
        {"name": "carrier", "formula": "carrier", "categories": ["AA", "CO"]}
      ],
      "columns": ["Jet_pt", "mjj", "carrier", "event"],
      "column_sentinels": {"mjj": [-999.0]},
      "event_id": "event",
      "fold": "event"
    }

`columns` are those that the formulas read; they settle that `a-b` is one column and not two.
A column's sentinels are removed before the formulas, and a variable's from its result. A category
becomes its place in the list, or NaN if it is not there. `fold`, modulo the number of folds, is
the fold that tested an event. `event_id` is null where each row was its own event.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from suite.datasets.columns import Chunk, as_text, by_name, spell
from suite.datasets.formulas import Formula
from suite.datasets.formulas.evaluation import Sentinels, without_sentinels
from suite.errors import DataError, StoreError, list_problems, suggest

INPUTS_VERSION = 1
# Fibonacci hashing of the row's number, so that no pattern in a file's order lines up with a fold.
DEFAULT_FOLD = "(LocalEntry$ * 2654435761 & 4294967295) >> 16"
_BYTES_IN_CACHE = 1 << 19
_FEW_COLUMNS = 10
_WHOLE_NUMBER = re.compile(r"(-?\d{1,20})(?:[.,]0)?", re.ASCII)


@dataclass(frozen=True)
class Variable:
    """`categories` is None for a number."""

    name: str
    formula: Formula
    sentinels: tuple[float, ...] = ()
    categories: tuple[str, ...] | None = None

    def values(self, chunk: Chunk, sentinels: Sentinels, faults: Counter[Any] | None = None) -> Any:
        """Finite numbers and NaN, or a column of text.

        `faults` counts, by (name, cause), the values that are "infinite" or "undefined".
        """
        if self.categories is not None:
            values = self.formula.evaluate(chunk, sentinels)
            return as_text(values, _spell_category)
        values = self.formula.numbers(chunk, sentinels)
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            infinite = np.isinf(values)
            if faults is not None:
                faults[self.name, "infinite"] += int(infinite.sum())
                faults[self.name, "undefined"] += self._count_undefined(values, chunk, sentinels)
            values = np.where(infinite, np.nan, values)
        return without_sentinels(values, self.sentinels)

    def numbers(self, chunk: Chunk, sentinels: Sentinels) -> np.ndarray:
        """Like `values`, with each of the known categories as its code."""
        values = self.values(chunk, sentinels)
        if self.categories is None:
            return values
        codes = {_spell_category(text): code for code, text in enumerate(self.categories)}
        return encode(values, codes)

    def _count_undefined(self, values: np.ndarray, chunk: Chunk, sentinels: Sentinels) -> int:
        """The rows where the formula has no value though its columns have, as in log(-1)."""
        undefined = np.isnan(values)
        for name in self.formula.columns:
            column = chunk.columns[name]
            if not isinstance(column, np.ndarray):
                return 0  # a list that is too short is no fault
            undefined &= ~np.isnan(without_sentinels(column, sentinels.get(name, ())))
        return int(undefined.sum())


@dataclass(frozen=True)
class Inputs:
    """The variables of a data set or a model, and the rule that gives an event's fold."""

    variables: tuple[Variable, ...]
    column_sentinels: Sentinels = field(default_factory=dict)
    event_id: Formula | None = None
    fold: Formula | None = None

    @classmethod
    def plain(cls, names: Sequence[str]) -> Self:
        """Each variable is the column of its name, as for a generated sample."""
        return cls(tuple(Variable(name, Formula.parse(name, [name])) for name in names))

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Self:
        if content.get("version") != INPUTS_VERSION:
            raise StoreError(
                f"The inputs are stored in format {content.get('version')}, but this release "
                f"reads format {INPUTS_VERSION}. Upgrade mva-suite."
            )
        columns = set(content["columns"])
        variables = tuple(
            Variable(
                entry["name"],
                Formula.parse(entry["formula"], columns),
                tuple(entry.get("sentinels", ())),
                tuple(entry["categories"]) if "categories" in entry else None,
            )
            for entry in content["variables"]
        )
        event_id, fold = (
            Formula.parse(content[key], columns) if content[key] else None
            for key in ("event_id", "fold")
        )
        return cls(variables, content["column_sentinels"], event_id, fold)

    def to_json(self) -> dict[str, Any]:
        entries: list[dict[str, Any]] = []
        for variable in self.variables:
            formula = variable.formula.column or variable.formula.expression
            entries.append({"name": variable.name, "formula": formula})
            if variable.sentinels:
                entries[-1]["sentinels"] = list(variable.sentinels)
            if variable.categories is not None:
                entries[-1]["categories"] = list(variable.categories)
        ids = [
            name for formula in (self.event_id, self.fold) if formula for name in formula.columns
        ]
        return {
            "version": INPUTS_VERSION,
            "variables": entries,
            "columns": list(dict.fromkeys([*self.columns(), *ids])),
            "column_sentinels": {name: list(each) for name, each in self.column_sentinels.items()},
            "event_id": self.event_id and self.event_id.expression,
            "fold": self.fold and self.fold.expression,
        }

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    def columns(self, available: Collection[str] | None = None) -> list[str]:
        """What `features` needs of a table with the `available` columns; an error if any lacks."""
        variables = self.variables if available is None else self.bound(available)
        return list(dict.fromkeys(name for each in variables for name in each.formula.columns))

    def features(self, table: Any) -> np.ndarray:
        """The matrix for a `Chunk`, a DataFrame or a dict of arrays, bound by name."""
        available = table.columns if isinstance(table, Chunk) else by_name(table)
        variables = self.bound(available)
        chunk = Chunk.of(table, {name for each in variables for name in each.formula.columns})
        columns = [variable.numbers(chunk, self.column_sentinels) for variable in variables]
        matrix = np.empty((len(chunk), len(columns)), narrowest_float(columns))
        fill(matrix, columns)
        return matrix

    def fold_ids(self, table: Any) -> np.ndarray:
        """For each row, the int64 that gives its fold, modulo the number of folds."""
        return whole_numbers(self.fold or Formula.parse(DEFAULT_FOLD), table)

    def bound(self, available: Collection[str]) -> list[Variable]:
        """A variable that cannot be computed is taken from a column of its own name, if any."""
        bound = []
        problems: dict[str, str] = {}
        for variable in self.variables:
            lacking = [name for name in variable.formula.columns if name not in available]
            if lacking and variable.name in available:
                ready = Formula.parse(variable.name, available)
                variable, lacking = replace(variable, formula=ready), []
            bound.append(variable)
            problems |= {
                name: f"there is no column {name!r}. {suggest(name, available)}" for name in lacking
            }
        if problems:
            raise DataError(list_problems("Cannot compute the variables", list(problems.values())))
        return bound


def _spell_category(value: Any) -> str:
    """A code is one category, whether a file holds it as 1, "01", "1.0" or "True"."""
    text = spell(value)
    whole = _WHOLE_NUMBER.fullmatch(text)
    return str(int(whole[1])) if whole else {"true": "1", "false": "0"}.get(text.lower(), text)


def encode(texts: Any, codes: Mapping[str, int]) -> np.ndarray:
    """Each text's code, and NaN for one that is missing or unknown."""
    lookup = [codes.get(text, np.nan) for text in texts.categories]
    return np.array([*lookup, np.nan], dtype=np.float32)[texts.codes]


def decode(codes: np.ndarray, categories: Sequence[str]) -> np.ndarray:
    """Each code's text, and None for NaN."""
    return np.array([*categories, None], dtype=object)[np.nan_to_num(codes, nan=-1).astype(np.intp)]


def narrowest_float(columns: Sequence[np.ndarray]) -> type[np.floating[Any]]:
    """float32 if that changes no value."""
    with np.errstate(over="ignore"):
        exact = all(
            np.can_cast(column.dtype, np.float32)
            or np.array_equal(column.astype(np.float32), column, equal_nan=True)
            for column in columns
        )
    return np.float32 if exact else np.float64


def fill(matrix: np.ndarray, columns: Sequence[np.ndarray]) -> None:
    """Write columns into a row-major matrix, a stretch at a time that stays in the cache."""
    step = max(_BYTES_IN_CACHE // max(matrix.strides[0], 1), 1024)
    for start in range(0, len(matrix), step):
        rows = slice(start, start + step)
        if len(columns) > _FEW_COLUMNS:
            matrix[rows] = np.array([column[rows] for column in columns], dtype=matrix.dtype).T
        else:
            for place, column in enumerate(columns):
                matrix[rows, place] = column[rows]


def whole_numbers(formula: Formula, table: Any) -> np.ndarray:
    """An id for each row, as int64; never one that has been rounded. A text gives its hash."""
    values = formula.evaluate(table)
    if not isinstance(values, np.ndarray):
        if values.isna().any():
            raise DataError(f"{formula.expression} is empty in some rows. Give each an id.")
        hashes = (hashlib.sha256(text.encode()).digest()[:8] for text in values.categories)
        values = (np.frombuffer(b"".join(hashes), "<u8") >> 1)[values.codes]
    if values.dtype.kind == "f":
        exact = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        faulty = ~((values == np.round(values)) & (np.abs(values) <= exact))
        if faulty.any():
            raise DataError(
                f"{formula.expression} gives {values[faulty][0]}, but an id or a fold must be an "
                "exact whole number. Use a branch of an integer type, and no division."
            )
    return values.astype(np.int64, copy=False)
