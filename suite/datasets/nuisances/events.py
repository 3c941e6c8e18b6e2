"""Raw events, kept so that weights, cuts and variables can be computed anew at any θ.

A scale or a shift moves the events themselves. Other files, and a smearing, which cannot be
undone, give the events at θ = ±1 only. Such a variant is mixed with the nominal events by weight,
θ · variant + (1 − θ) · nominal, so that every yield is linear in θ and defined on both sides.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from suite.datasets.columns import Chunk
from suite.datasets.formulas import Formula
from suite.datasets.formulas.evaluation import Sentinels
from suite.datasets.formulas.operators import real
from suite.datasets.inputs import Inputs, Variable
from suite.datasets.nuisances.branches import moved, smeared
from suite.datasets.nuisances.declaration import Effects
from suite.distortion import EventChoice
from suite.errors import DataError, suggest
from suite.sample import Sample

# A nuisance's name, and the side (+1 or −1) of something that it gives.
Variant = tuple[str, int]
# The arrays that a distorted sample has.
_RECOMPUTED = {"features", "target", "weight", "event_id", "process", "fold_id"}


@dataclass(frozen=True, eq=False)
class Block:
    """Some raw rows of one process.

    Attributes:
        labels: The arrays of a `Sample` that no nuisance changes, such as the event ids.
        scale: The process's factor on `weight`. It is the nominal one at every θ.
        variant: Whose alternative files the rows are from.
    """

    chunk: Chunk
    process: int
    labels: Mapping[str, np.ndarray]
    weight: Formula | None
    scale: float = 1.0
    cuts: Sequence[Formula] = ()
    variant: Variant | None = None


@dataclass(frozen=True, eq=False)
class RawEvents:
    """Attributes:
    blocks: The rows, at the θ of a generator's own nuisances.
    nominal: Gives the names and types of every distorted sample.
    weights: The other weight formulas.
    file_sides: By (nuisance, process), the sides for which there are alternative files.
    """

    blocks: Callable[[np.ndarray], Sequence[Block]]
    nominal: Sample
    inputs: Inputs
    spectators: Sequence[Variable]
    weights: Mapping[Variant, Formula]
    sentinels: Sentinels = field(default_factory=dict)
    file_sides: Mapping[tuple[str, int], Collection[int]] = field(default_factory=dict)


class Origin(Protocol):
    """Where raw events come from: files, or a generator."""

    def problems(self) -> Iterator[str]:
        """What the nuisances name and the events lack. This reads next to no event."""

    def prepare(self, choose: EventChoice | None) -> RawEvents: ...


def acts_on(effects: Effects, nominal: Sample) -> set[int]:
    """The indices of its processes. The name of a class stands for all of that class's."""
    indices = set(range(len(nominal.process_names)))
    if not effects.processes:
        return indices
    chosen = {index for index in indices if nominal.process_names[index] in effects.processes}
    for target, name in enumerate(nominal.class_names):
        if name in effects.processes:
            chosen |= set(np.unique(nominal.process[nominal.target == target]).tolist())
    return chosen


def unknown_processes(declared: Mapping[str, Effects], nominal: Sample) -> Iterator[str]:
    known = [*nominal.process_names, *nominal.class_names]
    for name, effects in declared.items():
        for process in effects.processes:
            if process not in known:
                hint = suggest(process, known)
                yield f"nuisances.{name}.processes: no selected event is of {process!r}. {hint}"


def shares(theta: float, sides: Collection[int]) -> dict[int, float]:
    """How much of each side to mix in. A side that is alone is mirrored for the other."""
    found = {side: side * theta for side in sides}
    return {side: share for side, share in found.items() if share > 0 or (share and len(sides) < 2)}


