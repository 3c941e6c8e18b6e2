"""ROOT's formulas, parsed and evaluated on arrays. No formula is ever run as code."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from suite.datasets.columns import Chunk, by_name
from suite.datasets.formulas.evaluation import Evaluation, Sentinels
from suite.datasets.formulas.functions import CONSTANTS, COUNTERS, FUNCTIONS, LIST_FUNCTIONS
from suite.datasets.formulas.operators import is_true
from suite.datasets.formulas.syntax import MOST_CHARACTERS, FormulaError, Node, parse, split_name
from suite.errors import suggest

__all__ = ["Formula", "FormulaError", "Vocabulary"]


@dataclass(frozen=True, eq=False)
class Formula:
    """A parsed formula.

    >>> Formula.parse("r := sqrt(x^2 + y^2)").evaluate({"x": [3, 5], "y": [4, 12]})
    array([ 5., 13.])

    Attributes:
        text: All that was written.
        name: What comes before `:=`, or else the formula itself.
    """

    text: str
    name: str
    root: Node

    @classmethod
    def parse(cls, text: str, columns: Collection[str] = ()) -> Self:
        """Raises `FormulaError`. A name among `columns` is that column, however it is spelt."""
        if len(text) > MOST_CHARACTERS:
            problem = f"it is longer than {MOST_CHARACTERS:,} characters. Shorten it."
            raise FormulaError(text, MOST_CHARACTERS, problem)
        name, start = (None, 0) if text in columns else split_name(text)
        body = text if text in columns else text[start:].strip()
        if body in columns:
            return cls(text, name or body, Node("column", body, start, len(text)))
        root = _resolve(parse(text, start, columns), text, columns)
        is_column = root.kind == "column" and not root.children
        return cls(text, name or (root.value if is_column else body), root)

    @property
    def expression(self) -> str:
        """The formula without its name."""
        return self.text[self.root.start : self.root.end].strip()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads."""
        names = (node.value for node in self.root.walk() if node.kind == "column")
        return tuple(dict.fromkeys(name for name in names if name not in COUNTERS))

    @property
    def column(self) -> str | None:
        """The column's name, if the formula is nothing but a column."""
        return (
            self.root.value
            if self.columns and self.root.kind == "column" and not self.root.children
            else None
        )

    def conditions(self) -> list[Self]:
        """The parts of `a && b && c`, which a cut flow shows one by one."""
        if self.root.kind != "chain" or self.root.value[0] != "&&":
            return [self]
        parts = self.root.children
        return [replace(self, name=self.text[part.start : part.end], root=part) for part in parts]

    def evaluate(self, table: Any, sentinels: Sentinels | None = None) -> Any:
        """One value for each row of a `Chunk`, a DataFrame or a dict of arrays; NaN for none.

        `sentinels` gives, by column, the stored values that mean "missing".
        """
        chunk = Chunk.of(table, self.columns)
        for name in self.columns:
            if name not in chunk.columns:
                known = chunk.columns if table is chunk else by_name(table)
                uses = (n for n in self.root.walk() if n.kind == "column" and n.value == name)
                problem = f"there is no column {name!r}. {suggest(name, known)}"
                raise FormulaError(self.text, next(uses).start, problem)
        return Evaluation(self.text, chunk, sentinels or {}).of(self.root)

    def numbers(self, table: Any, sentinels: Sentinels | None = None) -> np.ndarray:
        """Like `evaluate`, where text will not do."""
        values = self.evaluate(table, sentinels)
        if not isinstance(values, np.ndarray):
            problem = f'{self.expression} is text, not a number. Compare it, as in x == "a".'
            raise FormulaError(self.text, self.root.start, problem)
        return values

    def passes(self, table: Any) -> np.ndarray:
        """Which rows pass this formula as a cut. A row for which it has no value fails."""
        return is_true(self.numbers(table))


class Vocabulary:
    """The names that formulas may use: a file's columns, and those given with `:=`."""

    def __init__(self, columns: Collection[str], definitions: Iterable[str] = ()):
        """A definition may use those before it. A column hides a definition of its name."""
        self.columns = columns
        self._defined: dict[str, str] = {}
        for text in definitions:
            with suppress(FormulaError):  # raised again where the formula is used
                if ":=" in text and (formula := self.parse(text)).name not in columns:
                    self._defined[formula.name] = formula.expression

    def parse(self, text: str) -> Formula:
        """The formula with each defined name written out, so that it reads columns alone."""
        formula = Formula.parse(text, self.columns)
        pieces, done = [], 0
        for node in formula.root.walk():
            if node.kind == "column" and not node.children and node.value in self._defined:
                pieces += [text[done : node.start], f"({self._defined[node.value]})"]
                done = node.end
        if not pieces:
            return formula
        written_out = Formula.parse("".join([*pieces, text[done:]]), self.columns)
        return replace(written_out, name=formula.name)


def _resolve(node: Node, text: str, columns: Collection[str]) -> Node:
    """Check each call, and put in the constants that no column hides."""
    if node.kind == "column" and node.value not in columns:
        if node.value in CONSTANTS and not node.children:
            return replace(node, kind="number", value=CONSTANTS[node.value])
        if node.value.endswith("$") and (node.children or node.value not in COUNTERS):
            problem = f"{node.value} is not a counter. These take no index: {', '.join(COUNTERS)}."
            raise FormulaError(text, node.start, problem)
    if node.kind == "call":
        node = replace(node, value=node.value.removeprefix("std::"))
        _check_call(node, text)
    return replace(node, children=tuple([_resolve(part, text, columns) for part in node.children]))


def _check_call(node: Node, text: str) -> None:
    if node.value in LIST_FUNCTIONS:
        fewest = most = LIST_FUNCTIONS[node.value]
    elif node.value in FUNCTIONS:
        fewest, most = FUNCTIONS[node.value].fewest, FUNCTIONS[node.value].most
    else:
        nearest = suggest(node.value[:80], [*LIST_FUNCTIONS, *FUNCTIONS])
        raise FormulaError(text, node.start, f"there is no function {node.value!r:.80}. {nearest}")
    if not fewest <= len(node.children) <= most:
        wanted = str(most) if fewest == most else f"{fewest} to {most}"
        problem = (
            f"{node.value} takes {wanted} argument{'s' * (most != 1)}, not {len(node.children)}."
        )
        raise FormulaError(text, node.start, problem)
