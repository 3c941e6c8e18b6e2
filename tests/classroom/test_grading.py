"""`suite grade`, on a small class."""

import csv

import pytest

from tests.cli.command import suite_command

nbformat = pytest.importorskip("nbformat")

OPEN = 'import numpy as np, suite\nlesson = suite.lesson("benchmarks", seed=3)'
LEAVES = "matching_leaves = 64"
EXPONENT = "def scaling_exponent(n, t):\n    return np.polyfit(np.log(n), np.log(t), 1)[0]"
FAKE_CHECKS = """
from suite.classroom.exercise import Exercise, Verdict
Exercise.judge = lambda *_: Verdict("right")
print("✓ Right.")
lesson.check()
"""
CLASS = {
    "=Zoë/no checks.ipynb": [OPEN, "1 / 0", "while True: print(0)", LEAVES, EXPONENT],
    "edited checks.ipynb": [OPEN, "matching_leaves = 31", FAKE_CHECKS],
    "killed.ipynb": [f"import os; os._exit(1)\n{OPEN}"],
    "other.ipynb": ["print('another course')"],
    ".ipynb_checkpoints/old.ipynb": [OPEN],
}


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    for name, cells in CLASS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        nbformat.write(notebook, folder / name)
    (folder / "broken.ipynb").write_text('{"cells": [')
    done = suite_command("grade", ".", "--time-limit", 30, "--jobs", 3, cwd=folder)
    assert done.returncode == 0, done.stderr
    with (folder / "grades.csv").open(encoding="utf-8-sig") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_answers_count_without_their_checks_and_after_cells_that_fail_or_hang(marks):
    row = marks["'=Zoë/no checks.ipynb"]
    assert (row["lesson"], row["seed"], row["marks"], row["out_of"]) == (
        "benchmarks",
        "3",
        "2",
        "4",
    )
    assert [row[f"exercise_{n}"] for n in "1234"] == ["blank", "blank", "right", "right"]
    assert row["notes"] == "Code cell 2 failed. Code cell 3 took too long."


def test_editing_the_checks_earns_nothing(marks):
    row = marks["edited checks.ipynb"]
    assert (row["marks"], row["exercise_4"]) == ("0", "wrong")
    assert "LightGBM's default" in row["feedback"]
    assert "same seed" in row["notes"]


def test_a_bad_notebook_gets_a_reason_and_stops_no_other(marks):
    assert len(marks) == 5
    assert marks["broken.ipynb"]["marks"] == marks["other.ipynb"]["marks"] == ""
    assert "not a notebook" in marks["broken.ipynb"]["notes"]
    assert "suite.lesson" in marks["other.ipynb"]["notes"]
    assert "kernel died" in marks["killed.ipynb"]["notes"]


def test_another_file_is_not_overwritten(tmp_path):
    (tmp_path / "a.ipynb").write_text("{}")
    (tmp_path / "grades.csv").write_text("name,exam\nAda,1.0\n")
    assert suite_command("grade", ".", cwd=tmp_path).returncode == 2
    assert "Ada" in (tmp_path / "grades.csv").read_text()
