"""Which events train, which choose working points, and which are quoted."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from suite.errors import DataError
from suite.sample import Sample


class Role(IntEnum):
    UNUSED = -1
    TRAIN = 0
    VALIDATION = 1
    TEST = 2


DEFAULT_SHARES = {Role.TRAIN: 0.5, Role.VALIDATION: 0.2, Role.TEST: 0.3}


@dataclass(frozen=True)
class SplitRule:
    """A split that depends on the events' ids and on nothing else, least of all on the method.

    Attributes:
        train, validation, test: A count (int) or a share (float); `None` takes its usual
            proportion of what is left.
        size: Train on only this many of the training events. The other parts stay as they are.
        fold, folds: Test on the events whose fold id is `fold` modulo `folds`. The others are
            shared between training and validation.
    """

    seed: int = 0
    train: float | None = None
    validation: float | None = None
    test: float | None = None
    size: int | None = None
    fold: int | None = None
    folds: int | None = None

    def roles(self, sample: Sample) -> np.ndarray:
        """Each row's `Role`, as int8."""
        roles = np.full(len(sample), Role.UNUSED, dtype=np.int8)
        position = _positions(sample, self.seed)
        wanted = self._wanted()
        free = np.ones(len(sample), dtype=bool)
        if sample.given_role is not None and (self.folds or self.test):
            key = "`folds`" if self.folds else "`split.test`"
            raise DataError(
                f"the data set's own files say which events test, and so does {key}. Remove one."
            )
        if self.folds is not None:
            fold_id = sample.event_id if sample.fold_id is None else sample.fold_id
            free = fold_id % self.folds != self.fold
            roles[~free] = Role.TEST
        elif sample.given_role is not None:
            roles[:] = sample.given_role
            has_validation = (roles == Role.VALIDATION).any()
            free = roles == Role.TRAIN
            del wanted[Role.TEST]
            if has_validation:
                del wanted[Role.VALIDATION]
        roles[free] = _deal(position[free], _counts(wanted, len(sample), int(free.sum())))
        if sample.copy_id is not None:
            # Folds, files or event ids can still part duplicates. Only the most held out stay.
            for role in (Role.TEST, Role.VALIDATION):
                repeats = np.isin(sample.copy_id, sample.copy_id[roles == role])
                roles[repeats & (roles < role)] = Role.UNUSED
        if self.size is not None:
            training = np.flatnonzero(roles == Role.TRAIN)
            roles[training] = _deal(position[training], {Role.TRAIN: self.size})
        return roles

    def events_needed(self) -> int:
        """How many events a sample needs for `size` of them to train."""
        many = 10**12
        wanted = self._wanted()
        n_free = many if self.folds is None else many - many // self.folds
        counted = sum(int(part or 0) for part in wanted.values())  # a share counts as 0
        share = _counts(wanted, many, n_free)[Role.TRAIN] / many
        if self.size is None or share < 1e-3:
            return 0
        return counted + math.ceil(self.size / share - 1e-3) + (self.folds or 0)

    def _wanted(self) -> dict[Role, float | None]:
        if self.folds is not None:
            return {Role.TRAIN: None, Role.VALIDATION: self.validation}
        return {Role.TRAIN: self.train, Role.VALIDATION: self.validation, Role.TEST: self.test}


def _positions(sample: Sample, seed: int) -> np.ndarray:
    """A place in (0, 1) for each row: random, equal within an event, and even within a process.

    Any stretch of places thus holds each class and process in its true proportion.
    """
    draw = mix_bits(mix_bits(sample.groups().astype(np.uint64)) ^ np.uint64(seed))
    order = np.argsort(draw)
    ordered = draw[order]
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    stratum = sample.process.astype(np.int64)
    if sample.task != "regression":
        stratum += sample.target.astype(np.int64) * len(sample.process_names)
    event_stratum = np.maximum.reduceat(stratum[order], starts)
    # Events of different strata must not share a place, or counts could not be met exactly.
    place = (ordered[starts] >> np.uint64(12)) / 2.0**52
    for value in np.flatnonzero(np.bincount(event_stratum)):
        members = np.flatnonzero(event_stratum == value)
        place[members] = (np.arange(len(members)) + 0.25 + place[members] / 2) / len(members)
    position = np.empty(len(sample))
    position[order] = np.repeat(place, np.diff(starts, append=len(sample)))
    return position


def mix_bits(bits: np.ndarray) -> np.ndarray:
    """The SplitMix64 finaliser: a one-to-one scramble of 64-bit integers."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _counts(wanted: dict[Role, float | None], n_sample: int, n_free: int) -> dict[Role, int]:
    counts = {
        role: part if isinstance(part, int) else int(part * n_sample + 1e-6)
        for role, part in wanted.items()
        if part is not None
    }
    left = n_free - sum(counts.values())
    if left < 0:
        asked = " + ".join(f"{count:,} {role.name.lower()}" for role, count in counts.items())
        raise DataError(
            f"The split asks for {asked} events, but there are {n_free:,}. "
            "Lower the numbers in `split`, or give shares such as 0.5."
        )
    open_shares = {role: DEFAULT_SHARES[role] for role in wanted if role not in counts}
    while open_shares:
        total = sum(open_shares.values())
        role, share = open_shares.popitem()
        counts[role] = round(left * share / total)
        left -= counts[role]
    return counts


def _deal(position: np.ndarray, counts: dict[Role, int]) -> np.ndarray:
    """Give each role its count of rows, or the nearest that keeps events whole.

    The test events come first, so they stay the same when the other parts change.
    """
    roles = sorted(counts, reverse=True)
    ends = np.minimum(np.cumsum([counts[role] for role in roles]), len(position))
    edges = np.append(np.sort(position), np.inf)[ends]
    return np.array([*roles, Role.UNUSED], dtype=np.int8)[np.searchsorted(edges, position, "right")]


def yield_weights(sample: Sample, rows: np.ndarray) -> np.ndarray:
    """The weights of `rows`, scaled up so that each process stands for its whole yield."""
    n_processes = len(sample.process_names)
    process = sample.process[rows]
    whole = np.bincount(sample.process, minlength=n_processes)
    part = np.bincount(process, minlength=n_processes)
    return sample.weight[rows] * (whole / np.maximum(part, 1))[process]
