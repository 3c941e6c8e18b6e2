"""The multilayer perceptron."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np

from suite.errors import DataError
from suite.methods.backpropagation import (
    BINARY_ENTROPY,
    SOFTMAX_ENTROPY,
    SQUARED_ERROR,
    Layout,
    make_batches,
)
from suite.methods.base import Method, TaskOption, task_option
from suite.methods.blocks import serial_blas
from suite.methods.network import Network, activation_codes
from suite.methods.network_inputs import input_layers
from suite.methods.network_training import Progress, train_by_bfgs, train_stochastically
from suite.methods.options import option
from suite.sample import Task

_LAYER = re.compile(r"(?P<count>\d{1,9})|[Nn](?P<change>[+-]\d{1,9})?")
_MOST_PARAMETERS = 50_000_000
_LARGE_BATCH = 256
_LEAST_HELD_OUT = 20
_PATIENCE_STEPS, _LEAST_PATIENCE, _BFGS_PATIENCE = 2500, 4, 80
_FINAL_SLOWING = 0.3
# A squared error is the smaller loss for the same misfit, and so needs the smaller penalty.
_USUAL_L2 = {BINARY_ENTROPY: 1.3, SOFTMAX_ENTROPY: 1.3, SQUARED_ERROR: 0.03}


class MLP(Method):
    """Layers of neurons, each a smooth function of a weighted sum of the layer before:

        aₗ = f(Wₗ aₗ₋₁ + bₗ),    a₀ = the event's variables.

    Training minimises  Σ w·loss / Σw + ½·l2·ΣW² / n,  for n = (Σw)²/Σw² effective events, with the
    gradient from back-propagation (Rumelhart, Hinton and Williams, 1986). Either loss is least
    when the output is the signal's share of the weight at that point, so the score runs from 0 to
    1, as TMVA's does; with the squared error the output is linear and can overshoot.

    Enough neurons can follow any boundary, and so also the sample's noise: training stops once
    the loss on held-out events no longer falls. The minimum is a local one and depends on the seed.
    """

    task: TaskOption = task_option()
    hidden_layers: str | int | Sequence[int | str] = option(
        "N+5", 'The neurons in each hidden layer, as "N+1,N" (N variables) or as a list.'
    )
    activation: Literal["tanh", "sigmoid", "relu", "linear", "radial"] = option(
        "tanh", "The hidden neurons' function."
    )
    solver: Literal["adam", "sgd", "bfgs"] = option(
        "adam", "Stochastic descent (Adam, or plain with momentum), or BFGS on all events at once."
    )
    loss: Literal["cross-entropy", "squared-error"] = option(
        "cross-entropy", "For classification. Regression always takes the squared error."
    )
    max_epochs: int = option(600, "The most passes over the events, or BFGS steps.", ge=1)
    batch_size: int | None = option(
        None, "Events a stochastic step; by default 8 to 256, by the sample's size.", ge=1
    )
    learning_rate: float | None = option(
        None, "The stochastic step size; by default smaller for wider layers.", gt=0, le=100
    )
    l2: float | None = option(
        None, "The penalty on squared weights, in events; by default by the loss.", ge=0, le=1e12
    )
    validation_fraction: float = option(
        0.15, "The share of events held out to stop the training; 0 runs every epoch.", ge=0, lt=1
    )
    patience: int | None = option(
        None, "Epochs without gain before it stops; by default fewer for larger samples.", ge=1
    )
    compress_tails: bool = option(
        True, "If a variable has a long tail, start with a fixed layer that takes its logarithm."
    )

    tasks: ClassVar[tuple[Task, ...]] = ("binary", "multiclass", "regression")
    warm_up_options: ClassVar[Mapping[str, Any]] = {"max_epochs": 1}
    late_imports: ClassVar[tuple[str, ...]] = ("scipy.optimize",)
    stage_name: ClassVar[str | None] = "epochs"

    @property
    def neutral_score(self) -> float:
        return 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        for layer in self._layer_texts():
            match = _LAYER.fullmatch(layer)
            if match is None or int(match["count"] or 1) == 0:
                advice = 'Write positive numbers or N, N+k, N-k, as in "N+1,N".'
                return [("hidden_layers", f"{layer!r} is not a number of neurons. {advice}")]
        return []

    def _layer_texts(self) -> list[str]:
        layers = self.hidden_layers
        is_one = isinstance(layers, str | int | np.integer)
        text = ",".join(map(str, [layers] if is_one else layers))  # type: ignore[arg-type]
        # Spaces go only around signs and commas, so that "10 5" is not read as 105.
        return re.sub(r"\s*([,+-])\s*", r"\1", text.strip()).split(",") if text.strip() else []

    def _layer_sizes(self, n_variables: int, n_outputs: int) -> np.ndarray:
        hidden = [
            max(1, int(match["count"] or n_variables + int(match["change"] or 0)))
            for match in filter(None, map(_LAYER.fullmatch, self._layer_texts()))
        ]
        sizes = np.array([n_variables, *hidden, n_outputs])
        if (n_parameters := sizes[1:] @ (sizes[:-1] + 1.0)) > _MOST_PARAMETERS:
            raise DataError(
                f"These hidden_layers have {n_parameters:,.0f} weights; the limit is "
                f"{_MOST_PARAMETERS:,}. Choose fewer neurons."
            )
        return sizes

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        targets, loss = self._targets(y, weight)
        self.layer_sizes_ = sizes = self._layer_sizes(X.shape[1], targets.shape[1])
        activations: list[str] = [*[self.activation] * (len(sizes) - 2), "linear"]
        layout = Layout(sizes, activation_codes(activations), loss)
        if self.task_ == "multiclass":
            activations[-1] = "softmax"
        elif loss == BINARY_ENTROPY:
            activations[-1] = "sigmoid"
        self.activations_ = activations

        with serial_blas():
            shuffled = rng.permutation(len(X))
            # A quantity with a long tail of its own may well follow a variable's.
            compresses = self.compress_tails and len(sizes) > 2 and np.abs(targets).max() < 6
            self.input_layers_ = input_layers(X, shuffled, self.activation if compresses else None)
            progress = self._train(X, targets, weight, self._hold_out(y, shuffled), layout, rng)
            if progress.best_epoch == 0 < progress.epoch or not np.isfinite(progress.best).all():
                raise DataError("The network's training diverged. Lower its learning_rate.")
            self.network_ = self._network(progress.best)
        stages = progress.stages()
        self.stage_epochs_, self.stage_parameters_ = list(stages), np.array(list(stages.values()))
        self.notes_ = []
        if len(self.input_layers_.weights) > 1:
            self.notes_.append("A fixed first layer compresses the variables' long tails.")
        if progress.best_epoch < self.max_epochs:
            self.notes_.append(f"Training stopped early, at epoch {progress.best_epoch}.")

    def _targets(self, y: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, int]:
        """What the output neurons should give, and the code of the loss."""
        self.target_mean_, self.target_width_ = 0.0, 1.0
        if self.regresses:
            self.target_mean_ = float(np.average(y, weights=weight))
            centred = y - self.target_mean_
            self.target_width_ = float(np.sqrt(np.average(centred**2, weights=weight)))
            return centred[:, None] / (self.target_width_ or 1.0), SQUARED_ERROR
        if self.task_ == "binary":
            targets, entropy = y[:, None], BINARY_ENTROPY
        else:
            targets, entropy = y[:, None] == np.arange(len(self.classes_)), SOFTMAX_ENTROPY
        return targets, entropy if self.loss == "cross-entropy" else SQUARED_ERROR

    def _hold_out(self, y: np.ndarray, shuffled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rows to train on, and rows to stop by: the same share of each class, unless too few."""
        held = np.zeros(len(y), bool)
        group = np.zeros(len(y), int) if self.regresses else y[shuffled]
        for label in range(group.max() + 1):
            members = np.flatnonzero(group == label)
            held[members[: int(self.validation_fraction * len(members))]] = True
        lacks_a_class = not self.regresses and np.count_nonzero(np.bincount(group[held])) < 2
        if lacks_a_class or np.count_nonzero(held) < _LEAST_HELD_OUT:
            held[:] = False
        return shuffled[~held], shuffled[held]

    def _train(
        self,
        X: np.ndarray,
        targets: np.ndarray,
        weight: np.ndarray,
        rows: tuple[np.ndarray, np.ndarray],
        layout: Layout,
        rng: np.random.Generator,
    ) -> Progress:
        """Find the best epoch; then go on from it briefly and slowly, with the held-out events."""
        trained, held = rows
        events = (self.input_layers_, X, targets, weight)
        start, is_weight = _starting_parameters(layout.sizes, self.activation, rng)
        size, patience = _LARGE_BATCH, _BFGS_PATIENCE
        if self.solver != "bfgs":
            size = self.batch_size or min(_LARGE_BATCH, 8 * (1 + len(trained) // 320))
            size = min(size, len(trained))
            patience = max(_LEAST_PATIENCE, _PATIENCE_STEPS * size // len(trained))
        patience = self.patience or patience
        l2 = _USUAL_L2[layout.loss] if self.l2 is None else self.l2
        held_out = make_batches(*events, held, _LARGE_BATCH) if len(held) else None
        progress = Progress(start, layout, held_out, patience)

        def run(rows: np.ndarray, n_epochs: int, slowing: float) -> None:
            n_effective = weight[rows].sum() ** 2 / np.square(weight[rows]).sum()
            penalty = is_weight * np.float32(l2 / n_effective)
            problem = (progress, layout, make_batches(*events, rows, size), penalty, n_epochs)
            if self.solver == "bfgs":
                return train_by_bfgs(*problem)
            adaptive = self.solver == "adam"
            usual_rate = (0.03 if adaptive else 0.3) * min(1, 12 / layout.sizes.max())
            rate = self.learning_rate or usual_rate
            rates = (rate * slowing, rate * slowing * slowing)
            return train_stochastically(*problem, rates, adaptive, rng)

        run(trained, self.max_epochs, 1.0)
        best = progress.best_epoch
        plateau = progress.epoch - best  # short if the network overtrains quickly
        n_more = min(max(best, plateau) // 2, patience, self.max_epochs - best)
        if len(held) and best > 0 and n_more > 0:
            progress.resume_without_held_out()
            run(np.concatenate(rows), n_more, _FINAL_SLOWING)
        return progress

    def _network(self, parameters: np.ndarray) -> Network:
        """The whole stack, from raw variables to the score or to the quantity in its own units."""
        trained = Network.unpack(parameters, self.layer_sizes_, self.activations_)
        if self.regresses:
            width, mean = np.array([[self.target_width_]]), np.array([self.target_mean_])
            trained = trained.then(Network([width], [mean], ["linear"]))
        return self.input_layers_.then(trained)

    def _score(self, network: Network, X: np.ndarray) -> np.ndarray:
        outputs = network.apply(X, self.n_jobs)
        return outputs if outputs.shape[1] > 1 else outputs[:, 0]

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return self._score(self.network_, X)

    def staged_score(self, X: np.ndarray, most: int) -> Iterator[tuple[int, np.ndarray]]:
        last = len(self.stage_epochs_) - 1
        for stage in np.unique(np.linspace(last, 0, most).round().astype(int)):
            network = self._network(self.stage_parameters_[stage])
            yield self.stage_epochs_[stage], self._score(network, X)


def _starting_parameters(
    sizes: np.ndarray, activation: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random parameters that start each neuron on its slope; and which of them are not biases."""
    gain = {"sigmoid": 2.0, "relu": 1.4}.get(activation, 1.0)
    widths, is_weight = [], []
    for layer, (n_in, n_out) in enumerate(pairwise(sizes)):
        is_output = layer == len(sizes) - 2
        row = np.append(np.full(n_in, gain / np.sqrt(n_in)), 0.3)
        widths.append(np.tile(row * (0.1 if is_output else 1), n_out))
        is_weight.append(np.tile(np.arange(n_in + 1) < n_in, n_out))
    return rng.normal(0, np.concatenate(widths)).astype(np.float32), np.concatenate(is_weight)
