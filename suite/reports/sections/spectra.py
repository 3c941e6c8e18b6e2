"""The section of a generator's own spectra."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Block, Figure, Panel
from suite.reports.comparison import Comparison

_SIZE = (300.0, 175.0)


def blocks(data: Comparison) -> Iterator[Block]:
    if exhibits := data.dataset.exhibits:
        yield Figure(
            "Expected events",
            "The backgrounds are stacked, with bars for the error from their number of simulated "
            "events; the signal is the line, and is not stacked on them.",
            [
                Panel(exhibit["title"], partial(figures.spectrum, data, number), _SIZE)
                for number, exhibit in enumerate(exhibits)
            ],
        )
