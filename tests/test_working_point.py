import numpy as np

from suite.sample import Sample
from suite.study import Significance
from suite.working_point import counting


def test_a_heavy_background_without_a_test_event_is_flagged():
    process = np.array([0] * 100 + [1] * 100 + [2], np.int16)
    weight = np.where(process == 2, 500.0, 1.0)
    target, names = (process == 1).astype(np.int32), ("ww", "higgs", "multijet")
    sample = Sample(np.zeros((201, 1)), ("x",), target, weight, np.arange(201), process, names)
    quote = counting(sample, np.arange(0, 200, 2), Significance()).quote(np.ones(100))
    flagged = [(each.name, each.event_weight) for each in quote.processes if each.is_unmeasured]
    assert (quote.background.value, flagged) == (100, [("multijet", 500)])
