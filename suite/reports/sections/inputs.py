"""The distributions and correlations of the input variables."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison
from suite.reports.figures.inputs import MOST_VARIABLES, numeric_variables
from suite.reports.sections.panels import variables_note

_MOST_CLASSES = 6


def shown_variables(data: Comparison) -> list[str]:
    return data.inputs.leading(data.most_panels * 3 // 2)


def blocks(data: Comparison) -> Iterator[Block]:
    inputs, names = data.inputs, shown_variables(data)
    thinned = f" It uses {len(inputs.rows):,} rows chosen at random." if inputs.thinned else ""
    yield Figure(
        "Input distributions",
        "Each class is weighted and scaled to a total of 1, so the less the shapes overlap, "
        "the more the variable tells by itself.",
        [Panel(f"input {name}", partial(figures.variable, data, name)) for name in names],
        variables_note(data, len(names)) + thinned,
    )
    n_numeric = len(numeric_variables(data))
    if n_numeric > 1:
        side = max(150, min(24 * n_numeric, 290), 11 * n_numeric)
        classes = inputs.class_names[:: -1 if inputs.task == "binary" else 1][:_MOST_CLASSES]
        yield Figure(
            "Correlations",
            "Red pairs rise together and blue ones oppose; strong colours hurt methods "
            "that treat variables one by one, and a difference between classes is information.",
            [
                Panel(
                    f"correlations {name}", partial(figures.correlations, data, name), (side, side)
                )
                for name in classes
            ],
            variables_note(data, MOST_VARIABLES),
        )
