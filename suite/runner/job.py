"""The life of one cell, inside its own process: warm up, time the fit, time the scoring, save."""

import contextlib
import statistics
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from suite.cell import FIXED, Cell
from suite.errors import SuiteError, UnavailableError
from suite.methods.booking import Booking
from suite.methods.devices.cuda import memory_gauge
from suite.methods.devices.device import Device
from suite.methods.registry import KINDS
from suite.models.format import UnsavableError, save_model
from suite.result import Measurements, Result, Scores
from suite.runner.diagnostics import learning_curve, permutation_importance, with_plane
from suite.runner.failures import as_result
from suite.runner.fixed import run_fixed
from suite.runner.latency import scoring_latency
from suite.runner.meter import Timing, measurements, memory_peak, sampled_peak, timed
from suite.runner.protocol import SPARE_MB, SPARE_S, Announce, Job, Phase
from suite.sample import Dataset, Sample
from suite.split import Role
from suite.store import Store

# Of each class. A GPU's kernels are chosen by the number of bins, so its warm-up must fill them.
_WARM_UP_EVENTS = {"cpu": 150, "gpu": 10_000}
# One reading of a few milliseconds is mostly noise, so quick work is repeated within this time.
_REPEAT_BUDGET_S, _MOST_REPEATS = 0.06, 5


def run_job(job: Job, announce: Announce) -> Result:
    """Whatever goes wrong is the result, but for a `DiskFullError`."""
    try:
        with threadpool_limits(job.cell.threads), warnings.catch_warnings(record=True) as caught:
            result = _run(job, announce)
        users = [w for w in caught if issubclass(w.category, UserWarning)]
        said = dict.fromkeys(str(warning.message).strip().split("\n")[0] for warning in users)
        return replace(result, notes=[*result.notes, *list(said)[:3]])
    except Exception as error:
        return as_result(error)


def _run(job: Job, announce: Announce) -> Result:
    cell = job.cell
    announce(Phase("reading its events", SPARE_S))
    gpu = _find_gpu(cell) if cell.device == "gpu" else None
    dataset = Store(job.run_folder).dataset(cell.data)
    sample = dataset.sample
    if cell.kind == FIXED:
        announce(Phase("scoring", cell.time_limit_s + SPARE_S))
        return run_fixed(job, dataset, _roles(cell, sample))
    booking = _book(cell, sample)
    roles = _roles(cell, sample)
    train = _Events.of(sample, roles == Role.TRAIN)
    test_features = sample.features[roles == Role.TEST]

    measures_itself = getattr(booking.method(), "measures_itself", False)
    # This gauge starts before the warm-up, since a library keeps GPU memory that it has freed.
    gpu_gauge = memory_gauge(gpu) if gpu else None
    with sampled_peak(gpu_gauge) if gpu_gauge else contextlib.nullcontext() as gpu_peak:
        if not measures_itself:
            compile_s = SPARE_S if cell.kind in KINDS else 0
            spare_mb = cell.memory_limit_mb and cell.memory_limit_mb + SPARE_MB
            announce(Phase("warming up", cell.time_limit_s + compile_s, spare_mb))
            _warm_up(booking, train, _WARM_UP_EVENTS[cell.device])
        booking, test_score, measured = _measure(cell, booking, train, test_features, announce)
    measured = replace(measured, gpu_peak_mb=gpu_peak.megabytes if gpu_peak else None)
    if cell.memory_limit_mb and measured.peak_mb > cell.memory_limit_mb:
        used = f"{measured.peak_mb:,.0f} MB"
        return Result("out_of_memory", f"It used {used}; the limit is {cell.memory_limit_mb:g} MB.")

    announce(Phase("scoring the other events", 10 * cell.time_limit_s + SPARE_S))
    # No batch is tried that would take more than a tenth of the time limit.
    largest_batch = measured.test_events * cell.time_limit_s / 10 / measured.score_s
    batch_sizes = [size for size in cell.batch_sizes if size <= largest_batch]
    latency = [] if measures_itself else scoring_latency(booking, test_features, batch_sizes)
    scores = _score_all(booking, dataset, roles, test_score)
    if cell.diagnostics and not measures_itself:
        scores = with_plane(scores, booking.checked_score, sample)
    Store.write_scores(job.scratch, scores)
    model_bytes, notes = _save(job, booking)
    ranks_variables = cell.diagnostics and not measures_itself
    return Result(
        "ok",
        measurements=replace(measured, model_bytes=model_bytes),
        negative_weights=booking.negative_weights_,
        notes=[*booking.notes_, *notes],
        importance=permutation_importance(booking, sample, scores) if ranks_variables else [],
        learning_curve=learning_curve(booking, sample, scores) if cell.diagnostics else {},
        latency=latency,
    )


@dataclass(frozen=True)
class _Events:
    features: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    classified: bool

    @staticmethod
    def of(sample: Sample, rows: np.ndarray) -> "_Events":
        classified = sample.task != "regression"
        return _Events(sample.features[rows], sample.target[rows], sample.weight[rows], classified)

    def fit(
        self, booking: Booking, rows: np.ndarray | slice = slice(None), **options: Any
    ) -> Booking:
        fresh = Booking(**booking.get_params() | options)
        return fresh.fit(self.features[rows], self.target[rows], self.weight[rows])


