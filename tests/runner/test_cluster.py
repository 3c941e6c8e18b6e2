"""A real Dask scheduler and two worker processes, on the loopback address."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import suite
from suite.runner import cluster
from suite.runner.processes import descendants, is_alive, kill
from suite.store import Store

distributed = pytest.importorskip("distributed")

DASK = [sys.executable, "-m", "dask"]
STUDY = {"datasets": {"rings": {"events": 2000}}, "methods": {"fisher": {}, "lightgbm": {}}}


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    shared = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1"]
    shared += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*DASK, "worker", *shared, "--nthreads", "1", "--no-nanny"]
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "DASK_TEMPORARY_DIRECTORY": str(folder),
    }
    processes = [
        psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        for command in ([*DASK, "scheduler", *shared, "--port", "0"], worker, worker)
    ]
    try:
        with distributed.Client(scheduler_file=folder / "scheduler.json", timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            yield client.scheduler.address, processes[1:]
    finally:
        kill([*(child for process in processes for child in descendants(process)), *processes])
        psutil.wait_procs(processes)


def all_scores(folder):
    store = Store(folder)
    return [store.scores(cell).score for cell in store.run().cells]


@pytest.mark.parametrize("shares_files", [True, False])
def test_a_cluster_gives_the_scores_of_a_local_run(dask, tmp_path, monkeypatch, shares_files):
    suite.run(STUDY, tmp_path / "local", threads=1, quiet=True)
    if not shares_files:
        order = cluster.Order
        unseen = lambda run, cell, folder, *rest: order(run, cell, folder / "unseen", *rest)  # noqa: E731
        monkeypatch.setattr(cluster, "Order", unseen)
    results = suite.run(STUDY, tmp_path / "dask", threads=1, scheduler=dask[0], quiet=True)
    np.testing.assert_array_equal(all_scores(tmp_path / "dask"), all_scores(tmp_path / "local"))
    assert all((tmp_path / "dask" / model).is_dir() for model in results["model"])
    assert not any(filter(is_alive, descendants(dask[1][0]) + descendants(dask[1][1])))


def test_systematics_follow_cells_that_ran_on_a_cluster(dask, tmp_path):
    study = {"datasets": {"hww": {"events": 4000}}, "methods": ["hand-cuts", "fisher"]}
    study |= {"diagnostics": False, "distortion_points": 40}
    local, remote = (
        suite.run(study, tmp_path / name, threads=1, scheduler=scheduler, quiet=True)
        for name, scheduler in (("local", None), ("dask", dask[0]))
    )
    assert remote["systematics_status"].tolist() == ["ok", "ok"]
    for column in ("significance", "background_sigma_joint"):
        assert remote[column].tolist() == local[column].tolist()


def test_gpu_cells_go_only_to_workers_that_declare_one(dask, tmp_path):
    study = STUDY | {"methods": ["xgboost"], "devices": ["gpu"]}
    results = suite.run(study, tmp_path / "none", scheduler=dask[0], quiet=True)
    assert "No worker declares a GPU" in results["reason"][0]

    async def declare(dask_worker, count):
        await dask_worker.set_resources(GPU=count)

    with distributed.Client(dask[0], set_as_default=False) as client:
        chosen = next(iter(client.nthreads()))
        client.run(declare, count=1, workers=[chosen])
        with distributed.get_task_stream(client) as stream:
            results = suite.run(study, tmp_path / "one", scheduler=dask[0], quiet=True)
    assert [task["worker"] for task in stream.data] == [chosen]
    assert "No worker" not in str(results["reason"][0])


def test_nothing_is_lost_when_a_worker_is_killed_mid_cell(dask, tmp_path):
    marker, orphans = tmp_path / "hanging", []
    hangs_once = {"method": "tests.runner.misbehaving:Misbehaving", "how": "hang once"}
    methods = STUDY["methods"] | {"own": hangs_once | {"marker": str(marker)}}

    def kill_the_busy_worker():
        while not (marker.exists() or (tmp_path / "run" / "results.csv").exists()):
            time.sleep(0.05)
        for worker in dask[1]:
            if len(family := descendants(worker)) >= 3:
                orphans.extend(family)
                worker.kill()

    killer = threading.Thread(target=kill_the_busy_worker, daemon=True)
    killer.start()
    results = suite.run(
        STUDY | {"methods": methods}, tmp_path / "run", scheduler=dask[0], quiet=True
    )
    killer.join()
    assert results["status"].tolist() == ["ok"] * 3
    assert orphans
    assert not any(map(is_alive, orphans))
