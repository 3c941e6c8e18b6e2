"""A network's loss, its gradient by back-propagation, and one epoch of stochastic descent.

For all three losses, the derivative by an output neuron's sum is  weight × (response − target).
Going back through a layer multiplies it by the transposed weights and by the neurons' slopes.
Training is in single precision, which is twice as fast and far finer than the statistical noise.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, logsumexp

from suite.jit import kernel
from suite.methods.network import SIGMOID, Network, activate, forward

SQUARED_ERROR, BINARY_ENTROPY, SOFTMAX_ENTROPY = range(3)

_EVENTS_A_CHUNK = 16384
_MOMENTUM, _SQUARE_MEMORY, _ADAM_EPSILON = np.array([0.9, 0.999, 1e-7], np.float32)
_ONE = np.float32(1)
# Added to every gradient, so that a dead neuron's numbers never decay into slow denormals.
_NUDGE = np.float32(1e-12)


class Batches(NamedTuple):
    """Events as (batch, row, event) arrays. The last batch is filled with events of weight 0."""

    inputs: np.ndarray
    targets: np.ndarray
    weights: np.ndarray  # (batch, event), with a total of 1


class Layout(NamedTuple):
    """The neurons in each layer, inputs first; the layers' activation codes; the loss's code."""

    sizes: np.ndarray
    codes: np.ndarray
    loss: int


def make_batches(
    first_layers: Network,
    X: np.ndarray,
    targets: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    size: int,
) -> Batches:
    """Deal out `rows` once, so that every epoch reads memory in long runs."""
    dealt = np.resize(rows, (-(-len(rows) // size), size))
    inputs = np.empty((len(dealt), X.shape[1], size), np.float32)
    step = max(1, _EVENTS_A_CHUNK // size)
    for start in range(0, len(dealt), step):
        prepared = first_layers.apply(X.take(dealt[start : start + step].ravel(), axis=0))
        inputs[start : start + step] = prepared.reshape(-1, size, X.shape[1]).transpose(0, 2, 1)
    weights = weight[dealt]
    weights.ravel()[len(rows) :] = 0
    return Batches(
        inputs,
        targets[dealt].transpose(0, 2, 1).astype(np.float32, order="C"),
        (weights / weights.sum()).astype(np.float32),
    )


def mean_loss(
    parameters: np.ndarray,
    layout: Layout,
    batches: Batches,
    work: np.ndarray,
    gradient: np.ndarray | None = None,
) -> float:
    """The weighted mean loss. Its gradient is added to `gradient`, if that is given."""
    sums = np.empty_like(batches.targets)
    wanted = np.empty(0) if gradient is None else gradient
    _evaluate(parameters, layout, batches, work, sums, np.empty_like(parameters), wanted)
    if layout.loss == SQUARED_ERROR:
        losses = 0.5 * np.square(sums - batches.targets).sum(axis=1)
    elif layout.loss == BINARY_ENTROPY:
        softplus = np.maximum(sums, 0) + np.log(1 + np.exp(-np.abs(sums)))
        losses = (softplus - sums * batches.targets)[:, 0]
    else:
        losses = logsumexp(sums, axis=1) - (sums * batches.targets).sum(axis=1)
    return float((losses * batches.weights).sum(dtype=np.float64))


def loss_of_a_constant(loss: int, batches: Batches) -> float:
    """What a network scores that has learnt nothing but the targets' mean."""
    mean = np.einsum("bte,be->t", batches.targets, batches.weights, dtype=np.float64)
    if loss == SQUARED_ERROR:
        deviations = np.square(batches.targets - mean[:, None]).sum(axis=1)
        return 0.5 * float((deviations * batches.weights).sum())
    shares = np.append(mean, 1 - mean) if loss == BINARY_ENTROPY else mean
    return float(entr(shares.clip(0, 1)).sum())


@kernel(inner=True)
def _copy_rows(source: np.ndarray, destination: np.ndarray) -> None:
    for row in range(min(len(source), len(destination))):
        for i in range(source.shape[1]):
            destination[row, i] = source[row, i]


@kernel(inner=True)
def _softmax(sums: np.ndarray) -> None:
    for i in range(sums.shape[1]):
        largest, total = sums[0, i], 0.0
        for row in range(len(sums)):
            largest = max(largest, sums[row, i])
        for row in range(len(sums)):
            sums[row, i] = np.exp(sums[row, i] - largest)
            total += sums[row, i]
        for row in range(len(sums)):
            sums[row, i] /= total


