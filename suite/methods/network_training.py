"""Minimising a network's loss, stochastically or by BFGS, and knowing when to stop."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from suite.methods.backpropagation import (
    Batches,
    Layout,
    descend,
    loss_of_a_constant,
    mean_loss,
    step_sizes,
)
from suite.methods.network import workspace

_MOST_SNAPSHOTS = 32
_LEAST_RELATIVE_GAIN = 3e-4
_OVERTRAINED_EPOCHS, _OVERTRAINED_RATIO = 4, 1.1
_UNLEARNT_RATIO, _UNLEARNT_PATIENCE = 0.97, 5
_BFGS_MEMORY = 30
_ROUND_STEPS, _ROUND_SHARE, _ROUND_SPEED = 1000, 0.2, 2.0


class Progress:
    """Follows a training epoch by epoch, and keeps the parameters of the best one.

    Without held-out events the last epoch counts as the best. An evenly spaced few of the others
    are kept for learning curves.
    """

    def __init__(self, start: np.ndarray, layout: Layout, held_out: Batches | None, patience: int):
        self._layout, self._held_out, self._patience = layout, held_out, patience
        if held_out is not None:
            self._work = workspace(layout.sizes, held_out.weights.shape[1], np.float32)
            self._unlearnt_loss = _UNLEARNT_RATIO * loss_of_a_constant(layout.loss, held_out)
        self.epoch = self.best_epoch = self._last_gain_epoch = 0
        self.best = start.copy()
        self.best_loss = self._last_gain_loss = self._last_loss = np.inf
        self._n_rises = 0
        self._snapshots: dict[int, np.ndarray] = {}
        self._stride = 1

    def should_stop(self, parameters: np.ndarray) -> bool:
        """Record an epoch's result, which must not be changed afterwards."""
        self.epoch += 1
        if self.epoch % self._stride == 0:
            self._snapshots[self.epoch] = parameters
        if len(self._snapshots) > _MOST_SNAPSHOTS:
            self._stride *= 2
            self._snapshots = {e: p for e, p in self._snapshots.items() if e % self._stride == 0}
        if self._held_out is None:
            self.best_epoch, self.best = self.epoch, parameters
            return False
        loss = mean_loss(parameters, self._layout, self._held_out, self._work)
        if loss < self.best_loss:
            self.best_epoch, self.best, self.best_loss = self.epoch, parameters, loss
        if loss < self._last_gain_loss * (1 - _LEAST_RELATIVE_GAIN):
            self._last_gain_epoch, self._last_gain_loss = self.epoch, loss
        self._n_rises = self._n_rises + 1 if loss > self._last_loss else 0
        self._last_loss = loss
        # Patience is for plateaus. A loss that climbs steadily and far will not come back.
        if self._n_rises >= _OVERTRAINED_EPOCHS and loss > _OVERTRAINED_RATIO * self.best_loss:
            return True
        # The longest plateau is the first, where no variable tells anything on its own.
        factor = _UNLEARNT_PATIENCE if self.is_unlearnt else 1
        return self.epoch - self._last_gain_epoch >= factor * self._patience

    @property
    def is_unlearnt(self) -> bool:
        """Whether the held-out events show it to be hardly better than a constant."""
        return self._held_out is not None and self.best_loss > self._unlearnt_loss

    def summed_loss(self, trained: Batches) -> float:
        """The best epoch's loss over all events, which fluctuates less than the held-out one."""
        work = workspace(self._layout.sizes, trained.weights.shape[1], np.float32)
        total = mean_loss(self.best, self._layout, trained, work) * trained.weights.size
        if self._held_out is not None:
            total += self.best_loss * self._held_out.weights.size
        return np.nan_to_num(total, nan=np.inf)

    def rewind(self, keep_held_out: bool = True) -> None:
        """Go back to the best epoch, for a training that goes on from there."""
        self._snapshots = self.stages()
        self.epoch = self._last_gain_epoch = self.best_epoch
        self._n_rises = 0
        if not keep_held_out:
            self._held_out = None

    def stages(self) -> dict[int, np.ndarray]:
        """The parameters by epoch, up to the best."""
        earlier = {e: p for e, p in self._snapshots.items() if e < self.best_epoch}
        return {**earlier, self.best_epoch: self.best}


