"""Inputs that give the answer away."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from suite.datasets.check.excerpt import Excerpt
from suite.datasets.selection import some_of
from suite.sample import Finding, Sample

ALMOST_PERFECT = 0.99
_FEWEST_IN_A_CLASS = 15
_MOST_BINS = 128
_MOST_VALUES_IN_A_PAIR, _MOST_PAIRED = 16, 30
_SAME_ORDER = 0.999
_REMEDY = (
    "If it is a label, an id, a weight, truth from the simulation, or what the samples were "
    "selected by, leave it out of `variables`, or make it a spectator."
)


def check_leaks(sample: Sample, excerpt: Excerpt, from_files: bool) -> Iterator[Finding]:
    for names, state in find_leaks(sample, excerpt):
        yield Finding("warning", f"{some_of(names)}: {state}.", _REMEDY)
    weight = sample.weight[excerpt.rows]
    varies = all(np.ptp(weight[excerpt.group == group]) > 0 for group in np.unique(excerpt.group))
    if from_files and varies and separation(to_bins(weight), excerpt.group) >= ALMOST_PERFECT:
        yield Finding(
            "note",
            "The weights alone tell the classes apart. That does no harm while they only weigh.",
            "Never use a weight, or anything computed from one, as a variable.",
        )


def find_leaks(sample: Sample, excerpt: Excerpt) -> Iterator[tuple[list[str], str]]:
    """Variables that are too good to be true, with what they do."""
    if copies := _copies(sample, excerpt, sample.weight[excerpt.rows]):
        yield copies, "the event weight in another form"
    if sample.task == "regression":
        if copies := _copies(sample, excerpt, sample.target[excerpt.rows]):
            yield copies, "the target in another form"
        return
    binned = {
        name: to_bins(values, name in sample.categories)
        for name, values in zip(sample.names, excerpt.columns, strict=True)
    }
    alone = [
        name for name, bins in binned.items() if separation(bins, excerpt.group) >= ALMOST_PERFECT
    ]
    if alone:
        each = "each " * (len(alone) > 1)
        yield (
            alone,
            f"{each}separates the classes almost perfectly alone (AUC above {ALMOST_PERFECT})",
        )
    others = {name: bins for name, bins in binned.items() if name not in alone}
    if pair := _telling_pair(others, excerpt.group):
        yield list(pair), "together they give the class away"


def to_bins(values: np.ndarray, is_category: bool = False) -> np.ndarray:
    """Bins of about equal counts, in which a frequent value has its own; bin 0 is for NaN."""
    known = ~np.isnan(values)
    bins = np.zeros(len(values), np.intp)
    if is_category:
        bins[known] = values[known] + 1
    elif known.any():
        order = np.argsort(values)[: known.sum()]
        ordered = values[order]
        n_bins = int(np.clip(len(values) // 16, 4, _MOST_BINS))
        starts_value = np.r_[True, ordered[1:] != ordered[:-1]]
        if starts_value.sum() > n_bins:
            first_of_value = np.maximum.accumulate(np.where(starts_value, np.arange(len(order)), 0))
            starts_value = np.diff(first_of_value * n_bins // len(order), prepend=-1) > 0
        bins[order] = np.cumsum(starts_value)
    return bins


def separation(bins: np.ndarray, group: np.ndarray) -> float:
    """The AUC of a class against the rest, for the class where it is lowest.

    The bins are ranked on the even rows and judged on the odd ones. Unlike the AUC of the variable
    itself, this sees a peak between sidebands, and it is not fooled by a value for each row.
    """
    shape = 2, int(group.max()) + 1, int(bins.max()) + 1
    cells = np.ravel_multi_index((np.arange(len(bins)) & 1, group, bins), shape)
    ranking, judging = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    judged = np.flatnonzero(2 * judging.sum(axis=1) >= _FEWEST_IN_A_CLASS)
    aucs = []
    for own in judged if len(judged) > 2 else judged[1:]:
        prior = ranking[own].sum() / ranking.sum()
        purity = (ranking[own] + prior) / (ranking.sum(axis=0) + 1)
        level = np.unique(purity, return_inverse=True)[1]
        inside, outside = (
            np.bincount(level, judging[own]),
            np.bincount(level, judging.sum(axis=0) - judging[own]),
        )
        aucs.append(inside @ (np.cumsum(outside) - outside / 2) / (inside.sum() * outside.sum()))
    return float(min(aucs, default=0.5))


def _telling_pair(binned: dict[str, np.ndarray], group: np.ndarray) -> tuple[str, str] | None:
    """Two counts that settle the class, as the goals of each side settle a match."""
    counts = [name for name, bins in binned.items() if 2 < bins.max() <= _MOST_VALUES_IN_A_PAIR]
    for first, second in combinations(counts[:_MOST_PAIRED], 2):
        joint = binned[first] * (_MOST_VALUES_IN_A_PAIR + 1) + binned[second]
        if separation(joint, group) >= ALMOST_PERFECT:
            return first, second
    return None


def _copies(sample: Sample, excerpt: Excerpt, quantity: np.ndarray) -> list[str]:
    """The variables that rise, or fall, at nearly every step up in `quantity`."""
    order = np.unique(quantity, return_index=True)[1][:: max(1, len(quantity) // 2000)]
    if len(order) < _MOST_VALUES_IN_A_PAIR:
        return []
    steps = np.diff(excerpt.columns[:, order], axis=1)
    rises, falls = (steps > 0).mean(axis=1), (steps < 0).mean(axis=1)
    is_copy = (np.maximum(rises, falls) > 0.5) & (np.minimum(rises, falls) < 1 - _SAME_ORDER)
    return [sample.names[index] for index in np.flatnonzero(is_copy)]
