"""Whether this machine has a GPU, and a pretended driver for the machines that have none."""

import os
import subprocess
import sys
from functools import cache

import pytest

needs_opencl = pytest.mark.skipif(
    not os.environ.get("MVA_SUITE_TEST_OPENCL"), reason="compiles for a minute: run `nox -s pocl`"
)


@cache
def has_gpu(kind):
    """Asked in another process, so that the tests' own never starts a driver by asking."""
    ask = f"import suite; suite.book({kind!r}, device='gpu').method().find_device()"
    answer = subprocess.run([sys.executable, "-c", ask], capture_output=True, text=True)
    assert not answer.returncode or "UnavailableError" in answer.stderr, answer.stderr
    return not answer.returncode


class PretendedDriver:
    """The functions of NVIDIA's driver that the suite calls. Each returns 0 for success."""

    def __init__(self, name="Pretended GPU", status=0):
        self.name, self.status, self.used_bytes = name, status, 500_000_000

    def cuInit(self, flags):
        return self.status

    def cuGetErrorString(self, status, text):
        text.contents.value = b"no CUDA-capable device is detected"

    def cuDeviceGet(self, handle, ordinal):
        return 0

    def cuDeviceGetName(self, name, length, handle):
        name.value = self.name.encode()
        return 0

    def cuDevicePrimaryCtxRetain(self, context, handle):
        context.contents.value = 7
        return 0

    def cuCtxSetCurrent(self, context):
        return 0 if context.value == 7 else 201

    def cuMemGetInfo_v2(self, free, total):
        total.contents.value = 80_000_000_000
        free.contents.value = total.contents.value - self.used_bytes
        return 0
