"""The whole systematics stage of a study on a user's file, as the runner does it."""

import numpy as np
import psutil
import pytest

import suite
from suite.datasets.generators import open_generator
from suite.plan import make_plan
from suite.runner.isolation import Isolator
from suite.runner.processes import descendants, resident_mb
from suite.runner.systematics import evaluate_systematics
from suite.store import Store

TEST_EVENTS, SECONDS = 100_000, 90
NATIVE_METHODS = ["cuts", "fisher", "mlp", "bdt", "brt", "gbdt"]
NUISANCES = {
    "muon_scale": {"scale": {"pt1": 0.01, "pt2": 0.01, "m_ll": 0.01}},
    "jet_scale": {"scale": {"jet1_pt": 0.07, "ht": 0.07}},
    "met_offset": {"shift": {"met": 1.0}},
    "top_pt": {"weight_up": "weight * (1 + ht / 5000)"},
    "rate": {"normalisation": 0.1, "processes": "background"},
}


class Watcher:
    """Notes the memory of the process at work, each time that it tells of its progress."""

    def __init__(self):
        self.megabytes = []

    def varying(self, name, done, total):
        self.megabytes.append(max(map(resident_mb, descendants(psutil.Process()))))

    def varied(self, name, results, seconds):
        self.results = results

    def waiting(self, for_what):
        pass


@pytest.fixture
def trained(tmp_path):
    columns = open_generator({"generator": "hww", "events": 130_000}).columns()
    del columns["process"]
    data = {"files": columns, "label": "label", "weight": "weight", "cut": "met > 20"}
    study = {"methods": NATIVE_METHODS, "split": {"test": TEST_EVENTS}, "diagnostics": False}
    study["datasets"] = {"mine": data | {"nuisances": NUISANCES}}
    suite.run(study | {"distortion_points": 2}, tmp_path, threads=2, quiet=True)
    plan, store = make_plan(study, threads=2), Store(tmp_path)
    cells = [cell.keyed(store.content_digest(cell.data)) for cell in plan.cells]
    return plan, cells, store


def test_400_points_of_the_native_methods_on_two_cores_in_flat_memory(benchmark, trained):
    watcher = Watcher()
    with Isolator(["cuts"]) as isolator:
        benchmark.pedantic(evaluate_systematics, (*trained, isolator, watcher), rounds=1)
    assert [result.status for result in watcher.results.values()] == ["ok"] * len(NATIVE_METHODS)
    _, early, _, late = map(max, np.array_split(watcher.megabytes, 4))
    benchmark.extra_info.update(early_mb=early, late_mb=late)
    assert benchmark.stats["min"] < SECONDS
    assert late < 1.1 * early
