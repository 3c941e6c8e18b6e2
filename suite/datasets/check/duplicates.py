"""The same event on both sides of the split, which would reward a method for its memory."""

from collections.abc import Iterator

import numpy as np

from suite.datasets.check.excerpt import Excerpt, groups_of
from suite.sample import Finding, Sample
from suite.split import Role, mix_bits

_COLUMNS_HASHED = 6
_ROWS_AT_A_TIME = 16_384
_SHARE_THAT_MATTERS = 0.01
# More copies than this are a default value, such as all zeros for an event without jets.
_MOST_COPIES = 50
_MOST_PAIRS_COMPARED = 2000


def check_duplicates(sample: Sample, excerpt: Excerpt) -> Iterator[Finding]:
    yield from _shared_ids(sample)
    first, second = _identical_rows(sample, excerpt)
    if sample.given_role is not None:
        roles = sample.given_role
        across = int(np.count_nonzero(roles[first] != roles[second]))
        share = across / max(int(np.count_nonzero(roles != Role.TRAIN)), 1)
        if share >= _SHARE_THAT_MATTERS:
            yield Finding(
                "error" if share > 0.5 else "warning",
                f"{across:,} rows are the same in the training files and the held-out ones.",
                "Give each part its own events, or list the files once, to be split for you.",
            )
        return
    groups = groups_of(sample)
    apart = sample.event_id[first] != sample.event_id[second]
    in_two_classes = groups[first] != groups[second]
    if (count := np.count_nonzero(in_two_classes)) >= _SHARE_THAT_MATTERS * len(sample):
        yield Finding(
            "warning",
            f"{count:,} rows appear in two classes with the same values.",
            "Check that no file is listed for both, and that their cuts do not overlap.",
        )
    if (count := np.count_nonzero(apart & ~in_two_classes)) >= _SHARE_THAT_MATTERS * len(sample):
        yield Finding(
            "warning",
            f"{count:,} rows are duplicates of others. A copy may train while its twin tests, "
            "which flatters methods that memorise.",
            "Remove the copies, or set `event_id` to something that they share.",
        )


def _shared_ids(sample: Sample) -> Iterator[Finding]:
    if sample.given_role is None:
        return
    trains = sample.given_role == Role.TRAIN
    keys = mix_bits(sample.event_id.astype(np.uint64)) + sample.process.astype(np.uint64)
    if shared := np.count_nonzero(np.isin(keys[~trains], keys[trains])):
        yield Finding(
            "warning",
            f"{shared:,} rows that test or validate have the id of an event that trains.",
            "If they are the same events, remove them. If each file counts from 1, ignore this.",
        )


def _identical_rows(sample: Sample, excerpt: Excerpt) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of equal rows; none where the variables are so coarse that chance would make them."""
    nothing = np.empty(0, np.intp), np.empty(0, np.intp)
    chance = np.array([_chance_of_a_tie(values[:2000]) for values in excerpt.columns])
    varied = np.argsort(chance)[:_COLUMNS_HASHED]
    # Variables may depend on each other, so all but the most varied count for half.
    log_chance = np.log(chance[varied])
    if len(varied) == 0 or (log_chance.sum() + log_chance[0]) / 2 > np.log(
        _SHARE_THAT_MATTERS / len(sample)
    ):
        return nothing
    keys = np.zeros(len(sample), np.uint64)
    for start in range(0, len(sample), _ROWS_AT_A_TIME):
        rows = slice(start, start + _ROWS_AT_A_TIME)
        for index in varied:
            keys[rows] = mix_bits(
                keys[rows] ^ sample.features[rows, index].astype(np.float64).view(np.uint64)
            )
    ordered = np.sort(keys)
    if not np.any(ordered[1:] == ordered[:-1]):
        return nothing
    order = np.argsort(keys)
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    copies = np.diff(starts, append=len(keys))
    tied = np.flatnonzero(
        (ordered[1:] == ordered[:-1]) & np.repeat(copies <= _MOST_COPIES, copies)[1:]
    )
    first, second = order[tied], order[tied + 1]
    same = np.ones(len(tied), bool)
    for start in range(0, len(tied), _MOST_PAIRS_COMPARED):
        pairs = slice(start, start + _MOST_PAIRS_COMPARED)
        one, other = sample.features[first[pairs]], sample.features[second[pairs]]
        same[pairs] = ((one == other) | (np.isnan(one) & np.isnan(other))).all(axis=1)
    return first[same], second[same]


def _chance_of_a_tie(values: np.ndarray) -> float:
    """That two rows agree. A sample with every row twice still gives a small chance."""
    counts = np.unique(values, return_counts=True)[1]
    ties = np.sum(counts * np.maximum(counts - 3, 0))
    return float(max(ties / len(values) ** 2, 1e-7))
