"""The lessons that we ship. `lessons/N-NAME.md` is the one source of each."""

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from suite.catalogue import SHIPPED
from suite.errors import StudyError, UnavailableError, suggest

if TYPE_CHECKING:
    from suite.classroom.exercise import Exercise


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    source: Path

    @property
    def text(self) -> str:
        return self.source.read_text(encoding="utf-8")

    @property
    def title(self) -> str:
        return re.findall(r"^# Lesson \d+: (.*)", self.text, re.MULTILINE)[0]

    @property
    def aim(self) -> str:
        return " ".join(re.findall(r"\*\*Aim\.\*\*(.*?\.)\s", self.text, re.DOTALL)[0].split())

    @property
    def exercises(self) -> "dict[str, Exercise]":
        module = importlib.import_module(f"{__package__}.exercises.{self.name.replace('-', '_')}")
        return {exercise.name: exercise for exercise in module.EXERCISES}

    def file_name(self, solutions: bool) -> str:
        return f"{self.source.stem}{'-solutions' * solutions}.ipynb"


def course() -> list[Lesson]:
    parts = {path: path.stem.split("-", 1) for path in SHIPPED.glob("lessons/[0-9]*-*.md")}
    lessons = [Lesson(int(number), name, path) for path, (number, name) in parts.items()]
    return sorted(lessons, key=lambda lesson: lesson.number)


def find_lesson(name: str) -> Lesson:
    lessons = course()
    for lesson in lessons:
        if str(name).lower() in (lesson.name, str(lesson.number), lesson.source.stem):
            return lesson
    hint = suggest(str(name), (lesson.name for lesson in lessons))
    raise StudyError(f"There is no lesson {name!r}. {hint}")


def optional_module(name: str) -> ModuleType:
    """One of the libraries of the `lessons` extra."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UnavailableError(
            f'The lessons need {name}. In the checkout, run: pip install ".[lessons]"'
        ) from None
