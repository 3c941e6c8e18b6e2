"""A cell that trains nothing, to ask whether anything beats the model that is in use now."""

from pathlib import Path

import numpy as np

from suite.cell import Cell
from suite.datasets.inputs import Inputs, decode
from suite.errors import DataError, UnavailableError
from suite.models.hand_cuts import hand_cuts_model
from suite.models.trained import TrainedModel, open_model
from suite.result import Result, Scores
from suite.runner.meter import measurements, memory_peak, timed
from suite.runner.protocol import Job
from suite.sample import Dataset, Sample
from suite.split import Role
from suite.store import Store

_TRAINED_ELSEWHERE = (
    "Trained elsewhere; its fit time is the time to load it. If it was trained on some of these "
    "test events, it is flattered."
)
_BY_HAND = "Hand cuts score 1 or 0, so their ROC curve is one point, and their AUC says little."


def open_fixed(cell: Cell, dataset: Dataset, study_folder: Path) -> TrainedModel:
    """The cell's model, once it is known to suit the data set."""
    if cell.is_hand_cuts:
        model = hand_cuts_model(cell.options["selection"])
    else:
        model = open_model(study_folder / cell.options["weights"], cell.options["efficiency"])
    if model.task != dataset.sample.task:
        raise UnavailableError(f"This model does {model.task}.")
    if model.task == "multiclass" and set(model.class_names) != set(dataset.sample.class_names):
        raise UnavailableError(f"This model's classes are {', '.join(model.class_names)}.")
    try:
        model.columns(_columns(dataset.sample.take(slice(1)), dataset))
    except DataError as error:
        remedy = "Add what it lacks to the data set's `variables` or `spectators`."
        raise DataError(f"{cell.method}: {error} {remedy}") from None
    for booking in model.bookings:
        booking.method_.set_params(n_jobs=cell.threads)
    return model


def run_fixed(job: Job, dataset: Dataset, roles: np.ndarray) -> Result:
    cell, study_folder = job.cell, job.study_folder
    sample, notes = dataset.sample, [_BY_HAND if cell.is_hand_cuts else _TRAINED_ELSEWHERE]
    # Scoring every event is also the warm-up.
    score = score_fixed(open_fixed(cell, dataset, study_folder), sample, dataset)
    test = sample.take(roles == Role.TEST)
    with memory_peak() as peak:
        loading = timed(lambda: open_fixed(cell, dataset, study_folder))
        scoring = timed(lambda: score_fixed(loading.value, test, dataset))
    if unscored := np.count_nonzero(np.isnan(score).reshape(len(score), -1).any(axis=1)):
        notes.append(
            f"{unscored:,} events lack one of its inputs, and were given its lowest score."
        )
    lowest, control = np.nanmin(score), None
    if dataset.control is not None:
        control = np.nan_to_num(score_fixed(loading.value, dataset.control, dataset), nan=lowest)
    Store.write_scores(job.scratch, Scores(roles, np.nan_to_num(score, nan=lowest), control))
    measured = measurements(
        loading,
        scoring,
        peak,
        threads=cell.threads,
        device="cpu",
        train_events=0,
        test_events=len(test),
    )
    return Result("ok", measurements=measured, notes=notes)


def score_fixed(model: TrainedModel, sample: Sample, dataset: Dataset) -> np.ndarray:
    """The scores of `sample`, which has the variables and spectators of `dataset`."""
    score, _ = model.score_table(_columns(sample, dataset))
    if model.task == "multiclass":
        return score[:, [list(model.class_names).index(name) for name in sample.class_names]]
    return score


def _columns(sample: Sample, dataset: Dataset) -> dict[str, np.ndarray]:
    """The variables as the user's files held them, under their names and their formulas."""
    columns = dict(zip(sample.names, sample.features.T, strict=True))
    inputs = Inputs.from_json(dataset.inputs) if dataset.inputs else Inputs(())
    for variable in inputs.variables:
        values, column = columns[variable.name], variable.formula.column or ""
        if variable.categories is not None:
            values = decode(values, variable.categories)
        elif sentinels := [*variable.sentinels, *inputs.column_sentinels.get(column, ())]:
            values = np.nan_to_num(values, nan=sentinels[0])  # a TMVA model learnt from these
        columns[variable.name] = columns[variable.formula.expression] = values
    if inputs.event_id and inputs.event_id.column:
        columns[inputs.event_id.column] = sample.event_id
    texts = {
        name: decode(sample.spectators[name], categories)
        for name, categories in sample.spectator_categories.items()
    }
    return {**sample.spectators, **texts, **columns}
