"""The section that prints each set of cuts as a ROOT selection."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from suite.cell import Cell
from suite.errors import SuiteError
from suite.reports.blocks import Block, Listing
from suite.reports.comparison import Comparison
from suite.reports.search.analysis import search_in

_EFFICIENCIES = (0.9, 0.7, 0.5, 0.3)


def blocks(data: Comparison) -> Iterator[Block]:
    search = search_in(data)
    points = {point.entry: point for point in search.points} if search else {}
    entries = [e for e in data.ranked if e.cell.is_hand_cuts or e.cell.kind == "cuts"]
    for entry in entries[: data.most_panels]:
        if entry.cell.is_hand_cuts:
            yield Listing(f"{entry.name}, as given", entry.cell.options["selection"])
            continue
        point = points.get(entry)
        first = [o.cell for o in entry.outcomes if o.cell.repeat == min(entry.by_repeat)]
        chosen: Any = (
            zip(point.cells, point.thresholds, strict=True) if point else [(first[0], None)]
        )
        try:
            text = "\n".join(line for pair in chosen for line in _lines(data, *pair))
        except SuiteError as error:
            text = str(error).replace(str(data.store.folder), "")
        yield Listing(f"{entry.name}, as a ROOT selection", text)


def _lines(data: Comparison, cell: Cell, threshold: float | None) -> Iterator[str]:
    """The box of the working point; without one, a few from loose to tight."""
    from suite.models.format import load_model

    booking: Any = load_model(data.store.cell_folder(cell) / "model")[0]
    boxes = booking.method_.boxes_
    formulas = [each["formula"] for each in data.dataset.inputs.get("variables", ())]
    if cell.is_one_box:
        chosen = [booking.method_.working_box_]
    elif threshold is None:
        chosen = list(dict.fromkeys(map(boxes.nearest, _EFFICIENCIES)))
    elif threshold <= 0:
        yield "// No cut improves the significance.\n1"
        return
    else:
        chosen = [int(np.searchsorted(boxes.scores, threshold))]
    for box in chosen:
        signal, background = boxes.signal_efficiency[box], boxes.background_efficiency[box]
        fold = "" if cell.fold is None else f"Fold {cell.fold}. "
        yield (
            f"// {fold}Keeps {100 * signal:.3g}% of the signal and {100 * background:.3g}% of the "
            "background in training."
        )
        efficiency = None if cell.is_one_box else float(np.clip(signal, 0, 1))
        yield booking.selection(efficiency, formulas or data.sample.names)
