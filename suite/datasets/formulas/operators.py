"""What the operators do to arrays. Integers stay exact in 64 bits, and NaN is "no value"."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "<<": operator.lshift, ">>": operator.rshift}


def real(values: Any) -> Any:
    return np.asarray(values, dtype=np.float64)


def is_true(values: Any) -> Any:
    """Where there is a value, and it is not 0."""
    return values if values.dtype.kind == "b" else (values > 0) | (values < 0)


def blank(values: Any, where: Any) -> Any:
    """`values` with NaN in those places; of the same type if there are none."""
    return np.where(where, np.nan, values) if np.any(where) else values


def finite(values: Any) -> Any:
    return blank(values, np.isinf(values))


def unknown(*operands: Any) -> Any:
    """Where any operand has no value."""
    found: Any = np.False_
    for values in operands:
        if values.dtype.kind == "f":
            found = found | np.isnan(values)
    return found


def unary(symbol: str, values: Any) -> Any:
    if symbol == "!":
        return blank(values == 0, unknown(values))
    if symbol == "~":
        return _on_integers(operator.invert, values)
    return binary(symbol, np.int64(0), values)


def binary(symbol: str, left: Any, right: Any) -> Any:
    if symbol in COMPARISONS:
        if "f" in (left.dtype.kind, right.dtype.kind):
            left, right = real(left), real(right)
        return blank(COMPARISONS[symbol](left, right), unknown(left, right))
    if symbol in _EXACT:
        return _arithmetic(_EXACT[symbol], left, right)
    if symbol in _BITWISE:
        return _on_integers(_BITWISE[symbol], left, right)
    if symbol == "&&":  # false && anything is false, so that one side can guard the other
        return blank(
            is_true(left) & is_true(right), unknown(left, right) & (left != 0) & (right != 0)
        )
    if symbol == "||":
        either = is_true(left) | is_true(right)
        return blank(either, unknown(left, right) & ~either)
    if symbol == "%":
        return _remainder(left, right)
    if symbol == "/":
        return finite(real(left) / real(right))
    return blank(finite(real(left) ** real(right)), unknown(left, right))


def choose(condition: Any, if_true: Any, if_false: Any) -> Any:
    return blank(np.where(is_true(condition), if_true, if_false), unknown(condition))


def _arithmetic(function: Callable[..., Any], left: Any, right: Any) -> Any:
    """In int64 if both sides are integers and nothing can overflow, else in float64."""
    if "f" not in (left.dtype.kind, right.dtype.kind):
        ends = [
            (int(np.min(side, initial=0)), int(np.max(side, initial=0))) for side in (left, right)
        ]
        if all(abs(function(a, b)) < 2**63 for a in ends[0] for b in ends[1]):
            return function(np.asarray(left, dtype=np.int64), np.asarray(right, dtype=np.int64))
    return function(real(left), real(right))


def _on_integers(function: Callable[..., Any], *operands: Any) -> Any:
    """As in ROOT, these operators cut off their operands' fractions."""
    whole = [np.asarray(values).astype(np.int64, copy=False) for values in operands]
    too_large = np.False_
    for values in operands:
        if values.dtype.kind == "f":
            too_large = too_large | ~(np.abs(values) < 2.0**63)
    return blank(function(*whole), too_large)


def _remainder(left: Any, right: Any) -> Any:
    """C's remainder, with the sign of the left side."""
    if left.dtype == np.uint64 and right.dtype.kind in "iu" and np.all(right > 0):
        return left % right.astype(np.uint64)
    return blank(_on_integers(np.fmod, left, right), (right > -1) & (right < 1))
