"""From whatever a user holds to the results that a figure draws."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from suite.api.comparing import ShownComparison, compare
from suite.errors import DataError
from suite.reports import load
from suite.reports.comparison import Comparison
from suite.reports.results import Results
from suite.sample import Sample

_NEED_A_RUN = {"cost", "quality_against_time", "spectrum"}
_NEED_NO_METHOD = {"variable", "scatter", "correlations", "variable_ranking", "spectrum"}


@functools.cache
def from_any_source(figure: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(figure)
    parameters = list(signature.parameters.values())

    @functools.wraps(figure)
    def draw(data: Any, *arguments: Any, dataset: str | None = None, **keywords: Any) -> Any:
        found = opened(data)
        wanted = parameters[0].annotation
        if wanted is Comparison:
            chosen = one_data_set(found, dataset)
            _require_content(figure.__name__, chosen)
            return figure(chosen, *arguments, **keywords)
        if not isinstance(found, Results):
            raise DataError(f"{figure.__name__} draws several data sets. Give a run's folder.")
        whole = found if wanted is Results else _one_sweep(found, dataset)
        return figure(whole, *arguments, **keywords)

    chooser = inspect.Parameter("dataset", inspect.Parameter.KEYWORD_ONLY, default=None)
    draw.__signature__ = signature.replace(parameters=[*parameters, chooser])  # type: ignore[attr-defined]
    return draw


def _require_content(figure: str, data: Comparison) -> None:
    if figure in _NEED_A_RUN and isinstance(data, ShownComparison):
        raise DataError(f"{figure} draws what only a run records. Give what `suite.run` returned.")
    if figure not in _NEED_NO_METHOD and not data.ranked:
        raise DataError(
            f"{figure} draws methods, and none has a result here. Give a run, or "
            'suite.compare({"name": model}, sample).'
        )


def opened(data: Any) -> Comparison | Results:
    if isinstance(data, Comparison | Results):
        return data
    if isinstance(data, Sample):
        return compare({}, data)
    if isinstance(data, str | os.PathLike):
        return load(data)
    if "report" in getattr(data, "attrs", ()):
        return load(Path(data.attrs["report"]).parent)
    raise DataError(
        f"Cannot draw a {type(data).__name__}. Give a run's folder, a sample, or what `suite.run` "
        'returned; for arrays, give suite.compare({"name": scores}, labels, weight=weights).'
    )


def one_data_set(found: Comparison | Results, dataset: str | None) -> Comparison:
    if isinstance(found, Comparison):
        return found
    if dataset is None and len(found) != 1:
        raise DataError(f"Say which data set to draw: `dataset` is one of {', '.join(found)}.")
    return found[next(iter(found)) if dataset is None else dataset]


def _one_sweep(results: Results, dataset: str | None) -> list[Comparison]:
    """The points of one data set's grid."""
    sweeps: dict[str, list[Comparison]] = {}
    for data in results.values():
        if (cell := data.outcomes[0].cell).point:
            sweeps.setdefault(cell.sweep, []).append(data)
    chosen = [sweep for name, sweep in sweeps.items() if dataset in (None, name)]
    if len(chosen) != 1:
        raise DataError(
            f"`dataset` must name one with a `grid`: {', '.join(sweeps) or 'none has'}."
        )
    return chosen[0]
