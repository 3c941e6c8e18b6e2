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
from typing import Self

import psutil

from suite.result import Result
from suite.runner.processes import descendants, kill
from suite.runner.protocol import Job

# Ctrl-C reaches every process of the terminal; only the command should act on it.
_START_SERVER = """
import json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:], *arguments = json.loads(sys.argv[1])
from suite.runner.server import serve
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
        self._stop()

    def start(self) -> psutil.Popen:
        """Returns at once; the server imports its libraries while the command does other work."""
        if self._server is None:
            # Forking is unsafe on macOS, and absent on Windows.
            usual = "fork" if sys.platform == "linux" else "spawn"
            start_method = os.environ.get("MVA_SUITE_START_METHOD", usual)
            arguments = json.dumps([[*map(str, sys.path)], os.getpid(), start_method, self._kinds])
            self._server = psutil.Popen(
                [sys.executable, "-P", "-c", _START_SERVER, arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        return self._server

    def run(self, job: Job) -> Result:
        server = self.start()
        try:
            pickle.dump(job, server.stdin)
            server.stdin.flush()
            return pickle.load(server.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self._stop()
            return Result("error", "The process that watched over it died.")

    def _stop(self) -> None:
        server, self._server = self._server, None
        if server is not None:
            with contextlib.suppress(psutil.NoSuchProcess):
                server.suspend()  # so that it forks nothing more between the search and the kill
            kill([*descendants(server), server])
            with contextlib.suppress(OSError), server:  # closes the pipes, and reaps it
                pass
