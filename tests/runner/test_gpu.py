import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import suite
from suite.errors import UnavailableError
from suite.methods.adapters import lightgbm, lightgbm_device
from suite.methods.devices import cuda
from suite.models.format import load_model, save_model
from suite.plan import make_plan
from suite.runner.job import run_job
from suite.runner.protocol import Job
from suite.store import Store
from tests.gpus import PretendedDriver, has_gpu, needs_opencl

X = np.random.default_rng(0).normal(size=(4000, 6))
Y = X[:, 0] * X[:, 1] + X[:, 2] > np.random.default_rng(1).normal(size=len(X))
LIBRARIES = ["xgboost", "lightgbm"]


def study(methods, events=4000, dimensions=2, **keys):
    options = {"n_estimators": 20}
    datasets = {"gaussians": {"events": events, "dimensions": dimensions, "options": options}}
    return {"datasets": datasets, "methods": methods, "devices": "gpu", "threads": 1, **keys}


def run_here(folder, method, announce=lambda phase: None):
    """A GPU cell in this process, where a test can replace the driver."""
    plan = make_plan(study([method]))
    (cell,) = plan.cells
    Store(folder).write_dataset(cell.data, plan.sources[cell.data].load())
    return run_job(Job(cell, folder, folder, folder), announce)


def skip_with_a_gpu(*kinds):
    if any(map(has_gpu, kinds)):
        pytest.skip("this machine has a GPU")


def test_without_a_gpu_its_cells_are_skipped_with_the_reason_and_no_time(tmp_path):
    skip_with_a_gpu(*LIBRARIES)
    methods = [*LIBRARIES, "xgboost-exact", "sklearn-hgb"]
    table = suite.run(study(methods, devices=["cpu", "gpu"]), tmp_path, quiet=True)
    assert (table.status[table.device == "cpu"] == "ok").all()
    on_gpu = table[table.device == "gpu"].set_index("method")
    assert (on_gpu.status == "skipped").all()
    assert on_gpu[["fit_s", "score_s", "auc"]].isna().all(axis=None)
    assert "CUDA" in on_gpu.reason["xgboost"]
    assert "GPU" in on_gpu.reason["lightgbm"] or "CUDA" in on_gpu.reason["lightgbm"]
    assert on_gpu.reason[["xgboost-exact", "sklearn-hgb"]].str.contains("CPU only").all()


@pytest.mark.parametrize("kind", LIBRARIES)
def test_without_a_gpu_no_event_is_read_and_nothing_is_trained(kind, tmp_path):
    skip_with_a_gpu(kind)
    (cell,) = make_plan(study([kind])).cells
    assert run_job(Job(cell, *[tmp_path] * 3), lambda phase: None).status == "skipped"
    with pytest.raises(UnavailableError):
        suite.book(kind, device="gpu").fit(X, Y)


def test_xgboosts_silent_return_to_the_cpu_is_caught_in_the_warm_up(monkeypatch, tmp_path):
    skip_with_a_gpu("xgboost")
    if not pytest.importorskip("xgboost").build_info()["USE_CUDA"]:
        pytest.skip("this XGBoost has no CUDA")
    monkeypatch.setattr(cuda, "_driver", PretendedDriver)
    phases = []
    result = run_here(tmp_path, "xgboost", phases.append)
    assert (result.status, result.measurements) == ("skipped", None)
    assert "cannot use the Pretended GPU" in result.reason
    assert phases[-1].name == "warming up"


def test_a_lightgbm_without_cuda_says_so(monkeypatch):
    skip_with_a_gpu("xgboost")
    monkeypatch.setattr(cuda, "_driver", PretendedDriver)
    monkeypatch.setattr(lightgbm, "find_device", lambda gpu_only: cuda.cuda_device())
    with pytest.raises(UnavailableError, match="built without CUDA"):
        suite.book("lightgbm", device="gpu", n_jobs=1).fit(X, Y)


