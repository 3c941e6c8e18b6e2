"""Fixed first layers that hand a network uncorrelated inputs of unit width and short tails.

They are ordinary layers, so that the trained network is a plain stack that takes raw variables.
"""

import numpy as np

from suite.methods.network import Network

_SURVEYED_EVENTS = 4096
_MAD_TO_SIGMA = 1.4826
# Distances from the median in robust widths. An exponential tail stays short of both limits.
_LONG_TAIL_AT_99_PERCENT, _FAR_OUTLIER = 10.0, 50.0
_FIRST_KNEE, _KNEE_RATIO, _MOST_KNEES = 2.0, 4.0, 8
_LEAST_WIDTH = 0.05
_LEAST_EIGENVALUE = 0.02

# A ramp that is odd in z and flat beyond |z| ≈ 1, as the (gain, bias, weight) of each neuron.
_RAMPS = {
    "tanh": [(1.0, 0.0, 1.0)],
    "sigmoid": [(2.0, 0.0, 2.0)],
    "relu": [(1.0, 1.0, 1.0), (1.0, -1.0, -1.0)],
}


def input_layers(X: np.ndarray, shuffled: np.ndarray, activation: str | None) -> Network:
    """One linear layer; before it, if any tail is long, one of `activation` that compresses it.

    `shuffled` lists the rows in random order.
    """
    survey = X[shuffled[: max(_SURVEYED_EVENTS, 10 * X.shape[1])]]
    centre, inverse_width, reach, farthest = _robust_scales(X, survey)
    layers = Network([np.diag(inverse_width)], [-centre * inverse_width], ["linear"])
    long_tailed = (reach > _LONG_TAIL_AT_99_PERCENT) | (farthest > _FAR_OUTLIER)
    if activation in _RAMPS and long_tailed.any():
        knees = [
            _knees(reach[v]) if long_tailed[v] else [max(farthest[v], 1.0)]
            for v in range(X.shape[1])
        ]
        layers = layers.then(_compression(knees, activation))
    return layers.then(_whitening(layers.apply(survey)))


def _robust_scales(X: np.ndarray, survey: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each median and 1/width (0 if constant), and how many widths hold 99% and 100% of events."""
    columns = np.sort(survey.T.astype(np.float64, order="C"))
    n_variables, n_events = columns.shape
    centre = columns[:, n_events // 2]
    distances = np.sort(np.abs(columns - centre[:, None]))
    farthest = np.maximum(X.max(axis=0) - centre, centre - X.min(axis=0))
    # Events on the median are left out, or a mostly constant variable would have no width.
    n_off_centre = np.count_nonzero(distances, axis=1)
    typical = distances[np.arange(n_variables), n_events - 1 - n_off_centre // 2]
    width = _MAD_TO_SIGMA * np.where(n_off_centre > 0, typical, farthest)
    varies = width > 1e-14 * np.abs(centre)  # more than the rounding of a computed constant
    inverse = np.divide(1, width, out=np.zeros(n_variables), where=varies)
    return centre, inverse, distances[:, n_events * 99 // 100] * inverse, farthest * inverse


def _knees(reach: float) -> list[float]:
    """Ramps of equal height at widths in geometric series add up to a logarithm."""
    series = _FIRST_KNEE * _KNEE_RATIO ** np.arange(_MOST_KNEES)
    return list(series[: np.searchsorted(series, reach) + 1])


def _compression(knees: list[list[float]], activation: str) -> Network:
    """For each variable, the sum of a ramp for each of its knees; the slope at 0 is about 1."""
    neurons = [
        (variable, gain / knee, bias, weight * own[0])
        for variable, own in enumerate(knees)
        for knee in own
        for gain, bias, weight in _RAMPS[activation]
    ]
    variable, gain, bias, weight = map(np.array, zip(*neurons, strict=True))
    belongs = variable[:, None] == np.arange(len(knees))
    return Network(
        [belongs * gain[:, None], belongs.T * weight],
        [bias, np.zeros(len(knees))],
        [activation, "linear"],
    )


def _whitening(Z: np.ndarray) -> Network:
    """Multiplies by the inverse square root of the correlation matrix, which speeds the descent.

    The floor under the eigenvalues keeps exact dependence, and the noise of a small sample, from
    being magnified.
    """
    n_events, n_variables = Z.shape
    mean = Z.mean(axis=0)
    centred = Z - mean
    covariance = centred.T @ centred / n_events
    width = np.maximum(np.sqrt(covariance.diagonal()), _LEAST_WIDTH)
    eigenvalues, axes = np.linalg.eigh(covariance / np.outer(width, width))
    floor = _LEAST_EIGENVALUE + n_variables / n_events
    matrix = (axes * np.sqrt((1 + floor) / (np.abs(eigenvalues) + floor))) @ axes.T / width
    return Network([matrix], [-matrix @ mean], ["linear"])
