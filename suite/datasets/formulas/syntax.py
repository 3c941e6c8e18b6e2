"""The grammar of formulas: C's expressions, with ROOT's `^`, `$` functions and indices."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from suite.errors import DataError

MOST_CHARACTERS = 20_000
MOST_LEVELS = 200
ORDERINGS = frozenset({"<", "<=", ">", ">="})
EQUALITIES = frozenset({"==", "!="})

_NAME = r"[^\W\d]\w*(?:(?:\.|::)\w+)*"
_QUOTED = r""""[^"]*"|'[^']*'|`[^`]*`"""
_NUMBER = r"0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_GRAMMAR = rf"""
?start: choice
!?choice: either | either "?" choice ":" choice -> choice
!?either: both | both ("||" both)+ -> chain
!?both: bit_or | bit_or ("&&" bit_or)+ -> chain
!?bit_or: bit_and | bit_and ("|" bit_and)+ -> chain
!?bit_and: equality | equality ("&" equality)+ -> chain
!?equality: ordering | ordering (("==" | "!=") ordering)+ -> chain
!?ordering: shift | shift (("<" | "<=" | ">" | ">=") shift)+ -> chain
!?shift: sum | sum (("<<" | ">>") sum)+ -> chain
!?sum: product | product (("+" | "-") product)+ -> chain
!?product: signed | signed (("*" | "/" | "%") signed)+ -> chain
!?signed: power | ("-" | "+" | "!" | "~") signed -> unary
!?power: atom | atom (("^" | "**") exponent)+ -> chain
!?exponent: atom | ("-" | "+") exponent -> unary
!?atom: NUMBER -> number
    | TEXT -> text
    | SIZE -> size
    | NAME index* -> column
    | NAME "(" (choice ("," choice)*)? ")" -> call
    | "(" choice ")" -> group
!index: "[" choice? "]"
NUMBER: /(?:{_NUMBER})(?:[fF]|[uU]?[lL]{{0,2}})/
TEXT: /"[^"]*"|'[^']*'/
SIZE.2: /(?:@{_NAME}|{_NAME}@)\.size\(\)/
NAME: /{_NAME}\$?|`[^`]+`/
%ignore /\s+/
"""
_HINTS = {
    "=": "Write == to compare, or `name := formula` to give a name.",
    "and": "Write && for 'and'.",
    "or": "Write || for 'or'.",
    '"': "Close the quote.",
    "'": "Close the quote.",
}
_USUAL_HINT = "Check the operators and brackets; put a column with an unusual name in `backticks`."


class FormulaError(DataError):
    """A fault at one place in a formula."""

    def __init__(self, text: str, position: int, problem: str):
        self.details = text, position, problem
        self.position = position
        start = max(0, position - 60)
        shown = "..." * (start > 0) + text[start : start + 120] + "..." * (len(text) > start + 120)
        super().__init__(f"In the formula {shown!r}, at position {position + 1}: {problem}")

    def __reduce__(self) -> Any:
        return type(self), self.details


@dataclass(frozen=True, eq=False)
class Node:
    """One step of a formula, written at `start:end` of its text.

    A chain is a run of operators of one precedence, applied from the left; its value lists them.
    A column's children are its indices, among which "all" is an empty `[]`.
    """

    kind: Literal["number", "text", "column", "all", "call", "unary", "chain", "choice"]
    value: Any
    start: int
    end: int
    children: tuple["Node", ...] = field(default=(), repr=False)

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)


def split_name(text: str) -> tuple[str | None, int]:
    """The name in `name := formula`, if there is one, and where the formula starts."""
    for match in re.finditer(rf"{_QUOTED}|:=", text):
        if match.group() == ":=":
            name = text[: match.start()].strip().strip("`")
            if not name:
                raise FormulaError(text, match.start(), "put a name before :=.")
            return name, match.end()
    return None, 0


