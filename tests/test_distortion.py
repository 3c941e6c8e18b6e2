import numpy as np
import pytest

from suite.distortion import HeldOut, correlation_matrix
from suite.errors import StudyError
from suite.sample import Sample
from suite.split import Role


def test_events_without_a_role_are_admitted_in_their_process_s_test_share():
    n = 1000
    process = np.arange(n, dtype=np.int16) % 2
    sample = Sample(
        np.zeros((n, 1)), ("x",), process, np.ones(n), np.arange(n), process, ("a", "b")
    )
    roles = np.where(np.arange(n) < np.where(process, 500, 200), Role.TEST, Role.TRAIN)
    held_out = HeldOut.of(sample, roles)
    np.testing.assert_array_equal(held_out(sample.event_id, process), roles == Role.TEST)

    others = np.arange(n, 40 * n)
    admitted = held_out(others, others % 2)
    assert [admitted[0::2].mean(), admitted[1::2].mean()] == pytest.approx([0.2, 0.5], abs=0.01)
    np.testing.assert_array_equal(held_out(others[::-1], others[::-1] % 2), admitted[::-1])
    assert held_out.yield_weights(sample.take(roles == Role.TEST)).sum() == pytest.approx(n)


def test_a_training_event_stays_out_though_another_process_tests_its_number():
    process, event_id = np.array([0, 0, 1, 1], np.int16), np.array([1, 2, 1, 2])
    sample = Sample(np.zeros((4, 1)), ("x",), process, np.ones(4), event_id, process, ("a", "b"))
    roles = np.array([Role.TRAIN, Role.TEST, Role.TEST, Role.TRAIN])
    assert HeldOut.of(sample, roles)(event_id, process).tolist() == [False, True, True, False]


def test_pairs_fill_a_symmetric_matrix():
    assert correlation_matrix("abc", []) is None
    matrix = correlation_matrix("abc", [["c", "a", -1]])
    assert matrix.tolist() == [[1, 0, -1], [0, 1, 0], [-1, 0, 1]]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([["a", "b"]], "two nuisances and a number"),
        ([["a", "b", 50]], "from -1 to 1"),
        ([["a", "d", 0.5]], "'d' is not a nuisance"),
        ([["a", "a", 0.5]], "repeats"),
        ([["a", "b", 0.5], ["b", "a", 0.2]], "repeats"),
        ([["a", "b", 0.9], ["b", "c", 0.9]], "cannot all hold"),
    ],
)
def test_impossible_correlations_are_refused(pairs, message):
    with pytest.raises(StudyError, match=message):
        correlation_matrix("abc", pairs)
