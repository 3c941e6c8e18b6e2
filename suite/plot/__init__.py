"""Every figure of the report, and a tree. Each takes an `ax`, and returns it.

The first argument of a report's figure is a run's folder, what `suite.run` or `suite.compare`
gave, or, for figures of the inputs alone, a sample. `dataset=` chooses among a run's data sets.

    suite.plot.roc("runs/matrix", dataset="rings", log=True, ax=ax)
    suite.plot.roc(suite.compare({"mine": score}, labels, weight=weight))
"""

from typing import Any

from suite.plot.panels import panel, panel_names
from suite.plot.sources import from_any_source
from suite.plot.trees import tree
from suite.reports import figures

__all__ = ["panel", "panel_names", "tree"]
__all__ += figures.__all__


def __getattr__(name: str) -> Any:
    if name in figures.__all__:
        return from_any_source(getattr(figures, name))
    raise AttributeError(f"module 'suite.plot' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
