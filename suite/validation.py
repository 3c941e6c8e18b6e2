"""Checking declared tables with pydantic, and saying what is wrong in the user's own terms."""

import re
import tomllib
import typing
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from suite.errors import StudyError, list_problems, suggest


class InvalidKeysError(StudyError):
    """Problems with keys of one table, as (dotted key, explanation), for the caller to place."""

    def __init__(self, problems: Sequence[tuple[str, str]], heading: str = "Invalid options"):
        self.problems = list(problems)
        super().__init__(list_problems(heading, [f"{key}: {text}" for key, text in problems]))


class Table(BaseModel):
    """A table that a user writes. Unknown keys are errors."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    @classmethod
    def parse(cls, content: Mapping[str, Any]) -> Self:
        """The validated table, or an `InvalidKeysError` that lists every problem."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InvalidKeysError(explain(error, content, cls)) from None


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    """The content of a TOML file, and its text."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return tomllib.loads(text), text
    except OSError as error:
        raise StudyError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise StudyError(f"{path} is not UTF-8 text. Save it as UTF-8, as TOML asks.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise StudyError(
            f"{path} is not valid TOML: {error}. Text needs quotes; a key or a table appears once."
        ) from None


def explain(error: ValidationError, content: Any, model: Any = None) -> list[tuple[str, str]]:
    """One (dotted key, explanation) for each faulty key of `content`."""
    by_key: dict[str, list[Mapping[str, Any]]] = {}
    for fault in error.errors():
        by_key.setdefault(_dotted_key(fault, content), []).append(fault)
    # Of a union's branches, the one that got furthest into the value is the one that was meant.
    return [
        (key, _explain_key(faults, model))
        for key, faults in by_key.items()
        if not any(other.startswith((f"{key}.", f"{key}[")) for other in by_key)
    ]


def _dotted_key(fault: Mapping[str, Any], content: Any) -> str:
    """pydantic's location without the names of union branches, which the user never wrote."""
    key = ""
    for step in fault["loc"]:
        if isinstance(content, Mapping) and step in content:
            key, content = f"{key}.{step}", content[step]
        elif isinstance(content, list | tuple) and isinstance(step, int):
            key, content = f"{key}[{step}]", content[step]
    if fault["type"] == "missing":
        key += f".{fault['loc'][-1]}"
    return key.removeprefix(".")


def _explain_key(faults: list[Mapping[str, Any]], model: Any) -> str:
    first = faults[0]
    if first["type"] == "extra_forbidden":
        *parents, key = first["loc"]
        return f"unknown key. {suggest(str(key), _keys_below(model, parents))}"
    if first["type"] == "missing":
        return "this key is needed; add it."
    for fault in faults:
        if fault["type"] == "value_error":
            return str(fault["ctx"]["error"])
        if fault["type"] == "literal_error" and isinstance(fault["input"], str):
            choices = re.findall(r"'([^']*)'", fault["ctx"]["expected"])
            if choices:
                return f"unknown value {fault['input']!r}. {suggest(fault['input'], choices)}"
    wanted = dict.fromkeys(fault["msg"].removeprefix("Input should be ") for fault in faults)
    return f"got {first['input']!r:.60}, but it should be {' or '.join(wanted)}."


def _keys_below(model: Any, location: list[Any]) -> list[str]:
    tables = list(_tables_in(model))
    for step in location:
        fields = [table.model_fields[step] for table in tables if step in table.model_fields]
        tables = [inner for field in fields for inner in _tables_in(field.annotation)] or tables
    return [field.alias or name for table in tables for name, field in table.model_fields.items()]


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _tables_in(argument)
