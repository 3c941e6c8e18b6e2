"""`suite lesson` and `suite grade`."""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from suite.errors import StoreError


def lesson(
    name: Annotated[str | None, typer.Argument(help="A lesson's name or number, or `all`.")] = None,
    solutions: Annotated[
        bool, typer.Option("--solutions", help="The lecturer's version, with worked solutions.")
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, help="Gives other data, and so other answers: one a student.")
    ] = 0,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder, or an .ipynb file, to write.")
    ] = Path(),
) -> None:
    """List the lessons, or write one as a Jupyter notebook. No file is ever overwritten."""
    from suite.classroom.course import course, find_lesson
    from suite.classroom.notebooks import write_notebook

    if name is None:
        for each in course():
            print(f"{each.number}  {each.name:<16}{each.title}")
            print(textwrap.fill(each.aim, 100, initial_indent=" " * 19, subsequent_indent=" " * 19))
        print("\n`suite lesson NAME` writes one as a notebook. Start with: suite lesson roc")
        return
    if name == "all" and out.suffix == ".ipynb":
        raise StoreError(f"All the lessons do not fit in {out}. Give a folder to --out.")
    kept = []
    for each in course() if name == "all" else [find_lesson(name)]:
        path = out if out.suffix == ".ipynb" else out / each.file_name(solutions)
        if write_notebook(each, path, seed, solutions):
            print(f"Wrote {path}. Open it with: jupyter lab {shlex.quote(str(path))}")
        else:
            kept.append(str(path))
    if kept:
        raise StoreError(
            f"Left as it was, since it may hold your work: {', '.join(kept)}. "
            "For a fresh copy, rename it or choose another place with --out."
        )


def grade(
    folder: Annotated[Path, typer.Argument(help="Students' notebooks, in it or below it.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")] = Path(
        "grades.csv"
    ),
    time_limit: Annotated[
        int, typer.Option(min=1, help="Seconds for each notebook; one cell may take half.")
    ] = 300,
    jobs: Annotated[int, typer.Option(min=1, help="Notebooks to run at once.")] = 1,
) -> None:
    """Run students' notebooks, and write their marks. Their code runs with your permissions."""
    from suite.classroom.grading import grade_folder

    count = 0
    for marks in grade_folder(folder, output, time_limit, jobs):
        print(f"{marks.file}: {marks.summary}", flush=True)
        count += 1
    print(f"Wrote the marks of {count} notebook{'s' * (count != 1)} to {output}.")
