"""Checking the arrays that a metric is given."""

import numpy as np
from numpy.typing import ArrayLike

from suite.errors import DataError

_SIGNAL_WORDS, _BACKGROUND_WORDS = ("s", "sig", "signal"), ("b", "bkg", "background")


class UndefinedError(DataError):
    """The metric has no value on these events; the message gives the reason."""


def as_values(values: ArrayLike, name: str, length: int | None = None) -> np.ndarray:
    """One float64 for each event, none of them NaN."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise DataError(f"`{name}` must hold numbers, one for each event.") from None
    array = _one_for_each_event(array, name, length)
    if len(array) and np.isnan(array.min()):
        raise UndefinedError(
            f"`{name}` is NaN for {np.isnan(array).sum():,} of {len(array):,} events. "
            "Give them a value, or leave them out."
        )
    return array


def as_weights(weight: ArrayLike | None, length: int, name: str = "weight") -> np.ndarray:
    if weight is None:
        return np.broadcast_to(1.0, length)
    array = as_values(weight, name, length)
    if np.isinf(array).any():
        raise DataError(f"`{name}` is infinite for some events. Mend them, or leave them out.")
    return array


def as_signal_mask(y: ArrayLike) -> np.ndarray:
    """Which events are signal: those with the greater of two numbers, or labelled s or signal."""
    labels = _one_for_each_event(np.asarray(y), "y")
    if not len(labels):
        raise UndefinedError("There are no events.")
    if labels.dtype.kind == "b":
        return labels
    if labels.dtype.kind in "iuf":
        low, high = labels.min(), labels.max()
        signal = labels > low if low < high else labels > 0
        background = labels == low if low < high else labels <= 0
        known = (labels == high) | background
    else:
        words = np.char.lower(labels.astype(str))
        signal = np.isin(words, [*_SIGNAL_WORDS, "1", "+1", "true"])
        known = signal | np.isin(words, [*_BACKGROUND_WORDS, "0", "-1", "false"])
    if not known.all():
        found = ", ".join(np.unique(labels.astype(str))[:6])
        raise DataError(
            f"`y` must tell signal from background, but holds {found}. "
            "Give 1 for signal and 0 for background, as in `y == signal_label`."
        )
    return signal


def require_positive(total: float, what: str) -> float:
    """The total weight of a class, which every efficiency is divided by."""
    if total == 0:
        raise UndefinedError(f"There is no {what}, or its weights sum to 0.")
    if total < 0:
        raise UndefinedError(
            f"The weights of the {what} sum to {total:.3g}, but the sum must be positive. "
            "Check their sign, or use more events."
        )
    return float(total)


def _one_for_each_event(array: np.ndarray, name: str, length: int | None = None) -> np.ndarray:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1 or length not in (None, len(array)):
        expected = "one value for each event" if length is None else f"{length:,} values"
        raise DataError(f"`{name}` has shape {array.shape}, but should have {expected}.")
    return array
