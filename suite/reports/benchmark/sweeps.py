"""Entries that differ in one number alone: their rows, features, rounds or threads."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from suite.reports.comparison import Comparison
from suite.reports.entry import Entry
from suite.reports.results import Results

_AXIS_NAMES = {"size": "training events", "dimensions": "variables", "n_estimators": "rounds"}

Series = dict[float, Entry]  # by the swept number, in rising order


@dataclass(frozen=True)
class Sweep:
    """One axis of one of the study's data sets. Its other numbers are `held` at their largest.

    Attributes:
        datasets: The data sets that are its points; there are several if a grid made them.
        series: For each method and device, its entries along the axis.
    """

    name: str
    axis: str
    held: dict[str, Any]
    datasets: list[str]
    series: dict[str, Series]

    @property
    def title(self) -> str:
        held = ", ".join(f"{_axis_name(key)}: {value}" for key, value in self.held.items())
        return f"{self.name} ({held})" if held else self.name

    @property
    def machines(self) -> set[str]:
        return {e.machine for series in self.series.values() for e in series.values()} - {""}


def _axis_name(key: str) -> str:
    return _AXIS_NAMES.get(key, key)


def find_sweeps(results: Results) -> list[Sweep]:
    by_name: dict[str, list[Comparison]] = {}
    for name, data in results.items():
        by_name.setdefault(data.entries[0].cell.sweep or name, []).append(data)
    return [sweep for name, points in by_name.items() for sweep in _sweeps_of(name, points)]


def _place(entry: Entry) -> dict[str, Any]:
    cell = entry.cell
    return {**cell.point, "size": cell.size, "threads": cell.threads}


def _sweeps_of(name: str, points: list[Comparison]) -> Iterator[Sweep]:
    entries = [entry for data in points for entry in data.entries]
    for key in _place(entries[0]):
        # A seed is no amount, and a logarithmic axis needs positive numbers.
        if key == "seed" or not all(_is_amount(_place(entry)[key]) for entry in entries):
            continue
        if key in entries[0].cell.point and points[0].name in points[0].run.searches:
            continue  # a search's grid varies its physics, and has a section of its own
        lines: dict[str, list[Entry]] = {}
        for entry in entries:
            lines.setdefault(str(_others(entry, key)), []).append(entry)
        line = max(lines.values(), key=lambda line: _preference(line, key))
        series = _series(line, key)
        if any(len(each) > 1 for each in series.values()):
            others = _others(line[0], key)
            varied = {k for k in others if any(_place(e)[k] != others[k] for e in entries)}
            held = {k: value for k, value in others.items() if k in varied}
            yield Sweep(name, _axis_name(key), held, [data.name for data in points], series)


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


def _others(entry: Entry, key: str) -> dict[str, Any]:
    return {other: value for other, value in _place(entry).items() if other != key}


def _preference(line: list[Entry], key: str) -> tuple[int, list[float]]:
    """The line with the most results, and of those the one at the largest numbers."""
    amounts = [value if _is_amount(value) else 0 for value in _others(line[0], key).values()]
    return sum(bool(entry.machine) for entry in line), amounts


def _series(line: list[Entry], key: str) -> dict[str, Series]:
    """A curve holds the times of one machine: the one that ran most of its points."""
    found = {}
    for name in dict.fromkeys(entry.name for entry in line):
        own = sorted((e for e in line if e.name == name), key=lambda e: _place(e)[key])
        machines = Counter(entry.machine for entry in own if entry.machine)
        kept = ("", *(machine for machine, _ in machines.most_common(1)))
        found[name] = {_place(entry)[key]: entry for entry in own if entry.machine in kept}
    return found
