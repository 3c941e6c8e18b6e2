"""Synthetic stand-ins for the six data sets of the 2017 boosting study (Fierro and others).

Each has its original's number of variables, kinds of column, task and class shares, which decide
what boosting costs. None holds a real event, so their AUC says nothing about the real problem.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from suite.datasets.generators.base import MOST_EVENTS, Generator
from suite.datasets.generators.toys import MOST_VALUES, Toy
from suite.sample import Dataset, Finding, Sample

_BLOCK_VALUES = 2**19
_PILOT_EVENTS = 4000
# The distribution is the same for every `seed`, which chooses only the events.
_STRUCTURE_SEED = 2017


def _labelled(sample: Sample, original: str) -> Dataset:
    text = f"These events are synthetic: a stand-in with the shape of the {original} data set."
    return Dataset(sample, findings=(Finding("note", text),))


@dataclass(frozen=True)
class Interactions:
    """A hidden function that takes deep trees to follow: Σ a g₁ + b g₁g₂ + c g₁g₂g₃ + ...

    The sum is over chains of soft cuts g = tanh((x − cut) / width), each on one variable. The
    arrays of the cuts have the shape (depth, chains).
    """

    variable: np.ndarray
    cut: np.ndarray
    width: np.ndarray
    coefficients: np.ndarray

    @staticmethod
    def random(pilot: np.ndarray, chains: int, depth: int, outputs: int) -> "Interactions":
        """Cuts fall inside the `pilot` events' range, and each output has unit spread on them."""
        rng = np.random.default_rng(_STRUCTURE_SEED)
        variable = rng.integers(len(pilot), size=(depth, chains))
        ordered = np.sort(pilot[variable])
        rank = rng.integers(len(pilot.T) // 5, 4 * len(pilot.T) // 5, (depth, chains, 1))
        width = 0.25 * ordered.std(axis=2, keepdims=True)
        # Just above a value, so that a cut on counts or on a sparse variable divides its events.
        cut = np.take_along_axis(ordered, rank, axis=2) + width
        # A few strong chains show in a small sample; the many weak ones reward a large sample.
        strength = np.tile(np.arange(1, chains + 1) ** -0.8, depth)
        coefficients = rng.choice([-1, 1], (outputs, depth * chains)) * strength
        unscaled = Interactions(variable, cut, width, coefficients)
        return replace(unscaled, coefficients=coefficients / unscaled(pilot).std(axis=1)[:, None])

    def __call__(self, columns: np.ndarray) -> np.ndarray:
        """From one row for each variable to one row for each output."""
        products = np.tanh((columns[self.variable] - self.cut) / self.width)
        for level in range(1, len(products)):
            products[level] *= products[level - 1]
        return self.coefficients.astype(np.float32) @ products.reshape(-1, columns.shape[1])


class StandIn(Generator):
    """A subclass draws the variables. The class then follows p(class|x) = softmax(f(x)), with f
    the hidden `Interactions`, so the likelihood ratio is known."""

    dimensions: int
    task: Literal["classification", "regression"] = Field(
        "classification", description="With regression, the target is f(x) plus unit noise."
    )

    original: ClassVar[str]
    shares: ClassVar[dict[str, float]]
    chains: ClassVar[int] = 24
    depth: ClassVar[int] = 4
    spread: ClassVar[float]

    @model_validator(mode="after")
    def _within_limit(self) -> Self:
        if self.events * self.dimensions > MOST_VALUES:
            raise ValueError(f"`events` × `dimensions` is above {MOST_VALUES:,}. Lower one.")
        return self

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """float32, one row for each variable."""
        raise NotImplementedError

    def correlated_normals(self, rng: np.random.Generator, n: int, factors: int) -> np.ndarray:
        """Unit Gaussians; variables that are `factors` apart have a correlation of 0.36."""
        normals = rng.standard_normal((self.dimensions, n), dtype=np.float32)
        shared = rng.standard_normal((factors, n), dtype=np.float32)
        return 0.8 * normals + 0.6 * shared[np.arange(self.dimensions) % factors]

    def in_turn(self, numbers: tuple[float, ...]) -> np.ndarray:
        """A column with one of `numbers` for each variable, starting again when they run out."""
        return np.resize(np.array(numbers, dtype=np.float32), (self.dimensions, 1))

    def _truth(self) -> tuple[Interactions, np.ndarray]:
        """The hidden function, and the offsets that give the classes their shares."""
        pilot = self.draw(np.random.default_rng(_STRUCTURE_SEED), _PILOT_EVENTS)
        hidden = Interactions.random(pilot, self.chains, self.depth, len(self.shares) - 1)
        logits = self._logits(hidden, pilot)
        offsets = -logits.mean(axis=1, keepdims=True)
        for _ in range(50):
            found = _softmax(logits + offsets).mean(axis=1)
            offsets[:, 0] += np.log(np.array([*self.shares.values()]) / found)
        return hidden, offsets

    def _logits(self, hidden: Interactions, columns: np.ndarray) -> np.ndarray:
        return np.vstack([np.zeros(columns.shape[1]), self.spread * hidden(columns)])

    def load(self) -> Dataset:
        hidden, offsets = self._truth()
        rng, regressed = np.random.default_rng(self.seed), self.task == "regression"
        features = np.empty((self.events, self.dimensions), dtype=np.float32)
        target = np.empty(self.events, dtype=np.float64 if regressed else np.int32)
        log_odds, signal_share = np.empty(self.events), 0.0
        step = max(1, _BLOCK_VALUES // max(self.dimensions, self.chains * self.depth))
        for start in range(0, self.events, step):
            block = slice(start, start + step)
            columns = self.draw(rng, len(target[block]))
            logits = self._logits(hidden, columns) + offsets
            features[block], log_odds[block] = columns.T, logits[1] - logits[0]
            if regressed:
                target[block] = rng.normal(log_odds[block])
            else:
                below = np.cumsum(_softmax(logits)[:-1], axis=0)
                target[block] = (rng.random(columns.shape[1]) > below).sum(axis=0)
                signal_share += (1 - below[0]).sum() / self.events
        sample = plain_sample(features, target, () if regressed else tuple(self.shares))
        if sample.task == "binary":  # Bayes's theorem takes the odds to the likelihood ratio
            log_odds -= np.log(signal_share / (1 - signal_share))
            sample = replace(sample, true_log_ratio=log_odds)
        return _labelled(sample, self.original)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)


def plain_sample(features: np.ndarray, target: np.ndarray, classes: tuple[str, ...]) -> Sample:
    """Unweighted events with one process for each class. Without `classes`, a regression."""
    return Sample(
        features=features,
        names=tuple(f"x{i + 1}" for i in range(features.shape[1])),
        target=target,
        weight=np.ones(len(target)),
        event_id=np.arange(len(target), dtype=np.int64),
        process=target.astype(np.int16) if classes else np.zeros(len(target), dtype=np.int16),
        process_names=classes or ("all",),
        task="multiclass" if len(classes) > 2 else "binary" if classes else "regression",
        class_names=classes,
    )


def _events(default: int) -> int:
    return Field(default, ge=1, le=MOST_EVENTS, description="How many events to make.")


def _dimensions(default: int, least: int = 1) -> int:
    return Field(default, ge=least, le=10_000, description="The number of variables.")


class Football(StandIn):
    """Match results in three classes, from counts, flags, player ratings and bookmakers' odds."""

    events: int = _events(19_673)
    dimensions: int = _dimensions(46)
    original, chains, depth, spread = "Football", 16, 3, 1.8
    shares: ClassVar = {"win": 0.46, "draw": 0.25, "defeat": 0.29}

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        x = self.correlated_normals(rng, n, factors=5)
        x[0::4] = np.rint(np.clip(68 + 6 * x[0::4], 40, 94))
        x[1::4] = np.rint(np.clip(4 + 2 * x[1::4], 0, 10))
        x[2::4] = x[2::4] > 1.1
        x[3::4] = np.round(1 + np.exp(0.5 * x[3::4]), 2)
        return x


class BrainSignals(StandIn):
    """Electrode voltages: 8 channels at many instants, dense, continuous and correlated."""

    events: int = _events(20_497)
    dimensions: int = _dimensions(2048)
    original, chains, depth, spread = "BCI", 16, 3, 2.5
    shares: ClassVar = {"background": 0.9, "signal": 0.1}

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        gain = rng.lognormal(2, 0.3, n).astype(np.float32)  # gives every variable heavy tails
        return self.correlated_normals(rng, n, factors=8) * gain


class Planet(StandIn):
    """One label of satellite images, from a network's activations: non-negative and often zero."""

    events: int = _events(40_479)
    dimensions: int = _dimensions(2048)
    original, depth, spread = "Planet", 6, 4.0
    shares: ClassVar = {"background": 0.7, "signal": 0.3}

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        threshold = self.in_turn((-1, -0.5, 0, 0.3, 0.7))
        return np.square(np.maximum(self.correlated_normals(rng, n, factors=32) - threshold, 0))


class Higgs(StandIn):
    """Collisions: momenta and masses with long tails, angles, and b-tags of three values."""

    events: int = _events(11_000_000)
    dimensions: int = _dimensions(28)
    original, chains, depth, spread = "HIGGS", 48, 5, 1.9
    shares: ClassVar = {"background": 0.47, "signal": 0.53}

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        x = self.correlated_normals(rng, n, factors=4)
        for momenta in (x[0::7], x[4::7], x[5::7], x[6::7]):
            np.exp(0.5 * momenta, out=momenta)
        x[2::7] = np.pi * (2 * rng.random(x[2::7].shape, dtype=np.float32) - 1)
        x[3::7] = (x[3::7] > 0.1) * np.float32(1.1) + (x[3::7] > 0.4) * np.float32(1.1)
        return x


class Airline(StandIn):
    """Flight delays, from integers alone: dates, times, and the codes of carriers and airports."""

    events: int = _events(115_069_017)
    dimensions: int = _dimensions(13)
    original, chains, depth, spread = "Airline", 32, 8, 2.0
    shares: ClassVar = {"background": 0.52, "signal": 0.48}

    # For each column, its number of values, and the power that crowds events into the low ones:
    # year, month, day, weekday, two times, carrier, flight, duration, two airports, distance, and
    # whether the flight was diverted.
    _VALUES: ClassVar = (22, 12, 31, 7, 1440, 1440, 29, 8000, 600, 350, 350, 3000, 2)
    _CROWDING: ClassVar = (1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 3, 30)

    def draw(self, rng: np.random.Generator, n: int) -> np.ndarray:
        values, crowding = self.in_turn(self._VALUES), self.in_turn(self._CROWDING)
        return np.floor(values * rng.random((self.dimensions, n), dtype=np.float32) ** crowding)


class Fraud(Toy):
    """Card payments, 0.17% of them frauds: heavy-tailed components, then a time and an amount.

    Each component follows Student's t. A fraud is of one of several kinds, and each kind shifts
    three components, so no single cut finds it.
    """

    events: int = _events(284_807)
    dimensions: int = _dimensions(30, least=3)
    signal_fraction: float = Field(492 / 284_807, gt=0, lt=1, description="The share of frauds.")

    _KINDS: ClassVar = 6
    _DEGREES: ClassVar = 4

    def _shifts(self) -> np.ndarray:
        rng = np.random.default_rng(_STRUCTURE_SEED)
        shifts = np.zeros((self._KINDS, self.dimensions - 2))
        usual = min(8, self.dimensions - 2)
        for shift in shifts:
            moved = rng.permutation(usual)[:3]
            shift[moved] = rng.uniform(1.2, 4.5, len(moved)) * (-1) ** moved
        return shifts

    def draw(self, rng: np.random.Generator, is_signal: np.ndarray) -> np.ndarray:
        n = len(is_signal)
        components = rng.standard_t(self._DEGREES, (n, self.dimensions - 2))
        components[is_signal] += self._shifts()[rng.integers(self._KINDS, size=is_signal.sum())]
        seconds, amount = rng.integers(172_800, size=n), np.round(rng.lognormal(3, 1.6, n), 2)
        return np.column_stack([components, seconds, amount])

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        def log_density(x: np.ndarray) -> np.ndarray:
            return -(self._DEGREES + 1) / 2 * np.log1p(x**2 / self._DEGREES).sum(axis=1)

        by_kind = []
        for shift in self._shifts():
            moved = np.flatnonzero(shift)
            by_kind.append(log_density(X[:, moved] - shift[moved]) - log_density(X[:, moved]))
        return np.logaddexp.reduce(by_kind) - np.log(self._KINDS)

    def load(self) -> Dataset:
        return _labelled(super().load().sample, "Fraud")
