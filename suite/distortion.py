"""How a source offers systematic uncertainties: nuisances, and distorted copies of its events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from suite.errors import StudyError, suggest
from suite.sample import Sample
from suite.split import Role, mix_bits

# From θ, with one entry for each nuisance in units of its σ, to the events that pass the cuts.
Distort = Callable[[np.ndarray], Sample]
# From the event ids and process indices of underlying events to a mask of those to keep.
EventChoice = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Nuisance:
    name: str
    description: str = ""


@runtime_checkable
class Distortable(Protocol):
    """A `Source` with systematics. Its `identity` and its nominal sample do not depend on them."""

    def nuisances(self) -> tuple[Nuisance, ...]:
        """In the order of θ; empty if none is declared."""

    def correlation(self) -> np.ndarray | None:
        """Their correlation matrix, or `None` if they are independent."""

    def distortion_identity(self) -> Any:
        """JSON-like; with `identity`, it changes whenever a distorted sample might."""

    def distortion(self, choose: EventChoice | None = None) -> Distort:
        """Prepare the chosen underlying events once, including those that fail the nominal cuts.

        Every θ then reuses the same events and random draws, and applies the cuts anew. Events
        keep their ids, θ = 0 gives the chosen nominal rows exactly, and threads may call at once.
        """


@dataclass(frozen=True, eq=False)
class HeldOut:
    """An `EventChoice` of the test events, and of a fair share of those that have no role.

    An event that fails the nominal cuts was never split, yet may pass distorted ones. Leaving all
    such events out would let yields fall but never rise, so a hash of the id admits as large a
    share of them as the test events are of their process.
    """

    nominal_keys: np.ndarray
    test_keys: np.ndarray
    scale: np.ndarray  # for each process, its rows over its test rows

    @classmethod
    def of(cls, sample: Sample, roles: np.ndarray) -> Self:
        is_test = roles == Role.TEST
        whole, part = (
            np.bincount(process, minlength=len(sample.process_names))
            for process in (sample.process, sample.process[is_test])
        )
        scale = np.where(part > 0, whole / np.maximum(part, 1), len(sample) / max(part.sum(), 1))
        keys = _keys(sample.event_id, sample.process)
        return cls(keys, keys[is_test], scale)

    def __call__(self, event_id: np.ndarray, process: np.ndarray) -> np.ndarray:
        admitted = mix_bits(~event_id.astype(np.uint64)) / 2.0**64 < 1 / self.scale[process]
        keys = _keys(event_id, process)
        return np.where(np.isin(keys, self.nominal_keys), np.isin(keys, self.test_keys), admitted)

    def yield_weights(self, distorted: Sample) -> np.ndarray:
        """The weights of chosen events, scaled to whole yields by the nominal sample's factors."""
        return distorted.weight * self.scale[distorted.process]


def _keys(event_id: np.ndarray, process: np.ndarray) -> np.ndarray:
    """Each simulated process may number its events from 1, so an id alone names no event."""
    return mix_bits(event_id.astype(np.uint64)) + process.astype(np.uint64)


def correlation_matrix(names: Sequence[str], pairs: Sequence[Sequence[Any]]) -> np.ndarray | None:
    """The matrix for a user's [name, name, coefficient] entries; `None` if there are none."""
    if not pairs:
        return None
    names = list(names)
    matrix = np.eye(len(names))
    given: set[frozenset[str]] = set()
    for pair in pairs:
        match pair:
            case [str(first), str(second), int(value) | float(value)] if -1 <= value <= 1:
                pass
            case _:
                raise StudyError(
                    f"got {pair!r:.80}, but a correlation is two nuisances and a number from "
                    '-1 to 1, such as ["a", "b", 0.5].'
                )
        for name in (first, second):
            if name not in names:
                raise StudyError(f"{name!r} is not a nuisance here. {suggest(name, names)}")
        if first == second or frozenset((first, second)) in given:
            raise StudyError(
                f"[{first!r}, {second!r}] repeats a nuisance or a pair. Give each pair once."
            )
        given.add(frozenset((first, second)))
        row, column = names.index(first), names.index(second)
        matrix[row, column] = matrix[column, row] = value
    if np.linalg.eigvalsh(matrix)[0] < -1e-9:
        raise StudyError(
            "these correlations cannot all hold at once (the matrix is not positive semi-definite)."
            " Lower them, or add the pairs that they imply."
        )
    return matrix
