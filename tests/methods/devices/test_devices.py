import pytest

from suite.errors import UnavailableError
from suite.methods.adapters.lightgbm_device import check_log
from suite.methods.devices import cuda
from suite.methods.devices.device import Device
from suite.methods.devices.opencl import choose_device
from tests.gpus import PretendedDriver

POCL = Device("pthread-haswell", "OpenCL", is_gpu=False)
BUILT_IN = Device("Intel UHD", "OpenCL", address=(1, 0))
CARD = Device("Tesla M60", "OpenCL", address=(2, 0))


def test_the_driver_names_the_gpu_and_counts_its_memory(monkeypatch):
    driver = PretendedDriver("Tesla M60")
    monkeypatch.setattr(cuda, "_driver", lambda: driver)
    assert str(cuda.cuda_device()) == "Tesla M60 (CUDA)"
    driver.used_bytes = 6_000_000_000
    assert cuda.memory_gauge(CARD)() == 6_000_000_000
    assert cuda.memory_gauge(BUILT_IN) is None


def test_a_driver_without_a_device_gives_its_own_reason(monkeypatch):
    monkeypatch.setattr(cuda, "_driver", lambda: PretendedDriver(status=100))
    with pytest.raises(UnavailableError, match="no CUDA-capable device"):
        cuda.cuda_device()
    assert cuda.memory_gauge(CARD) is None


def test_opencl_prefers_a_gpu_and_among_those_the_one_that_cuda_uses():
    assert choose_device([POCL, BUILT_IN, CARD], gpu_only=False) == BUILT_IN
    assert choose_device([POCL, BUILT_IN, CARD], True, "Tesla M60") == CARD


def test_a_cpu_behind_opencl_is_never_a_gpu():
    with pytest.raises(UnavailableError, match="pthread-haswell, which is not a GPU"):
        choose_device([POCL], gpu_only=True)
    assert str(choose_device([POCL], gpu_only=False)) == "cpu"


@pytest.mark.parametrize(
    ("log", "complaint"),
    [
        ("[LightGBM] [Info] Total Bins 1020", "left the work to the CPU"),
        ("Using GPU Device: pthread-haswell, Vendor: AuthenticAMD", "trained on pthread-haswell"),
        (
            "Using GPU Device: Tesla M60, Vendor: NVIDIA\nGPU acceleration is disabled because",
            "left the work to the CPU",
        ),
    ],
)
def test_lightgbms_log_must_name_the_device_that_was_asked_for(log, complaint):
    check_log("[LightGBM] [Info] Using GPU Device: Tesla M60, Vendor: NVIDIA Corporation", CARD)
    with pytest.raises(UnavailableError, match=complaint):
        check_log(log, CARD)
