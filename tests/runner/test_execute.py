import json
import shutil

import numpy as np
import pandas as pd
import pytest

import suite
from suite.errors import DataError, StoreError
from suite.result import Result
from suite.store import Store
from tests.toys import toy

MISBEHAVING = "tests.runner.misbehaving:Misbehaving"
DATA = {"gaussians": {"events": 1000}}


def run(folder, methods, datasets=DATA, **keys):
    study = {"datasets": datasets, "methods": methods, **keys}
    return suite.run(study, folder, threads=1, quiet=True).set_index("method")


def misbehaving(*ways):
    return {how: {"method": MISBEHAVING, "how": how} for how in ways}


def written_at(folder):
    store = Store(folder)
    return {
        (cell.dataset, cell.method): (store.cell_folder(cell) / "result.json").stat().st_mtime_ns
        for cell in store.run().cells
    }


def rerun_cells(folder, *arguments, **keys):
    before = written_at(folder)
    run(folder, *arguments, **keys)
    return {cell for cell, time in written_at(folder).items() if before.get(cell) != time}


@pytest.fixture(scope="module")
def unruly(tmp_path_factory):
    ways = ["raise", "crash", "exit", "answer nan", "ask too much", "chatter", "import late"]
    methods = misbehaving(*ways, "hoard") | {"fisher": {}}
    return run(tmp_path_factory.mktemp("run"), methods)


@pytest.mark.parametrize(
    ("method", "status", "reason"),
    [
        ("raise", "error", "RuntimeError: on purpose"),
        ("crash", "error", "SIGABRT"),
        ("exit", "error", "exit status 0"),
        ("answer nan", "error", "NaN"),
        ("ask too much", "out_of_memory", "allocation failed"),
    ],
)
def test_a_failure_is_a_result_and_the_matrix_goes_on(unruly, method, status, reason):
    assert unruly.loc[method, "status"] == status
    assert reason in unruly.loc[method, "reason"]
    assert unruly.loc[["chatter", "fisher"], "status"].tolist() == ["ok", "ok"]


def test_each_cell_is_charged_for_its_own_memory(unruly):
    assert unruly.loc["hoard", "peak_mb"] == pytest.approx(400, abs=20)
    assert unruly.loc["fisher", "peak_mb"] < 20


def test_an_import_that_the_warm_up_missed_is_not_timed(unruly):
    assert unruly.loc["import late", "fit_s"] < 1


def test_limits_stop_a_cell_and_raising_them_tries_it_again(tmp_path):
    methods = misbehaving("hang", "hoard", "well")
    results = run(tmp_path, methods, limits={"time_s": 3, "memory_mb": 100})
    assert results["status"].tolist() == ["timeout", "out_of_memory", "ok"]
    again = rerun_cells(tmp_path, methods, limits={"time_s": 3, "memory_mb": 1000})
    assert again == {("gaussians", "hoard")}


def test_only_the_cells_that_a_change_touches_are_rerun(tmp_path):
    sample, table, folder = toy(events=600), tmp_path / "events.csv", tmp_path / "run"
    frame = pd.DataFrame(sample.features, columns=sample.names).assign(label=sample.target)
    frame.to_csv(table, index=False)
    datasets = DATA | {"file": {"files": [str(table)], "label": "label"}}
    methods = {"fisher": {}, "other": {"method": "fisher", "variant": "mahalanobis"}}
    run(folder, methods, datasets)

    table.touch()
    assert rerun_cells(folder, methods, datasets, title="Only a new title") == set()
    frame.iloc[1:].to_csv(table, index=False)
    assert rerun_cells(folder, methods, datasets) == {("file", "fisher"), ("file", "other")}
    methods["other"] = {"method": "fisher", "balance_classes": False}
    assert rerun_cells(folder, methods, datasets) == {("file", "other"), ("gaussians", "other")}


