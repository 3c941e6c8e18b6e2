"""The control sample over the simulation."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.sections.inputs import shown_variables
from suite.reports.sections.panels import for_each_method, methods_note, variables_note
from suite.reports.wording import number

_HOW_TO_READ = (
    "Points are data and grey is all the simulation (any signal in it is blue), both scaled to 1; "
    "a ratio that leaves its band, with a small p, means that the simulation is wrong."
)


def blocks(data: Comparison) -> Iterator[Block]:
    control = data.dataset.control
    if control is None or not len(control):
        return
    names = shown_variables(data)
    yields = (
        f"The data hold {number(control.weight.sum())} events, and the simulation expects "
        f"{number(data.sample.weight.sum())}; only shapes are tested. "
    )
    yield Figure(
        "Inputs in data and simulation",
        _HOW_TO_READ,
        [Panel(f"control {name}", partial(figures.control_variable, data, name)) for name in names],
        yields + variables_note(data, len(names)),
    )
    if scored := [entry for entry in data.shown() if entry.responses().control is not None]:
        yield Figure(
            "Responses in data and simulation",
            _HOW_TO_READ,
            for_each_method(data, figures.control_response, "control response", scored),
            methods_note(data),
        )
