"""Events that come from none of our generators, with the mixed shapes and units of an ntuple."""

from functools import lru_cache

import numpy as np

_SHAPES = (
    lambda z: 40 * np.exp(0.5 * z),  # a momentum
    lambda z: 2.5 * np.tanh(0.5 * z),  # a rapidity
    lambda z: 91 + 3 * np.sinh(z),  # a peak with tails
    lambda z: z / 100,
    lambda z: np.maximum(np.rint(2 + 1.2 * z), 0),  # a count
)
_INFORMATIVE = 8


@lru_cache(2)
def events(n_events, n_variables, seed=0):
    """(X, y). All variables are correlated; the first few differ in their means and widths."""
    rng = np.random.default_rng([n_events, n_variables, seed])
    y = (rng.random(n_events) < 0.4).astype(np.int32)
    common = 0.5 * rng.standard_normal(n_events, np.float32)
    X = np.empty((n_events, n_variables), np.float32)
    for variable in range(n_variables):
        z = rng.standard_normal(n_events, np.float32)
        if variable < _INFORMATIVE:
            z = z * (1 - 0.3 * y * (variable % 2)) + 0.7 * (y - 0.5) * (-1) ** (variable // 2)
        X[:, variable] = _SHAPES[variable % len(_SHAPES)](z + common)
    return X, y


def columns(n_events, n_variables):
    """The same events as a table, with a `label`."""
    X, y = events(n_events, n_variables)
    return {f"v{index}": values.copy() for index, values in enumerate(X.T)} | {"label": y}
