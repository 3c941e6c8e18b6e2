"""The projective likelihood, or naive Bayes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from suite.errors import DataError, suggest
from suite.jit import kernel
from suite.methods.base import Method
from suite.methods.blocks import columns_of, map_events
from suite.methods.density import (
    EDGE_TOLERANCE,
    Density,
    DensityOptions,
    count_discrete_values,
    fit_density,
    fit_discrete_density,
)
from suite.methods.options import option, option_problems, options_of
from suite.methods.stored import stored
from suite.methods.transforms import (
    CLASS_NAMES,
    Transform,
    apply_chain,
    class_transform_problems,
    class_transforms_option,
    fit_chain,
)

_FERMI_SCALE = 15.0
_EVENTS_TO_FIND_A_SPIKE = 1000
_LEAST_EVENTS_IN_A_SPIKE = 20
_SAFE_PRODUCT = 1e150  # two such factors still fit in a float64


@stored
class ClassLikelihood:
    """One class's density of each variable that `transforms` give."""

    transforms: list[Transform]
    densities: list[Density]

    def log_likelihood(self, X: np.ndarray) -> np.ndarray:
        result = np.empty(len(X))
        _log_product(apply_chain(self.transforms, X), *self._packed, result)
        return result

    @cached_property
    def _packed(self) -> tuple[np.ndarray, ...]:
        """The tables end to end, each with its last value twice, and the way into each."""
        tables = [np.append(density.values, density.values[-1]) for density in self.densities]
        sizes = np.array([len(table) - 1 for table in tables])
        low, high = np.array([(d.low, d.high) for d in self.densities], dtype=np.float64).T.copy()
        return (
            low,
            sizes / (high - low),
            sizes - 1.0,
            np.array([density.stepped for density in self.densities]),
            (np.cumsum(sizes + 1) - (sizes + 1)).astype(np.uint64),
            np.maximum(np.concatenate(tables, dtype=np.float64), 1 / _SAFE_PRODUCT),
        )


class Likelihood(Method, DensityOptions):
    """Multiplies the densities of the single variables, as if they were independent:

        L = Π p_i(x_i) for each class,    score = L_S / (L_S + L_B)

    The score piles up at 0 and 1. The inverse Fermi function spreads it out, to ln(L_S/L_B)/15
    (TMVA Users Guide, arXiv:physics/0703039).

    If the variables are independent, nothing does better (the Neyman–Pearson lemma). Where they
    are correlated it counts the same evidence twice; `class_transforms=["decorrelate"]` removes
    the linear part of that, for each class in its own way.

    Negative weights are sound: they cancel within a bin, and a negative bin counts as empty.
    """

    transform_output: bool = option(False, "Score with the inverse Fermi function of the ratio.")
    class_transforms: Sequence[str] = class_transforms_option()
    overrides: Sequence[Mapping[str, Any]] = option(
        (),
        "Tables of density options for one `variable` (0, 1, ...), one `class`, or both. "
        'For example {variable = 0, class = "signal", n_smooth = 20}. Later ones win.',
    )

    @property
    def accepts_negative_weights(self) -> bool:
        return True

    @property
    def neutral_score(self) -> float:
        return 0.0 if self.transform_output else 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        return class_transform_problems(self.class_transforms) + [
            (f"overrides[{position}].{key}", fault)
            for position, override in enumerate(self.overrides)
            for key, fault in _override_problems(override)
        ]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        highest = max((override.get("variable", 0) for override in self.overrides), default=0)
        if highest >= X.shape[1]:
            raise DataError(
                f"`overrides` names variable {highest}, but the variables are numbered 0 to "
                f"{X.shape[1] - 1}. Mend or remove that override."
            )
        rows = [np.flatnonzero(y == label) for label in (0, 1)]
        n_events = min(map(len, rows))
        classes, variables = [], None
        for name, own in zip(CLASS_NAMES, rows, strict=True):
            chain, own_weight = [], weight[own]
            if self.class_transforms:
                chain = fit_chain(self.class_transforms, X.take(own, axis=0), own_weight)
            if chain or variables is None:
                variables = _Variables(apply_chain(chain, X))
            densities = self._densities(name, variables, own, own_weight, n_events)
            classes.append(ClassLikelihood(chain, densities))
        self.background_, self.signal_ = classes

    def _densities(
        self, name: str, variables: "_Variables", own: np.ndarray, weight: np.ndarray, n_events: int
    ) -> list[Density]:
        """Those of the `own` events, each over the range of both classes."""
        densities, echoes = [], variables.echoes
        for variable, column in enumerate(variables.columns):
            values, low, high = column.take(own), variables.low[variable], variables.high[variable]
            if n_values := variables.discrete[variable]:
                densities.append(fit_discrete_density(values, weight, low, high, n_values))
                continue
            counted = weight * (values != echoes[variable]) if variable in echoes else weight
            counted = counted if counted.sum() > 0 else weight
            options = self._options_for(name, variable)
            densities.append(fit_density(values, counted, low, high, n_events, options))
        return densities

    def _options_for(self, class_name: str, variable: int) -> DensityOptions:
        chosen = {name: getattr(self, name) for name in options_of(DensityOptions)}
        for override in self.overrides:
            target = override.get("class", class_name), override.get("variable", variable)
            if target == (class_name, variable):
                chosen |= {name: override[name] for name in chosen if name in override}
        return DensityOptions(**chosen)

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        return map_events(self._response, X, self.n_jobs)

    def _response(self, X: np.ndarray) -> np.ndarray:
        log_ratio = self.signal_.log_likelihood(X) - self.background_.log_likelihood(X)
        return log_ratio / _FERMI_SCALE if self.transform_output else expit(log_ratio)


