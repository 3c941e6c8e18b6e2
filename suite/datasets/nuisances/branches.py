"""Scaling, shifting and smearing a branch: of numbers, or of a list of them in each event."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from suite.datasets.columns import Chunk
from suite.datasets.formulas.evaluation import Sentinels
from suite.datasets.nuisances.declaration import Effects
from suite.fingerprint import seed_from
from suite.split import mix_bits


def moved(chunk: Chunk, shifts: Sequence[tuple[Effects, float]], sentinels: Sentinels) -> Chunk:
    """Each branch after x → x (1 + scale)^θ + shift θ, for every (nuisance, θ) in turn."""
    lines: dict[str, tuple[float, float]] = {}
    for effects, theta in shifts:
        for name in (effects.scale | effects.shift).keys() & chunk.columns.keys():
            slope, offset = lines.get(name, (1.0, 0.0))
            factor = (1 + effects.scale.get(name, 0.0)) ** theta
            lines[name] = slope * factor, offset * factor + effects.shift.get(name, 0.0) * theta
    columns = dict(chunk.columns)
    for name, (slope, offset) in lines.items():
        columns[name] = _changed(columns[name], sentinels.get(name, ()), _line(slope, offset))
    return replace(chunk, columns=columns)


def smeared(chunk: Chunk, salt: Any, effects: Effects, sentinels: Sentinels) -> Chunk:
    """With Gaussian errors added. A value's draw depends on its row, not on which rows are kept."""
    columns = dict(chunk.columns)
    for name in (effects.smear | effects.smear_relative).keys() & columns.keys():
        draws = _normal_draws(chunk, columns[name], seed_from(salt, name))
        widths = effects.smear.get(name, 0.0), effects.smear_relative.get(name, 0.0)
        columns[name] = _changed(columns[name], sentinels.get(name, ()), _blur(draws, *widths))
    return replace(chunk, columns=columns)


def _line(slope: float, offset: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: values * slope + offset


def _blur(draws: np.ndarray, absolute: float, relative: float) -> Callable[[Any], np.ndarray]:
    return lambda values: values + draws * np.hypot(absolute, relative * values)


def _changed(column: Any, sentinels: Sequence[float], change: Callable[[Any], np.ndarray]) -> Any:
    """A value that means "missing" stays as it is."""
    if not isinstance(column, np.ndarray):
        import awkward as ak

        elements, counts = _elements(column)
        return ak.unflatten(_changed(elements, sentinels, change), counts)
    values = change(column)
    if column.dtype.kind == "f":
        values = values.astype(column.dtype, copy=False)
    for sentinel in sentinels:
        values = np.where(column == sentinel, column, values)
    return values


def _elements(lists: Any) -> tuple[np.ndarray, np.ndarray]:
    import awkward as ak

    counts = ak.to_numpy(ak.fill_none(ak.num(lists), 0))
    elements = ak.to_numpy(ak.flatten(lists))
    if np.ma.is_masked(elements):
        elements = elements.astype(np.float64).filled(np.nan)
    return np.asarray(elements), counts


def _normal_draws(chunk: Chunk, column: Any, seed: int) -> np.ndarray:
    from scipy.special import ndtri

    bits = mix_bits((chunk.entries + chunk.entries_before).astype(np.uint64)) ^ np.uint64(seed)
    if not isinstance(column, np.ndarray):
        _, counts = _elements(column)
        place = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        bits = np.repeat(mix_bits(bits), counts) + place.astype(np.uint64)
    return ndtri(((mix_bits(bits) >> np.uint64(12)) + 0.5) / 2.0**52)


def branch_problems(
    declared: Mapping[str, Effects], problem_with: Callable[[str], str | None]
) -> list[str]:
    """A sentence for each changed branch of which `problem_with` has something to say."""
    return [
        f"nuisances.{name}.{key}: {problem}"
        for name, effects in declared.items()
        for branch, key in effects.branches.items()
        if (problem := problem_with(branch))
    ]
