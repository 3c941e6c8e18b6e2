"""`suite lesson`, and what it writes."""

import os
import re
import sys
from pathlib import Path

import pytest

from suite.classroom.course import course, find_lesson
from suite.classroom.notebooks import OPENING, build_notebook
from suite.errors import UnavailableError
from tests.cli.command import suite_command

nbformat = pytest.importorskip("nbformat")


def text_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells)


@pytest.mark.parametrize("lesson", course(), ids=lambda lesson: lesson.name)
def test_the_students_version_holds_no_solution(lesson):
    student, lecturer = (build_notebook(lesson, 5, solutions) for solutions in (False, True))
    nbformat.validate(student)
    student, lecturer = text_of(student), text_of(lecturer)
    solutions = re.findall(r"# BEGIN SOLUTION\n(.*?)\n *# END", lesson.text, re.DOTALL)
    assert len(solutions) >= len(lesson.exercises)
    for solution in solutions:
        assert solution in lecturer
        assert max(solution.splitlines(), key=len) not in student
    assert "**Answer.**" in lecturer
    assert "**Answer.**" not in student
    assert "SOLUTION" not in student + lecturer
    assert OPENING.search(student).groups() == (lesson.name, "5")
    assert re.findall(r'lesson\.check\("(\w+)"\)', student) == list(lesson.exercises)


def test_the_list_names_all_eight():
    listed = re.findall(r"^(\d) +(\S+)", suite_command("lesson").stdout, re.MULTILINE)
    assert [number for number, _ in listed] == list("12345678")
    assert all(find_lesson(name) == find_lesson(number) for number, name in listed)


def test_a_students_work_is_never_overwritten(tmp_path):
    assert suite_command("lesson", "roc", cwd=tmp_path).returncode == 0
    (tmp_path / "1-roc.ipynb").write_text("my work")
    again = suite_command("lesson", "all", "--seed", 3, cwd=tmp_path)
    assert again.returncode == 2
    assert "1-roc.ipynb" in again.stderr
    assert (tmp_path / "1-roc.ipynb").read_text() == "my work"
    assert len(list(tmp_path.iterdir())) == 8


def test_a_misspelt_lesson_gets_the_right_name(tmp_path):
    assert "'boosting'" in suite_command("lesson", "bosting", cwd=tmp_path).stderr


def test_without_the_extra_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "jupytext", None)
    with pytest.raises(UnavailableError, match=re.escape(".[lessons]")):
        build_notebook(find_lesson("roc"))


def test_a_lesson_and_its_report_work_offline(tmp_path, monkeypatch):
    from tests.classroom.whole_course import execute

    offline = str(Path(__file__).with_name("offline"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([offline, os.getenv("PYTHONPATH", "")]))
    assert suite_command("lesson", "boosting", "--solutions", cwd=tmp_path).returncode == 0
    assert execute(tmp_path / "4-boosting-solutions.ipynb").count("✓") == 3
    page = (tmp_path / "runs/lesson-boosting/index.html").read_text(encoding="utf-8")
    assert 'aria-label="boundary mine"' in page
    assert not re.search(r"""(src=|href=|url\(|@import )["']?(https?:)?//""", page)
