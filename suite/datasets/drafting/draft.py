"""A data set's table with a comment for each choice, and its text as a study file."""

import json
import re
import textwrap
from dataclasses import dataclass, field
from typing import Any

from suite.datasets.selection import by_reason, some_of
from suite.sample import Task

_WIDTH = 100
_MOST_NAMES_IN_A_COMMENT = 30
_METHODS = {
    "binary": ["fisher", "likelihood", "mlp", "bdt", "gbdt", "xgboost", "lightgbm"],
    "multiclass": ["mlp", "gbdt", "xgboost", "lightgbm"],
    "regression": ["ld", "mlp", "brt", "gbdt", "xgboost", "lightgbm"],
}
_FURTHER_KEYS = [
    'cut = "x > 0 && abs(y) < 2.5"',
    'spectators = ["mass"]     # never trained on; shows whether a method sculpts it',
    'control = ["data.root"]   # real data, drawn over the simulation',
    "folds = 5                 # test on every event, by cross-validation",
]


@dataclass
class Draft:
    """A data set in the making.

    Attributes:
        table: Its keys.
        comments: By key, why it is set so. The command prints these too.
        left_out: By column, why it is not among the variables.
    """

    table: dict[str, Any] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    task: Task = "binary"

    def set(self, key: str, value: Any, comment: str = "") -> None:
        self.table[key] = value
        self.remark(key, comment)

    def remark(self, key: str, comment: str) -> None:
        if comment and comment not in self.comments.get(key, ""):
            self.comments[key] = f"{self.comments.get(key, '')} {comment}".strip()

    def omissions(self, most: int = _MOST_NAMES_IN_A_COMMENT) -> list[str]:
        grouped = by_reason(self.left_out).items()
        return [f"Left out {some_of(names, most)}: {reason}." for reason, names in grouped]

    def as_study(self, name: str) -> str:
        heading = f"datasets.{_key(name)}"
        lines = [
            "# Drafted by `suite init`. It runs as it is, but check the guesses below.",
            "# Paths are relative to this file. `suite list` shows more methods.",
            "",
            _entry("methods", _METHODS[self.task]),
            "",
            f"[{heading}]",
        ]
        for key, value in self.table.items():
            if key != "processes":
                lines += [*_comment(self.comments.get(key, "")), _entry(key, value)]
            if key == "variables":
                lines += [line for omission in self.omissions() for line in _comment(omission)]
        lines += [
            "",
            "# You may add, with your own names:",
            *(f"# {line}" for line in _FURTHER_KEYS),
        ]
        if "processes" in self.table:
            lines += ["", *_comment(self.comments.get("processes", ""))]
        for process, keys in self.table.get("processes", {}).items():
            lines += [
                f"[{heading}.processes.{_key(process)}]",
                *map(_entry, keys, keys.values()),
                "",
            ]
        return "\n".join(lines).rstrip() + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return [f"# {line}" for line in textwrap.wrap(printable, _WIDTH - 2, break_on_hyphens=False)]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    """JSON's texts, numbers and lists are TOML's too, but for the DEL character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _entry(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}.{_entry(_key(name), each)}" for name, each in value.items())
    line = f"{key} = {_value(value)}"
    if len(line) <= _WIDTH or not isinstance(value, list):
        return line
    return "\n".join([f"{key} = [", *(f"    {_value(each)}," for each in value), "]"])
