"""An exercise: how an answer is turned into numbers, and what those numbers say.

The two steps are apart so that a grader can take the first in the student's process and the second
in its own. The right numbers are computed for each seed, and so are those of each known mistake.
"""

import linecache
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

Status = Literal["right", "wrong", "blank", "error"]
_MOST_NUMBERS = 10_000


class Verdict(NamedTuple):
    status: Status
    message: str = ""


class Observation(NamedTuple):
    """The numbers that an answer gave; or, with `numbers=None`, the verdict on why it gave none."""

    numbers: list[float] | None
    status: Status = "wrong"
    message: str = ""


class BlankError(Exception):
    """The answer, or a part of it, is still the dots that the notebook came with."""


def numbers_of(result: Any) -> np.ndarray:
    """All the numbers in a result, in order, however they are nested."""
    if result is ...:
        raise BlankError
    if result is None:
        raise TypeError("the result is None. Is a `return` missing?")
    if isinstance(result, tuple | list):
        return np.concatenate([np.empty(0), *map(numbers_of, result)])
    if callable(result):
        raise TypeError("the result is a function. Call it, to get a number.")
    return np.asarray(result, dtype=np.float64).ravel()


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """Its answer is a function, which has a `trial`, or else a number.

    Attributes:
        name: The variable that holds the answer in the notebook.
        solution: The right function; or one that computes the right number from the seed.
        trial: Calls an answer on inputs drawn from the generator.
        mistakes: For each hint, the wrong answer that earns it, in the form of `solution`.
        hint: For any other wrong answer.
    """

    name: str
    solution: Any
    trial: Callable[[Any, np.random.Generator], Any] | None = None
    mistakes: Mapping[str, Any]
    hint: str
    relative_tolerance: float = 1e-4
    absolute_tolerance: float = 1e-9

    def answer(self, model: Callable[..., Any], seed: int) -> Any:
        """What a student would write who thought as the solution, or as one of the mistakes."""
        return model if self.trial else model(seed)

    def observe(self, namespace: Mapping[str, Any], seed: int) -> Observation:
        if self.name not in namespace:
            return Observation(None, "blank", f"There is no `{self.name}` yet. Run its cell.")
        try:
            numbers = self._numbers(namespace[self.name], seed)
        except Exception as error:  # the student's code can raise anything
            if isinstance(error, BlankError) or "ellipsis" in str(error):
                return Observation(None, "blank", "Put your code in place of the dots.")
            return Observation(None, "error", _describe(error))
        return Observation(numbers[:_MOST_NUMBERS].tolist())

    def judge(self, observed: Observation, seed: int) -> Verdict:
        if observed.numbers is None:
            return Verdict(observed.status, observed.message)
        given, right = np.array(observed.numbers, float), self._expected(self.solution, seed)
        if self._agree(given, right):
            return Verdict("right")
        for hint, mistake in self.mistakes.items():
            if self._agree(given, self._expected(mistake, seed)):
                return Verdict("wrong", hint)
        if len(given) != len(right):
            problem = f"That gives {len(given):,} numbers, where the check expects {len(right):,}. "
        else:
            problem = "" if np.isfinite(given).all() else "That gives NaN or infinity. "
        return Verdict("wrong", problem + self.hint)

    def _expected(self, model: Callable[..., Any], seed: int) -> np.ndarray:
        return self._numbers(self.answer(model, seed), seed)

    def _numbers(self, answer: Any, seed: int) -> np.ndarray:
        if answer is ...:
            raise BlankError
        with np.errstate(all="ignore"):
            trial = self.trial
            return numbers_of(trial(answer, np.random.default_rng(seed)) if trial else answer)

    def _agree(self, given: np.ndarray, expected: np.ndarray) -> bool:
        tolerances = self.relative_tolerance, self.absolute_tolerance
        return given.shape == expected.shape and np.allclose(given, expected, *tolerances, True)


def _describe(error: Exception) -> str:
    """The error, with the last line of the student's own that led to it."""
    lines = [
        linecache.getline(frame.f_code.co_filename, number).strip()
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "__main__"
    ]
    where = f" The line is `{lines[-1]}`" if lines and lines[-1] else ""
    return f"{type(error).__name__}: {str(error).strip().rstrip('.')[:300]}.{where}"
