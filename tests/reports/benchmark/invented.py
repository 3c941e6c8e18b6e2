"""A run whose costs follow a given formula, so that the report's answers are known beforehand."""

import numpy as np

from suite.plan import make_plan
from suite.result import Measurements, Result, Scores
from suite.store import Run, Store


def invent_run(folder, study, costs):
    """`costs(cell)` gives a status, or the measurements, "latency" and "machine" that differ."""
    plan, store = make_plan(study), Store(folder)
    for key, source in plan.sources.items():
        store.write_dataset(key, source.load())
    cells = [cell.keyed(cell.data) for cell in plan.cells]
    store.write_run(Run("invented", cells=cells))
    for cell in cells:
        store.cell_folder(cell).mkdir(parents=True)
        given = costs(cell)
        result = Result(given, "On purpose.") if isinstance(given, str) else _ok(store, cell, given)
        store.write_result(store.cell_folder(cell), result)
    return store


def _ok(store, cell, given):
    sample = store.dataset(cell.data).sample
    roles = cell.split.roles(sample)
    store.write_scores(store.cell_folder(cell), Scores(roles, np.array(sample.true_log_ratio)))
    usual = {
        **dict.fromkeys(["fit_s", "score_s", "cpu_s", "peak_mb"], 1.0),
        "memory_method": "kernel",
        "model_bytes": None,
        "threads": cell.threads,
        "waited": 0.0,
        "device": "cpu" if cell.device == "cpu" else "Invented GPU (CUDA)",
        "train_events": int((roles == 0).sum()),
        "test_events": int((roles == 2).sum()),
    }
    latency, machine = given.pop("latency", []), {"id": given.pop("machine", "one")}
    return Result("ok", "", Measurements(**usual | given), latency=latency, machine=machine)
