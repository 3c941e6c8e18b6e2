"""`suite.lesson`: what a notebook calls to have its exercises checked."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from suite.classroom.course import find_lesson
from suite.classroom.exercise import Status, Verdict
from suite.errors import StudyError, suggest

_LOOKS: dict[Status, tuple[str, str]] = {
    "right": ("✓ Right.", "#009E73"),
    "wrong": ("✗ Not yet.", "#D55E00"),
    "error": ("✗ It raised an error.", "#D55E00"),
    "blank": ("○ To do.", "#8892a0"),
}


@dataclass(frozen=True)
class Feedback:
    """The verdicts on some exercises, by their headings. It is true if all are right."""

    verdicts: Mapping[str, Verdict]

    def __bool__(self) -> bool:
        return all(verdict.status == "right" for verdict in self.verdicts.values())

    def __repr__(self) -> str:
        return "\n".join(
            f"{heading}: {_LOOKS[status][0]} {message}".strip()
            for heading, (status, message) in self.verdicts.items()
        )

    def _repr_html_(self) -> str:
        boxes = []
        for heading, (status, message) in self.verdicts.items():
            word, colour = _LOOKS[status]
            text = re.sub("`(.+?)`", r"<code>\1</code>", escape(f"{heading}. {message}"))
            style = f"border-left:4px solid {colour};background:{colour}1a;padding:.5em .8em"
            boxes.append(f'<div style="{style};margin:.2em 0"><b>{word}</b> {text}</div>')
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(boxes)}</div>'


class Checker:
    """Checks the answers that `namespace` holds, against those for this seed's data."""

    def __init__(self, name: str, seed: int, namespace: Mapping[str, Any]) -> None:
        self.seed, self._namespace = seed, namespace
        self._lesson = find_lesson(name)
        self._exercises = self._lesson.exercises

    def __repr__(self) -> str:
        return f"Lesson {self._lesson.number}: {self._lesson.title} (seed {self.seed})"

    def check(self, *names: str) -> Feedback:
        """The verdict on each of these exercises, with a hint where it is wrong; by default all."""
        verdicts = {}
        for name in names or self._exercises:
            if not isinstance(name, str) or name not in self._exercises:
                hint = suggest(str(name), self._exercises)
                raise StudyError(f"Give the name of an exercise, in quotes. {hint}")
            exercise, number = self._exercises[name], list(self._exercises).index(name) + 1
            observed = exercise.observe(self._namespace, self.seed)
            verdicts[f"Exercise {number}, `{name}`"] = exercise.judge(observed, self.seed)
        return Feedback(verdicts)

    def solved(self, *names: str) -> bool:
        """Whether a cell that builds on these exercises can run. If not, it says which it needs."""
        verdicts = self.check(*names).verdicts
        waiting = [heading for heading, verdict in verdicts.items() if verdict.status != "right"]
        if waiting:
            needed = " and ".join(heading.partition(",")[0] for heading in waiting)
            print(f"Run this cell again once you have solved {needed}.")
        return not waiting


def lesson(name: str, seed: int = 0) -> Checker:
    """The checker of a lesson's exercises. It finds the answers among the caller's globals."""
    caller: Any = inspect.currentframe()
    return Checker(name, seed, caller.f_back.f_globals)
