import os
import subprocess
import sys
import time

import numba
import numpy as np
import psutil
import pytest

from suite.runner import meter


def spin(cpu_seconds=0.3):
    end = time.process_time() + cpu_seconds
    while time.process_time() < end:
        pass


@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to a core")
def test_sharing_a_core_shows_as_waiting():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    busy_for_a_while = "import time; print(flush=True)\nwhile time.process_time() < 20: pass"
    try:
        with subprocess.Popen(
            [sys.executable, "-c", busy_for_a_while], stdout=subprocess.PIPE
        ) as rival:
            rival.stdout.readline()
            timing = meter.timed(spin)
            rival.kill()
    finally:
        os.sched_setaffinity(0, cores)
    assert timing.waited_s / timing.wall_s > 0.3


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs an affinity mask")
def test_the_default_thread_count_respects_the_cores_allowed():
    code = (
        "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})\n"
        "from suite.threads import thread_count; print(thread_count(None))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"


def test_a_compilation_inside_a_timing_is_noticed():
    double = numba.njit(lambda x: 2 * x)
    assert [meter.timed(lambda: double(1.0)).clean for _ in range(2)] == [False, True]


def sampled_resident_peak():
    return meter.sampled_peak(lambda: psutil.Process().memory_info().rss)


@pytest.mark.parametrize("gauge", [meter.memory_peak, sampled_resident_peak])
def test_the_peak_is_that_of_the_block_alone(gauge):
    np.ones(40_000_000).sum()
    with gauge() as peak:
        held = np.ones(10_000_000)
        time.sleep(0.1)
        del held
    assert peak.megabytes == pytest.approx(80, abs=10)
