"""Which device this build of LightGBM can use, and whether it then did.

A build has CUDA (`device_type="cuda"`), OpenCL (`device_type="gpu"`; PyPI's wheels) or neither.
"""

import contextlib
import ctypes
import ctypes.util
import re
import sys
from collections.abc import Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any

from suite.errors import UnavailableError
from suite.methods.devices.cuda import cuda_device
from suite.methods.devices.device import Device
from suite.methods.devices.opencl import choose_device, opencl_devices


def _opencl_loader() -> ctypes.CDLL | None:
    """LightGBM's own, so that the devices have the numbers that LightGBM gives them."""
    from lightgbm.basic import _LIB

    if hasattr(_LIB, "clGetPlatformIDs"):
        return _LIB
    # A Windows library does not export what it links.
    system_loader = ctypes.util.find_library("OpenCL") if sys.platform == "win32" else None
    return ctypes.CDLL(system_loader) if system_loader else None


@cache
def find_device(gpu_only: bool) -> Device:
    """A GPU; or, if not `gpu_only`, any OpenCL device."""
    loader = _opencl_loader()
    if loader is None:
        if gpu_only:
            return cuda_device()
        raise UnavailableError("This LightGBM was built without OpenCL.")
    nvidia = ""  # OpenCL may list a laptop's built-in GPU first
    with contextlib.suppress(UnavailableError):
        nvidia = cuda_device().name
    return choose_device(opencl_devices(loader), gpu_only, nvidia)


def device_parameters(device: Device) -> dict[str, Any]:
    if device.interface == "CUDA":
        return {"device_type": "cuda"}
    return {
        "device_type": "gpu",
        "gpu_platform_id": device.address[0],
        "gpu_device_id": device.address[1],
        "is_enable_sparse": False,  # or the CPU makes the histograms of sparse variables
        "verbosity": 1,  # only the log tells which device works
    }


@contextlib.contextmanager
def verified_on(device: Device) -> Iterator[None]:
    """Raise `UnavailableError` unless the training inside runs on `device`."""
    from lightgbm.basic import LightGBMError

    try:
        with _captured_log() as lines:
            yield
    except LightGBMError as error:
        if "not enabled in this build" not in str(error):
            raise
        raise UnavailableError(f"This LightGBM was built without {device.interface}.") from None
    if device.interface == "OpenCL":  # its CUDA learner has no way back to the CPU
        check_log("\n".join(lines), device)


def check_log(log: str, device: Device) -> None:
    used = re.search(r"Using GPU Device: (.*), Vendor", log)
    if "GPU acceleration is disabled" in log or used is None:
        raise UnavailableError("LightGBM left the work to the CPU: no variable suits the GPU.")
    if used[1].strip() != device.name:
        raise UnavailableError(f"LightGBM trained on {used[1]}, not on {device.name}.")


@contextlib.contextmanager
def _captured_log() -> Iterator[list[str]]:
    from lightgbm import basic

    lines: list[str] = []
    users_logger = basic._LOGGER, basic._INFO_METHOD_NAME, basic._WARNING_METHOD_NAME
    basic.register_logger(SimpleNamespace(info=lines.append, warning=lines.append))
    try:
        yield lines
    finally:
        basic.register_logger(*users_logger)
