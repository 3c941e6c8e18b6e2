"""What it means for one of our methods to be as good as TMVA's on the same booking."""

import numpy as np

from suite.catalogue import method_entry
from suite.metrics import Roc, effective_size, roc_auc
from tests.tmva.bookings import BOOKINGS, CLOSED_FORM

MOST_AUC_SHORTFALL = 0.005


def ours(name):
    return method_entry(name, {"tmva": BOOKINGS[name], "n_jobs": 1}).book()


def auc_gain(score, answer, test):
    return roc_auc(test.y, score, test.weight) - answer


def assert_as_good(name, score, answer, test):
    """`answer` is what `tests.tmva.reference.tmva_answer` gives."""
    if name in CLOSED_FORM:
        np.testing.assert_allclose(score[: len(answer)], answer, rtol=0, atol=1e-4 * np.ptp(answer))
    elif name == "Cuts":
        roc = Roc(test.y, score, test.weight)
        n_background = effective_size(test.weight[test.y == 0])
        for signal, background in answer:
            let_through = np.interp(signal, roc.signal_efficiency, roc.background_efficiency)
            error = np.sqrt(background * (1 - background) / n_background)
            assert let_through <= background + 2 * error, f"at {signal:.0%} of the signal"
    else:
        assert auc_gain(score, answer, test) >= -MOST_AUC_SHORTFALL
