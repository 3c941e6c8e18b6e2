"""The systematics of some finished cells, inside a process of their own."""

import threading
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from suite.cell import Cell
from suite.distortion import Distort, HeldOut
from suite.metrics.systematics import DistortionPoints, yields_at
from suite.result import Result
from suite.runner.failures import as_result
from suite.runner.frozen import Selection, frozen_selection
from suite.runner.protocol import SPARE_S, Announce, Phase, SystematicsJob
from suite.sample import Dataset, Sample
from suite.split import Role
from suite.store import DistortedYields, Store

_PROGRESS_EVERY_S = 0.5
_WARM_UP_ROWS = 64


def run_systematics(job: SystematicsJob, announce: Announce) -> Result:
    """ "ok" means that each cell has a folder, with a result of its own."""
    try:
        with threadpool_limits(1):  # the threads work on separate points instead
            _run(job, announce)
    except Exception as error:
        return as_result(error)
    return Result("ok")


def _run(job: SystematicsJob, announce: Announce) -> None:
    store, time_s = Store(job.run_folder), job.cell.time_limit_s + SPARE_S
    announce(Phase("drawing the distortion points", time_s))
    dataset, nuisances = store.dataset(job.cell.data), job.source.nuisances()
    points = DistortionPoints.draw(len(nuisances), job.source.correlation(), job.n_joint)
    n_points, threads = len(points.thetas), max(cell.threads for cell in job.cells)
    selections: dict[str, Selection] = {}
    for cell in job.cells:
        announce(Phase(f"loading {cell.method}", time_s))
        (job.scratch / cell.key).mkdir()
        outcome = _affordable_selection(job, cell, dataset, store, n_points / threads)
        if isinstance(outcome, Result):
            store.write_result(
                job.scratch / cell.key, replace(outcome, time_limit_s=cell.time_limit_s)
            )
        else:
            selections[cell.key] = outcome
    if not selections:
        return

    announce(Phase("preparing the events to distort", time_s))
    # Folds together test every event, each of which finds its fold even if it fails nominal cuts.
    held_out = (
        None if job.cell.split.folds else HeldOut.of(dataset.sample, store.scores(job.cell).role)
    )
    distort = _announcing(job.source.distortion(held_out), announce, n_points, time_s)
    weigh = held_out.yield_weights if held_out else lambda sample: sample.weight
    names, descriptions = np.array([(each.name, each.description) for each in nuisances]).T
    for key, yields in yields_at(points, distort, selections, weigh, threads).items():
        found = DistortedYields(names, descriptions, points.joint, yields)
        store.write_distorted_yields(job.scratch / key, found)
        store.write_result(job.scratch / key, Result("ok"))


def _affordable_selection(
    job: SystematicsJob, cell: Cell, dataset: Dataset, store: Store, points_a_thread: float
) -> Selection | Result:
    """A method that fails, or would take for ever, must not cost the others their results."""
    try:
        select = frozen_selection(cell, dataset, store, job.study_folder, job.significance)
        test = dataset.sample.take(store.scores(cell).rows(Role.TEST))
        select(test.take(np.arange(min(_WARM_UP_ROWS, len(test)))))
        began = time.perf_counter()
        select(test)
        needed_s = (time.perf_counter() - began) * points_a_thread
    except Exception as error:
        return as_result(error)
    if needed_s > cell.time_limit_s:
        return Result(
            "timeout",
            f"Scoring every point would take about {needed_s:,.0f} s; the limit is "
            f"{cell.time_limit_s:g} s. Raise limits.time_s, or lower distortion_points.",
        )
    return select


def _announcing(distort: Distort, announce: Announce, total: int, time_s: float) -> Distort:
    lock, done, last = threading.Lock(), 0, -np.inf

    def distort_and_tell(theta: np.ndarray) -> Sample:
        nonlocal done, last
        with lock:
            if time.monotonic() - last > _PROGRESS_EVERY_S:
                last = time.monotonic()
                announce(Phase("distorting the events", time_s, progress=(done, total)))
            done = min(done + 1, total)
        return distort(theta)

    return distort_and_tell
