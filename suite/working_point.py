"""The threshold of a cell: one choice, for its saved model, its systematics and the report."""

from pathlib import Path

import numpy as np

from suite.cell import Cell
from suite.metrics.inputs import UndefinedError
from suite.metrics.significance import Counting
from suite.result import Scores
from suite.sample import BACKGROUND, Sample
from suite.split import Role, yield_weights
from suite.study import Significance


def counting(sample: Sample, rows: np.ndarray, settings: Significance) -> Counting:
    """Those rows, scaled up to the yields of the whole sample."""
    return Counting(
        sample.target[rows],
        yield_weights(sample, rows),
        sample.process[rows],
        sample.process_names,
        sample.event_id[rows],
        settings.background_uncertainty,
        _absent_backgrounds(sample, rows),
    )


def _absent_backgrounds(sample: Sample, rows: np.ndarray) -> dict[str, float]:
    """A process of one or two heavy events cannot be in every part of a split."""
    counts = np.bincount(sample.process[rows], minlength=len(sample.process_names))
    absent = {}
    for index in np.flatnonzero(counts == 0):
        weight = sample.weight[(sample.process == index) & (sample.target == BACKGROUND)]
        if weight.any():
            absent[sample.process_names[index]] = float(np.abs(weight).mean())
    return absent


def cell_threshold(
    cell: Cell, sample: Sample, scores: Scores, settings: Significance, model: Path | None
) -> float:
    """The working point of any cell, whose saved `model` is needed only for a box of cuts.

    A cut analysis is its own box, which was fixed without validation or test events.
    """
    if cell.is_hand_cuts:
        return 0.5  # they score 0 or 1
    if cell.is_one_box and model is not None:
        from suite.models.format import load_model

        return load_model(model)[0].neutral_score
    return choose_threshold(sample, scores, settings)


def choose_threshold(sample: Sample, scores: Scores, settings: Significance) -> float:
    """The `score >= threshold` of greatest significance on validation events.

    Raises `UndefinedError` if there are none, or too little background.
    """
    rows = scores.rows(Role.VALIDATION)
    if not len(rows):
        raise UndefinedError("There are no validation events to choose it on. Change `split`.")
    scan = counting(sample, rows, settings).scan(scores.score[rows])
    return scan.working_point(
        settings.figure, settings.min_effective_background, settings.min_background
    )
