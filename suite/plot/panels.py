"""Any one panel of a run's report, by its name: also those that span its data sets."""

from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes

from suite.errors import DataError, suggest
from suite.plot.sources import one_data_set, opened
from suite.reports.blocks import Figure, Panel
from suite.reports.figures.axes import axes_or_new
from suite.reports.results import Results
from suite.reports.sections import FOR_EACH_DATA_SET, OPENING


def _panels(data: Any, dataset: str | None) -> Iterator[Panel]:
    found = opened(data)
    sections: list[tuple[Any, Any]] = []
    if isinstance(found, Results) and dataset is None:
        sections += [(section, found) for section in OPENING.values()]
    if not sections or len(found) == 1:  # type: ignore[arg-type]
        chosen = one_data_set(found, dataset)
        sections += [(section, chosen) for section in FOR_EACH_DATA_SET.values()]
    for section, subject in sections:
        for block in section(subject):
            yield from block.panels if isinstance(block, Figure) else ()


def panel_names(data: Any, dataset: str | None = None) -> list[str]:
    """The names of one data set's panels; without `dataset`, of the whole study's."""
    return [each.name for each in _panels(data, dataset)]


def panel(data: Any, name: str, ax: Axes | None = None, dataset: str | None = None) -> Axes:
    """The panel of the report that has this one of the `panel_names`."""
    names = []
    for each in _panels(data, dataset):
        if each.name == name:
            ax = axes_or_new(ax)
            each.draw(ax)
            return ax
        names.append(each.name)
    raise DataError(f"There is no panel {name!r}. {suggest(name, names)}")
