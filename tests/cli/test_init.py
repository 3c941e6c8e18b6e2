import tomllib

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from suite.cli import app
from suite.datasets.check import check_dataset
from suite.errors import SuiteError
from tests.datasets.making import gaussians, load, said, write_root


@pytest.fixture
def init(tmp_path, monkeypatch):
    """Runs the command, and gives the data set's table, its sample and the study's text."""
    monkeypatch.chdir(tmp_path)

    def init(*arguments):
        study = tmp_path / "studies" / "study.toml"
        command = ["init", *map(str, arguments), "-o", "studies/study.toml"]
        assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
        text = study.read_text(encoding="utf-8")
        (table,) = tomllib.loads(text)["datasets"].values()
        dataset = load(study.parent, **table)
        assert not said(check_dataset(dataset).findings, "error")
        return table, dataset.sample, text

    return init


def test_the_study_says_what_was_chosen_and_why(init):
    def events(seed, **more):
        mjj = np.where(np.arange(400) % 3, np.random.default_rng(seed).exponential(99, 400), -999)
        jets = [[float(i)] * (i % 3) for i in range(400)]
        return gaussians(
            seed=seed, mjj=mjj, Jet_pt=jets, one=np.ones(400), origin=np.full(400, seed), **more
        )

    write_root("s.root", T=events(1))
    write_root("b.root", T=events(2, weight_up=np.ones(400), evtWeight=np.full(400, 0.5)))
    table, sample, text = init("--signal", "s.root", "--background", "b.root")
    assert table["signal"] == ["../s.root"]
    assert (table["background_weight"], table["sentinels"]) == ("evtWeight", [-999])
    assert sample.names == ("a", "b", "mjj", "nJet_pt", "Jet_pt[0]")
    for reason in ("one: constant", "origin: separates", "weight_up: named like a weight"):
        assert reason in text


def test_a_study_is_never_replaced_silently(init, tmp_path):
    pd.DataFrame(gaussians(label=np.arange(400) % 2)).to_csv("f.csv")
    init("f.csv")
    (tmp_path / "studies/study.toml").write_text("mine")
    with pytest.raises(SuiteError, match="--force"):
        init("f.csv")
    assert (tmp_path / "studies/study.toml").read_text() == "mine"
    assert init("f.csv", "--force")[1].names == ("a", "b")


def test_several_backgrounds_become_processes(init):
    write_root("s.root", T=gaussians(seed=1))
    write_root("top.root", T=gaussians(seed=2, weight=np.full(400, 2.0)))
    write_root("ww.root", T=gaussians(seed=3))
    _, sample, _ = init("--signal", "s.root", "--background", "top.root", "--background", "ww.root")
    assert sample.process_names == ("s", "top", "ww")
    assert np.bincount(sample.process, sample.weight).tolist() == [400, 800, 400]


def test_trees_are_chosen_by_name_or_the_choices_are_given(init):
    write_root("both.root", TreeB=gaussians(300), TreeS=gaussians(200, seed=1))
    write_root("other.root", JES_up=gaussians(300), central=gaussians(200))
    assert np.bincount(init("both.root")[1].target).tolist() == [300, 200]
    with pytest.raises(SuiteError, match=r"JES_up, central. Name the one"):
        init("--signal", "both.root", "--background", "other.root", "--force")


def test_the_label_is_guessed_only_if_obvious(init):
    n = np.arange(400)
    pd.DataFrame(gaussians(p=n % 2, q=n % 3, r=n // 2 % 2)).to_csv("f.csv", index=False)
    with pytest.raises(SuiteError, match="--label COLUMN"):
        init("f.csv")
    assert init("f.csv", "--label", "q")[1].task == "multiclass"
    assert init("f.csv", "--label", "q", "--signal-value", "2", "--force")[1].target.sum() == 133
    assert init("f.csv", "--target", "a", "--force")[1].task == "regression"
    pd.DataFrame(gaussians(kind=np.where(n < 100, "g", "h"))).to_csv(
        "f.csv", index=False, header=False
    )
    table, _, text = init("f.csv", "--force")
    assert (table["label"], table["signal_value"]) == ("x2", "g")
    assert "A guess" in text


@pytest.mark.parametrize(
    ("background", "signal"), [("bkg", "higgs"), ("Noise", "Signal"), ("h", "g"), ("9", "10")]
)
def test_the_guess_of_the_signal_ignores_which_comes_first(init, background, signal):
    label = np.where(np.arange(400) < 200, background, signal)
    pd.DataFrame(gaussians(label=label)).to_csv("f.csv")
    assert init("f.csv")[0]["signal_value"] == signal


def test_a_first_lepton_is_no_trigger(init):
    n = np.arange(400)
    pd.DataFrame(gaussians(L1_pt=n % 7 + 0.5, L1_Mu=n % 3 == 0, label=n % 2)).to_csv("f.csv")
    assert init("f.csv")[1].names == ("a", "b", "L1_pt")


def test_scale_factors_are_neither_inputs_nor_the_weight(init):
    factors = ["XSection", "scaleFactor_ELE", "kFactor", "sig_sw", "channelNumber"]
    values = dict(zip(factors, np.random.default_rng(1).uniform(1, 2, (5, 400)), strict=True))
    weight = np.where(np.arange(400) == 7, np.nan, 2.0)
    events = gaussians(label=np.arange(400) % 2, **values, **{"mc event weight": weight})
    pd.DataFrame(events).to_csv("f.csv")
    _, sample, _ = init("f.csv")
    assert (sample.names, len(sample), sample.weight.sum()) == (("a", "b"), 399, 798)


def test_odd_names_stay_text(init):
    names = [
        "Jet_pt[0]",
        "max(a,b)",
        "<b>x</b>",
        "$p_T",
        "=1+1",
        'say "x"\\',
        "a := b",
        "two\nlines",
    ]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, len(names))), columns=names)
    table.assign(label=np.arange(400) % 2, **{"bad\nname": 1}).to_parquet("f.parquet")
    _, sample, _ = init("f.parquet")
    assert sample.names == tuple(names)
    assert np.array_equal(sample.features, table)


@pytest.mark.parametrize(
    ("arguments", "shape", "keys"),
    [
        (
            "--signal ntuples/zv_signal.root --background ntuples/zv_bkg_top.root",
            (24_017, 14),
            {"weight": "evtWeight_Final"},
        ),
        (
            "--signal tables/higgsml_sig.csv --background tables/higgsml_bkg.csv",
            (9998, 30),
            {"weight": "Weight", "sentinels": [-999]},
        ),
        ("ntuples/uci_higgs_10k.root", (20_000, 28), {}),
        ("tables/magic04.data", (19_020, 10), {"signal_value": "g"}),
        ("tables/flight_delays.csv", (25_000, 9), {"label": "target"}),
    ],
)
def test_real_files(init, reference_data, arguments, shape, keys):
    table, sample, _ = init(
        *(reference_data / each if "/" in each else each for each in arguments.split())
    )
    assert sample.features.shape == shape
    assert keys.items() <= table.items()
