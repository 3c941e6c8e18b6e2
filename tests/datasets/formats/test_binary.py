import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot
from numpy.testing import assert_array_equal

import suite
from suite.datasets.formats import open_tables
from suite.datasets.locations import split_tree
from suite.errors import DataError
from tests.datasets.making import gaussians, write_root

EVENTS = {"Jet_pt": [[50.0, 30.0], [], [80.0], [20.0, 10.0]], "b-tag": [0.5, 1.5, 2.5, 3.5]}


@pytest.fixture(params=["TTree", "RNTuple", "Parquet", "DataFrame", "dict"])
def source(request, tmp_path):
    if request.param == "Parquet":
        pd.DataFrame(EVENTS).to_parquet(tmp_path / "events.parquet")
        return tmp_path / "events.parquet"
    if request.param in ("TTree", "RNTuple"):
        return write_root(tmp_path / "events.root", request.param == "RNTuple", Events=EVENTS)
    return pd.DataFrame(EVENTS) if request.param == "DataFrame" else EVENTS


def test_every_format_gives_the_same_formulas_after_a_cut(source):
    table = suite.read(
        source, ["Jet_pt[1]", "s := Sum$(Jet_pt) + b-tag", "Entry$"], cut="b-tag < 3"
    )
    assert list(table) == ["Jet_pt[1]", "s", "Entry$"]
    assert_array_equal(table, [[30, 80.5, 0], [np.nan, 1.5, 1], [np.nan, 82.5, 2]])


def test_every_missing_column_is_named_with_the_nearest(source):
    with pytest.raises(DataError, match=r"(?s)'jet_pt'. Did you mean 'Jet_pt'.*'btag'.*'b-tag'"):
        suite.read(source, ["jet_pt[0]"], cut="btag > 0")


def test_a_list_is_never_flattened(source):
    assert len(suite.read(source)) == 4
    with pytest.raises(DataError, match=r"Jet_pt\[0\]"):
        suite.read(source, ["Jet_pt"])


@pytest.mark.parametrize("rntuple", [False, True])
def test_chunks_cover_each_row_once(tmp_path, rntuple):
    with uproot.recreate(tmp_path / "f.root") as file:
        tree = (file.mkrntuple if rntuple else file.mktree)("T", {"i": np.arange(70)})
        for start in (70, 140, 210):
            tree.extend({"i": np.arange(start, start + 70)})
    (table,) = open_tables(tmp_path / "f.root")
    chunks = list(table.chunks(["i"], rows=30))
    assert table.count_rows() == 280
    assert max(map(len, chunks)) <= 60
    assert_array_equal(np.concatenate([chunk.columns["i"] for chunk in chunks]), np.arange(280))
    assert_array_equal(np.concatenate([chunk.entries for chunk in chunks]), np.arange(280))


def test_the_newest_cycle_of_a_tree_in_a_directory_is_found(tmp_path):
    with uproot.recreate(tmp_path / "f.root") as file:
        for value in (1, 2):
            file.mktree("analysis/T", {"x": np.array([value])})
    for tree in ("", ":T", ":analysis/T"):
        assert suite.read(f"{tmp_path}/f.root{tree}")["x"].tolist() == [2]


def test_a_rewritten_file_is_read_afresh(tmp_path):
    for n in (2, 3):
        assert len(suite.read(write_root(tmp_path / "f.root", T=gaussians(n)))) == n


def test_patterns_and_folders_make_a_chain_in_order_without_repeats(tmp_path):
    for index in (2, 1):
        write_root(tmp_path / f"part{index}.root", T={"x": [index, index]})
    for source in (f"{tmp_path}/part*.root", tmp_path, [f"{tmp_path}/part1.root", f"{tmp_path}/*"]):
        table = suite.read(source, ["x", "Entry$", "LocalEntry$"])
        assert_array_equal(table.T, [[1, 1, 2, 2], [0, 1, 2, 3], [0, 1, 0, 1]])


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (r"C:\data\f.root", (r"C:\data\f.root", None)),
        ("C:/data/f.root:dir/T", ("C:/data/f.root", "dir/T")),
        ("f.root", ("f.root", None)),
    ],
)
def test_a_drive_letter_is_not_a_file(text, parts):
    assert split_tree(text) == parts


def test_a_wrong_file_or_tree_gets_the_choices(tmp_path):
    path = write_root(tmp_path / "events.root", TreeS=gaussians(), TreeB=gaussians())
    with pytest.raises(DataError, match="several trees: TreeS, TreeB"):
        suite.read(path)
    with pytest.raises(DataError, match=r"no tree 'trees'. Did you mean 'TreeS'"):
        suite.read(f"{path}:trees")
    with pytest.raises(DataError, match=r"Did you mean 'events.root'"):
        suite.read(tmp_path / "event.root")


@pytest.mark.parametrize("share", [0.002, 0.5, 0.99])
@pytest.mark.parametrize("form", ["TTree", "RNTuple", "Parquet"])
def test_a_truncated_file_says_so(tmp_path, form, share):
    path = tmp_path / ("f.parquet" if form == "Parquet" else "f.root")
    if form == "Parquet":
        pd.DataFrame(gaussians()).to_parquet(path)
    else:
        write_root(path, form == "RNTuple", T=gaussians())
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(DataError, match="truncated or damaged"):
        suite.read(path)


def test_members_of_parquet_records_are_columns(tmp_path):
    events = ak.Array([{"Jet": [{"pt": 5.0}], "met": {"x": 1}}, {"Jet": [], "met": {"x": None}}])
    ak.to_parquet(events, tmp_path / "f.parquet")
    table = suite.read(tmp_path / "f.parquet", ["Sum$(Jet.pt)", "met.x"])
    assert_array_equal(table, [[5, 1], [0, np.nan]])


def test_an_rntuple_written_by_root_is_read(reference_data):
    table = suite.read(
        reference_data / "ntuples/cms_dimuon_rntuple.root", ["nMuon", "Length$(Muon_pt)"]
    )
    assert len(table) == 1000
    assert_array_equal(table["nMuon"], table["Length$(Muon_pt)"])


def test_a_missing_cycle_is_not_called_damage(tmp_path):
    path = write_root(tmp_path / "f.root", T={"x": [1.0]})
    with pytest.raises(DataError, match=r"no cycle 'T;9'\. Did you mean 'T;1'"):
        suite.read(f"{path}:T;9")
