"""The command's end of the server that runs each cell in a process of its own.

multiprocessing's own fork server is not used: it imports the user's script again in each child,
which runs a script that lacks a `__main__` guard once for every cell.
"""

import contextlib
import json
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

import psutil

from suite.cell import Cell
from suite.plan.code import library_versions
from suite.result import Result
from suite.runner.failures import DiskFullError
from suite.runner.machine import describe_machine
from suite.runner.processes import descendants, kill
from suite.runner.protocol import Job, Phase
from suite.store import Store

# Ctrl-C reaches every process of the terminal; only the command should act on it.
_START_SERVER = """
import gc, json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:], *arguments = json.loads(sys.argv[1])
gc.disable()  # importing makes no garbage, and looking for some takes a tenth of its time
from suite.runner.server import serve
gc.freeze()
gc.enable()
serve(*arguments)
"""


class Isolator:
    """Runs jobs one at a time. On leaving its `with` block, no process of its own is left."""

    def __init__(self, kinds: list[str]) -> None:
        self._kinds = kinds
        self._server: psutil.Popen | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> psutil.Popen:
        """Returns at once; the server imports its libraries while the command does other work."""
        if self._server is None:
            # Forking is unsafe on macOS, and absent on Windows.
            usual = "fork" if sys.platform == "linux" else "spawn"
            start_method = os.environ.get("MVA_SUITE_START_METHOD", usual)
            arguments = json.dumps([[*map(str, sys.path)], os.getpid(), start_method, self._kinds])
            self._server = psutil.Popen(
                [sys.executable, "-P", "-c", _START_SERVER, arguments],
                # OpenBLAS's idle threads would spin for 30 ms, and the cell be charged for it.
                env={"OPENBLAS_THREAD_TIMEOUT": "18", **os.environ},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return self._server

    def run(self, job: Job, show_progress: Callable[[int, int], None] | None = None) -> Result:
        server = self.start()
        try:
            pickle.dump(job, server.stdin)
            server.stdin.flush()
            while isinstance(reply := pickle.load(server.stdout), Phase):
                if show_progress and reply.progress:
                    show_progress(*reply.progress)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            return Result("error", "The process that watched over it died.")
        if isinstance(reply, DiskFullError):
            raise reply
        return reply

    def stop(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            with contextlib.suppress(psutil.NoSuchProcess):
                server.suspend()  # so that it forks nothing more between the search and the kill
            kill([*descendants(server), server])
            with contextlib.suppress(OSError), server:  # closes the pipes, and reaps it
                pass


def run_cell(
    isolator: Isolator, cell: Cell, run_folder: Path, study_folder: Path, scratch: Path
) -> Result:
    """Make `scratch` the cell's whole folder, whatever becomes of its process."""
    scratch.mkdir()
    result = replace(
        isolator.run(Job(cell, run_folder.absolute(), study_folder, scratch.absolute())),
        machine=describe_machine(),
        versions=library_versions(cell.kind),
        time_limit_s=cell.time_limit_s,
        memory_limit_mb=cell.memory_limit_mb,
    )
    if result.status != "ok":
        Store.discard_outputs(scratch)
    Store.write_result(scratch, result)
    return result