class Distortion:
    """A `Distort` for the declared nuisances, which are the last entries of θ."""

    def __init__(self, declared: Mapping[str, Effects], events: RawEvents) -> None:
        self._declared, self._events = declared, events
        self._processes = {name: acts_on(each, events.nominal) for name, each in declared.items()}
        absent: dict[str, Any] = dict.fromkeys(events.nominal.arrays().keys() - _RECOMPUTED)
        self._empty = replace(events.nominal.take(np.zeros(0, np.intp)), **absent)

    def __call__(self, theta: np.ndarray) -> Sample:
        n_own = len(theta) - len(self._declared)
        shifts = {
            name: float(t) for name, t in zip(self._declared, theta[n_own:], strict=True) if t
        }
        parts = [
            self._sample(block, chunk, share, shifts)
            for block in self._events.blocks(theta[:n_own])
            for chunk, share in self._mixture(block, shifts)
            if share
        ]
        return _joined(parts) if parts else self._empty

    def _acting(
        self, block: Block, shifts: Mapping[str, float]
    ) -> dict[str, tuple[Effects, float]]:
        return {
            name: (self._declared[name], theta)
            for name, theta in shifts.items()
            if block.process in self._processes[name]
        }

    def _mixture(self, block: Block, shifts: Mapping[str, float]) -> Iterator[tuple[Chunk, float]]:
        """The versions of a block's rows, each with the share of its weight."""
        from_files = {
            (name, side): share
            for name, theta in shifts.items()
            if block.process in self._processes[name]
            for side, share in shares(
                theta, self._events.file_sides.get((name, block.process), ())
            ).items()
        }
        if block.variant:
            yield block.chunk, from_files.get(block.variant, 0.0)
            return
        smearings = {
            name: theta
            for name, (effects, theta) in self._acting(block, shifts).items()
            if effects.smear or effects.smear_relative
        }
        yield block.chunk, 1 - sum(from_files.values()) - sum(smearings.values())
        for name, theta in smearings.items():
            salt = [name, block.process]
            yield smeared(block.chunk, salt, self._declared[name], self._events.sentinels), theta

    def _sample(
        self, block: Block, chunk: Chunk, share: float, shifts: Mapping[str, float]
    ) -> Sample:
        events, acting = self._events, self._acting(block, shifts)
        chunk = moved(chunk, list(acting.values()), events.sentinels)
        labels, passed = block.labels, np.ones(len(chunk), bool)
        for cut in block.cuts:
            passed &= cut.passes(chunk)
        weight = self._weight(block, chunk, acting) * share
        passed &= weight != 0
        if not passed.all():
            rows = np.flatnonzero(passed)
            chunk, weight = chunk.take(rows), weight[rows]
            labels = {key: values[rows] for key, values in labels.items()}
        if not np.isfinite(weight).all():
            raise DataError(
                f"A weight of {events.nominal.process_names[block.process]} is missing or infinite "
                f"when {', '.join(acting) or 'nothing'} is varied. Guard the weight formulas, as "
                "with Alt$(w, 1)."
            )
        sentinels = events.inputs.column_sentinels
        arrays: dict[str, Any] = dict(labels)
        return replace(
            self._empty,
            features=events.inputs.features(chunk).astype(self._empty.features.dtype, copy=False),
            weight=weight,
            process=np.full(len(chunk), block.process, np.int16),
            spectators={s.name: real(s.numbers(chunk, sentinels)) for s in events.spectators},
            **arrays,
        )

    def _weight(
        self, block: Block, chunk: Chunk, acting: Mapping[str, tuple[Effects, float]]
    ) -> np.ndarray:
        """The changes that several other formulas make to a weight add up."""
        weight = nominal = (
            real(block.weight.numbers(chunk)) if block.weight else np.ones(len(chunk))
        )
        scale = block.scale
        for name, (effects, theta) in acting.items():
            scale *= (1 + (effects.normalisation or 0.0)) ** theta
            for side, share in shares(theta, effects.weights).items():
                other = real(self._events.weights[name, side].numbers(chunk))
                weight = weight + share * (other - nominal)
        return weight * scale


def _joined(parts: Sequence[Sample]) -> Sample:
    first = parts[0]
    arrays: dict[str, Any] = {
        key: np.concatenate([getattr(part, key) for part in parts]) for key in first.arrays()
    }
    spectators = {
        name: np.concatenate([part.spectators[name] for part in parts]) for name in first.spectators
    }
    return replace(first, **arrays, spectators=spectators)


def other_weights(
    declared: Mapping[str, Effects], parse: Callable[[str], Formula], problems: list[str]
) -> dict[Variant, Formula]:
    """The nuisances' weight formulas. Those that cannot be parsed are added to `problems`."""
    formulas = {}
    for name, effects in declared.items():
        for side, text in effects.weights.items():
            try:
                formulas[name, side] = parse(text)
            except DataError as error:
                problems.append(f"{weight_key((name, side))}: {error}")
    return formulas


def weight_key(variant: Variant) -> str:
    return f"nuisances.{variant[0]}.weight_{'up' if variant[1] > 0 else 'down'}"
