"""A generator's events as raw events: its variables are the branches, and there is no cut."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from suite.datasets.columns import Chunk
from suite.datasets.formulas import Formula
from suite.datasets.inputs import Inputs
from suite.datasets.nuisances.branches import branch_problems
from suite.datasets.nuisances.declaration import Effects
from suite.datasets.nuisances.events import Block, RawEvents, other_weights, weight_key
from suite.distortion import Distortable, EventChoice
from suite.errors import DataError, suggest
from suite.sample import Sample, Source

_LABELS = {"target", "event_id", "fold_id"}


class GeneratorOrigin:
    def __init__(self, source: Source, nominal: Sample, declared: Mapping[str, Effects]) -> None:
        self._source, self._nominal, self._declared = source, nominal, declared
        self._row = _chunk(nominal.take(slice(1)))
        self._problems: list[str] = []
        parse = partial(Formula.parse, columns=self._row.columns)
        self._weights = other_weights(declared, parse, self._problems)

    def problems(self) -> Iterator[str]:
        yield from self._problems
        yield from branch_problems(self._declared, self._problem_with)
        for variant, formula in self._weights.items():
            try:
                formula.numbers(self._row)
            except DataError as error:
                yield f"{weight_key(variant)}: {error}"

    def _problem_with(self, branch: str) -> str | None:
        nominal = self._nominal
        known = [
            name for name in (*nominal.names, *nominal.spectators) if name not in nominal.categories
        ]
        return (
            None
            if branch in known
            else f"there is no variable {branch!r}. {suggest(branch, known)}"
        )

    def prepare(self, choose: EventChoice | None) -> RawEvents:
        nominal = self._nominal
        events = RawEvents(
            blocks=lambda _: blocks,
            nominal=nominal,
            inputs=Inputs.plain(nominal.names),
            spectators=Inputs.plain(list(nominal.spectators)).variables,
            weights=self._weights,
        )
        if isinstance(self._source, Distortable):
            distort = self._source.distortion(choose)
            return replace(events, blocks=lambda theta: _blocks(distort(theta)))
        blocks = _blocks(
            nominal.take(choose(nominal.event_id, nominal.process)) if choose else nominal
        )
        return events


def _chunk(sample: Sample) -> Chunk:
    variables = dict(zip(sample.names, np.ascontiguousarray(sample.features.T), strict=True))
    return Chunk({"weight": sample.weight, **sample.spectators, **variables}, sample.event_id)


def _blocks(sample: Sample) -> list[Block]:
    blocks, weight = [], Formula.parse("weight", ["weight"])
    for process in np.unique(sample.process).tolist():
        part = sample.take(sample.process == process)
        arrays = part.arrays()
        labels = {key: arrays[key] for key in arrays.keys() & _LABELS}
        blocks.append(Block(_chunk(part), process, labels, weight))
    return blocks
