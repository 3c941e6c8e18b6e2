"""What one comparison found."""

from dataclasses import dataclass
from typing import Literal

Aspect = Literal["status", "physics", "time", "memory"]
Finding = Literal["worse", "inconclusive", "better", "same", "not compared"]


@dataclass(frozen=True)
class Difference:
    """One quantity of one cell, now and in the baseline. The values are already in words."""

    cell: str
    aspect: Aspect
    quantity: str
    finding: Finding
    before: str = ""
    after: str = ""
    detail: str = ""

    def __str__(self) -> str:
        change = f" {self.before} -> {self.after}" if self.before and self.after else ""
        return f"{self.cell}: {self.quantity}{change}. {self.detail}".strip()
