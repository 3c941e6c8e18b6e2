"""The terms in which the tables say what each of TMVA's options means here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from suite.errors import suggest

_BOOLEANS = dict.fromkeys(["t", "true", "ktrue", "1"], True)
_BOOLEANS |= dict.fromkeys(["f", "false", "kfalse", "0"], False)


class Nearest(NamedTuple):
    """A choice that we lack: our nearest value, and what that is in words."""

    value: Any
    description: str


class Refused(NamedTuple):
    """A choice that we lack, and that nothing of ours is near to."""

    remedy: str


@dataclass(frozen=True)
class Rule:
    """One of TMVA's options. With a default alone, it is for `Recipe.finish` to read.

    Attributes:
        default: TMVA's, whose type is the option's.
        ours: Our option, which takes the value.
        choices: TMVA's predefined values, each with our value, a `Nearest` or a `Refused`.
        unused: Why the option has no effect here; a note says so if it is changed.
        refused: What to do instead, if nothing but the default is supported.
        per_variable: Whether `Name[i]=` is allowed.
    """

    default: Any
    ours: str | None = None
    choices: Mapping[str, Any] = field(default_factory=dict)
    unused: str | None = None
    refused: str | None = None
    per_variable: bool = False

    def choice(self, text: str) -> str | None:
        """TMVA's own spelling of a predefined value."""
        return next((name for name in self.choices if name.lower() == text.lower()), None)

    def parse(self, text: str) -> Any:
        """The value, or a `ValueError` that says what it should be."""
        if self.choices:
            if choice := self.choice(text):
                return choice
            raise ValueError(f"unknown value. {suggest(text, self.choices)}")
        if isinstance(self.default, bool):
            if text.lower() not in _BOOLEANS:
                raise ValueError("it should be True or False.")
            return _BOOLEANS[text.lower()]
        if isinstance(self.default, str):
            return text
        number = parse_number(text)
        if isinstance(self.default, int) and not number.is_integer():
            raise ValueError("it should be a whole number.")
        return type(self.default)(number)


def parse_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise ValueError("it should be a number.") from None
    if not abs(number) < float("inf"):
        raise ValueError("it should be a finite number.")
    return number


def each(rule: Rule, names: str) -> dict[str, Rule]:
    """One rule for several options."""
    return dict.fromkeys(names.split(), rule)


def unused(reason: str, **defaults: Any) -> dict[str, Rule]:
    """Options that steer a part of TMVA's algorithm which ours does not need."""
    return {name: Rule(default, unused=reason) for name, default in defaults.items()}


def refused(remedy: str, **defaults: Any) -> dict[str, Rule]:
    """Options that would change the model, of which we have only the default."""
    return {name: Rule(default, refused=remedy) for name, default in defaults.items()}


def inert(**defaults: Any) -> dict[str, Rule]:
    """Options that affect only printing, or only a feature that is refused under another name."""
    return {name: Rule(default) for name, default in defaults.items()}


@dataclass
class Draft:
    """A translation under way. `draft[name]` is the value of TMVA's option, given or default."""

    rules: Mapping[str, Rule]
    given: dict[str, Any] = field(default_factory=dict)
    by_variable: dict[str, dict[int, Any]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __getitem__(self, name: str) -> Any:
        return self.given.get(name, self.rules[name].default)

    def counterpart(self, name: str, value: Any) -> Any:
        """Our value for TMVA's; if that is not its equal, a note or a problem says so."""
        ours = self.rules[name].choices.get(value, value)
        if isinstance(ours, Nearest):
            self.notes.append(f"{name}={value} is mapped to its nearest: {ours.description}.")
            return ours.value
        if isinstance(ours, Refused):
            self.problems.append(f"{name}={value} is not supported. {ours.remedy}")
        return ours


class Recipe(NamedTuple):
    """How one of TMVA's types becomes one of our kinds.

    Attributes:
        finish: Sets the options that depend on several of TMVA's.
        positional: Names the fields of a string in the positional form of 2006.
        transforms_option: Our option for `VarTransform`.
    """

    kind: str
    rules: Mapping[str, Rule]
    finish: Callable[[Draft], None] = lambda draft: None
    positional: Callable[[Sequence[str]], list[str]] | None = None
    transforms_option: str = "transforms"


def in_order(*names: str) -> Callable[[Sequence[str]], list[str]]:
    """A `Recipe.positional` for a string whose fields are these options. Extra ones stay bare."""
    return lambda values: [
        *(f"{name}={value}" for name, value in zip(names, values, strict=False) if value),
        *values[len(names) :],
    ]
