"""Whether each class has enough events, and weights that leave it a yield."""

from collections.abc import Iterator

import numpy as np

from suite.datasets.check.excerpt import Excerpt, group_names, groups_of
from suite.sample import Finding, Sample

_FEWEST_EVENTS = 3
_FEW_EFFECTIVE_EVENTS = 100
_FEW_IN_A_PROCESS = 10
_SHARE_THAT_MATTERS = 0.05
_HEAVY_CANCELLATION = 0.3


def check_weights(sample: Sample, excerpt: Excerpt) -> Iterator[Finding]:
    largest = np.abs(sample.weight).max()
    if not np.isfinite(largest):
        yield Finding("error", "Some weights are missing or infinite.", "Cut those events.")
        return
    weight = sample.weight / (largest or 1)  # so that no square underflows
    groups, names = groups_of(sample), group_names(sample)
    rows, total, effective = _totals(groups, weight, len(names))
    magnitude = np.bincount(groups, np.abs(weight), len(names))
    for group, name in enumerate(names):
        n_events = len(np.unique(sample.event_id[excerpt.rows[excerpt.group == group]]))
        if rows[group] == 0:
            yield Finding(
                "error", f"There are no events in {name}.", "Check the label and the cut."
            )
        elif total[group] <= 1e-12 * magnitude[group]:
            yield Finding(
                "error",
                f"The weights of {name} sum to {total[group] * largest:.4g}, which is no yield.",
                "Check the weight formula's sign, loosen the cut, or add events.",
            )
        elif n_events < _FEWEST_EVENTS:
            yield Finding(
                "error",
                f"There are too few events in {name} to train and test: {n_events}, "
                f"in {rows[group]:,} rows.",
                "Add events or loosen the cut. Rows with the same `event_id` are one event.",
            )
        elif effective[group] < _FEW_EFFECTIVE_EVENTS:
            worth = f", which their weights make worth {effective[group]:.0f}"
            yield Finding(
                "warning",
                f"There are few effective events in {name}: {rows[group]:,} rows"
                f"{worth if effective[group] < rows[group] - 0.5 else ''}. "
                "Its results will be rough.",
                "Add events, loosen the cut, or set `folds` so that every event is tested.",
            )
        if 0 < total[group] < _HEAVY_CANCELLATION * magnitude[group]:
            yield Finding(
                "warning",
                f"Negative weights cancel all but {total[group] / magnitude[group]:.0%} of {name}.",
                "Check the weight formula. A method that drops them learns another shape.",
            )
    yield from _thin_processes(sample, weight, total)
    if sample.task == "regression" and np.ptp(sample.target) == 0:
        yield Finding(
            "error", f"The target is always {sample.target[0]:g}.", "Check `target` and the cut."
        )


def _totals(group: np.ndarray, weight: np.ndarray, n: int) -> tuple[np.ndarray, ...]:
    """Each group's rows, sum of weights, and Kish's effective size (Σw)²/Σw²."""
    total, squares = np.bincount(group, weight, n), np.bincount(group, weight**2, n)
    return np.bincount(group, minlength=n), total, total**2 / np.where(squares > 0, squares, 1)


def _thin_processes(
    sample: Sample, weight: np.ndarray, class_total: np.ndarray
) -> Iterator[Finding]:
    if len(sample.process_names) <= len(group_names(sample)):
        return
    rows, total, effective = _totals(sample.process, weight, len(sample.process_names))
    groups = groups_of(sample)
    for process in np.flatnonzero((effective < _FEW_IN_A_PROCESS) & (rows > 0)):
        whole = class_total[groups[np.argmax(sample.process == process)]]
        if whole > 0 and _SHARE_THAT_MATTERS < total[process] / whole < 1:
            yield Finding(
                "warning",
                f"{sample.process_names[process]} is {total[process] / whole:.0%} of its class's "
                f"yield, but only {effective[process]:.1f} effective events.",
                "Simulate more of it: single events of it will move the results.",
            )
