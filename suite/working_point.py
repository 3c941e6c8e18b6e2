"""The threshold of a cell: one choice, for its saved model, its systematics and the report."""

import numpy as np

from suite.metrics.significance import Counting
from suite.result import Scores
from suite.sample import Sample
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
    )


def choose_threshold(sample: Sample, scores: Scores, settings: Significance) -> float:
    """The `score >= threshold` of greatest significance on validation events.

    Raises `UndefinedError` if there are none, or too little background.
    """
    rows = scores.rows(Role.VALIDATION)
    scan = counting(sample, rows, settings).scan(scores.score[rows])
    return scan.working_point(
        settings.figure, settings.min_effective_background, settings.min_background
    )
