import gzip
import re
import subprocess
import sys

import numpy as np
import pytest

from suite.errors import StoreError
from suite.models.format import save_model
from suite.models.tmva_xml import Variable, document, read_weights
from tests.models.tmva_xml.files import ARCHIVE, NAMES, SCRIPT, array, assert_responds, content
from tests.tmva.peer import python_with_root


@pytest.fixture
def read(tmp_path):
    def read_bytes(text, efficiency=0.5):
        (tmp_path / "weights.xml").write_bytes(text)
        return read_weights(tmp_path / "weights.xml", efficiency)

    return read_bytes


def assert_matches_tmva(read, name, archive=ARCHIVE):
    score = read(content(f"{name}.xml", archive)).booking.checked_score(array("events", archive))
    is_rebuilt_in_float32 = name.startswith(("kde", "uneven"))
    assert_responds(score, array(name, archive), 1e-4 if is_rebuilt_in_float32 else 1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_answers_as_tmva_s_reader_does(read, name):
    assert_matches_tmva(read, name)


@pytest.mark.root
def test_files_from_the_root_at_hand_answer_as_its_reader_does(read, tmp_path):
    subprocess.run([python_with_root(), SCRIPT, "train"], cwd=tmp_path, check=True)
    for name in NAMES:
        assert_matches_tmva(read, name, tmp_path / ARCHIVE.name)


def test_other_people_s_files_answer_as_tmva_s_reader_does(reference_data):
    paths = sorted(reference_data.glob("tmva-weights/*.weights.xml*"))
    assert paths
    for path in paths:
        responses = path.with_name(path.name.partition(".")[0] + ".responses.csv")
        table = np.loadtxt(responses, delimiter=",", skiprows=1)
        assert_responds(read_weights(path, 0.5).booking.checked_score(table[:, :-1]), table[:, -1])


def test_every_kind_is_saved_and_scores_the_same_in_a_new_process(read, tmp_path):
    events = array("events")
    np.save(tmp_path / "events.npy", events)
    expected = {}
    for name in NAMES:
        booking = read(content(f"{name}.xml")).booking
        save_model(tmp_path / name, booking, {})
        expected[name] = booking.checked_score(events)
    script = (
        "import sys, pathlib, numpy as np; from suite.models.format import load_model; "
        "X = np.load('events.npy'); np.savez('scores', "
        "**{n: load_model(pathlib.Path(n))[0].checked_score(X) for n in sys.argv[1:]})"
    )
    subprocess.run([sys.executable, "-c", script, *NAMES], cwd=tmp_path, check=True)
    for name, score in np.load(tmp_path / "scores.npz").items():
        np.testing.assert_array_equal(score, expected[name])


def test_formulas_labels_spectators_and_classes_are_given(read):
    file = read(content("multiclass_gradient.xml"))
    assert file.variables[3] == Variable("n+1", "jets")
    assert file.spectators == (Variable("2*a", "twice"),)
    assert file.classes == ("b", "c", "light")
    assert read(content("regression_ld.xml")).targets == (Variable("t", "t"),)


def without_purities(text):
    """As TMVA 4.0 wrote trees: with each node's signal and background, and a `TreeType`."""
    text = re.sub(
        rb'purity="([^"]*)"',
        lambda p: b'nS="%r" nB="%r"' % (8 * float(p[1]), 8 - 8 * float(p[1])),
        text,
    )
    return text.replace(b' AnalysisType="', b' TreeType="').replace(b' NCoef="0"', b"")


@pytest.mark.parametrize(
    "resave",
    [
        gzip.compress,
        lambda text: b"\n \t " + text,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
        without_purities,
    ],
)
def test_a_file_saved_in_another_way_scores_the_same(read, resave):
    booking = read(resave(content("adaboost_purity.xml"))).booking
    assert_responds(booking.decision_function(array("events")), array("adaboost_purity"))


def test_a_network_from_before_there_was_a_layout_element(read):
    booking = read(re.sub(rb"</?Layout[^>]*>", b"", content("mlp_sigmoid.xml"))).booking
    assert_responds(booking.decision_function(array("events")), array("mlp_sigmoid"))


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("refused_knn", (b"", b""), "KNN is not supported"),
        ("refused_fisher_cuts", (b"", b""), "UseFisherCuts is not supported"),
        ("mlp_sigmoid", (b">sum<", b">sqsum<"), "NeuronInputType=sqsum"),
        ("boosted_log", (b'TypeName="Fisher"', b'TypeName="MLP"'), "boosted MLP"),
        ("ld_pca", (b'Name="PCA"', b'Name="Rearrange"'), "transform Rearrange"),
        ("adaboost", (b"?>", b'?><!DOCTYPE x [<!ENTITY e "text">]>'), "entities are not expanded"),
        ("adaboost", (b'IVar="0"', b'IVar="9"'), "cuts on variable 9"),
        ("adaboost", (b"</MethodSetup>", b""), "not a whole TMVA weight file"),
        ("adaboost", (b'pos="r"', b'pos="l"'), "not a whole TMVA weight file"),
        ("mahalanobis", (b'<Coefficient Index="2"', b'<Other Index="2"'), "4 coefficients"),
        ("mahalanobis", (b"MethodSetup", b"html"), "begins with <html>"),
        ("ld_pca", (b'Label="b" Expression="b"', b'Label="z" Expression="z"'), "not a whole"),
    ],
)
def test_what_cannot_be_scored_is_refused_by_name(read, name, edit, message):
    with pytest.raises(StoreError, match=message):
        read(content(f"{name}.xml").replace(*edit))


def test_a_missing_or_cut_off_file_gets_a_message(read, tmp_path):
    with pytest.raises(StoreError, match="No such file"):
        read_weights(tmp_path / "absent.xml")
    with pytest.raises(StoreError, match="not a whole"):
        read(gzip.compress(content("adaboost.xml"))[:500])


def test_the_limit_is_on_the_inflated_size(read, monkeypatch):
    monkeypatch.setattr(document, "MOST_BYTES", 2**20)
    with pytest.raises(StoreError, match="more than 1 MB"):
        read(gzip.compress(content("adaboost.xml") + b" " * 2**20))


@pytest.mark.parametrize("efficiency", [None, 0, 50])
def test_cuts_need_an_efficiency(read, efficiency):
    with pytest.raises(StoreError, match=re.escape("efficiency=0.5")):
        read(content("cuts.xml"), efficiency)
