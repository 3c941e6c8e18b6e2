"""What share of signal and background a box lets through: counted, or from one-dimensional PDFs.

Both kinds give *tallies*, arrays whose first axis is `SIGNAL`, `BACKGROUND` (the efficiencies) and
`VARIANCE` (the sum of the squared shares of the background events that pass).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from suite.jit import kernel
from suite.methods.cut_grid import CutGrid

SIGNAL, BACKGROUND, VARIANCE = range(3)


class CountedEfficiencies:
    """Sums the weights of the events inside, so correlations count."""

    def __init__(self, grid: CutGrid, y: np.ndarray, weight: np.ndarray, rows: np.ndarray):
        """Only the events in `rows` are used."""
        self.last_positions = grid.last_positions
        signal, background = rows[y[rows] == 1], rows[y[rows] == 0]
        self._depths = grid.depths.take(np.append(signal, background), axis=1)
        self._n_signal = len(signal)
        self._shares = np.concatenate([weight[r] / weight[r].sum() for r in (signal, background)])
        # The share of the background that a typical one of its events stands for.
        self.event_share = float(np.square(self._shares[self._n_signal :]).sum())

    def of(self, boxes: np.ndarray) -> np.ndarray:
        """The tally of each of any boxes."""
        tallies = np.empty((3, len(boxes)))
        inside = np.empty(len(self._shares), np.uint8)
        positions = np.ascontiguousarray(boxes, np.uint8)
        _tally_boxes(self._depths, self._shares, self._n_signal, positions, inside, tallies)
        return tallies

    def scans(self, chain: np.ndarray, faces: Sequence[int]) -> Iterator[np.ndarray]:
        """For each face in turn, the tally of each nested box with that face at each position.

        The caller may move that face in `chain` before it asks for the next.
        """
        # How many boxes an event passes on the faces before this one, and on those after it.
        before = np.full(len(self._shares), len(chain), np.uint8)
        after = [before.copy()]
        for face in faces[:0:-1]:
            after.append(self._limited(after[-1], chain, face))
        for face in faces:
            table = np.zeros((3, len(chain) + 1, self.last_positions[face] + 1))
            depths = self._depths[face]
            _scan_face(depths, before, after.pop(), self._shares, self._n_signal, table)
            yield table[:, 1:]
            before = self._limited(before, chain, face)

    def _limited(self, passed: np.ndarray, chain: np.ndarray, face: int) -> np.ndarray:
        if chain[-1, face] == 0:
            return passed
        by_depth = chain[:, face].searchsorted(np.arange(256), "right").astype(np.uint8)
        limited = np.empty_like(passed)
        _limit(passed, by_depth, self._depths[face], limited)
        return limited


class FactorisedEfficiencies:
    """Multiplies the integrals of each variable's PDF, which is right if they are independent.

    It fluctuates far less than a count in a tight box, and its speed ignores the sample's size.
    The PDFs are histograms with the candidate cuts for edges.
    """

    def __init__(self, grid: CutGrid, y: np.ndarray, weight: np.ndarray):
        self.last_positions = grid.last_positions
        shares = [weight * (y == label) / weight[y == label].sum() for label in (1, 0)]
        self.event_share = float(np.square(shares[BACKGROUND]).sum())
        self._lost = [_lost_shares(depths, shares) for depths in grid.depths]
        self._faces_of: dict[int, list[int]] = {}
        for index, face in enumerate(grid.faces):
            self._faces_of.setdefault(face.variable, []).append(index)
        self._variables = [face.variable for face in grid.faces]
        self._missing = {
            variable: np.array([share[~grid.depths[faces].any(axis=0)].sum() for share in shares])
            for variable, faces in self._faces_of.items()
        }

    def of(self, boxes: np.ndarray) -> np.ndarray:
        product = np.ones((2, len(boxes)))
        for variable, faces in self._faces_of.items():
            product *= self._integral(variable, [boxes[:, face] for face in faces])
        return self._tally(product)

    def scans(self, chain: np.ndarray, faces: Sequence[int]) -> Iterator[np.ndarray]:
        integrals = np.ones((max(self._variables) + 1, 2, len(chain)))
        for variable, own in self._faces_of.items():
            integrals[variable] = self._integral(variable, [chain[:, face] for face in own])
        for face in faces:
            variable = self._variables[face]
            own, every = self._faces_of[variable], np.arange(self.last_positions[face] + 1)[None]
            scanned = self._integral(variable, [every if f == face else chain[:, [f]] for f in own])
            integrals[variable] = 1
            yield self._tally(integrals.prod(axis=0)[:, :, None] * scanned)
            integrals[variable] = self._integral(variable, [chain[:, f] for f in own])

    def _integral(self, variable: int, positions: list[np.ndarray]) -> np.ndarray:
        faces = self._faces_of[variable]
        lost = sum(self._lost[f][:, p] for f, p in zip(faces, positions, strict=True))
        if len(faces) == 2:  # missing values fail both cuts, but are lost only once
            both = (positions[0] > 0) & (positions[1] > 0)
            lost = lost - np.multiply.outer(self._missing[variable], both)
        return np.maximum(1 - lost, 0)

    def _tally(self, efficiencies: np.ndarray) -> np.ndarray:
        return np.concatenate([efficiencies, efficiencies[[BACKGROUND]] * self.event_share])


Efficiencies = CountedEfficiencies | FactorisedEfficiencies


def _lost_shares(depths: np.ndarray, shares: list[np.ndarray]) -> np.ndarray:
    """The share of each class that fails a face at each position."""
    histograms = np.array([np.bincount(depths, share, 256) for share in shares])
    return histograms.cumsum(axis=1) - histograms


@kernel
def _limit(passed: np.ndarray, by_depth: np.ndarray, depths: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = min(passed[i], by_depth[depths[i]])


@kernel
def _scan_face(
    depths: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    shares: np.ndarray,
    n_signal: int,
    table: np.ndarray,
) -> None:
    """Histogram the events by (boxes passed on other faces, depth), and sum from the far corner."""
    for i in range(n_signal):
        table[SIGNAL, min(before[i], after[i]), depths[i]] += shares[i]
    for i in range(np.uint64(n_signal), np.uint64(len(shares))):
        passed, depth, share = min(before[i], after[i]), depths[i], shares[i]
        table[BACKGROUND, passed, depth] += share
        table[VARIANCE, passed, depth] += share * share
    for kind in range(3):
        for passed in range(table.shape[1] - 1, 0, -1):
            row, looser, running = table[kind, passed], table[kind, passed - 1], 0.0
            for depth in range(len(row) - 1, -1, -1):
                looser[depth] += row[depth]
                running += row[depth]
                row[depth] = running


@kernel(reorder=True)
def _tally_boxes(
    depths: np.ndarray,
    shares: np.ndarray,
    n_signal: int,
    boxes: np.ndarray,
    inside: np.ndarray,
    tallies: np.ndarray,
) -> None:
    for box in range(len(boxes)):
        for i in range(len(inside)):
            inside[i] = 1
        for face in range(len(depths)):
            position = boxes[box, face]
            if position > 0:
                for i in range(len(inside)):
                    inside[i] &= np.uint8(depths[face, i] >= position)
        signal = background = variance = 0.0
        for i in range(n_signal):
            signal += shares[i] * inside[i]
        for i in range(np.uint64(n_signal), np.uint64(len(inside))):
            share = shares[i] * inside[i]
            background += share
            variance += share * share
        tallies[SIGNAL, box], tallies[BACKGROUND, box] = signal, background
        tallies[VARIANCE, box] = variance
