"""The process between the command and its cells.

It imports the libraries once and forks a child for each job, so a cell starts in milliseconds. It
never fits anything itself: a fork after a threaded fit hangs OpenMP. It holds each child to its
limits, and takes it down if the command dies.
"""

import contextlib
import faulthandler
import gc
import importlib
import multiprocessing
import os
import pickle
import re
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from suite.jit import kernel
from suite.methods.booking import Booking
from suite.result import Result
from suite.runner.failures import DiskFullError
from suite.runner.job import run_job
from suite.runner.processes import descendants, is_alive, kill, resident_mb
from suite.runner.protocol import SPARE_S, Announce, Job, Phase, SystematicsJob

_POLL_S = 0.02
_SEARCH_S = 0.5  # looking for a cell's own children means reading every process's entry
_LOG = "output.log"
_STARTING = Phase("starting", SPARE_S)

Outcome = Result | DiskFullError


def serve(command_pid: int, start_method: str, kinds: list[str]) -> None:
    """Answer each pickled `Job` on standard input with a pickled `Outcome` on standard output.

    Before it comes each `Phase` that tells of progress.
    """
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the replies
    command = psutil.Process(command_pid)
    if start_method == "fork":
        # The command learns of this process's death when the pipe closes, so no child may hold it.
        os.register_at_fork(after_in_child=replies.close)
        _prime(kinds)

    def reply(message: Phase | Outcome) -> None:
        pickle.dump(message, replies)
        replies.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            reply(_supervise(pickle.load(requests), start_method, command, reply))
    os._exit(0)


@kernel
def _first(values: np.ndarray) -> float:
    return values[0]


def _prime(kinds: list[str]) -> None:
    """Do here, once, what would otherwise cost each child up to two seconds."""
    for kind in kinds:
        with contextlib.suppress(Exception):  # the cell will meet the fault, and report it
            method = Booking(kind).method()
            for module in method.late_imports:
                importlib.import_module(module)
    _first(np.zeros(1))
    gc.freeze()  # or each child's collector would touch, and so copy, every page


def _supervise(job: Job, start_method: str, command: psutil.Process, relay: Announce) -> Outcome:
    context: Any = multiprocessing.get_context(start_method)
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_child, args=(job, sender))
    oom_kills = _oom_kills()
    child.start()
    sender.close()
    family = [psutil.Process(child.pid)]
    try:
        outcome = _watch(job, receiver, family, command, relay)
        if isinstance(outcome, Phase):
            child.join(5)
    finally:
        kill([*descendants(family[0]), *family])
        child.join()
        receiver.close()
    log = job.scratch / _LOG
    if isinstance(outcome, Phase):
        outcome = _death(child.exitcode, outcome, log, _oom_kills() > oom_kills)
    if log.exists() and not log.stat().st_size:
        log.unlink()
    return outcome


def _watch(
    job: Job,
    receiver: Connection,
    family: list[psutil.Process],
    command: psutil.Process,
    relay: Announce,
) -> Outcome | Phase:
    """The result, or the phase in which the child died. `family` gains the child's own children."""
    child, phase, began, baseline_mb = family[0], _STARTING, time.monotonic(), 0.0
    # Stopping a cell before the machine swaps, or kills something else, keeps the matrix going.
    ceiling_mb = resident_mb(child) + 0.95 * psutil.virtual_memory().available / 1e6
    searched = began
    while True:
        if receiver.poll(_POLL_S):
            try:
                message = receiver.recv()
            except (EOFError, OSError):
                return phase
            if isinstance(message, Outcome):
                return message
            (phase, baseline_mb), began = message, time.monotonic()
            if phase.progress:
                relay(phase)
        elif not is_alive(child) and not receiver.poll():
            return phase
        if not is_alive(command):
            raise EOFError
        if time.monotonic() - searched > _SEARCH_S:
            searched = time.monotonic()
            family += [process for process in descendants(child) if process not in family]
        if time.monotonic() - began > phase.time_s:
            limit = f"{job.cell.time_limit_s:g} s"
            return Result("timeout", f"Stopped while {phase.name}; the limit is {limit}.")
        # A forked grandchild counts the pages that it shares, so each is held to the limit alone.
        used_mb = max(map(resident_mb, family))
        if phase.memory_mb and used_mb - baseline_mb > phase.memory_mb:
            limit = f"{job.cell.memory_limit_mb:g} MB"
            return Result("out_of_memory", f"Stopped while {phase.name}; the limit is {limit}.")
        if used_mb > ceiling_mb:
            used = f"{used_mb:,.0f} MB"
            return Result("out_of_memory", f"Stopped at {used}: the machine had no more to give.")


def _death(exit_code: int, phase: Phase, log: Path, kernel_ran_out: bool) -> Result:
    if kernel_ran_out and exit_code == -signal.SIGKILL:
        return Result("out_of_memory", f"The system killed it for memory while {phase.name}.")
    how = signal.Signals(-exit_code).name if exit_code < 0 else f"exit status {exit_code}"
    output = log.read_text(errors="replace")[-4000:] if log.exists() else ""
    return Result("error", f"Its process died ({how}) while {phase.name}.", details=output)


def _oom_kills() -> int:
    vmstat = Path("/proc/vmstat")
    counts = re.findall(r"oom_kill (\d+)", vmstat.read_text()) if vmstat.exists() else []
    return sum(map(int, counts))


def _child(job: Job, sender: Connection) -> None:
    with (job.scratch / _LOG).open("wb") as log, Path(os.devnull).open("rb") as nothing:
        for descriptor, file in enumerate([nothing, log, log]):
            os.dup2(file.fileno(), descriptor)
    faulthandler.enable()
    myself = psutil.Process()
    threading.Thread(target=_die_with_server, args=(myself,), daemon=True).start()
    work: Callable[[Any, Announce], Result] = run_job
    if isinstance(job, SystematicsJob):
        from suite.runner.systematics_job import run_systematics

        work = run_systematics
    try:
        outcome: Outcome = work(job, lambda phase: sender.send((phase, resident_mb(myself))))
    except DiskFullError as error:
        outcome = error
    with contextlib.suppress(OSError):  # the log is on that disk too
        sys.stdout.flush()
    sender.send(outcome)
    threading.Event().wait()  # stay, so that the server can still find any process started here


def _die_with_server(myself: psutil.Process) -> None:
    server = multiprocessing.parent_process()
    if server is not None:
        server.join()
        kill([*descendants(myself), myself])
