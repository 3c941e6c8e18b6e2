"""A method's options, each declared once: its type, default, bounds and one line of help."""

import dataclasses
import typing
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from suite.errors import suggest
from suite.validation import explain


def option(default: Any, help: str, **bounds: float) -> Any:
    """Declare an option. `bounds` are any of `ge`, `gt`, `le` and `lt`."""
    return dataclasses.field(default=default, metadata={"help": help, "bounds": bounds})


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    annotation: Any
    default: Any
    help: str
    bounds: Mapping[str, Any]

    @property
    def choices(self) -> tuple[Any, ...]:
        """The allowed values, if they are few."""
        is_literal = typing.get_origin(self.annotation) is typing.Literal
        return typing.get_args(self.annotation) if is_literal else ()


@cache
def options_of(owner: type) -> dict[str, Option]:
    """The options that a dataclass declares: its own first, then those that it inherits."""
    annotations = typing.get_type_hints(owner)
    own = vars(owner).get("__annotations__", {})
    return {
        field.name: Option(field.name, annotations[field.name], field.default, **field.metadata)
        for field in sorted(dataclasses.fields(owner), key=lambda field: field.name not in own)
    }


def option_problems(values: Mapping[str, Any], *owners: type) -> list[tuple[str, str]]:
    """(option, explanation) for each of `values` that none of the `owners` can take."""
    owner_of = {name: owner for owner in owners for name in options_of(owner)}
    problems = []
    for name, value in values.items():
        if name not in owner_of:
            problems.append((name, f"unknown option. {suggest(name, owner_of)}"))
        elif value is not options_of(owner_of[name])[name].default:
            plain = value.item() if isinstance(value, np.generic) else value
            try:
                _validator(owner_of[name], name).validate_python(plain, strict=True)
            except ValidationError as error:
                problems += [(name + key, text) for key, text in explain(error, plain)]
    return problems


@cache
def _validator(owner: type, name: str) -> TypeAdapter[Any]:
    declared = options_of(owner)[name]
    bounded: Any = Annotated[declared.annotation, Field(**declared.bounds)]
    return TypeAdapter(bounded)
