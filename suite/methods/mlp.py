"""The multilayer perceptron."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar, Literal

import numpy as np

from suite.errors import DataError
from suite.methods.backpropagation import (
    BINARY_ENTROPY,
    SOFTMAX_ENTROPY,
    SQUARED_ERROR,
    Batches,
    Layout,
    make_batches,
)
from suite.methods.base import Method, TaskOption, task_option
from suite.methods.blocks import serial_blas
from suite.methods.network import Network, activation_codes
from suite.methods.network_inputs import input_layers
from suite.methods.network_training import Progress, Trainer
from suite.methods.options import option
from suite.sample import Task

_LAYER = re.compile(r"(?P<count>\d{1,9})|[Nn](?P<change>[+-]\d{1,9})?")
_MOST_PARAMETERS = 50_000_000
_LARGE_BATCH = 256
_LEAST_HELD_OUT = 20
_FULL_RATE_EVENTS = 20_000
_PATIENCE_STEPS, _LEAST_PATIENCE, _BFGS_PATIENCE = 4000, 30, 50
_FINAL_SPEEDS, _FINAL_SHARE = (0.3, 0.09), 8
# Poor local minima trouble small networks; a large one has neurons to spare.
_MOST_STARTS, _MOST_BFGS_STARTS, _RESCUE_STARTS, _RACED_PARAMETERS = 20, 12, 3, 2500
# A squared error is the smaller loss for the same misfit, and so needs the smaller penalty.
_USUAL_L2 = {BINARY_ENTROPY: 3.0, SOFTMAX_ENTROPY: 1.3, SQUARED_ERROR: 0.06}
_LOOSE_L2 = {BINARY_ENTROPY: 0.013, SOFTMAX_ENTROPY: 0.013, SQUARED_ERROR: 0.0006}


class MLP(Method):
    """Layers of neurons, each a smooth function of a weighted sum of the layer before:

        aₗ = f(Wₗ aₗ₋₁ + bₗ),    a₀ = the event's variables.

    Training minimises  Σ w·loss / Σw + ½·l2·ΣW² / n,  for n = (Σw)²/Σw² effective events, with the
    gradient from back-propagation (Rumelhart, Hinton and Williams, 1986). Either loss is least
    when the output is the signal's share of the weight at that point, so the score runs from 0 to
    1, as TMVA's does; with the squared error the output is linear and can overshoot.

    Enough neurons can follow any boundary, and so also the sample's noise: training stops once
    the loss on held-out events no longer falls. The minimum is a local one, so several random
    starts are raced, most of them with a weak penalty; those win only by a clear margin.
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
        None,
        "The stochastic step size; by default less for wide layers or many events.",
        gt=0,
        le=100,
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
    n_starts: int | None = option(
        None, "Random starts that are raced; by default fewer for larger networks.", ge=1, le=1000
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
        if (n_parameters := _n_parameters(sizes)) > _MOST_PARAMETERS:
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
        usual_rate = (0.3 if self.solver == "sgd" else 0.03) * min(1, 12 / layout.sizes.max())
        size = self.batch_size or min(_LARGE_BATCH, 8 * (1 + len(trained) // 320))
        size = min(size, len(trained))
        # A large sample can fix the weights more finely, if the steps jitter less.
        usual_rate *= min(1, np.sqrt(_FULL_RATE_EVENTS / len(trained)))
        patience = max(_LEAST_PATIENCE, _PATIENCE_STEPS * size // len(trained))
        patience = self.patience or (_BFGS_PATIENCE if self.solver == "bfgs" else patience)
        trainer = Trainer(layout, self.solver, self.learning_rate or usual_rate, rng)
        batches = make_batches(*events, trained, size)
        held_out = make_batches(*events, held, _LARGE_BATCH) if len(held) else None

        def fresh_start() -> Progress:
            parameters = _starting_parameters(layout.sizes, self.activation, rng)
            return Progress(parameters, layout, held_out, patience)

        progress, l2 = self._best_training(trainer, batches, fresh_start, len(held))
        best = progress.best_epoch
        plateau = progress.epoch - best  # short if the network overtrains quickly
        n_more = min(max(best, plateau) // 2, patience, self.max_epochs - best)
        if len(held) and best > 0 and n_more > 0:
            progress.rewind(keep_held_out=False)
            batches = make_batches(*events, np.concatenate(rows), size)
            trainer.run(progress, batches, l2, n_more, _FINAL_SPEEDS)
        return progress

    def _best_training(
        self, trainer: Trainer, batches: Batches, fresh_start: Callable[[], Progress], n_held: int
    ) -> tuple[Progress, float]:
        """The winner among the random starts, and the penalty that it was trained with."""
        n_epochs = self.max_epochs - (self.max_epochs // _FINAL_SHARE if n_held else 0)

        def attempt(l2: float, n_starts: int, racer: Trainer) -> Progress:
            starts = [fresh_start() for _ in range(n_starts)]
            winner = racer.race(starts, batches, l2, self.max_epochs)
            trainer.run(winner, batches, l2, max(1, n_epochs - winner.epoch))
            return winner

        most = _MOST_BFGS_STARTS if self.solver == "bfgs" else _MOST_STARTS
        n_usual = int(np.clip(_RACED_PARAMETERS // _n_parameters(trainer.layout.sizes), 1, most))
        n_starts = self.n_starts or n_usual
        l2 = _USUAL_L2[trainer.layout.loss] if self.l2 is None else self.l2
        if self.l2 is not None or not n_held:
            return attempt(l2, n_starts, trainer), l2

        # The usual penalty suits a smooth boundary. It bars the large weights of a sharp one, and
        # where no variable tells anything alone it holds all weights at 0.
        n_loose = n_starts * 3 // 4
        firm = attempt(l2, n_starts - n_loose, trainer)
        if not n_loose and not firm.is_unlearnt:
            return firm, l2
        # Noisy steps find such minima, where BFGS goes straight to the nearest.
        racer = replace(trainer, solver=self.solver.replace("bfgs", "adam"))
        loose_l2 = _LOOSE_L2[trainer.layout.loss]
        loose = attempt(loose_l2, n_loose or min(_RESCUE_STARTS, n_usual), racer)
        is_clearly_better = loose.best_loss < (1 - 1 / np.sqrt(n_held)) * firm.best_loss
        if not is_clearly_better:
            return firm, l2
        if self.solver != "bfgs" and n_loose:  # a sharp boundary has the most local minima
            again = attempt(loose_l2, n_starts // 2, racer)
            loose = min(loose, again, key=lambda each: each.summed_loss(batches))
        return loose, loose_l2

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


def _n_parameters(sizes: np.ndarray) -> float:
    return float(sizes[1:] @ (sizes[:-1] + 1.0))


def _starting_parameters(
    sizes: np.ndarray, activation: str, rng: np.random.Generator
) -> np.ndarray:
    """Random parameters that start each neuron on its slope."""
    gain = {"sigmoid": 2.0, "relu": 1.4}.get(activation, 1.0)
    widths = []
    for layer, (n_in, n_out) in enumerate(pairwise(sizes)):
        is_output = layer == len(sizes) - 2
        row = np.append(np.full(n_in, gain / np.sqrt(n_in)), 0.3)
        widths.append(np.tile(row * (0.1 if is_output else 1), n_out))
    return rng.normal(0, np.concatenate(widths)).astype(np.float32)
