"""A trained feed-forward network: layer after layer of  a ← f(W a + b).

The kernels take a block of events at a time, with a row for each neuron and a column for each
event, so that a layer is one matrix product and one vectorised pass over its result.
"""

from contextlib import nullcontext
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from suite.jit import kernel
from suite.methods.blocks import serial_blas
from suite.methods.stored import stored
from suite.threads import map_ranges

ACTIVATIONS = ("linear", "sigmoid", "tanh", "relu", "radial")
LINEAR, SIGMOID, TANH, RELU, RADIAL = range(len(ACTIVATIONS))

_BLOCK = 192  # a multiple of every BLAS tile width, so that equal events get equal scores
_NARROW_LAYER = 128  # weights
_TOO_FEW_FOR_BLAS_THREADS = 2**17 // _BLOCK  # weights
_LEAST_PRODUCTS_A_THREAD = 4_000_000

# In single precision, which keeps arithmetic in the precision of the other operand.
_ZERO, _HALF, _ONE, _TWO = np.array([0, 0.5, 1, 2], np.float32)
_P0, _P2, _P4, _Q2, _Q4, _Q6, _SATURATION = np.array(
    [135135, 17325, 378, 62370, 3150, 28, 4.97], np.float32
)


@stored
class Network:
    """A stack of layers.

    Attributes:
        weights: For each layer, a matrix with a row for each neuron and a column for each input.
        activations: For each layer, one of `ACTIVATIONS`; the last may also be "softmax".
    """

    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activations: list[str]

    def apply(self, X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The float64 outputs, with a row for each event."""
        if X.shape[1] != (width := self.weights[0].shape[1]):
            raise ValueError(f"The network takes {width} variables, but got {X.shape[1]}.")
        *_, parameters, sizes, _ = layers = self._packed
        outputs = np.empty((len(X), sizes[-1]))

        def respond(first_block: int, last_block: int) -> None:
            rows = slice(first_block * _BLOCK, last_block * _BLOCK)
            _respond(X[rows], *layers, workspace(sizes, _BLOCK), outputs[rows])

        if len(X) == 1:
            _respond(X, *layers, np.ones((2, self._n_rows, 1)), outputs)
        else:
            least = max(16, _LEAST_PRODUCTS_A_THREAD // (_BLOCK * len(parameters)))
            with serial_blas() if len(parameters) > _TOO_FEW_FOR_BLAS_THREADS else nullcontext():
                map_ranges(respond, -(-len(X) // _BLOCK), n_jobs, least)
        if self.activations[-1] == "softmax":
            return softmax(outputs, axis=1)
        return expit(outputs, out=outputs) if self.activations[-1] == "sigmoid" else outputs

    def then(self, other: "Network") -> "Network":
        """This network, whose last layer must be linear, feeding `other`; the two layers merge."""
        weight = other.weights[0] @ self.weights[-1]
        bias = other.weights[0] @ self.biases[-1] + other.biases[0]
        return Network(
            [*self.weights[:-1], weight, *other.weights[1:]],
            [*self.biases[:-1], bias, *other.biases[1:]],
            [*self.activations[:-1], *other.activations],
        )

    @classmethod
    def unpack(cls, parameters: np.ndarray, sizes: Any, activations: list[str]) -> "Network":
        """From the kernels' form: each layer's matrix in turn, with the biases as a last column."""
        ends = np.cumsum(sizes[1:] * (sizes[:-1] + 1))
        pieces = np.split(parameters.astype(np.float64), ends[:-1])
        layers = [piece.reshape(size, -1) for piece, size in zip(pieces, sizes[1:], strict=True)]
        return cls([m[:, :-1] for m in layers], [m[:, -1] for m in layers], activations)

    @cached_property
    def _packed(self) -> tuple[Any, ...]:
        """The arguments of `_respond`: an entry layer, then the others."""
        layers = [np.column_stack(layer) for layer in zip(self.weights, self.biases, strict=True)]
        *hidden, last = self.activations
        # A probability keeps its relative precision in the tails only with a real exponential.
        codes = activation_codes([*hidden, "linear" if last in ("sigmoid", "softmax") else last])
        first = self.weights[0]
        if hidden and np.count_nonzero(first, axis=1).max() <= 1:  # as when it compresses tails
            gains, biases = first.sum(axis=1, dtype=float), self.biases[0].astype(float)
            entry = np.abs(first).argmax(axis=1), gains, biases, int(codes[0])
            layers, codes = layers[1:], codes[1:]
        else:
            width = first.shape[1]
            entry = np.arange(width), np.ones(width), np.zeros(width), LINEAR
        sizes = np.array([len(entry[0]), *map(len, layers)])
        parameters = np.concatenate([layer.ravel() for layer in layers], dtype=np.float64)
        return *entry, parameters, sizes, codes

    @cached_property
    def _n_rows(self) -> int:
        return workspace(self._packed[-2], 1).shape[1]


def activation_codes(names: list[str]) -> np.ndarray:
    return np.array([ACTIVATIONS.index(name) for name in names])


def workspace(sizes: np.ndarray, n_events: int, dtype: type = np.float64) -> np.ndarray:
    """Every neuron's value, and its slope. A row of ones after each layer carries the biases."""
    return np.ones((2, sizes.sum() + len(sizes), n_events), dtype)


@kernel(inner=True, reorder=True)
def _tanh_fraction(x: Any) -> tuple[Any, Any]:
    """Numerator and denominator of tanh's [7/6] Padé approximant, which reaches 1 at 4.97."""
    x = _SATURATION if x > _SATURATION else x
    x = -_SATURATION if x < -_SATURATION else x
    u = x * x
    return x * (_P0 + u * (_P2 + u * (_P4 + u))), _P0 + u * (_Q2 + u * (_Q4 + u * _Q6))


@kernel(inner=True, reorder=True)
def activate(code: int, values: np.ndarray, slopes: np.ndarray) -> None:
    """Replace each value x by f(x), and give f′(x).

    Calls to exp would not vectorise. The double-angle formula squares the Padé approximant's
    error instead, so that the sigmoid, tanh and Gaussian are all good to 10⁻⁷.
    """
    for row in range(values.shape[0]):
        value, slope = values[row], slopes[row]
        if code == TANH:
            for i in range(len(value)):
                p, q = _tanh_fraction(_HALF * value[i])
                f = _TWO * p * q / (p * p + q * q)
                value[i], slope[i] = f, _ONE - f * f
        elif code == SIGMOID:  # ½ + ½ tanh(x/2)
            for i in range(len(value)):
                p, q = _tanh_fraction(_HALF * _HALF * value[i])
                f = _HALF + p * q / (p * p + q * q)
                value[i], slope[i] = f, f * (_ONE - f)
        elif code == RELU:
            for i in range(len(value)):
                slope[i] = _ONE if value[i] > _ZERO else _ZERO
                value[i] *= slope[i]
        elif code == RADIAL:
            for i in range(len(value)):
                x = value[i]
                p, q = _tanh_fraction(_HALF * (_HALF * x) * (_HALF * x))
                root = (q - p) / (q + p)
                value[i], slope[i] = root * root, -x * root * root


@kernel(inner=True, reorder=True)
def _narrow_product(matrix: np.ndarray, inputs: np.ndarray, sums: np.ndarray) -> None:
    """`matrix @ inputs`, whose last row is ones, for layers too small to repay BLAS's packing."""
    n_in, events = len(inputs) - 1, range(sums.shape[1])
    n_in_fours = n_in - n_in % 4
    for j in range(len(sums)):
        bias = matrix[j, n_in]
        for i in events:
            sums[j, i] = bias
        for k in range(0, n_in_fours, 4):
            a, b, c, d = matrix[j, k], matrix[j, k + 1], matrix[j, k + 2], matrix[j, k + 3]
            four = inputs[k : k + 4]
            for i in events:
                sums[j, i] += a * four[0, i] + b * four[1, i] + c * four[2, i] + d * four[3, i]
        for k in range(n_in_fours, n_in):
            a = matrix[j, k]
            for i in events:
                sums[j, i] += a * inputs[k, i]


@kernel(inner=True)
def forward(parameters: np.ndarray, sizes: np.ndarray, codes: np.ndarray, work: np.ndarray) -> int:
    """From the inputs in the first rows of `work`, fill the rest. Gives the first output's row."""
    values, slopes = work[0], work[1]
    row = start = 0
    for layer in range(len(codes)):
        n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
        matrix = parameters[start : start + n_out * n_in].reshape(n_out, n_in)
        row, start = row + n_in, start + n_out * n_in
        inputs, sums = values[row - n_in : row], values[row : row + n_out]
        if n_out * n_in <= _NARROW_LAYER:
            _narrow_product(matrix, inputs, sums)
        else:
            np.dot(matrix, inputs, sums)
        activate(codes[layer], sums, slopes[row : row + n_out])
    return row


@kernel
def _respond(
    X: np.ndarray,
    sources: np.ndarray,
    gains: np.ndarray,
    biases: np.ndarray,
    entry_code: int,
    parameters: np.ndarray,
    sizes: np.ndarray,
    codes: np.ndarray,
    work: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """Each neuron of the entry layer reads one variable, so that layer needs no product."""
    values, block = work[0], work.shape[2]
    for start in range(0, len(X), block):
        events, results = X[start : start + block], outputs[start : start + block]
        for neuron in range(len(sources)):
            variable, gain, bias = np.uint64(sources[neuron]), gains[neuron], biases[neuron]
            for i in range(len(events)):
                values[neuron, i] = gain * events[i, variable] + bias
        activate(entry_code, values[: len(sources)], work[1])
        last = values[forward(parameters, sizes, codes, work) :]
        for output in range(outputs.shape[1]):
            for i in range(len(events)):
                results[i, output] = last[output, i]
