import sys

import numpy as np
import pytest

import suite
from suite.errors import StudyError, UnavailableError
from suite.methods.adapters import root_tmva
from suite.models.format import load_model, save_model
from suite.models.tmva_xml import read_weights
from tests.tmva.peer import python_with_root
from tests.toys import halves


def test_without_root_the_reason_and_the_remedy_are_given(monkeypatch):
    monkeypatch.delenv(root_tmva.PYTHON_VARIABLE, raising=False)
    monkeypatch.setattr(root_tmva, "_has_root", lambda python: False)
    with pytest.raises(UnavailableError, match=r"not installed.*MVA_SUITE_ROOT_PYTHON"):
        suite.book("root-tmva", booking="Fisher").fit(*halves(events=100)[0])


def test_a_named_python_that_is_missing_is_not_replaced_by_another(monkeypatch, tmp_path):
    monkeypatch.setenv(root_tmva.PYTHON_VARIABLE, str(tmp_path / "python"))
    with pytest.raises(UnavailableError, match="not a Python that can import ROOT"):
        root_tmva.root_python()


@pytest.mark.skipif(sys.platform == "win32", reason="uses shell scripts")
def test_the_python_beside_root_is_found(monkeypatch, tmp_path):
    for name in "root", "python3":
        (tmp_path / name).write_text("#!/bin/sh\necho True\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.delenv(root_tmva.PYTHON_VARIABLE, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert root_tmva.root_python() == str(tmp_path.resolve() / "python3")


def test_a_booking_without_a_type_is_refused_before_root_is_needed():
    with pytest.raises(StudyError, match="begin with its type"):
        suite.book("root-tmva", booking="NTrees=10")


@pytest.mark.root
def test_scores_are_the_weight_files_in_order_and_survive_saving(tmp_path):
    python_with_root()
    train, (X, _) = halves(events=1000)
    peer = suite.book("root-tmva", booking="TMVA::Types::kBDT:NTrees=20", n_jobs=1).fit(*train)
    score = peer.decision_function(X)
    measured = peer.method_.own_measurements
    assert measured.keys() == {"fit_s", "cpu_s", "peak_mb", "score_s"}
    assert min(measured["fit_s"], measured["score_s"]) > 0

    (tmp_path / "w.xml").write_bytes(peer.method_.weight_file_)
    imported = read_weights(tmp_path / "w.xml").booking
    np.testing.assert_allclose(score, imported.decision_function(X), atol=1e-6)
    save_model(tmp_path / "model", peer, {})
    assert load_model(tmp_path / "model")[0].decision_function(X[:1]) == score[0]


@pytest.mark.root
def test_a_threshold_on_the_score_of_cuts_keeps_the_box_of_that_efficiency():
    python_with_root()
    train, (X, _) = halves(events=2000)
    booking = "Cuts:FitMethod=MC:SampleSize=5000:VarProp=FSmart"
    peer = suite.book("root-tmva", booking=booking, n_jobs=1).fit(*train)
    (in_box,) = peer.method_.passes(X, [0.495])
    score = peer.decision_function(X)
    assert 0.1 < in_box.mean() < 0.6
    assert score[in_box].min() > 0.5 > score.min()


@pytest.mark.root
def test_tmva_s_own_complaint_is_passed_on():
    python_with_root()
    with pytest.raises(StudyError, match="could not be interpreted: 'Trees=3'"):
        suite.book("root-tmva", booking="BDT:Trees=3").fit(*halves(events=100)[0])
