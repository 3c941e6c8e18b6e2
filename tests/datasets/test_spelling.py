import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import suite
from suite.datasets.inputs import Inputs
from suite.errors import DataError
from tests.datasets.making import load, said, write_root


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "s.csv").write_text("Pt,Jet Mass,Weight\n1,2,0.5\n")
    (tmp_path / "b.csv").write_text("WEIGHT,JET MASS,PT\n2,4,3\n")
    return tmp_path


@pytest.mark.parametrize("keys", [{}, {"variables": ["pt + 0", "jet mass"], "cut": "pt > 0"}])
def test_letter_case_may_differ_between_text_files_and_from_the_study(folder, keys):
    dataset = load(folder, signal="s.csv", background="b.csv", weight="weight", **keys)
    assert dataset.sample.features.tolist() == [[1, 2], [3, 4]]
    assert dataset.sample.weight.tolist() == [0.5, 2]
    assert "In b.csv, letter case is ignored: WEIGHT as weight" in said(dataset.findings, "note")


def test_reading_ignores_letter_case_too(folder):
    assert suite.read(folder / "*.csv", ["pt"], cut="weight > 1")["pt"].tolist() == [3]


def test_case_matters_in_root_files_and_where_it_tells_columns_apart(folder):
    with pytest.raises(DataError, match="Did you mean 'Pt'"):
        suite.read(write_root(folder / "f.root", T={"Pt": [1.0]}), ["pt"])
    (folder / "both.csv").write_text("pt,PT\n1,2\n")
    assert suite.read(folder / "both.csv", ["PT", "pt"]).to_numpy().tolist() == [[2, 1]]
    with pytest.raises(DataError, match=r"b\.csv has no column 'pt'"):
        suite.read([folder / "both.csv", folder / "b.csv"], ["pt"])


def test_a_category_is_the_same_however_a_file_writes_it(tmp_path):
    (tmp_path / "s.csv").write_text("zone,ok\n01,True\n2.0,False\n")
    (tmp_path / "b.csv").write_text("zone,ok\n1,TRUE\n2,FALSE\n")
    dataset = load(tmp_path, signal="s.csv", background="b.csv", categories=["zone", "ok"])
    assert dataset.sample.features.tolist() == [[0, 1], [1, 0]] * 2
    applied = Inputs.from_json(dataset.inputs).features(pd.read_csv(tmp_path / "s.csv"))
    assert_array_equal(applied, dataset.sample.features[:2])