def _find_gpu(cell: Cell) -> Device:
    """Asked before any event is read, so that a cell without a GPU is skipped at once."""
    method: Any = cell.kind != FIXED and Booking(cell.kind, **cell.options).method()
    if not hasattr(method, "find_device"):
        raise UnavailableError("This method runs on the CPU only.")
    return method.set_params(device="gpu").find_device()


def _book(cell: Cell, sample: Sample) -> Booking:
    booking = Booking(cell.kind, **cell.options, n_jobs=cell.threads)
    if sample.task not in booking.tasks:
        raise UnavailableError(f"This method does not do {sample.task}.")
    if sample.task == "regression":
        booking.set_params(task="regression")
    if sample.categories:
        booking.set_params(categorical=[sample.names.index(name) for name in sample.categories])
    if cell.device != "cpu":
        booking.set_params(device=cell.device)
    return booking


def _roles(cell: Cell, sample: Sample) -> np.ndarray:
    roles = cell.split.roles(sample)
    n_train = np.count_nonzero(roles == Role.TRAIN)
    if cell.size and n_train < 0.99 * cell.size:  # whole events may leave it a few rows short
        raise UnavailableError(f"The data set has {n_train:,} training events, not {cell.size:,}.")
    return roles


def _warm_up(booking: Booking, train: _Events, events_a_class: int) -> None:
    """Compile, and start the libraries and the device, with a trivial fit."""
    label = train.target if train.classified else np.zeros(len(train.target), dtype=np.int32)
    usable = train.weight > 0
    rows = np.concatenate(
        [
            np.flatnonzero(usable & (label == value))[:events_a_class]
            for value in range(label.max(initial=0) + 1)
        ]
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = train.fit(booking, rows, **booking.method().warm_up_options)
            fitted.checked_score(train.features[rows])
    except UnavailableError:
        raise  # or a library that cannot use its GPU would do the whole fit on the CPU
    except Exception:
        pass  # so few events may not suit the options; a real fault comes again in the real fit


def _measure(
    cell: Cell, booking: Booking, train: _Events, test_features: np.ndarray, announce: Announce
) -> tuple[Booking, np.ndarray, Measurements]:
    measures_itself = getattr(booking.method(), "measures_itself", False)
    for _ in range(2):  # once more if the full sample reached code that the warm-up had not
        with memory_peak() as peak:
            announce(Phase("fitting and scoring", cell.time_limit_s, cell.memory_limit_mb))
            fit = timed(lambda: train.fit(booking))
            score = timed(lambda: fit.value.checked_score(test_features))  # noqa: B023
        if measures_itself or (fit.clean and score.clean):
            break
    announce(Phase("repeating its timing", SPARE_S))
    fits = _with_repeats(fit, lambda: train.fit(booking))
    scorings = _with_repeats(score, lambda: fit.value.checked_score(test_features))
    method = fit.value.method_
    measured = measurements(
        _median(fits),
        _median(scorings),
        peak,
        threads=cell.threads,
        device=getattr(method, "device_", "cpu"),
        scoring_device=getattr(method, "scoring_device_", "cpu"),
        train_events=len(train.target),
        test_events=len(test_features),
    )
    return fit.value, score.value, replace(measured, **getattr(method, "own_measurements", {}))


def _with_repeats(first: Timing[Any], work: Callable[[], Any]) -> list[Timing[Any]]:
    repeats = min(_MOST_REPEATS - 1, int(_REPEAT_BUDGET_S / first.wall_s))
    return [first, *(replace(timed(work), value=None) for _ in range(repeats))]


def _median(timings: list[Timing[Any]]) -> Timing[Any]:
    middle = statistics.median_low(timing.wall_s for timing in timings)
    return next(timing for timing in timings if timing.wall_s == middle)


def _score_all(booking: Booking, dataset: Dataset, roles: np.ndarray, test: np.ndarray) -> Scores:
    score = np.full((len(roles), *test.shape[1:]), np.nan)
    score[roles == Role.TEST] = test
    others = (roles == Role.TRAIN) | (roles == Role.VALIDATION)
    score[others] = booking.checked_score(dataset.sample.features[others])
    if bad := np.count_nonzero(~np.isfinite(score[roles != Role.UNUSED])):
        raise SuiteError(f"The method gave {bad:,} scores that are NaN or infinite.")
    control = dataset.control and booking.checked_score(dataset.control.features)
    return Scores(roles, score, control if isinstance(control, np.ndarray) else None)


def _save(job: Job, booking: Booking) -> tuple[int | None, list[str]]:
    """The model's size, or a note on why there is no model."""
    folder = job.scratch / "model"
    try:
        save_model(folder, booking, {})
    except UnsavableError as error:
        return None, [f"The model was not saved: {error}."]
    return sum(file.stat().st_size for file in folder.iterdir()), []