def parse(text: str, start: int, columns: Collection[str]) -> Node:
    """The tree of `text[start:]`, in which `columns` may appear whatever their spelling."""
    from lark import UnexpectedCharacters, UnexpectedToken

    try:
        tree = _parser().parse(" " * start + _mask_unusual_names(text[start:], columns))
    except UnexpectedCharacters as error:
        position, found = error.pos_in_stream or 0, error.char
    except UnexpectedToken as error:
        if error.token.type == "$END":
            wanted = "Close the bracket." if error.expected & {"RPAR", "RSQB"} else "Complete it."
            raise FormulaError(text, len(text), f"it ends too soon. {wanted}") from None
        position = error.token.start_pos or 0
        found = text[position : error.token.end_pos]
    else:
        return _Builder(text).build(tree, 0)
    hint = "Write ! for 'not'." if text[:position].split()[-1:] == ["not"] else _USUAL_HINT
    raise FormulaError(
        text, position, f"unexpected {found!r:.40}. {_HINTS.get(found.lower(), hint)}"
    )


@cache
def _parser() -> Any:
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic", maybe_placeholders=False)


def _mask_unusual_names(text: str, columns: Collection[str]) -> str:
    """Overwrite names such as `jet1_b-tag` with plain ones of the same length."""
    unusual = [
        name
        for name in columns
        if name in text
        and re.search(r"[^\W\d]", name)
        and not re.fullmatch(f"{_NAME}|{_NUMBER}", name)
    ]
    if not unusual:
        return text
    names = "|".join(map(re.escape, sorted(unusual, key=len, reverse=True)))
    return re.sub(
        rf"({_QUOTED})|(?<![\w.])(?:{names})(?![\w.])",
        lambda match: match.group(1) or "_" * len(match.group()),
        text,
    )


class _Builder:
    """Turns lark's tree into nodes. Names come from the original text, by position."""

    def __init__(self, text: str):
        self.text = text

    def build(self, tree: Any, level: int) -> Node:
        tokens = [part for part in tree.children if isinstance(part, str)]
        if level > MOST_LEVELS:
            while not isinstance(tree, str):
                tree = tree.children[0]
            problem = f"it is nested more than {MOST_LEVELS} levels deep. Simplify it."
            raise FormulaError(self.text, tree.start_pos, problem)  # type: ignore[attr-defined]
        parts: list[Any] = [
            part if isinstance(part, str) else self.build(part, level + 1) for part in tree.children
        ]
        nodes = tuple(part for part in parts if isinstance(part, Node))
        start = parts[0].start if isinstance(parts[0], Node) else parts[0].start_pos
        end = parts[-1].end if isinstance(parts[-1], Node) else parts[-1].end_pos
        first = self._written(tokens[0])
        match tree.data:
            case "number":
                return Node("number", _number(first), start, end)
            case "text":
                return Node("text", first[1:-1], start, end)
            case "size":
                column = Node("column", first.removesuffix(".size()").strip("@"), start, end)
                return Node("call", "Length$", start, end, (column,))
            case "index" if not nodes:
                return Node("all", None, start, end)
            case "group" | "index":
                return Node(nodes[0].kind, nodes[0].value, start, end, nodes[0].children)
            case "column":
                name = first[1:-1] if tokens[0].startswith("`") else first
                return Node("column", name, start, end, nodes)
            case "chain":
                self._refuse_chained_comparison(tokens, nodes)
                return Node("chain", tuple(map(str, tokens)), start, end, nodes)
        return Node(tree.data, first, start, end, nodes)

    def _written(self, token: Any) -> str:
        return self.text[token.start_pos : token.end_pos]

    def _refuse_chained_comparison(self, operators: list[Any], operands: tuple[Node, ...]) -> None:
        if len(operators) > 1 and operators[0] in ORDERINGS | EQUALITIES:
            sides = [self.text[operand.start : operand.end] for operand in operands]
            pairs = [
                f"{sides[i]} {operator} {sides[i + 1]}" for i, operator in enumerate(operators)
            ]
            problem = (
                "comparisons do not chain: this one would test the 0 or 1 of the one before. "
                f"Write {' && '.join(pairs):.200}"
            )
            raise FormulaError(self.text, operators[1].start_pos, problem)


def _number(text: str) -> int | float:
    """An integer wherever the value is one, so that `run * 1e10 + event` stays exact."""
    if text[:2].lower() == "0x":
        whole = int(text.rstrip("uUlL"), 16)
        return whole if whole < 2**64 else float("inf")
    text = text.rstrip("fFuUlL")
    value = float(text)
    if text.isdigit() and value < 2**64:
        return int(text.lstrip("0") or "0")
    return int(value) if value.is_integer() and value < 2**63 else value
