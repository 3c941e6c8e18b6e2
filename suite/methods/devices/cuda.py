"""NVIDIA's driver, through its C interface, which is there wherever CUDA works."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from suite.errors import UnavailableError
from suite.methods.devices.device import Device

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"


@cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(_DRIVER)
    except OSError:
        raise UnavailableError("No CUDA device: NVIDIA's driver is not installed.") from None


def _call(function: str, *arguments: Any) -> None:
    if status := getattr(_driver(), function)(*arguments):
        text = ctypes.c_char_p()
        _driver().cuGetErrorString(status, ctypes.pointer(text))
        said = text.value.decode() if text.value else f"error {status}"
        raise UnavailableError(f'No CUDA device can be used: the driver says "{said}".')


def _first_handle() -> ctypes.c_int:
    handle = ctypes.c_int()
    _call("cuInit", 0)
    _call("cuDeviceGet", ctypes.pointer(handle), 0)
    return handle


def cuda_device() -> Device:
    """The first GPU of CUDA_VISIBLE_DEVICES, which the libraries use; or `UnavailableError`."""
    name = ctypes.create_string_buffer(256)
    _call("cuDeviceGetName", name, len(name), _first_handle())
    return Device(name.value.decode(), "CUDA")


def memory_gauge(device: Device) -> Callable[[], int] | None:
    """A function that any thread may call for the bytes in use on `device`, by all processes.

    OpenCL has no such count, so there is a gauge only if CUDA knows the same GPU.
    """
    context = ctypes.c_void_p()
    try:
        if cuda_device().name != device.name:
            return None
        _call("cuDevicePrimaryCtxRetain", ctypes.pointer(context), _first_handle())
    except UnavailableError:
        return None

    def used_bytes() -> int:
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        _call("cuCtxSetCurrent", context)
        _call("cuMemGetInfo_v2", ctypes.pointer(free), ctypes.pointer(total))
        return total.value - free.value

    return used_bytes
