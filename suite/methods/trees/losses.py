"""The two numbers, g and h, that each loss gives an event. `h` comes in holding its weight w.

For gradient boosting they are the first two derivatives of the loss with respect to the margin F.
"""

import numpy as np

from suite.methods.trees.intrinsics import borrowing

_F = np.float32  # every constant is single precision, so that a vector holds eight events


@borrowing(inner=True)
def _exp(x: np.float32) -> np.float32:
    """eˣ = 2ⁿ eʳ to 3 parts in 10⁶, without the library call that would stop vectorisation."""
    x = _F(-60) if x < _F(-60) else x
    x = _F(60) if x > _F(60) else x
    n = np.floor(x * _F(1.442695041) + _F(0.5))
    r = x - n * _F(0.693147181)
    series = (_F(1) + r) + r * r * (
        (_F(1 / 2) + r * _F(1 / 6)) + r * r * (_F(1 / 24) + r * _F(1 / 120))
    )
    return series * np.int32((np.int32(n) + 127) << 23).view(np.float32)


@borrowing(inner=True)
def logistic(margin: np.ndarray, label: np.ndarray, g: np.ndarray, h: np.ndarray) -> None:
    """g = w (p - y) and h = w p (1 - p), where p = 1 / (1 + exp(-F))."""
    for i in range(len(g)):
        sign = _F(1) if label[i] else _F(-1)
        odds_right = _exp(sign * margin[i])
        p_wrong = _F(1) / (_F(1) + odds_right)
        size = h[i] * p_wrong
        g[i], h[i] = -sign * size, size * (odds_right * p_wrong)


@borrowing(inner=True)
def squared(residual: np.ndarray, g: np.ndarray, h: np.ndarray) -> None:
    """g = w (F - y) and h = w. The margin starts at -y, so it is the residual."""
    for i in range(len(g)):
        g[i] = h[i] * residual[i]


@borrowing(inner=True)
def normalise_softmax(margins: np.ndarray, first: int, top: np.ndarray, total: np.ndarray) -> None:
    """The largest margin, and Σ exp(F - top). They hold for all the trees of a round."""
    for i in range(len(top)):
        top[i], total[i] = -np.inf, 0
    for output in range(len(margins)):
        margin = margins[output, first:]
        for i in range(len(top)):
            top[i] = margin[i] if margin[i] > top[i] else top[i]
    for output in range(len(margins)):
        margin = margins[output, first:]
        for i in range(len(top)):
            total[i] += _exp(margin[i] - top[i])


@borrowing(inner=True)
def softmax(
    margin: np.ndarray,
    top: np.ndarray,
    total: np.ndarray,
    label: np.ndarray,
    output: int,
    n_outputs: int,
    g: np.ndarray,
    h: np.ndarray,
) -> None:
    """As `logistic`, with Friedman's factor K / (K - 1) for the one redundant margin."""
    factor = _F(n_outputs / (n_outputs - 1))
    for i in range(len(g)):
        p = _exp(margin[i] - top[i]) / total[i]
        g[i] = h[i] * (p - _F(1) if label[i] == np.int32(output) else p)
        h[i] *= factor * p * (_F(1) - p)


@borrowing(inner=True)
def exponential(
    margin: np.ndarray,
    label: np.ndarray,
    offset: float,
    negative_offset: float,
    negative_sign: float,
    g: np.ndarray,
    h: np.ndarray,
) -> None:
    """h = w exp(-y F), AdaBoost's weight, for y = ±1. g is the same for signal, and else 0."""
    for i in range(len(g)):
        wrongness = -margin[i] if label[i] else margin[i]
        if_negative = _F(negative_offset) + _F(negative_sign) * wrongness
        boosted = h[i] * _exp(if_negative if h[i] < _F(0) else _F(offset) + wrongness)
        g[i], h[i] = boosted if label[i] else _F(0), boosted
