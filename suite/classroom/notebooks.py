"""From a lesson's source to the student's notebook, or the lecturer's.

In the source, code between `# BEGIN SOLUTION` and `# END SOLUTION`, and any cell tagged
`solution`, is for the lecturer alone.
"""

import ast
import re
import textwrap
from pathlib import Path
from typing import Any

from suite.classroom.course import Lesson, optional_module
from suite.errors import StoreError

# The line with which a notebook says which lesson it is, and which data it has.
OPENING = re.compile(
    r"""^[^#\n]*suite\.lesson\(\s*["']([\w-]+)["']\s*(?:,\s*(?:seed\s*=\s*)?(\d{1,200})\s*)?\)""",
    re.MULTILINE,
)
_SOLUTION = re.compile(r"^( *)# BEGIN SOLUTION\n(.*?)\n *# END SOLUTION$", re.DOTALL | re.MULTILINE)
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def build_notebook(lesson: Lesson, seed: int = 0, solutions: bool = False) -> Any:
    notebook = optional_module("jupytext").reads(lesson.text, fmt="md")
    notebook.metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    if not solutions:
        notebook.cells = [c for c in notebook.cells if "solution" not in c.metadata.get("tags", ())]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            source = _SOLUTION.sub(r"\2" if solutions else _blank, cell.source)
            cell.source = OPENING.sub(lambda line: line[0].replace("=0)", f"={seed})"), source)
    return notebook


def _blank(solution: re.Match[str]) -> str:
    """All that is left of a solution is where its result goes."""
    last = ast.parse(textwrap.dedent(solution[2])).body[-1]
    start = "return " if isinstance(last, ast.Return) else ""
    if isinstance(last, ast.Assign):
        start = f"{ast.unparse(last.targets[0])} = "
    return f"{solution[1]}{start}...  # your code, in place of the dots"


def write_notebook(lesson: Lesson, path: Path, seed: int = 0, solutions: bool = False) -> bool:
    """Whether it was written: anything that is already at `path` stays."""
    notebook = build_notebook(lesson, seed, solutions)
    text = optional_module("nbformat").writes(notebook)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text + "\n")
    except OSError as error:
        if isinstance(error, FileExistsError) and path.parent.is_dir():
            return False
        raise StoreError(
            f"Cannot write {path}: {error.strerror}. Choose another place with --out."
        ) from None
    return True
