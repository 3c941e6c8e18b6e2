"""Variables that carry nothing, repeat others, or hide a code for "missing"."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from suite.datasets.check.excerpt import Excerpt, group_names, groups_of
from suite.datasets.selection import some_of
from suite.sample import Finding, Sample

_VALUES_AT_A_TIME = 2_000_000
# The share of a variable's variance left unexplained; it allows for numbers saved with 4 digits.
_DEPENDENT_BELOW = 1e-7
_MOST_DEPENDENCES_NAMED = 6
_ROWS_FOR_A_CATEGORY = 30
_USUAL_SENTINELS = {
    sign * (10.0**power - less) for power in range(2, 10) for less in (0, 1) for sign in (1, -1)
}


def check_variables(sample: Sample, excerpt: Excerpt) -> Iterator[Finding]:
    yield from _constants(sample, excerpt)
    numeric = [index for index, name in enumerate(sample.names) if name not in sample.categories]
    columns = excerpt.columns[numeric]
    spikes: dict[float, list[str]] = {}
    for index, values in zip(numeric, columns, strict=True):
        for spike in find_sentinels(values):
            spikes.setdefault(spike, []).append(sample.names[index])
            values[values == spike] = np.nan
    for spike, names in spikes.items():
        yield Finding(
            "warning",
            f"There is a spike at {spike:.9g}, apart from all other values, in {some_of(names)}.",
            f"If it stands for a missing value, declare it: sentinels = [{spike:.9g}].",
        )
    yield from _dependences(sample, numeric, columns)
    for name, texts in sample.categories.items():
        if has_too_many_categories(sample, name):
            yield Finding(
                "warning",
                f"{name} has {len(texts):,} categories in {len(sample):,} rows: too many.",
                "Leave it out, or merge its categories.",
            )


def has_too_many_categories(sample: Sample, name: str) -> bool:
    most = max(len(sample) / _ROWS_FOR_A_CATEGORY, min(len(sample) / 4, 30))
    return len(sample.categories.get(name, ())) > most


def find_sentinels(values: np.ndarray) -> list[float]:
    """Repeated values at either end that lie apart from the rest, as -999 does from a mass."""
    distinct, counts = np.unique(values[np.isfinite(values)].astype(np.float64), return_counts=True)
    found: list[float] = []
    for end in (0, 0, -1):  # there may be two codes below, such as -999 and -1
        rest = distinct[1:] if end == 0 else distinct[:-1]
        if len(rest) > 1 and _is_sentinel(distinct[end], counts[end], len(values), rest):
            found.append(float(distinct[end]))
            distinct, counts = rest, counts[1:] if end == 0 else counts[:-1]
    return found


def _is_sentinel(value: float, count: int, n_rows: int, rest: np.ndarray) -> bool:
    gap = max(rest[0] - value, value - rest[-1])
    bulk = rest[len(rest) * 9 // 10] - rest[len(rest) // 10]
    is_continuous = len(rest) >= 20
    if value in _USUAL_SENTINELS and count >= 2:
        if value < 0 or abs(value) % 10 == 9:
            return gap > (0.05 if is_continuous else 3) * bulk and gap > 10
        return is_continuous and gap > 3 * bulk
    if count < max(5, 0.005 * n_rows) or not is_continuous or value == 0:
        return False
    is_negative_code = value < 0 <= rest[0] and value.is_integer() and np.any(rest % 1)
    return bool(is_negative_code) or gap > 2 * (rest[-1] - rest[0])


def _constants(sample: Sample, excerpt: Excerpt) -> Iterator[Finding]:
    groups, names = groups_of(sample), group_names(sample)
    present = np.unique(excerpt.group)
    low, high = np.empty((2, len(present), len(sample.names)))
    for place, group in enumerate(present):
        within = excerpt.columns[:, excerpt.group == group]
        low[place], high[place] = np.fmin.reduce(within, axis=1), np.fmax.reduce(within, axis=1)
    suspects = np.flatnonzero(~(low < high).all(axis=0))
    step = max(_VALUES_AT_A_TIME // max(len(sample.names), 1), 1)
    has_gaps = np.zeros(len(sample.names), bool)
    for start in range(0, len(sample) if len(suspects) else 0, step):
        block = sample.features[start : start + step, suspects]
        has_gaps[suspects] |= np.isnan(block).any(axis=0)
        for place, group in enumerate(present):
            within = block[groups[start : start + step] == group]
            low[place, suspects] = np.fmin(
                low[place, suspects], np.fmin.reduce(within, initial=np.nan)
            )
            high[place, suspects] = np.fmax(
                high[place, suspects], np.fmax.reduce(within, initial=np.nan)
            )

    def those(chosen: Any) -> str:
        listed = [sample.names[index] for index in np.flatnonzero(chosen)]
        return f"{some_of(listed)} {'is' if len(listed) == 1 else 'are'}"

    empty = np.isnan(low).all(axis=0)
    constant = (np.fmin.reduce(low) == np.fmax.reduce(high)) & ~has_gaps
    useless: Literal["error", "warning"] = "error" if (empty | constant).all() else "warning"
    for chosen, state in ((empty, "missing in every event"), (constant, "constant")):
        if chosen.any():
            remedy = (
                "No method can learn from that. Check the formula and the cut, or leave it out."
            )
            yield Finding(useless, f"{those(chosen)} {state}.", remedy)
    for place, group in enumerate(present):
        for chosen, state in (
            (np.isnan(low[place]), "always missing"),
            (low[place] == high[place], "constant"),
        ):
            if (chosen := chosen & ~(empty | constant)).any():
                yield Finding(
                    "warning",
                    f"{those(chosen)} {state} in {names[group]}.",
                    "If that only comes from how the sample was made, leave it out.",
                )


def _dependences(sample: Sample, numeric: list[int], columns: np.ndarray) -> Iterator[Finding]:
    """In the Cholesky factor of the correlations, Lᵢᵢ² is what the earlier variables leave of i."""
    gaps = np.isnan(columns)
    chosen, complete = np.flatnonzero(~gaps.all(axis=1)), ~gaps[~gaps.all(axis=1)].any(axis=0)
    if complete.sum() < min(10 * len(chosen) + 50, len(complete)):
        chosen, complete = np.flatnonzero(~gaps.any(axis=1)), np.ones_like(complete)
    columns = columns[chosen][:, complete]
    varies = np.ptp(columns, axis=1) > 0
    indices, columns = np.array(numeric, dtype=np.intp)[chosen][varies], columns[varies]
    if len(indices) < 2 or columns.shape[1] < 1.2 * len(indices) + 10:
        return
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.abs(columns).max(axis=1, keepdims=True)
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    correlation = columns @ columns.T + 1e-11 * np.eye(len(indices))
    dependent = np.diag(np.linalg.cholesky(correlation)) ** 2 < _DEPENDENT_BELOW
    statements = []
    for place in np.flatnonzero(dependent)[:_MOST_DEPENDENCES_NAMED]:
        earlier = np.flatnonzero(~dependent[:place])
        shares = np.abs(
            np.linalg.solve(correlation[np.ix_(earlier, earlier)], correlation[earlier, place])
        )
        sources = indices[earlier[shares > 1e-3 * shares.max()]]
        if _holds_throughout(sample, indices[place], sources):
            listed = some_of([sample.names[index] for index in sources])
            statements.append(f"{sample.names[indices[place]]} is a linear function of {listed}")
    if statements:
        more = dependent.sum() - _MOST_DEPENDENCES_NAMED
        yield Finding(
            "warning",
            "; ".join(statements) + (f"; and so are {more:,} more." if more > 0 else "."),
            "Every method still runs, but linear ones gain nothing from it. You may leave it out.",
        )


def _holds_throughout(sample: Sample, index: int, sources: np.ndarray) -> bool:
    """Two rare flags can agree in an excerpt by chance, so look at many more rows."""
    step = max(len(sample) * (len(sources) + 1) // _VALUES_AT_A_TIME, 1)
    block = sample.features[::step, [index, *sources]].astype(np.float64)
    block = block[np.isfinite(block).all(axis=1)]
    if len(sources) > 50 or len(block) == 0 or any(map(find_sentinels, block[:50_000].T)):
        return True
    block -= block.mean(axis=0)
    block /= np.maximum(np.abs(block).max(axis=0), 1e-300)
    left = block[:, 0] - block[:, 1:] @ np.linalg.lstsq(block[:, 1:], block[:, 0])[0]
    return bool(left @ left < 100 * _DEPENDENT_BELOW * (block[:, 0] @ block[:, 0]))
