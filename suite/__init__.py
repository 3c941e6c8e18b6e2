"""Benchmarks and lessons for multivariate analysis in particle physics."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from suite import metrics, plot
    from suite.api.booking import book, book_tmva
    from suite.api.comparing import compare
    from suite.api.reader import Reader
    from suite.api.running import report, run
    from suite.api.samples import load
    from suite.classroom.checking import lesson
    from suite.datasets.reading import read
    from suite.errors import SuiteError

__all__ = [
    "Reader",
    "SuiteError",
    "book",
    "book_tmva",
    "compare",
    "lesson",
    "load",
    "metrics",
    "plot",
    "read",
    "report",
    "run",
]

# Each name is imported when first used, so that the command starts at once.
_HOMES = {
    "Reader": "suite.api.reader",
    "SuiteError": "suite.errors",
    "book": "suite.api.booking",
    "book_tmva": "suite.api.booking",
    "compare": "suite.api.comparing",
    "lesson": "suite.classroom.checking",
    "load": "suite.api.samples",
    "read": "suite.datasets.reading",
    "report": "suite.api.running",
    "run": "suite.api.running",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in __all__:
        return importlib.import_module(f"suite.{name}")
    raise AttributeError(f"module 'suite' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
