import numpy as np
import pandas as pd
import pytest

from suite.split import SplitRule
from tests.datasets.making import gaussians, load, said

ROWS = np.arange(400)


@pytest.mark.parametrize("index", [ROWS + 1, np.random.default_rng(0).permutation(900)[:400]])
def test_a_saved_index_is_no_default_input_whatever_its_name(tmp_path, index):
    pd.DataFrame({"X": index, **gaussians(label=ROWS // 200)}).to_csv(
        tmp_path / "f.csv", index=False
    )
    dataset = load(tmp_path, files="f.csv")
    assert dataset.sample.names == ("a", "b")
    assert "X (it numbers the rows)" in said(dataset.findings)


@pytest.mark.parametrize("highest", [5, 1000, 10**9])
def test_a_count_in_the_first_column_is_an_input(tmp_path, highest):
    hits = np.random.default_rng(0).integers(highest, size=400)
    pd.DataFrame({"hits": hits, **gaussians(label=ROWS % 2)}).to_csv(
        tmp_path / "f.csv", index=False
    )
    assert load(tmp_path, files="f.csv").sample.names == ("hits", "a", "b")


def test_a_label_in_each_class_s_file_is_no_default_input():
    signal = gaussians(y=np.ones(400), rare=ROWS > 999, peak=np.ones(400))
    background = gaussians(seed=1, y=-np.ones(400), rare=ROWS > 999, peak=ROWS % 2)
    assert load(signal=signal, background=background).sample.names == ("a", "b", "rare", "peak")


def test_what_selects_one_process_is_no_default_input():
    events = gaussians(origin=ROWS % 3)
    processes = {
        "signal": {"files": events, "cut": "origin == 0"},
        "background": {"files": events, "cut": "origin > 0"},
    }
    assert load(processes=processes, cut="a > -1").sample.names == ("a", "b")


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("event_id", [f"run1-{row // 5}" for row in ROWS]),
        ("EventInfo.eventNumber", ROWS // 5),
        ("evt_idx", ROWS // 5),
        ("entry", ROWS // 5),
        ("ID", ROWS // 5),
    ],
)
def test_candidates_stay_together_however_the_event_is_numbered(name, ids):
    sample = load(files=gaussians(label=ROWS // 5 % 2, **{name: ids})).sample
    assert (sample.names, len(np.unique(sample.event_id))) == (("a", "b"), 80)
    assert np.ptp(SplitRule().roles(sample).reshape(80, 5), axis=1).max() == 0
