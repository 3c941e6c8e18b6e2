"""Minimising a network's loss, stochastically or by BFGS, and knowing when to stop."""

import numpy as np

from suite.methods.backpropagation import Batches, Layout, descend, mean_loss, step_sizes
from suite.methods.network import workspace

_MOST_SNAPSHOTS = 32
_LEAST_RELATIVE_GAIN = 3e-4
_OVERTRAINED_EPOCHS, _OVERTRAINED_RATIO = 4, 1.1
_BFGS_MEMORY = 30


class Progress:
    """Follows a training epoch by epoch, and keeps the parameters of the best one.

    Without held-out events the last epoch counts as the best. An evenly spaced few of the others
    are kept for learning curves.
    """

    def __init__(self, start: np.ndarray, layout: Layout, held_out: Batches | None, patience: int):
        self._layout, self._held_out, self._patience = layout, held_out, patience
        if held_out is not None:
            self._work = workspace(layout.sizes, held_out.weights.shape[1], np.float32)
        self.epoch = self.best_epoch = self._last_gain_epoch = 0
        self.best = start.copy()
        self._best_loss = self._last_gain_loss = self._last_loss = np.inf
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
        if loss < self._best_loss:
            self.best_epoch, self.best, self._best_loss = self.epoch, parameters, loss
        if loss < self._last_gain_loss * (1 - _LEAST_RELATIVE_GAIN):
            self._last_gain_epoch, self._last_gain_loss = self.epoch, loss
        self._n_rises = self._n_rises + 1 if loss > self._last_loss else 0
        self._last_loss = loss
        # Patience is for plateaus. A loss that climbs steadily and far will not come back.
        if self._n_rises >= _OVERTRAINED_EPOCHS and loss > _OVERTRAINED_RATIO * self._best_loss:
            return True
        return self.epoch - self._last_gain_epoch >= self._patience

    def resume_without_held_out(self) -> None:
        """Go back to the best epoch, for a training that goes on from there with all events."""
        self._snapshots, self.epoch, self._held_out = self.stages(), self.best_epoch, None

    def stages(self) -> dict[int, np.ndarray]:
        """The parameters by epoch, up to the best."""
        earlier = {e: p for e, p in self._snapshots.items() if e < self.best_epoch}
        return {**earlier, self.best_epoch: self.best}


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
