"""The report's sections, in order. Each is a function that gives blocks, or none if it has nothing
to say. To add one, write its module and list it here.
"""

from collections.abc import Callable, Iterable

from suite.reports import benchmark
from suite.reports.blocks import Block
from suite.reports.comparison import Comparison
from suite.reports.results import Results
from suite.reports.sections import (
    boundaries,
    control,
    cost,
    data_check,
    grids,
    inputs,
    performance,
    rerun,
    responses,
    sculpting,
    selections,
    significance,
    spectra,
    systematics,
    table,
    variables,
)

# Between the verdict and the data sets.
OPENING: dict[str, Callable[[Results], Iterable[Block]]] = {
    "Benchmark": benchmark.blocks,
    "Significance over a grid": grids.blocks,
    "Results": table.blocks,
}

FOR_EACH_DATA_SET: dict[str, Callable[[Comparison], Iterable[Block]]] = {
    "Data": data_check.blocks,
    "Spectra": spectra.blocks,
    "Significance": significance.blocks,
    "Cuts": selections.blocks,
    "Systematics": systematics.blocks,
    "Quality": performance.blocks,
    "Boundaries": boundaries.blocks,
    "Overtraining": responses.blocks,
    "Cost": cost.blocks,
    "Inputs": inputs.blocks,
    "Variable ranking": variables.blocks,
    "Sculpting": sculpting.blocks,
    "Control sample": control.blocks,
}

CLOSING: dict[str, Callable[[Results], Iterable[Block]]] = {
    "To run it again": rerun.blocks,
}
