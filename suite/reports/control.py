"""Whether the control sample has the simulation's shapes."""

import numpy as np

from suite.errors import DataError
from suite.metrics import UndefinedError, ks_test
from suite.reports.comparison import FALSE_ALARM_RATE, Comparison
from suite.reports.measures import Events
from suite.sample import SIGNAL, Sample

# Rows of the simulation, with their values and weights.
Simulated = tuple[np.ndarray, np.ndarray, np.ndarray]
_MOST_TESTED = 50


def control_of(data: Comparison) -> Sample:
    if data.dataset.control is None:
        raise DataError(f"{data.name!r} has no control sample. Add `control` to the study.")
    return data.dataset.control


def values_of(data: Comparison, name: str) -> tuple[np.ndarray, Simulated]:
    """One input in the control sample and in the simulation."""
    inputs = data.inputs
    observed = control_of(data).features[:, inputs.index(name)].astype(np.float64)
    return observed, (inputs.rows, inputs.column(name), inputs.weight)


def is_signal(data: Comparison, rows: np.ndarray) -> np.ndarray:
    return (data.sample.target[rows] == SIGNAL) & (data.sample.task == "binary")


def agreement(data: Comparison, observed: np.ndarray, simulated: Simulated) -> list[float | None]:
    """The KS test's p against all the simulation and, if it has signal, against the rest."""
    (rows, values, weight), control = simulated, control_of(data)
    single, signal = np.isin(rows, data.events.independent(rows)), is_signal(data, rows)
    tested = Events(control).independent(np.arange(len(control)))

    def test(part: np.ndarray) -> float | None:
        # Missing values count as the lowest, so that a difference in their share is seen.
        a, b = (np.where(np.isnan(x), -np.inf, x) for x in (observed[tested], values[part]))
        try:
            return ks_test(a, b, control.weight[tested], weight[part]).pvalue
        except UndefinedError:
            return None

    return [test(single), test(single & ~signal)] if signal.any() else [test(single)]


def mismodelled_inputs(data: Comparison) -> list[str]:
    """Those of the leading inputs whose shape in data fits neither with signal nor without."""
    names = data.inputs.leading(_MOST_TESTED)
    return [
        name
        for name in names
        if all(
            p is not None and p < FALSE_ALARM_RATE / len(names)
            for p in agreement(data, *values_of(data, name))
        )
    ]
