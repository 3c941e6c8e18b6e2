"""The devices that OpenCL offers. Not all are GPUs: PoCL, for one, offers the CPU."""

import ctypes
from collections.abc import Callable

from suite.errors import UnavailableError
from suite.methods.devices.device import Device

# From the OpenCL specification's header, cl.h.
_CPU, _GPU, _ALL_TYPES = 2, 4, 0xFFFFFFFF
_TYPE, _NAME = 0x1000, 0x102B
_MOST = 64


def opencl_devices(loader: ctypes.CDLL) -> list[Device]:
    """Every device that `loader`, a library with OpenCL's functions, can reach."""
    devices = []
    for i, platform in enumerate(_handles(loader.clGetPlatformIDs)):
        handles = _handles(loader.clGetDeviceIDs, platform, ctypes.c_uint64(_ALL_TYPES))
        for j, handle in enumerate(handles):
            kind, name = ctypes.c_uint64(), ctypes.create_string_buffer(1024)
            for field, answer in ((_TYPE, kind), (_NAME, name)):
                size = ctypes.c_size_t(ctypes.sizeof(answer))
                loader.clGetDeviceInfo(handle, field, size, ctypes.pointer(answer), None)
            is_gpu = kind.value & (_CPU | _GPU) == _GPU  # a simulator claims to be both
            devices.append(Device(name.value.decode().strip(), "OpenCL", is_gpu, (i, j)))
    return devices


def _handles(list_into: Callable[..., int], *scope: object) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * _MOST)(), ctypes.c_uint()
    failed = list_into(*scope, _MOST, handles, ctypes.pointer(count))  # finding none is a failure
    return [] if failed else [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def choose_device(devices: list[Device], gpu_only: bool, preferred_name: str = "") -> Device:
    """The GPU of the preferred name, else the first GPU, else the first device if allowed."""
    if not devices:
        raise UnavailableError("No GPU: OpenCL finds no device.")
    best = max(devices, key=lambda device: (device.is_gpu, device.name == preferred_name))
    if gpu_only and not best.is_gpu:
        raise UnavailableError(f"No GPU: OpenCL offers only {best.name}, which is not a GPU.")
    return best
