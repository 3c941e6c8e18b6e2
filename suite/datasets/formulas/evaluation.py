"""Evaluating a formula's tree on a chunk, with the rules of ROOT's TTreeFormula for lists.

Inside `Sum$` and its kin, a formula has one *instance* for each element of its shortest list.
An instance that indexes past the end of a list is *absent*, whatever else the formula says:
it has no value, a sum skips it, and only `Alt$` can replace it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from suite.datasets.columns import Chunk, as_column, kind_of
from suite.datasets.formulas import operators
from suite.datasets.formulas.functions import COUNTERS, FUNCTIONS, LIST_FUNCTIONS
from suite.datasets.formulas.syntax import EQUALITIES, FormulaError, Node

Sentinels = Mapping[str, Sequence[float]]
_FIRST = np.int64(0)


class _Lists(NamedTuple):
    elements: np.ndarray
    starts: np.ndarray
    counts: np.ndarray


@dataclass
class _Instances:
    """The row and the list position of each instance. Without `rows`, there is one for each row."""

    rows: np.ndarray | None = None
    position: Any = _FIRST
    absent: Any = np.False_
    takes_lists: bool = False

    def spread(self, per_row: Any) -> Any:
        return per_row if self.rows is None else per_row[self.rows]


def without_sentinels(values: np.ndarray, sentinels: Sequence[float]) -> np.ndarray:
    """NaN in place of each sentinel, which is compared at the precision of `values`."""
    for sentinel in sentinels:
        values = operators.blank(values, values == sentinel)
    return values


class Evaluation:
    """One formula on one chunk."""

    def __init__(self, text: str, chunk: Chunk, sentinels: Sentinels):
        self.text, self.chunk, self.sentinels = text, chunk, sentinels
        self.lists: dict[Node, _Lists] = {}

    def of(self, root: Node) -> Any:
        """One value for each row: numbers with NaN where there is none, or a column of text."""
        instances = _Instances()
        with np.errstate(all="ignore"):
            values = self._value(root, instances)
        if isinstance(values, str):
            raise self._error(root, "a text alone has no use. Put a column's name in `backticks`.")
        if _is_text(values):
            return values
        values = operators.blank(values, instances.absent)
        return values if np.ndim(values) else np.full(len(self.chunk), values)

    def _error(self, node: Node, problem: str) -> FormulaError:
        return FormulaError(self.text, node.start, problem)

    def _number(self, node: Node, at: _Instances) -> Any:
        return self._require_number(node, self._value(node, at))

    def _require_number(self, node: Node, values: Any) -> Any:
        if _is_text(values):
            written = self.text[node.start : node.end]
            raise self._error(node, f'{written} is text. Compare text with text, as in x == "a".')
        return values

    def _value(self, node: Node, at: _Instances) -> Any:
        match node.kind:
            case "number":
                return np.asarray(node.value if node.value < 2**64 else float(node.value))
            case "text":
                return node.value
            case "column":
                values = self._stored(node, at)
                if _is_text(values):
                    return values
                return without_sentinels(values, self.sentinels.get(node.value, ()))
            case "chain":
                return self._chain(node, at)
            case "call" if node.value == "Alt$":
                return self._alternative(node, at)
            case "call" if node.value in LIST_FUNCTIONS:
                return at.spread(self._reduce(node))
        arguments = [self._require_number(part, self._value(part, at)) for part in node.children]
        if node.kind == "unary":
            return operators.unary(node.value, *arguments)
        if node.kind == "choice":
            return operators.choose(*arguments)
        return FUNCTIONS[node.value](*arguments)

    def _chain(self, node: Node, at: _Instances) -> Any:
        if node.value[0] in operators.COMPARISONS:
            return self._compare(node, at)
        values = self._number(node.children[0], at)
        for symbol, operand in zip(node.value, node.children[1:], strict=True):
            values = operators.binary(symbol, values, self._number(operand, at))
        return values

    def _compare(self, node: Node, at: _Instances) -> Any:
        # A comparison with a constant sees sentinels, so that `mjj != -999` means what it says.
        with_constant = any(_is_constant(side) for side in node.children)
        left, right = (
            self._stored(side, at)
            if with_constant and side.kind == "column"
            else self._value(side, at)
            for side in node.children
        )
        (symbol,) = node.value
        if symbol in EQUALITIES and _is_text(left) and _is_text(right):
            return _compare_texts(symbol, left, right)
        sides = map(self._require_number, node.children, (left, right))
        return operators.binary(symbol, *sides)

    def _stored(self, node: Node, at: _Instances) -> Any:
        if node.value == "Iteration$":
            return at.position
        if node.value in COUNTERS:
            before = self.chunk.entries_before if node.value == "Entry$" else 0
            return at.spread(self.chunk.entries + before)
        column = self.chunk.columns[node.value]
        kind = kind_of(column)
        if kind == "list":
            return self._element(node, at)
        if kind == "other":
            raise self._error(node, f"{node.value!r} holds neither numbers nor text. Leave it out.")
        if node.children:
            raise self._error(node, f"{node.value!r} is not a list. Remove the index.")
        return at.spread(column)

    def _element(self, node: Node, at: _Instances) -> Any:
        lists = self._lists(node)
        if self._is_open(node):
            if not at.takes_lists:
                name = self.text[node.start : node.end].removesuffix("[]")
                raise self._error(
                    node,
                    f"{name} is a list in each event. Choose one number, such as {name}[0], "
                    f"Alt$({name}[0], 0), Sum$({name}), Max$({name}) or Length$({name}).",
                )
            index = at.position
        elif len(node.children) == 1:
            index = self._number(node.children[0], at)
        else:
            index = _FIRST  # `_lists` has applied the indices
        present = (index >= 0) & (index < at.spread(lists.counts))
        at.absent = at.absent | ~present
        place = np.where(present, at.spread(lists.starts) + index.astype(np.int64), 0)
        return lists.elements[place] if len(lists.elements) else np.zeros(len(place))

    def _is_open(self, node: Node) -> bool:
        """Whether a list is left once the column's indices are applied."""
        given = sum(index.kind != "all" for index in node.children)
        return given < self.chunk.columns[node.value].ndim - 1

    def _lists(self, node: Node) -> _Lists:
        import awkward as ak

        if node not in self.lists:
            array = self.chunk.columns[node.value]
            if len(node.children) >= array.ndim:
                raise self._error(node, f"{node.value!r} takes at most {array.ndim - 1} indices.")
            if array.ndim > 2:
                array = array[(slice(None), *map(self._constant_slice, node.children))]
            while array.ndim > 2:
                array = ak.flatten(array, axis=2)
            counts = ak.to_numpy(ak.fill_none(ak.num(array), 0))
            elements = as_column(ak.flatten(array))
            self.lists[node] = _Lists(elements, np.cumsum(counts) - counts, counts)
        return self.lists[node]

    def _constant_slice(self, index: Node) -> slice:
        if index.kind == "all":
            return slice(None)
        if index.kind != "number" or not 0 <= index.value < 2**31:
            raise self._error(index, "a list of lists takes plain numbers as indices, or [].")
        return slice(int(index.value), int(index.value) + 1)

    def _alternative(self, node: Node, at: _Instances) -> Any:
        first = replace(at, absent=np.False_, takes_lists=True)
        second = replace(at, absent=np.False_)
        values = self._number(node.children[0], first)
        lacking = first.absent | operators.unknown(values)
        values = np.where(lacking, self._number(node.children[1], second), values)
        at.absent = at.absent | (lacking & second.absent)
        return values

    def _open_lists(self, node: Node) -> Iterator[Node]:
        """The lists that set the number of instances of the formula `node`."""
        waiting = [node]
        while waiting:
            node = waiting.pop()
            if node.kind == "call" and node.value in LIST_FUNCTIONS:
                waiting += node.children[1:] if node.value == "Alt$" else ()
                continue
            waiting += node.children
            column = self.chunk.columns.get(node.value) if node.kind == "column" else None
            if column is not None and kind_of(column) == "list" and self._is_open(node):
                yield node

    def _reduce(self, node: Node) -> np.ndarray:
        n_rows = len(self.chunk)
        lengths = [
            self._lists(each).counts for part in node.children for each in self._open_lists(part)
        ]
        counts = np.min(lengths, axis=0) if lengths else np.ones(n_rows, dtype=np.int64)
        rows = np.repeat(np.arange(n_rows), counts)
        position = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        at = _Instances(rows, position, takes_lists=True)
        values, *condition = (self._number(part, at) for part in node.children)
        counted = operators.is_true(condition[0]) & ~at.absent if condition else ~at.absent
        values = np.broadcast_to(operators.real(values), rows.shape)
        if not np.all(counted):
            counted = np.broadcast_to(counted, rows.shape)
            rows, values = rows[counted], values[counted]
        if node.value == "Sum$":
            return operators.real(np.bincount(rows, values, n_rows))
        if node.value == "Length$":
            return np.bincount(rows, minlength=n_rows)
        extremes = np.zeros(n_rows)  # ROOT's answer for an empty list
        extremes[rows] = values
        (np.maximum if node.value.startswith("Max") else np.minimum).at(extremes, rows, values)
        return extremes


def _is_text(values: Any) -> bool:
    return isinstance(values, str) or hasattr(values, "categories")


def _is_constant(node: Node) -> bool:
    return (node.children[0] if node.kind == "unary" else node).kind == "number"


def _compare_texts(symbol: str, left: Any, right: Any) -> Any:
    lacking: Any = np.False_
    for side in (left, right):
        if not isinstance(side, str):
            lacking = lacking | side.isna()
    if not isinstance(left, str) and not isinstance(right, str):
        left, right = np.asarray(left), np.asarray(right)
    return operators.blank(np.asarray(operators.COMPARISONS[symbol](left, right)), lacking)