class _Variables:
    """The values of each variable, and what both classes' densities need to know of them."""

    def __init__(self, X: np.ndarray) -> None:
        self.columns = columns = columns_of(X)
        self.low, self.high = columns.min(axis=1).tolist(), columns.max(axis=1).tolist()
        self.discrete = [count_discrete_values(column) for column in columns]
        self.echoes = _echoed_spikes(columns, self.discrete)


def _echoed_spikes(columns: np.ndarray, discrete: list[int | None]) -> dict[int, float]:
    """By variable, a common value that marks the same events as another variable's does.

    All of a missing jet's variables hold a sentinel, but that is one fact, to be counted once.
    """
    seen, echoes = set(), {}
    for variable in sorted(range(len(columns)), key=lambda variable: not discrete[variable]):
        column = columns[variable]
        some = column[:: max(1, len(column) // _EVENTS_TO_FIND_A_SPIKE)]
        ordered, span = np.sort(some), _LEAST_EVENTS_IN_A_SPIKE - 1
        if (ordered[span:] == ordered[:-span]).any():
            values, counts = np.unique(ordered, return_counts=True)
            marked = column == values[counts.argmax()]
            pattern = np.packbits(marked == marked[0]).tobytes()
            if pattern in seen:
                echoes[variable] = values[counts.argmax()]
            seen.add(pattern)
    return echoes


def _override_problems(override: Mapping[str, Any]) -> list[tuple[str, str]]:
    options = dict(override)
    variable, class_name = options.pop("variable", 0), options.pop("class", "signal")
    problems = option_problems(options, DensityOptions)
    if not isinstance(variable, int | np.integer) or variable < 0:
        problems.append(("variable", f"give the variable's position, from 0, not {variable!r}."))
    if class_name not in CLASS_NAMES:
        hint = suggest(str(class_name), CLASS_NAMES)
        problems.append(("class", f"unknown class {class_name!r}. {hint}"))
    return problems


@kernel
def _log_product(
    X: np.ndarray,
    low: np.ndarray,
    bins_per_unit: np.ndarray,
    last_bin: np.ndarray,
    stepped: np.ndarray,
    start: np.ndarray,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """A logarithm costs more than a look-up, so it is taken only before the product overflows."""
    for event in range(X.shape[0]):
        product, logarithm = 1.0, 0.0
        for variable in range(X.shape[1]):
            position = (X[event, variable] - low[variable]) * bins_per_unit[variable]
            position = position + EDGE_TOLERANCE if stepped[variable] else position - 0.5
            position = position if position > 0.0 else 0.0
            position = position if position < last_bin[variable] else last_bin[variable]
            whole = np.int64(position)
            cell = start[variable] + np.uint64(whole)
            step = 0.0 if stepped[variable] else position - whole
            product *= table[cell] + step * (table[cell + np.uint64(1)] - table[cell])
            if product < 1 / _SAFE_PRODUCT or product > _SAFE_PRODUCT:
                product, logarithm = 1.0, logarithm + np.log(product)
        out[event] = logarithm + np.log(product)
