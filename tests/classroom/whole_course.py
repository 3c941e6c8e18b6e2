"""Write and execute solution notebooks in the working folder. `nox -s lessons` runs this."""

import subprocess
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

import suite
from suite.classroom.course import course
from suite.classroom.submission import this_python

# The aim is a minute on two idle cores. This leaves room for a busy machine, and for compiling.
TIME_LIMIT_S = 150


def execute(path):
    """Any cell that raises is an error. Gives the text of the last cell, which checks all."""
    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, this_python(str(path.parent)), timeout=TIME_LIMIT_S)
    client.execute(cwd=str(path.parent), cleanup_kc=True)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    assert not [output for output in outputs if "Run this cell again" in output.get("text", "")]
    return outputs[-1].data["text/plain"]


def main():
    assert Path(suite.__file__).is_relative_to(sys.prefix), "suite does not come from the wheel"
    assert len(course()) == 8
    for lesson in course():
        if sys.argv[1:] and lesson.name not in sys.argv[1:]:
            continue
        command = [Path(sys.executable).with_name("suite"), "lesson", lesson.name, "--solutions"]
        subprocess.run([*command, "--seed", "7"], check=True, stdout=subprocess.DEVNULL)
        start = time.monotonic()
        verdicts = execute(Path(lesson.file_name(solutions=True)).absolute())
        seconds = time.monotonic() - start
        print(f"{lesson.name:16}{seconds:4.0f} s", flush=True)
        assert verdicts.count("✓") == len(lesson.exercises), verdicts
        assert seconds < TIME_LIMIT_S


if __name__ == "__main__":
    main()
