"""Errors that users can act on. Each message names the cause and the remedy."""

import difflib
from collections.abc import Iterable, Sequence

_MOST_NAMES_LISTED = 24


class SuiteError(Exception):
    """A fault in the user's input or surroundings; the command prints it without a traceback."""


class StudyError(SuiteError, ValueError):
    """A study, a booking or an option is wrong."""


class DataError(SuiteError, ValueError):
    """A file, a formula or a sample cannot be used."""


class StoreError(SuiteError):
    """A run's folder or a saved model cannot be read or written."""


class UnavailableError(SuiteError):
    """A method cannot run on this machine or this data; its cell is skipped with the reason."""


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that gives the nearest right spellings of `name`, or else the choices."""
    choices = list(dict.fromkeys(known))
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(name.lower(), by_lower_case, n=3, cutoff=cutoff)
    if near:
        return f"Did you mean {' or '.join(repr(by_lower_case[match]) for match in near)}?"
    if not choices:
        return "There are none."
    more = ", ..." if len(choices) > _MOST_NAMES_LISTED else "."
    return f"The choices are {', '.join(choices[:_MOST_NAMES_LISTED])}{more}"


def list_problems(heading: str, problems: Sequence[str]) -> str:
    """One message for several problems, so that a user can mend them all in one go."""
    if len(problems) == 1:
        return f"{heading}: {problems[0]}"
    return "\n  - ".join([f"{heading}: {len(problems)} problems", *problems])
