"""`suite.Reader`: a trained model in an analysis."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from suite.api.lookup import find_model
from suite.datasets.columns import Chunk, as_column
from suite.datasets.declaration import TextOptions
from suite.datasets.formats import EventTable, chain, open_table
from suite.datasets.locations import locate
from suite.datasets.spelling import spelt_alike
from suite.errors import DataError
from suite.methods.base import is_surely_finite
from suite.models.trained import TrainedModel, open_model


class Reader:
    """Scores events with a saved model or a TMVA weight file.

    Args:
        path: A model's folder, a weight file (`.xml` or `.xml.gz`), or a run's folder.
        method, dataset: Which model of a run's folder; either may be left out if it has one.
        efficiency: For cuts, the signal efficiency of one box to apply; TMVA's need it.
        n_jobs: Threads for large batches; by default, every available core.

    Attributes:
        variables: The names of the inputs, in the order that an array must have them.
        classes: For more than two classes, the name of each column of the scores.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        method: str | None = None,
        *,
        dataset: str | None = None,
        efficiency: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.model: TrainedModel = open_model(find_model(Path(path), method, dataset), efficiency)
        for booking in self.model.bookings:
            booking.method_.set_params(n_jobs=n_jobs)
        self.variables = [name for name, _ in self.model.variables]
        self.classes = list(self.model.class_names) if self.model.task == "multiclass" else None
        inputs = self.model.stored_inputs
        has_text = inputs and any(each.categories is not None for each in inputs.variables)
        self._takes_plain_numbers = not has_text and len(self.model.bookings) == 1
        self._last_binding: _EventBinding | None = None

    def __repr__(self) -> str:
        return f"Reader({self.model.name!r}, variables={self.variables})"

    def _repr_html_(self) -> str:
        from suite.api.display import card  # imports pandas, which scoring does without

        model = self.model
        formulas = [n if n == formula else f"{n} := {formula}" for n, formula in model.variables]
        lines = [f"Variables: {', '.join(formulas)}", repr(model.bookings[0])]
        if self.classes:
            lines.append(f"Classes: {', '.join(self.classes)}")
        if len(model.bookings) > 1:
            lines.append(f"One model for each of {len(model.bookings)} folds")
        if None not in model.thresholds:
            lines.append(f"Working point: score ≥ {self.threshold}")
        return card(f"{model.name} ({model.task})", lines)

    @property
    def threshold(self) -> float | list[float | None] | None:
        """The working point, `score >= threshold`, if one was chosen; or one for each fold."""
        thresholds = list(self.model.thresholds)
        return thresholds if len(thresholds) > 1 else thresholds[0]

    def score(self, events: Any, fold_id: Any = None) -> Any:
        """One score for each event, in order; a plain number for a single event.

        Args:
            events: A DataFrame, a dict or `FILE[:TREE]`, whose columns bind by name; or a 2-D
                array, or one event's values, which bind by position.
            fold_id: For a k-fold model and events by position, each one's event id.
        """
        return self._evaluate(events, fold_id)[0]

    def passes(self, events: Any, fold_id: Any = None) -> Any:
        """Whether each event passes the working point."""
        if None in self.model.thresholds:
            raise DataError("This model has no working point. Cut on `score` yourself.")
        score, folds = self._evaluate(events, fold_id)
        return score >= np.array(self.model.thresholds)[0 if folds is None else folds]

    def _evaluate(self, events: Any, fold_id: Any) -> tuple[Any, Any]:
        """The scores, and the folds if there are any."""
        if isinstance(events, np.ndarray) and events.dtype.names is None:
            return self._by_position(events, fold_id)
        if isinstance(events, list | tuple) and not (events and _is_path(events[0])):
            return self._by_position(events, fold_id)
        if isinstance(events, list | tuple) or _is_path(events):
            parts = [self.model.score_table(chunk) for chunk in read_for([self.model], events)]
            scores, folds = zip(*parts, strict=True)
            return np.concatenate(scores), None if folds[0] is None else np.concatenate(folds)
        if getattr(events, "ndim", None) == 1 and hasattr(events, "to_dict"):  # a DataFrame's row
            events = events.to_dict()
        if isinstance(events, Mapping) and any(map(np.isscalar, events.values())):
            return self._one_by_name(events)
        return self.model.score_table(events)

    def _one_by_name(self, event: Mapping[str, Any]) -> tuple[Any, Any]:
        if self._takes_plain_numbers:
            binding, keys = self._last_binding, tuple(event)
            if binding is None or binding.keys != keys:
                binding = self._last_binding = _EventBinding(self.model, keys)
            return self._by_position(binding.values(event), None)
        score, folds = self.model.score_table({k: _column(value) for k, value in event.items()})
        return _single(score), None if folds is None else folds[0]

    def _by_position(self, events: Any, fold_id: Any) -> tuple[Any, Any]:
        model = self.model
        try:
            X: np.ndarray = np.asarray(events, model.dtype, order="C")
        except (ValueError, TypeError):
            raise DataError(
                "An array must hold only numbers. Give a DataFrame or a dict."
            ) from None
        if X.ndim not in (1, 2) or X.shape[-1] != len(self.variables):
            raise DataError(
                f"Got values of shape {X.shape}, but each event needs {len(self.variables)}: "
                f"{', '.join(self.variables)}."
            )
        is_single, X = X.ndim == 1, X.reshape(-1, X.shape[-1])
        for sentinels in () if model.sentinels is None else model.sentinels:
            X = np.where(sentinels == X, np.nan, X)
        folds = self._folds(fold_id, len(X)) if len(model.bookings) > 1 else None
        fold = folds[0] if is_single and folds is not None else None
        if not is_surely_finite(X):
            score = model.score_matrix(np.where(np.isinf(X), np.nan, X), folds)
        elif X.size and X.flags.writeable and (is_single or folds is None):
            score = model.score_finite(X, fold or 0)
        else:
            score = model.score_matrix(X, folds)
        return (_single(score), fold) if is_single else (score, folds)

    def _folds(self, fold_id: Any, n_events: int) -> np.ndarray:
        ids = np.atleast_1d(fold_id)
        if ids.dtype.kind not in "iu" or ids.shape != (n_events,):
            raise DataError(
                "A k-fold model must know which fold did not train on each event. Give a table "
                "or a file, or one whole number for each event as `fold_id`."
            )
        return ids.astype(np.int64) % len(self.model.bookings)


