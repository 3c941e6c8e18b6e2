"""A device that a library trains on."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Device:
    """`is_gpu` is false for a CPU that OpenCL offers, as PoCL does.

    `address` is OpenCL's number for the platform, and for the device within it.
    """

    name: str
    interface: Literal["CUDA", "OpenCL"]
    is_gpu: bool = True
    address: tuple[int, int] = (0, 0)

    def __str__(self) -> str:
        return f"{self.name} ({self.interface})" if self.is_gpu else "cpu"
