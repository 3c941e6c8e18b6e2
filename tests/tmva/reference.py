"""TMVA's answers on our own generated samples, stored so that tests can do without ROOT.

With ROOT at hand, `python -m tests.tmva.reference` makes reference.json afresh.
"""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from suite.datasets.generators import open_generator
from suite.methods.booking import Booking
from suite.metrics import roc_auc
from tests.tmva.bookings import BOOKINGS, CLOSED_FORM, CUT_EFFICIENCIES

PATH = Path(__file__).with_name("reference.json")
N_STORED_SCORES = 60

SAMPLES = {
    "gaussians": {"generator": "gaussians", "weight_spread": 0.5, "signal_fraction": 0.4},
    "unequal": {"generator": "unequal", "variance_ratio": 2.0, "correlation": 0.5},
    "rings": {"generator": "rings", "dimensions": 3},
}


class Events(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray


def generated(table, n_train, n_test):
    """Training and test events."""
    sample = open_generator(table | {"events": n_train + n_test}).load().sample
    return tuple(
        Events(sample.features[rows], sample.target[rows], sample.weight[rows])
        for rows in (slice(n_train), slice(n_train, None))
    )


@cache
def events(name):
    return generated(SAMPLES[name], 3000, 8000)


def checksum(name):
    return float(sum(np.sum(column, dtype=float) for part in events(name) for column in part))


def efficiencies(passed, test):
    """(signal, background) for each row of decisions."""
    shares = [np.average(passed, axis=1, weights=test.weight * (test.y == c)) for c in (1, 0)]
    return np.column_stack(shares)


def tmva_answer(name, train, test):
    return answer_of(name, Booking("root-tmva", booking=BOOKINGS[name], n_jobs=1).fit(*train), test)


def answer_of(name, peer, test):
    """What ours is compared with: scores, the efficiencies of four boxes, or the AUC."""
    if name == "Cuts":
        return efficiencies(peer.method_.passes(test.X, CUT_EFFICIENCIES), test).tolist()
    if name in CLOSED_FORM:
        return [float(f"{x:.8g}") for x in peer.decision_function(test.X[:N_STORED_SCORES])]
    return float(roc_auc(test.y, peer.decision_function(test.X), test.weight))


def stored():
    return json.loads(PATH.read_text())


if __name__ == "__main__":
    answers = {
        sample: {"checksum": checksum(sample)}
        | {name: tmva_answer(name, *events(sample)) for name in BOOKINGS}
        for sample in SAMPLES
    }
    PATH.write_text(json.dumps(answers, indent=1) + "\n")
