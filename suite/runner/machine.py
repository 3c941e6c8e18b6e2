"""The machine that ran a cell. Times from different machines cannot be compared."""

import platform
import re
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from suite.fingerprint import digest
from suite.threads import available_cores


@cache
def describe_machine() -> dict[str, Any]:
    """`id` tells machines apart, without putting a host name into a report that gets shared."""
    hardware = {
        "cpu": _processor(),
        "cores": available_cores(),
        "memory_gb": round(psutil.virtual_memory().total / 2**30),
    }
    return {
        "id": digest([platform.node(), hardware])[:8],
        **hardware,
        "system": platform.platform(),
        "python": platform.python_version(),
    }


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    name = cpuinfo.exists() and re.search(r"model name\s*: (.+)", cpuinfo.read_text())
    return name[1] if name else platform.processor() or platform.machine()
