"""The H→WW generator's rate, and the time and memory of a scan over systematics."""

import tracemalloc

import numpy as np
import pytest

import suite
from suite.datasets.generators import open_generator
from suite.distortion import HeldOut
from suite.metrics.significance import Counting
from suite.metrics.systematics import DistortionPoints, yields_at
from suite.split import Role, SplitRule, yield_weights

EVENTS_A_SECOND = 200_000
SCAN_EVENTS, SCAN_SECONDS = 100_000, 90
NATIVE_METHODS = ("cuts", "fisher", "mlp", "bdt", "brt", "gbdt")


def hww(**parameters):
    return open_generator({"generator": "hww"} | parameters)


@pytest.fixture(scope="module")
def study():
    """A sample with 100,000 test events, their roles, and their distorted copies."""
    source = hww(events=2 * SCAN_EVENTS)
    sample = source.load().sample
    roles = SplitRule(test=SCAN_EVENTS).roles(sample)
    held_out = HeldOut.of(sample, roles)
    return sample, roles, held_out, source.distortion(held_out), len(source.nuisances())


def frozen_selection(method, sample, roles):
    train, validation = (np.flatnonzero(roles == role) for role in (Role.TRAIN, Role.VALIDATION))
    model = suite.book(method, n_jobs=1)
    model.fit(sample.features[train], sample.target[train], sample_weight=sample.weight[train])
    counting = Counting(sample.target[validation], yield_weights(sample, validation))
    threshold = counting.scan(model.decision_function(sample.features[validation])).working_point()
    return lambda distorted: model.decision_function(distorted.features) >= threshold


def test_events_before_the_detector(benchmark):
    source = hww(truth=True, events=1_000_000)
    benchmark.pedantic(source.columns, rounds=2)
    benchmark.extra_info["events_a_second"] = rate = source.events / benchmark.stats["min"]
    assert rate > EVENTS_A_SECOND


def test_events_through_the_detector(benchmark):
    dataset = benchmark.pedantic(hww().load, rounds=2)
    generated = sum(step.rows for step in dataset.cut_flow if step.step == "generated")
    benchmark.extra_info["selected_a_second"] = len(dataset.sample) / benchmark.stats["min"]
    benchmark.extra_info["events_a_second"] = rate = generated / benchmark.stats["min"]
    assert rate > EVENTS_A_SECOND


def test_one_distorted_copy(benchmark, study):
    *_, distort, n_nuisances = study
    benchmark(distort, np.full(n_nuisances, 0.5))
    assert benchmark.stats["median"] < 0.03


def test_a_scan_of_the_native_methods_on_two_cores(benchmark, study):
    sample, roles, held_out, distort, n_nuisances = study
    selections = {method: frozen_selection(method, sample, roles) for method in NATIVE_METHODS}
    arguments = DistortionPoints.draw(n_nuisances), distort, selections, held_out.yield_weights, 2
    benchmark.pedantic(yields_at, arguments, rounds=1)
    assert benchmark.stats["min"] < SCAN_SECONDS


def test_a_scan_s_memory_is_flat_in_the_number_of_points(study):
    *_, distort, n_nuisances = study
    peaks = []
    for n_joint in (120, 400):
        points = DistortionPoints.draw(n_nuisances, n_joint=n_joint)
        tracemalloc.start()
        yields_at(points, distort, {"hard": lambda sample: sample.features[:, 0] > 50})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
