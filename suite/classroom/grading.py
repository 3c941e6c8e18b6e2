"""From a folder of students' notebooks to one table of marks."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from suite.atomic import replacing
from suite.classroom.course import Lesson, find_lesson, optional_module
from suite.classroom.exercise import Observation, Verdict
from suite.classroom.notebooks import OPENING
from suite.errors import DataError, StoreError, SuiteError
from suite.reports.spreadsheet import csv_text

_MOST_MEGABYTES, _MOST_EXERCISES = 200, 4
_HEADER = "file,lesson,seed,marks,"


@dataclass
class Marks:
    file: str
    lesson: Lesson | None = None
    seed: int | None = None
    observed: dict[str, Observation] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def total(self) -> int | None:
        """`None` for a notebook that could not be graded, which is not the same as no marks."""
        return sum(v.status == "right" for v in self.verdicts.values()) if self.verdicts else None

    @property
    def summary(self) -> str:
        score = "not graded" if self.total is None else f"{self.total} of {len(self.verdicts)}"
        return " ".join([f"{score}.", *self.notes])

    def row(self) -> dict[str, Any]:
        statuses = [verdict.status for verdict in self.verdicts.values()] + [""] * _MOST_EXERCISES
        hints = [f"{name}: {v.message}" for name, v in self.verdicts.items() if v.status != "right"]
        return {
            "file": self.file,
            "lesson": self.lesson and self.lesson.name,
            "seed": self.seed,
            "marks": self.total,
            "out_of": len(self.verdicts) or None,
            **{f"exercise_{i + 1}": statuses[i] for i in range(_MOST_EXERCISES)},
            "notes": " ".join(self.notes),
            "feedback": " ".join(hints),
        }


def grade_folder(folder: Path, output: Path, time_limit_s: int, jobs: int = 1) -> Iterator[Marks]:
    """Each notebook's marks in turn. The table is written after each, so a stop loses none."""
    for library in ("nbclient", "ipykernel"):
        optional_module(library)
    paths = _notebooks(folder)
    _refuse_other_files(output)
    graded: list[Marks] = []
    root = folder if folder.is_dir() else folder.parent
    pool = ThreadPoolExecutor(jobs)
    try:
        for marks in pool.map(partial(_run, root=root, time_limit_s=time_limit_s), paths):
            _judge(marks, graded)
            graded.append(marks)
            with replacing(output) as scratch:
                text = csv_text([each.row() for each in graded])
                # With the byte-order mark, Excel too reads names with accents.
                scratch.write_text(text, encoding="utf-8-sig", errors="replace", newline="")
            yield marks
    finally:
        pool.shutdown(cancel_futures=True)


def _notebooks(folder: Path) -> list[Path]:
    if folder.is_file():
        return [folder]
    paths = [
        path
        for path in sorted(folder.rglob("*.ipynb"))
        if path.is_file() and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    if not paths:
        raise DataError(f"There is no .ipynb file in {folder}. Give the folder of the notebooks.")
    return paths


def _refuse_other_files(output: Path) -> None:
    if not output.exists():
        return
    if output.is_dir() or _HEADER.encode() not in output.read_bytes()[:100]:
        raise StoreError(f"{output} exists and is not a table of marks. Choose another with -o.")


def _run(path: Path, root: Path, time_limit_s: int) -> Marks:
    from suite.classroom.submission import run_submission  # needs the extra

    marks = Marks(path.relative_to(root).as_posix())
    try:
        cells = _code_cells(path)
        opening = OPENING.search("\n".join(cells))
        if opening is None:
            raise DataError('It lacks the line `lesson = suite.lesson("NAME", seed=N)`.')
        marks.lesson, marks.seed = find_lesson(opening[1]), int(opening[2] or 0)
        marks.observed, marks.notes = run_submission(cells, marks.lesson, marks.seed, time_limit_s)
    except SuiteError as error:
        marks.notes.append(str(error))
    except Exception as error:  # one notebook's kernel must not end the grading of the others
        marks.notes.append(f"It could not be run ({type(error).__name__}: {error}).")
    return marks


def _code_cells(path: Path) -> list[str]:
    if path.stat().st_size > _MOST_MEGABYTES * 1e6:
        raise DataError(f"It is over {_MOST_MEGABYTES} MB. Clear its outputs.")
    try:
        notebook = optional_module("nbformat").reads(path.read_text(encoding="utf-8-sig"), 4)
        return [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    except Exception:  # nbformat lets many kinds through
        raise DataError("It is not a notebook that Jupyter can read.") from None


def _judge(marks: Marks, earlier: list[Marks]) -> None:
    if marks.lesson is None or marks.seed is None:
        return
    exercises = marks.lesson.exercises
    for name, observed in marks.observed.items():
        marks.verdicts[name] = exercises[name].judge(observed, marks.seed)
    twins = [m.file for m in earlier if (m.lesson, m.seed) == (marks.lesson, marks.seed)]
    if twins and marks.seed:
        marks.notes.append(f"It has the same seed as {twins[0]}.")
