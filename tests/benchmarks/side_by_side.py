"""Timing our work and a peer's in turns, so that a slow spell of the machine hits both."""

import resource
import time
from typing import NamedTuple

import numpy as np

WRAPPER = 1 / 1.3  # the least ratio for a wrapper, against what it wraps
_SECONDS_FOR_ROUNDS, _MOST_ROUNDS = 0.2, 12
_SECONDS_WORTH_REPEATING = 3


class Seconds(NamedTuple):
    cpu: float  # of every thread and finished child process
    wall: float


class Ratios(NamedTuple):
    """The peer's time over ours. CPU time gives no credit for using more threads."""

    cpu: float
    wall: float


def seconds(work):
    start = _clocks()
    work()
    return Seconds(*(_clocks() - start).tolist())


def _clocks():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = time.process_time() + children.ru_utime + children.ru_stime
    return np.array([cpu, time.perf_counter()])


def race(benchmark, ours, peer, peer_name, rounds=None):
    """Compares the best round of each. Slow work gets one round, so compile it beforehand."""
    our_times, peer_times = [], [seconds(peer)]
    if rounds is None:
        least = 2 if peer_times[0].cpu < _SECONDS_WORTH_REPEATING else 1
        rounds = int(np.clip(_SECONDS_FOR_ROUNDS / peer_times[0].cpu, least, _MOST_ROUNDS))

    def peer_s_turn():
        if our_times:
            peer_times.append(seconds(peer))

    benchmark.pedantic(lambda: our_times.append(seconds(ours)), setup=peer_s_turn, rounds=rounds)
    best = np.min(our_times, axis=0)
    ratios = Ratios(*(np.min(peer_times, axis=0) / best).tolist())
    benchmark.extra_info.update(
        ratio=ratios.cpu, wall_ratio=ratios.wall, cpu_s=best[0], peer=peer_name
    )
    return ratios
