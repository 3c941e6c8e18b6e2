"""What the input variables show by themselves, before any method sees them."""

from functools import cached_property

import numpy as np

from suite.errors import DataError, suggest
from suite.metrics import UndefinedError, separation
from suite.metrics.shapes import explained_variance
from suite.sample import Sample

_MOST_ROWS, _FEWEST_ROWS, _MOST_VALUES = 200_000, 5_000, 10_000_000


class InputSummary:
    """A large sample is thinned at random, class by class, so that a rare class stays whole."""

    def __init__(self, sample: Sample) -> None:
        self.names, self.task, self.categories = sample.names, sample.task, sample.categories
        is_regression = sample.task == "regression"
        self.class_names = ("all events",) if is_regression else sample.class_names
        label = np.zeros(len(sample), np.int8) if is_regression else sample.target
        budget = _MOST_VALUES // (len(self.names) * len(self.class_names))
        most = int(np.clip(budget, _FEWEST_ROWS, _MOST_ROWS))
        generator, chosen, scales = np.random.default_rng(0), [], []
        for number in range(len(self.class_names)):
            rows = np.flatnonzero((label == number) & (sample.weight != 0))
            scales.append(max(len(rows) / most, 1.0))
            chosen.append(rows[generator.random(len(rows)) * scales[-1] < 1])
        self.thinned = max(scales) > 1
        self.rows = np.concatenate(chosen)
        self.label, self.target = label[self.rows], sample.target[self.rows]
        self.weight = sample.weight[self.rows] * np.array(scales)[self.label]
        self._columns = np.ascontiguousarray(sample.features[self.rows].T)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise DataError(f"There is no variable {name!r}. {suggest(name, self.names)}")
        return self.names.index(name)

    def column(self, name: str) -> np.ndarray:
        return self._columns[self.index(name)].astype(np.float64)

    @property
    def power_name(self) -> str:
        return "explained variance" if self.task == "regression" else "separation"

    @cached_property
    def power(self) -> dict[str, float]:
        """How much each variable tells alone, the most telling first."""
        found = {name: self._power(name) for name in self.names}
        return dict(sorted(found.items(), key=lambda item: -item[1]))

    def leading(self, most: int) -> list[str]:
        """All variables in their own order if there is room, or else the most telling."""
        return list(self.names) if len(self.names) <= most else list(self.power)[:most]

    def _power(self, name: str) -> float:
        values = self.column(name)
        if name in self.categories:
            values = self._ordered_by_target(values)
        if self.task == "regression":
            return explained_variance(self.target, values, self.weight)
        found = [0.0]
        for number in [1] if self.task == "binary" else np.unique(self.label):
            try:
                found.append(separation(self.label == number, values, self.weight))
            except UndefinedError:
                continue
        return max(found)

    def _ordered_by_target(self, codes: np.ndarray) -> np.ndarray:
        """Codes have no order, so categories that share a bin should at least be alike."""
        codes = np.nan_to_num(codes + 1).astype(np.intp)
        mean = np.bincount(codes, self.target) / np.maximum(np.bincount(codes), 1)
        return np.argsort(np.argsort(mean))[codes].astype(np.float64)

    def correlations(self, names: list[str], class_number: int) -> np.ndarray:
        """Weighted linear correlations, each over the events that have both values."""
        members = self.label == class_number
        values = np.array([self.column(name)[members] for name in names])
        weight, present = self.weight[members], np.isfinite(values)
        # Measuring from a value that occurs makes a constant variable exactly 0.
        origin = values[np.arange(len(names)), present.argmax(axis=1)] if members.any() else 0
        values = np.where(present, values - np.reshape(origin, (-1, 1)), 0)
        counted = present * weight
        with np.errstate(divide="ignore", invalid="ignore"):
            total = counted @ present.T
            mean = values @ counted.T / total
            variance = values**2 @ counted.T / total - mean**2
            covariance = (values * weight) @ values.T / total - mean * mean.T
            return np.clip(covariance / np.sqrt(variance * variance.T), -1, 1)