@kernel(inner=True)
def _backward(
    parameters: np.ndarray,
    layout: Layout,
    targets: np.ndarray,
    weights: np.ndarray,
    work: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """After `forward`, the batch's gradient. Each layer's errors overwrite its values."""
    values, slopes, sizes = work[0], work[1], layout.sizes
    row, stop = len(values) - 1 - len(targets), len(parameters)
    errors = values[row : row + len(targets)]
    if layout.loss == SOFTMAX_ENTROPY:
        _softmax(errors)
    elif layout.loss == BINARY_ENTROPY:
        activate(np.int64(SIGMOID), errors, slopes[row:])
    for neuron in range(len(errors)):
        for i in range(len(weights)):
            errors[neuron, i] = weights[i] * (errors[neuron, i] - targets[neuron, i])
    for layer in range(len(sizes) - 2, -1, -1):
        n_in, n_out = sizes[layer] + 1, sizes[layer + 1]
        start = stop - n_out * n_in
        errors, below = values[row : row + n_out], values[row - n_in : row]
        np.dot(errors, below.T, gradient[start:stop].reshape(n_out, n_in))
        if layer > 0:
            np.dot(parameters[start:stop].reshape(n_out, n_in).T, errors, below)
            slope = slopes[row - n_in : row]
            for neuron in range(n_in - 1):
                for i in range(len(weights)):
                    below[neuron, i] *= slope[neuron, i]
            ones = below[n_in - 1]
            for i in range(len(weights)):
                ones[i] = 1
        row, stop = row - n_in, start


@kernel
def _evaluate(
    parameters: np.ndarray,
    layout: Layout,
    batches: Batches,
    work: np.ndarray,
    sums: np.ndarray,
    batch_gradient: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """The output neurons' sums; and, unless `gradient` is empty, the gradient over all batches."""
    inputs, targets, weights = batches
    for batch in range(len(inputs)):
        _copy_rows(inputs[batch], work[0])
        _copy_rows(work[0][forward(parameters, layout.sizes, layout.codes, work) :], sums[batch])
        if len(gradient):
            _backward(parameters, layout, targets[batch], weights[batch], work, batch_gradient)
            for p in range(len(gradient)):
                gradient[p] += batch_gradient[p]


@kernel
def descend(
    parameters: np.ndarray,
    layout: Layout,
    batches: Batches,
    work: np.ndarray,
    order: np.ndarray,
    rates: np.ndarray,
    penalty: np.ndarray,
    adaptive: bool,
    state: np.ndarray,
) -> None:
    """One step with momentum for each batch in `order`, at the corresponding one of `rates`.

    If `adaptive`, each parameter's step is divided by its gradient's running RMS: that is Adam.
    The rows of `state` are the gradient, its running mean and mean square, and the sum of the
    parameters after each step.
    """
    inputs, targets, weights = batches
    gradient, mean, square, total = state[0], state[1], state[2], state[3]
    n_batches = np.float32(len(inputs))
    for step in range(len(order)):
        batch, rate = order[step], rates[step]
        _copy_rows(inputs[batch], work[0])
        forward(parameters, layout.sizes, layout.codes, work)
        _backward(parameters, layout, targets[batch], weights[batch], work, gradient)
        for p in range(len(parameters)):
            g = n_batches * gradient[p] + penalty[p] * parameters[p] + _NUDGE
            mean[p] += (_ONE - _MOMENTUM) * (g - mean[p])
            square[p] += (_ONE - _SQUARE_MEMORY) * (g * g - square[p])
        for p in range(len(parameters)):
            scale = np.sqrt(square[p]) + _ADAM_EPSILON if adaptive else _ONE
            parameters[p] -= rate * mean[p] / scale
            total[p] += parameters[p]


def step_sizes(rate: float, steps_taken: int, n_steps: int, adaptive: bool) -> np.ndarray:
    """The next `rates` for `descend`, with Adam's correction for averages that start at zero."""
    step = np.arange(steps_taken + 1, steps_taken + n_steps + 1, dtype=np.float32)
    if not adaptive:
        return np.full_like(step, rate)
    return np.float32(rate) * np.sqrt(1 - _SQUARE_MEMORY**step) / (1 - _MOMENTUM**step)
