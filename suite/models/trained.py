"""A trained model with all that it needs to score new events, whether ours or TMVA's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from suite.datasets.columns import Chunk, by_name
from suite.datasets.formulas import Formula
from suite.datasets.inputs import Inputs, Variable
from suite.errors import DataError, StoreError, suggest
from suite.methods.base import Scorer, is_surely_finite
from suite.methods.booking import Booking
from suite.models.description import DESCRIPTION_FILE, read_description, reading_model
from suite.models.format import load_model


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """One fitted booking, or one for each fold.

    Attributes:
        variables: (name, formula) of each input, in the order that the bookings take them.
        thresholds: Each booking's working point, where one was chosen.
        dtype: What it was trained on. Events are rounded to it, so that a score does not depend
            on the format that they come in.
        stored_inputs: `None` for a TMVA file, whose formulas are parsed only if they are needed.
    """

    name: str
    bookings: Sequence[Booking]
    variables: Sequence[tuple[str, str]]
    class_names: Sequence[str]
    thresholds: Sequence[float | None]
    dtype: type = np.float64
    stored_inputs: Inputs | None = None

    @property
    def task(self) -> str:
        return self.bookings[0].task_

    def inputs(self, available: Collection[str]) -> Inputs:
        """How to compute the variables from a table with these columns."""
        if self.stored_inputs is not None:
            return self.stored_inputs
        return _tmva_inputs(tuple(self.variables), tuple(available))

    def columns(self, available: Collection[str]) -> list[str]:
        """What `score_table` needs of a table with these columns; an error if any lacks."""
        inputs = self.inputs(available)
        fold = inputs.fold.columns if inputs.fold and len(self.bookings) > 1 else ()
        for name in set(fold) - set(available):
            raise DataError(
                f"This model picks each event's fold by {name!r}, and there is no such column. "
                + suggest(name, available)
            )
        return list(dict.fromkeys([*inputs.columns(available), *fold]))

    def score_table(self, table: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """The scores of a chunk, a DataFrame or a dict of arrays, and each row's fold if any."""
        available = table.columns if isinstance(table, Chunk) else by_name(table)
        inputs, folds = self.inputs(available), None
        if len(self.bookings) > 1:
            self.columns(available)
            folds = inputs.fold_ids(table) % len(self.bookings)
        return self.score_matrix(inputs.features(table), folds), folds

    def score_matrix(self, X: np.ndarray, folds: np.ndarray | None = None) -> np.ndarray:
        """`X` holds the variables by position; NaN is missing, and nothing is infinite."""
        X = np.require(X, self.dtype, ["C", "W"])
        if folds is None and len(X):
            return self._score(0, X)
        n_outputs = (len(self.class_names),) if self.task == "multiclass" else ()
        score = np.empty((len(X), *n_outputs))
        for fold in np.unique(folds) if folds is not None else ():
            score[folds == fold] = self._score(fold, X[folds == fold])
        return score

    def score_finite(self, X: np.ndarray, fold: int = 0) -> np.ndarray:
        """`score_matrix` for one or more finite events of one fold, in the form that it makes."""
        return self.bookings[fold].score_by(self._scorers[fold], X, finite=True)

    def _score(self, fold: int, X: np.ndarray) -> np.ndarray:
        if is_surely_finite(X):
            return self.score_finite(X, fold)
        booking = self.bookings[fold]
        if self.stored_inputs is not None or booking.kind == "cuts":
            return booking.score_by(self._scorers[fold], X)
        # TMVA's models know no missing values, and its Reader refuses such an event too.
        score = booking.raw_score(np.nan_to_num(X))
        score[np.isnan(X).any(axis=1)] = np.nan
        return score

    @cached_property
    def _scorers(self) -> list[Scorer]:
        return [booking.method_.scorer() for booking in self.bookings]

    @cached_property
    def sentinels(self) -> np.ndarray | None:
        """Rows of values that mean "missing" in each variable, padded with NaN; or `None`."""
        inputs = self.stored_inputs
        if inputs is None:
            return None
        lists = [
            [*variable.sentinels, *inputs.column_sentinels.get(variable.formula.column or "", ())]
            for variable in inputs.variables
        ]
        table: np.ndarray = np.full((max(map(len, lists)), len(lists)), np.nan, self.dtype)
        for column, values in enumerate(lists):
            table[: len(values), column] = values
        return table if len(table) else None


@lru_cache(64)  # parsing would outlast the scoring of a few events
def _tmva_inputs(formulas: tuple[tuple[str, str], ...], available: tuple[str, ...]) -> Inputs:
    # TMVA strips the spaces from a formula, which a column named after it may have.
    unspaced = {"".join(name.split()): name for name in available}
    variables = []
    for name, formula in formulas:
        text = unspaced.get("".join(formula.split()), formula)
        try:
            variables.append(Variable(name, Formula.parse(text, available)))
        except DataError:  # it may call the experiment's own C++
            if name not in available:
                raise
            variables.append(Variable(name, Formula.parse(name, available)))
    return Inputs(tuple(variables))


def open_model(path: Path, efficiency: float | None = None) -> TrainedModel:
    """A saved model's folder, or a TMVA weight file.

    A signal `efficiency`, which TMVA's cuts need, makes any cuts one box that scores 0 or 1.
    """
    if path.name == DESCRIPTION_FILE:
        path = path.parent
    if not path.exists():
        hint = suggest(path.name, (beside.name for beside in path.parent.glob("*")))
        raise StoreError(f"There is no model at {path}. {hint}")
    if not path.is_dir():
        return _open_tmva(path, efficiency)
    model = _open_saved(path)
    if efficiency is None or model.bookings[0].kind != "cuts":
        return model
    for booking in model.bookings:
        cuts: Any = booking.method_
        cuts.boxes_, cuts.working_box_ = cuts.boxes_.only(efficiency), 0
    return replace(model, thresholds=[0.5] * len(model.bookings))


def _open_saved(folder: Path) -> TrainedModel:
    n_folds = read_description(folder).get("folds")
    members = [folder / f"fold-{fold}" for fold in range(n_folds)] if n_folds else [folder]
    bookings, abouts = zip(*map(load_model, members), strict=True)
    with reading_model(folder):
        about = abouts[0]
        if about["inputs"]:
            inputs = Inputs.from_json(about["inputs"])
        else:  # a generator numbers its events as `suite generate` writes them
            inputs = replace(Inputs.plain(about["variables"]), fold=Formula.parse("LocalEntry$"))
        return TrainedModel(
            name=about["method"],
            bookings=bookings,
            variables=[(each.name, each.formula.expression) for each in inputs.variables],
            class_names=about["class_names"],
            thresholds=[each["threshold"] for each in abouts],
            dtype=np.dtype(about["dtype"]).type,
            stored_inputs=inputs,
        )


def _open_tmva(path: Path, efficiency: float | None) -> TrainedModel:
    from suite.models.tmva_xml import read_weights

    file = read_weights(path, efficiency)
    return TrainedModel(
        name=file.method.rpartition(":")[2],
        bookings=[file.booking],
        variables=[(each.label, each.expression) for each in file.variables],
        class_names=file.classes,
        thresholds=[None],
    )