def test_what_is_damaged_is_named_by_the_report_and_redone_by_a_run(tmp_path):
    methods = ["fisher", "ld", "hmatrix", "mahalanobis"]
    run(tmp_path, methods)
    store = Store(tmp_path)
    first, second, third, _ = store.run().cells
    same_size = store.cell_folder(third) / "scores.npz"
    content = same_size.read_bytes()
    same_size.write_bytes(content[:2000] + bytes(500) + content[2500:])
    (store.cell_folder(first) / "scores.npz").write_bytes(b"PK")
    (store.cell_folder(second) / "result.json").write_text('{"format_version": 1, "sta')
    assert suite.report(tmp_path)["status"].tolist() == ["damaged"] * 3 + ["ok"]
    shutil.rmtree(tmp_path / "samples")
    again = rerun_cells(tmp_path, methods)
    assert again == {("gaussians", method) for method in methods[:3]}

    content = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(content | {"format_version": 99}))
    with pytest.raises(StoreError, match="Upgrade"):
        suite.report(tmp_path)


def test_a_cell_stopped_while_saving_leaves_no_half_model(tmp_path, monkeypatch):
    def stopped(isolator, job):
        (job.scratch / "model").mkdir()
        return Result("timeout", "Stopped.")

    monkeypatch.setattr("suite.runner.isolation.Isolator.run", stopped)
    assert run(tmp_path, ["fisher"])["status"].tolist() == ["timeout"]
    assert not list(tmp_path.rglob("model*"))


def test_what_cannot_run_here_is_skipped_with_the_reason(tmp_path):
    frame = pd.DataFrame({"x": np.arange(400.0) % 37, "label": np.arange(400) % 2})
    datasets = {"few": {"files": [frame], "label": "label", "sizes": [100, 5000]}}
    results = run(tmp_path, ["fisher"], datasets, devices=["cpu", "gpu"])
    assert results["status"].tolist() == ["ok", "skipped", "skipped", "skipped"]
    assert "CPU only" in results["reason"].iloc[1]
    assert "200 training events, not 5,000" in results["reason"].iloc[2]


def test_an_impossible_split_stops_the_run_before_any_training(tmp_path):
    with pytest.raises(DataError, match=r"Nothing was trained.*2,000 train"):
        run(tmp_path, ["fisher"], split={"train": 2000})
    assert not (tmp_path / "cells").exists()


def test_a_folder_that_holds_other_work_is_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(StoreError, match="not a run's folder"):
        run(tmp_path, ["fisher"])
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with Store(tmp_path).locked(), pytest.raises(StoreError, match="Another run"):
        run(tmp_path, ["fisher"])


def test_spawned_cells_give_the_scores_of_forked_ones(tmp_path, monkeypatch):
    forked = run(tmp_path / "fork", ["fisher"])
    monkeypatch.setenv("MVA_SUITE_START_METHOD", "spawn")
    spawned = run(tmp_path / "spawn", {"fisher": {}} | misbehaving("crash"))
    assert spawned["status"].tolist() == ["ok", "error"]
    assert spawned.loc["fisher", "auc"] == forked.loc["fisher", "auc"]


def test_candidates_of_one_event_do_not_leak_across_the_split(tmp_path):
    rng = np.random.default_rng(1)
    event = np.arange(5000) // 5
    values = rng.normal(size=(1000, 3))[event] + rng.normal(0, 1e-3, (5000, 3))
    frame = pd.DataFrame(values, columns=list("abc"))
    frame = frame.assign(label=rng.integers(2, size=1000)[event], event=event)
    datasets = {"noise": {"files": [frame], "label": "label", "event_id": "event"}}
    deep = {"lightgbm": {"max_depth": 12, "n_estimators": 60}}
    auc, error = run(tmp_path, deep, datasets).loc["lightgbm", ["auc", "auc_error"]]
    assert error == pytest.approx(np.sqrt(1 / 12 / 150 * 2), rel=0.15)  # 300 events, not 1,500
    assert abs(auc - 0.5) < 3 * error


def test_a_fold_that_would_train_on_one_class_stops_the_run(tmp_path):
    event = np.arange(400)
    frame = pd.DataFrame({"x": np.sin(event), "event": event, "label": event % 2})
    datasets = {"paired": {"files": [frame], "label": "label", "folds": 2}}
    with pytest.raises(DataError, match=r"training part of fold \d has no .* modulo 2"):
        run(tmp_path, ["fisher"], datasets)
