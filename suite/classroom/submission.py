"""Running one student's notebook in a kernel of its own, to see what its answers give."""

import contextlib
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import v4

from suite.atomic import replacing
from suite.classroom.course import Lesson, find_lesson
from suite.classroom.exercise import Observation

# The time for one answer on the check's inputs, as a share of the limit, and at least.
_ANSWER_SHARE, _LEAST_ANSWER_S = 0.1, 10
_TIMED_OUT = {"ename": "TimeLimit", "evalue": "", "traceback": []}


class _Client(NotebookClient):
    def output(self, *arguments: Any) -> None:
        """Nothing is kept, so that endless printing cannot fill the grader's memory."""


def this_python(folder: str) -> AsyncKernelManager:
    """A kernel of the Python that has `suite`, whatever other kernels the user has installed."""
    specs = KernelSpecManager(kernel_dirs=[])
    transport = "tcp" if sys.platform == "win32" else "ipc"  # no port to share, or to listen on
    return AsyncKernelManager(
        kernel_name="python3",
        kernel_spec_manager=specs,
        transport=transport,
        connection_file=str(Path(folder, ".kernel.json")),
    )


def run_submission(
    cells: list[str], lesson: Lesson, seed: int, time_limit_s: int
) -> tuple[dict[str, Observation], list[str]]:
    """What each answer gives once all the cells have run, and notes on how that went.

    Nothing that the notebook shows is believed, and its own checks play no part.
    """
    notes: list[str] = []
    with tempfile.TemporaryDirectory(prefix="mva-suite-", ignore_cleanup_errors=True) as folder:
        paths = {name: Path(folder, f".{name}.json") for name in lesson.exercises}
        client = _Client(
            v4.new_notebook(),
            this_python(folder),
            allow_errors=True,
            interrupt_on_timeout=True,
            error_on_timeout=_TIMED_OUT,
            shutdown_kernel="immediate",
            iopub_timeout=1,
        )
        client.log.disabled = True
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with client.setup_kernel(cwd=folder, cleanup_kc=True, **quiet):
            try:
                _run_cells(client, cells, time_limit_s, notes)
                for name, path in paths.items():
                    arguments = f"{lesson.name!r}, {name!r}, {seed}, globals(), {str(path)!r}"
                    code = f"from {__name__} import write_observation as _w; _w({arguments})"
                    _run(client, code, max(_ANSWER_SHARE * time_limit_s, _LEAST_ANSWER_S))
            except DeadKernelError:
                notes.append("Its kernel died, so look at it yourself.")
            finally:
                _end_children(client)
        return {name: _read_observation(path) for name, path in paths.items()}, notes


def _run_cells(client: _Client, cells: list[str], time_limit_s: int, notes: list[str]) -> None:
    deadline = time.monotonic() + time_limit_s
    for number, code in enumerate(cells, 1):
        if (left := deadline - time.monotonic()) <= 0:
            notes.append(f"Time ran out before code cell {number}.")
            return
        if failure := _run(client, code, min(left, time_limit_s / 2)):
            was_stopped = failure == _TIMED_OUT["ename"]
            notes.append(f"Code cell {number} {'took too long' if was_stopped else 'failed'}.")


def _run(client: _Client, code: str, seconds: float) -> str:
    """The name of the error that the code ended in, if any."""
    failures = [""]
    client.on_cell_executed = lambda execute_reply, **_: failures.append(
        execute_reply["content"].get("ename", "")
    )
    client.timeout = math.ceil(seconds)
    client.nb.cells = [v4.new_code_cell(code)]
    client.execute_cell(client.nb.cells[0], 0)
    return failures[-1]


def _end_children(client: Any) -> None:
    """A study that was under way has processes of its own, outside the kernel's group."""
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(client.km.provisioner.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def write_observation(
    lesson: str, exercise: str, seed: int, namespace: Mapping[str, Any], path: str
) -> None:
    """Runs in the student's kernel."""
    observed = find_lesson(lesson).exercises[exercise].observe(namespace, seed)
    with replacing(Path(path)) as scratch:
        scratch.write_text(json.dumps(observed), encoding="utf-8")


def _read_observation(path: Path) -> Observation:
    try:
        numbers, status, message = json.loads(path.read_text(encoding="utf-8"))
        if numbers is not None:
            return Observation([float(number) for number in numbers])
        return Observation(None, "blank" if status == "blank" else "error", str(message))
    except (OSError, ValueError, TypeError):
        return Observation(None, "error", "It did not finish.")