class _EventBinding:
    """From a dict with these keys to one event's variables. Only real formulas are evaluated."""

    def __init__(self, model: TrainedModel, keys: tuple[Any, ...]) -> None:
        self.keys, key_of = keys, {str(key): key for key in keys}
        inputs = model.inputs(key_of)
        variables = inputs.bound(key_of)
        self._sentinels = inputs.column_sentinels
        self._direct = [key_of.get(each.formula.column or "", keys[0]) for each in variables]
        self._formulas = {i: each for i, each in enumerate(variables) if not each.formula.column}
        read = {name for each in self._formulas.values() for name in each.formula.columns}
        self._read = {name: key_of[name] for name in read}

    def values(self, event: Mapping[Any, Any]) -> list[Any]:
        values = [event[key] for key in self._direct]
        if self._formulas:
            columns = {name: as_column(_column(event[key])) for name, key in self._read.items()}
            chunk = Chunk(columns, np.zeros(1, np.int64))
            for place, variable in self._formulas.items():
                values[place] = variable.formula.numbers(chunk, self._sentinels)[0]
        return values


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _column(value: Any) -> Any:
    """A list would go through pandas, which takes longer than the scoring."""
    return np.array([value]) if isinstance(value, float | int | np.number) else [value]


def _single(score: np.ndarray) -> Any:
    return score[0] if score.ndim == 2 else float(score[0])


def open_for(
    models: list[TrainedModel], source: Any, text: TextOptions | None = None
) -> list[EventTable]:
    """The tables of `source`, each of which is known to have what the models need."""
    categories = {
        variable.formula.column or ""
        for model in models
        for variable in (model.stored_inputs.variables if model.stored_inputs else ())
        if variable.categories is not None
    }
    tables = [open_table(location, text, categories) for location in locate(source)]
    formulas = [formula for model in models for _, formula in model.variables]
    folds = (model.stored_inputs and model.stored_inputs.fold for model in models)
    tables = spelt_alike(tables, [*formulas, *(fold.expression for fold in folds if fold)])
    for table in tables:
        try:
            columns_for(models, table)
        except DataError as error:
            raise DataError(f"{table.name}: {error}") from None
    return tables


def columns_for(models: list[TrainedModel], table: EventTable) -> list[str]:
    return [name for model in models for name in model.columns(table.kinds)]


def read_for(models: list[TrainedModel], source: Any) -> Iterator[Chunk]:
    tables = open_for(models, source)
    return (chunk for _, chunk in chain(tables, columns_for(models, tables[0])))
