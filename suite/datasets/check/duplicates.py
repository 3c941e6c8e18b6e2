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
_COLUMNS_COMPARED, _SHARE_OF_NEIGHBOURS = 12, 0.2


def copy_ids(sample: Sample, excerpt: Excerpt) -> np.ndarray | None:
    """For each row, the first that has the same values; None if no row repeats another."""
    earlier, later = _identical_rows(sample, excerpt)
    if len(later) == 0:
        return None
    first = np.arange(len(sample))
    first[later] = earlier
    return first


def check_duplicates(sample: Sample) -> Iterator[Finding]:
    """`sample.copy_id` is as `copy_ids` gave it."""
    yield from _shared_ids(sample)
    yield from _events_across_folds(sample)
    yield from _similar_neighbours(sample)
    if sample.copy_id is None:
        return
    if sample.given_role is not None:
        trains = sample.given_role == Role.TRAIN
        across = np.isin(sample.copy_id[~trains], sample.copy_id[trains])
        if across.any():
            yield Finding(
                "error" if across.mean() > 0.5 else "warning",
                f"{across.sum():,} rows are the same in the training files and the held-out "
                "ones, so they cannot train.",
                "Give each part its own events, or list the files once, to be split for you.",
            )
        return
    groups = groups_of(sample)
    apart = sample.event_id[sample.copy_id] != sample.event_id
    in_two_classes = groups[sample.copy_id] != groups
    if (count := np.count_nonzero(in_two_classes)) >= _SHARE_THAT_MATTERS * len(sample):
        yield Finding(
            "warning",
            f"{count:,} rows appear in two classes with the same values.",
            "Check that no file is listed for both, and that their cuts do not overlap.",
        )
    if count := np.count_nonzero(apart & ~in_two_classes):
        yield Finding(
            "warning" if count >= _SHARE_THAT_MATTERS * len(sample) else "note",
            f"{count:,} rows are duplicates of others. No copy trains while its twin tests, but "
            "each counts in the yield.",
            "If that is not meant, remove the copies.",
        )


def _events_across_folds(sample: Sample) -> Iterator[Finding]:
    """Only neighbouring rows count: ids may repeat by chance between runs or files."""
    if sample.fold_id is None:
        return
    event, fold, process = (
        each[1:] == each[:-1] for each in (sample.event_id, sample.fold_id, sample.process)
    )
    if (count := np.count_nonzero(event & process & ~fold)) >= _SHARE_THAT_MATTERS * len(sample):
        yield Finding(
            "error",
            f"`fold` differs within an event in {count:,} rows, so an event would both train "
            "and test.",
            "Compute `fold` from the event id, or remove it.",
        )


def _similar_neighbours(sample: Sample) -> Iterator[Finding]:
    """Candidates of one event follow each other, and are closer than 999 of 1,000 random pairs."""
    rows = sample.features[:_ROWS_AT_A_TIME, :_COLUMNS_COMPARED].astype(np.float64)
    rows = rows[:, np.isfinite(rows).all(axis=0)]
    rows = rows[:, np.ptp(rows, axis=0) > 0]
    if len(rows) < 100 or rows.shape[1] < 3:
        return
    # Ranks, so that no tail sets the scale.
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in rows.T])
    one, other = np.random.default_rng(0).integers(len(rows), size=(2, 20_000))
    by_chance = np.square(ranks[one] - ranks[other]).sum(axis=1)[one != other]
    distance = np.square(np.diff(ranks, axis=0)).sum(axis=1)
    ids = sample.event_id[: len(rows)]
    alike = (distance > 0) & (distance < np.quantile(by_chance, 0.001)) & (ids[1:] != ids[:-1])
    if alike.mean() > _SHARE_OF_NEIGHBOURS:
        yield Finding(
            "warning",
            f"{alike.mean():.0%} of the rows are very like the row before them. If they are "
            "candidates of one event, methods that memorise are flattered.",
            "Set `event_id` to what they share, so that they are never split apart.",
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
    """Each duplicate's first row, and its own. None where variables are coarse enough to tie."""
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
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1]])
    copies = np.diff(starts, append=len(keys))
    tied = np.flatnonzero(
        (ordered[1:] == ordered[:-1]) & np.repeat(copies <= _MOST_COPIES, copies)[1:]
    )
    first, second = order[np.repeat(starts, copies)[tied]], order[tied + 1]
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