@dataclass(frozen=True)
class Trainer:
    """Takes trainings further with one solver. `l2` is the penalty on weights, in events."""

    layout: Layout
    solver: str
    rate: float
    rng: np.random.Generator

    def run(
        self,
        progress: Progress,
        batches: Batches,
        l2: float,
        n_epochs: int,
        speeds: tuple[float, float] = (1.0, 1.0),
    ) -> None:
        """`speeds` multiply a stochastic solver's rate in the first epoch and in the last."""
        is_weight = [np.tile(np.arange(n + 1) < n, m) for n, m in pairwise(self.layout.sizes)]
        n_effective = 1 / np.square(batches.weights, dtype=float).sum()
        penalty = np.concatenate(is_weight) * np.float32(l2 / n_effective)
        problem = (progress, self.layout, batches, penalty, n_epochs)
        if self.solver == "bfgs":
            train_by_bfgs(*problem)
        else:
            rates = (self.rate * speeds[0], self.rate * speeds[1])
            train_stochastically(*problem, rates, self.solver == "adam", self.rng)

    def race(self, starts: list[Progress], batches: Batches, l2: float, n_epochs: int) -> Progress:
        """Train all starts briefly, then the best third of them again, until one is left.

        A small network has many local minima, and which one it is bound for shows early.
        """
        n_a_round = int(_ROUND_SHARE * n_epochs)
        if self.solver != "bfgs":
            n_a_round = min(n_a_round, -(-_ROUND_STEPS // len(batches.weights)))
        while len(starts) > 1 and 0 < n_a_round < n_epochs:
            for start in starts:
                self.run(start, batches, l2, n_a_round, (_ROUND_SPEED, _ROUND_SPEED))
                start.rewind()
            starts = sorted(starts, key=lambda start: start.summed_loss(batches))
            starts = starts[: max(1, len(starts) // 3)]
            n_epochs -= n_a_round
        return starts[0]


def train_stochastically(
    progress: Progress,
    layout: Layout,
    batches: Batches,
    penalty: np.ndarray,
    max_epochs: int,
    first_and_last_rate: tuple[float, float],
    adaptive: bool,
    rng: np.random.Generator,
) -> None:
    """Steps on small batches in random order.

    An epoch's result is the mean of the parameters over its steps. That cancels their jitter
    (Polyak averaging), so held-out events can judge it while the learning rate is still high.
    """
    n_batches, size = batches.weights.shape
    work = workspace(layout.sizes, size, np.float32)
    parameters = progress.best.copy()
    state = np.zeros((4, len(parameters)), np.float32)
    for epoch, rate in enumerate(np.linspace(*first_and_last_rate, max_epochs)):
        rates = step_sizes(rate, epoch * n_batches, n_batches, adaptive)
        order = rng.permutation(n_batches)
        state[3] = 0
        descend(parameters, layout, batches, work, order, rates, penalty, adaptive, state)
        if progress.should_stop(state[3] / n_batches):
            return


def train_by_bfgs(
    progress: Progress, layout: Layout, batches: Batches, penalty: np.ndarray, max_epochs: int
) -> None:
    """Quasi-Newton steps on all events at once, in the limited-memory form; each is an epoch."""
    from scipy.optimize import minimize

    work = workspace(layout.sizes, batches.weights.shape[1], np.float32)

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        gradient = penalty * parameters
        loss = 0.5 * gradient @ parameters
        loss += mean_loss(parameters.astype(np.float32), layout, batches, work, gradient)
        return loss, gradient

    def after_step(parameters: np.ndarray) -> None:
        if progress.should_stop(parameters.astype(np.float32)):
            raise StopIteration

    minimize(
        loss_and_gradient,
        progress.best.astype(np.float64),
        jac=True,
        method="L-BFGS-B",
        callback=after_step,
        options={"maxiter": max_epochs, "maxcor": _BFGS_MEMORY, "ftol": 0, "gtol": 1e-8},
    )
