import numpy as np
import pytest

from suite.runner import latency


class Clocked:
    """A scorer that takes 1 ms a call and 10 µs an event, on a clock of its own."""

    def __init__(self):
        self.now, self.batches = 0.0, []

    def raw_score(self, X):
        self.now += 1e-3 + 1e-5 * len(X) + (not self.batches)  # the very first call is slow
        self.batches.append(X[:, 0].tolist())


@pytest.fixture
def scorer(monkeypatch):
    scorer = Clocked()
    monkeypatch.setattr(latency.time, "perf_counter", lambda: scorer.now)
    return scorer


def test_it_is_the_typical_time_of_one_call_of_each_size(scorer):
    found = latency.scoring_latency(scorer, np.zeros((50, 2)), [1000, 1, 10, 10])
    np.testing.assert_allclose(found, [[1, 1.01e-3], [10, 1.1e-3], [1000, 11e-3]])


def test_each_call_gets_other_events(scorer):
    latency.scoring_latency(scorer, np.arange(5.0)[:, None], [2])
    assert scorer.batches == [[0, 1], [2, 3], [4, 0]]


def test_a_batch_too_large_to_hold_is_left_out(scorer):
    assert latency.scoring_latency(scorer, np.zeros((5, 2)), [10**12]) == []