def test_xgboosts_way_of_scoring_on_a_gpu_agrees_and_a_saved_model_needs_none(tmp_path):
    model = suite.book("xgboost", n_estimators=5, n_jobs=1).fit(X, Y)
    expected = model.decision_function(X)
    model.method_.scoring_device_ = "Pretended GPU (CUDA)"
    np.testing.assert_array_equal(model.decision_function(X), expected)
    save_model(tmp_path / "model", model, {})
    assert load_model(tmp_path / "model")[0].method_.scoring_device_ == "cpu"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its cells")
def test_the_server_that_forks_the_cells_starts_no_driver():
    prime = """
import pathlib, sys
sys.addaudithook(lambda event, about: event in ("ctypes.dlopen", "ctypes.dlsym") and print(about))
from suite.runner.server import _prime
_prime(["xgboost", "lightgbm"])
print(pathlib.Path("/proc/self/maps").read_text())
"""
    loaded = subprocess.check_output([sys.executable, "-c", prime], text=True)
    assert "lib_lightgbm" in loaded
    assert not [name for name in ("libcuda.so", "libpocl", "clGetPlatformIDs") if name in loaded]


@pytest.mark.opencl
@needs_opencl
def test_lightgbms_opencl_learner_grows_the_cpus_model_and_names_the_device():
    cpu, opencl = (
        suite.book("lightgbm", n_estimators=20, device=device, n_jobs=1).fit(X, Y)
        for device in ("cpu", "opencl")
    )
    np.testing.assert_allclose(opencl.decision_function(X), cpu.decision_function(X), atol=1e-4)
    device = opencl.method_.find_device()
    assert device.name in opencl.notes_[0]
    assert (opencl.method_.device_ == "cpu") == (not device.is_gpu)


@pytest.mark.opencl
@needs_opencl
def test_pocl_is_refused_as_a_gpu(tmp_path):
    skip_with_a_gpu("lightgbm")
    (cell,) = suite.run(study(["lightgbm"]), tmp_path, quiet=True).itertuples()
    assert cell.status == "skipped"
    assert "which is not a GPU" in cell.reason


@pytest.mark.opencl
@needs_opencl
def test_a_gpu_cell_records_its_device_and_memory(monkeypatch, tmp_path):
    disguised = replace(lightgbm_device.find_device(gpu_only=False), is_gpu=True)
    driver = PretendedDriver(disguised.name)
    monkeypatch.setattr(lightgbm, "find_device", lambda gpu_only: disguised)
    monkeypatch.setattr(cuda, "_driver", lambda: driver)

    def allocate_while_fitting(phase):
        driver.used_bytes = 620_000_000 if phase.name.startswith("fitting") else 500_000_000

    measured = run_here(tmp_path, "lightgbm", allocate_while_fitting).measurements
    assert (measured.device, measured.scoring_device) == (f"{disguised.name} (OpenCL)", "cpu")
    assert measured.gpu_peak_mb == 120


@pytest.mark.gpu
@pytest.mark.parametrize("kind", LIBRARIES)
def test_a_real_gpu_trains_as_good_a_model_and_is_named(kind, tmp_path):
    if not has_gpu(kind):
        pytest.skip(f"{kind} finds no GPU")
    table = suite.run(study([kind], 400_000, 28, devices=["cpu", "gpu"]), tmp_path, quiet=True)
    assert table.status.tolist() == ["ok", "ok"], table.reason.tolist()
    assert table.auc[1] == pytest.approx(table.auc[0], abs=0.003)
    store = Store(tmp_path)
    on_cpu, on_gpu = (store.result(cell).measurements for cell in store.run().cells)
    assert (on_cpu.device, on_cpu.gpu_peak_mb) == ("cpu", None)
    assert on_gpu.device.endswith(("(CUDA)", "(OpenCL)"))
    if has_gpu("xgboost"):
        assert on_gpu.gpu_peak_mb > 280_000 * 28 / 1e6 / 2
