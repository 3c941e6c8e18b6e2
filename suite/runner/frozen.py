"""A finished cell as a selection of events, with its model and its threshold frozen."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from suite.cell import FIXED, Cell
from suite.errors import UnavailableError
from suite.metrics.inputs import UndefinedError
from suite.models.format import load_model
from suite.result import Scores
from suite.runner.fixed import open_fixed, score_fixed
from suite.sample import Dataset, Sample
from suite.store import Store
from suite.study import Significance
from suite.working_point import cell_threshold

Selection = Callable[[Sample], np.ndarray]


def frozen_selection(
    cell: Cell, dataset: Dataset, store: Store, study_folder: Path, settings: Significance
) -> Selection:
    """It uses one thread, and keeps only its own fold. `UnavailableError` says why not."""
    scores, model = store.scores(cell), store.trained_path(cell)
    if cell.kind != FIXED and model is None:
        raise UnavailableError(
            "Its model could not be saved without pickle, so it cannot score distorted events."
        )
    try:
        threshold = cell_threshold(cell, dataset.sample, scores, settings, model)
    except UndefinedError as error:
        raise UnavailableError(f"It has no working point. {error}") from None
    if model is None:
        select = _fixed_selection(cell, dataset, study_folder, threshold, scores)
    else:
        select = _saved_selection(model, threshold)
    return select if cell.split.folds is None else _in_fold(select, cell.split.folds, cell.fold)


def _fixed_selection(
    cell: Cell, dataset: Dataset, study_folder: Path, threshold: float, scores: Scores
) -> Selection:
    model = open_fixed(cell, dataset, study_folder)
    for booking in model.bookings:
        booking.method_.set_params(n_jobs=1)
    lowest = scores.score.min()  # which the cell gave to an event that it could not score
    return lambda sample: (
        np.nan_to_num(score_fixed(model, sample, dataset), nan=lowest) >= threshold
    )


def _saved_selection(model: Path, threshold: float) -> Selection:
    booking, _ = load_model(model)
    score = booking.method_.set_params(n_jobs=1).scorer()
    return lambda sample: score(booking.prepared(sample.features)) >= threshold


def _in_fold(select: Selection, folds: int, fold: int | None) -> Selection:
    def select_in_fold(sample: Sample) -> np.ndarray:
        kept = (sample.event_id if sample.fold_id is None else sample.fold_id) % folds == fold
        if len(rows := np.flatnonzero(kept)):
            kept[rows] = select(sample.take(rows))
        return kept

    return select_in_fold
