"""Stopwatch and memory gauge, read from inside the cell's process."""

import contextlib
import ctypes
import gc
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import psutil
from numba.core import event

from suite.result import Measurements

T = TypeVar("T")

_PROC = Path("/proc/self")
_SAMPLING_INTERVAL_S = 0.005


@dataclass(frozen=True)
class Timing(Generic[T]):
    """One timed call.

    Attributes:
        waited_s: How long the calling thread was ready to run but had no core.
        clean: No import and no compilation fell inside.
    """

    value: T
    wall_s: float
    cpu_s: float
    waited_s: float
    clean: bool


def timed(work: Callable[[], T]) -> Timing[T]:
    modules, waited = len(sys.modules), _run_queue_s()
    # numba takes this lock both to compile a kernel and to load one from its cache.
    with event.install_recorder("numba:compiler_lock") as compilations:
        cpu, running, start = time.process_time(), time.thread_time(), time.perf_counter()
        value = work()
        wall, cpu = time.perf_counter() - start, time.process_time() - cpu
        running = time.thread_time() - running
    waited_after = _run_queue_s()
    queued = wall - cpu if waited is None else (waited_after or 0.0) - waited
    # The queue's counter is read outside the timing, so it may hold more than fell inside.
    waited_s = max(0.0, min(queued, wall - running))
    return Timing(
        value, wall, cpu, waited_s, not compilations.buffer and len(sys.modules) == modules
    )


def _run_queue_s() -> float | None:
    """Linux counts this for each thread, including time held back by a CPU quota."""
    try:
        return int(Path("/proc/thread-self/schedstat").read_text().split()[1]) * 1e-9
    except OSError:
        return None


@dataclass
class MemoryPeak:
    """How far the memory in use rose above where it started."""

    method: str
    megabytes: float = 0.0


@contextlib.contextmanager
def memory_peak() -> Iterator[MemoryPeak]:
    """`ru_maxrss` will not do: a child inherits it, and it cannot be reset."""
    gc.collect()
    with contextlib.suppress(AttributeError, OSError, TypeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)  # or freed pages would be reused without showing
    try:
        (_PROC / "clear_refs").write_text("5")
        gauge = _kernel_peak()
    except OSError:
        process = psutil.Process()
        gauge = sampled_peak(lambda: process.memory_info().rss)
    with gauge as peak:
        yield peak


@contextlib.contextmanager
def _kernel_peak() -> Iterator[MemoryPeak]:
    def megabytes(field: str) -> float:
        kilobytes = re.findall(rf"{field}:\s*(\d+)", (_PROC / "status").read_text())[0]
        return int(kilobytes) * 1024 / 1e6

    peak, start = MemoryPeak("kernel"), megabytes("VmRSS")
    yield peak
    peak.megabytes = max(0.0, megabytes("VmHWM") - start)


@contextlib.contextmanager
def sampled_peak(used_bytes: Callable[[], int]) -> Iterator[MemoryPeak]:
    """Follow a gauge from another thread. A peak between two readings is missed."""
    peak, start, done = MemoryPeak("sampled"), used_bytes(), threading.Event()

    def sample() -> None:
        finished = False
        while not finished:
            finished = done.wait(_SAMPLING_INTERVAL_S)
            peak.megabytes = max(peak.megabytes, (used_bytes() - start) / 1e6)

    sampler = threading.Thread(target=sample, daemon=True)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()


def measurements(
    fit: Timing[Any], score: Timing[Any], peak: MemoryPeak, **circumstances: Any
) -> Measurements:
    """A cell's readings. `circumstances` are the fields that no gauge gives, like its threads."""
    return Measurements(
        fit_s=fit.wall_s,
        score_s=score.wall_s,
        cpu_s=fit.cpu_s,
        peak_mb=peak.megabytes,
        memory_method=peak.method,
        model_bytes=None,
        waited=(fit.waited_s + score.waited_s) / (fit.wall_s + score.wall_s),
        **circumstances,
    )
