"""A random part of a sample, small enough to examine variable by variable."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from suite.sample import Sample

_MOST_VALUES = 4_000_000
_MOST_ROWS = 40_000


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Rows in random order, with as many from a rare class as from a common one if it has them.

    Attributes:
        columns: The features as float64, one variable a row.
        group: Each row's class; 0 throughout for a regression.
    """

    rows: np.ndarray
    columns: np.ndarray
    group: np.ndarray

    @classmethod
    def of(cls, sample: Sample) -> Self:
        random = np.random.default_rng(0)
        groups, width = groups_of(sample), max(len(sample.names), 1)
        present = np.flatnonzero(np.bincount(groups))
        # Linear dependence shows only with more rows than variables.
        wanted = min(max(_MOST_VALUES // width, 2 * width), _MOST_ROWS) // len(present)
        members = (np.flatnonzero(groups == group) for group in present)
        drawn = [random.choice(rows, min(wanted, len(rows)), replace=False) for rows in members]
        rows = random.permutation(np.concatenate(drawn))
        columns = np.ascontiguousarray(sample.features[rows].T, dtype=np.float64)
        columns[np.isinf(columns)] = np.nan
        return cls(rows, columns, groups[rows])


def groups_of(sample: Sample) -> np.ndarray:
    return np.zeros(len(sample), np.int8) if sample.task == "regression" else sample.target


def group_names(sample: Sample) -> list[str]:
    """How a sentence refers to each class."""
    if sample.task == "regression":
        return ["the sample"]
    return [
        f"the {'' if sample.task == 'binary' else 'class '}{name}" for name in sample.class_names
    ]
