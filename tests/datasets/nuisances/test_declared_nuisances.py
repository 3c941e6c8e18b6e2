from pathlib import Path

import awkward as ak
import numpy as np
import pytest

from suite.datasets import open_source
from suite.datasets.nuisances import with_nuisances
from suite.distortion import HeldOut
from suite.errors import SuiteError
from suite.split import Role, SplitRule

N = 4000


def events(seed=0, n=N, centre=50.0):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 4, n)
    return {
        "pt": rng.normal(centre, 10, n).astype(np.float32),
        "mjj": np.where(rng.random(n) < 0.3, -999.0, rng.normal(100, 20, n)),
        "Jet_pt": ak.unflatten(rng.exponential(40, counts.sum()), counts),
        "kind": rng.choice(["a", "b", "c"], n),
        "w": rng.uniform(0.5, 1.5, n),
        "sf": rng.uniform(1.0, 1.2, n),
        "y": rng.choice(["s", "b"], n),
    }


def table(**keys):
    return {
        "processes": {
            "higgs": {"class": "signal", "files": events(1), "yield": 30},
            "top": {"class": "background", "files": events(2), "cross_section": 7},
            "qcd": {"class": "background", "files": events(3), "scale": 0.3},
        },
        "luminosity": 100,
        "variables": ["pt", "mjj", "ht := Sum$(Jet_pt)", "kind"],
        "sentinels": {"mjj": -999},
        "weight": "w",
        "cut": "pt > 45 && kind != 'c'",
    } | keys


def declare(nuisances, source=None, **keys):
    opened = open_source(source or table(), Path())
    return with_nuisances(opened, {"nuisances": nuisances, **keys}, Path())


def at(theta, effects, source=None):
    return declare({"one": effects}, source).distortion()(np.array([float(theta)]))


def total(sample, process):
    return sample.weight[sample.process == sample.process_names.index(process)].sum()


def assert_same(found, expected):
    first, second = (each.take(np.argsort(each.event_id)) for each in (found, expected))
    assert (first.names, first.process_names) == (second.names, second.process_names)
    for key in second.arrays().keys() - {"true_log_ratio"}:
        np.testing.assert_array_equal(getattr(first, key), getattr(second, key), key, strict=True)


EVERY_KIND = {
    "jes": {"scale": {"Jet_pt": 0.05, "pt": 0.02}, "shift": {"mjj": 3}},
    "jer": {"smear": {"pt": 2}, "smear_relative": {"Jet_pt": 0.1}},
    "tag": {"weight_up": "w * sf"},
    "rate": {"normalisation": 0.2, "processes": "background"},
}
LABELLED = {
    "files": events(),
    "label": "y",
    "variables": ["pt", "mjj", "Sum$(Jet_pt)"],
    "signal_weight": "w / 10",
    "background_weight": "w * 3",
    "cut": "pt > 45",
}


@pytest.mark.parametrize(
    ("source", "nuisances"),
    [
        (table(), EVERY_KIND | {"shower": {"files_up": {"top": events(4)}}}),
        (LABELLED, EVERY_KIND),
        ({"generator": "hww", "events": 3000}, {"mine": {"smear": {"met": 5}}}),
        ({"generator": "gaussians", "events": 3000}, {"mine": {"weight_up": "2 * weight"}}),
    ],
    ids=["processes", "labelled", "hww", "toy"],
)
def test_no_distortion_gives_the_nominal_test_events_exactly(source, nuisances):
    varied = declare(nuisances, source)
    nominal = varied.load().sample
    roles = SplitRule().roles(nominal)
    distort = varied.distortion(HeldOut.of(nominal, roles))
    distort(np.ones(len(varied.nuisances())))  # which must leave no trace
    assert_same(distort(np.zeros(len(varied.nuisances()))), nominal.take(roles == Role.TEST))


def test_a_scale_and_a_shift_equal_loading_changed_files():
    raw = events()
    changed = raw | {
        "pt": raw["pt"] * 1.1**-2,
        "Jet_pt": raw["Jet_pt"] * 1.05**-2,
        "mjj": np.where(raw["mjj"] == -999, -999, raw["mjj"] - 6),
    }
    keys = LABELLED | {"sentinels": {"mjj": -999}}
    effects = {"scale": {"pt": 0.1, "Jet_pt": 0.05}, "shift": {"mjj": 3}}
    expected = open_source(keys | {"files": changed}, Path()).load().sample
    assert_same(at(-2, effects, keys), expected)


def test_events_enter_the_selection_and_a_stated_yield_does_not_hide_them():
    raw = events(1)
    before, after = (raw["w"][(raw["pt"] + d > 45) & (raw["kind"] != "c")].sum() for d in (0, 5))
    assert total(at(1, {"shift": {"pt": 5}}), "higgs") == pytest.approx(30 * after / before)


def test_a_normalisation_acts_on_its_processes_alone():
    effects = {"normalisation": 0.25, "processes": ["top"]}
    nominal, down = at(0, effects), at(-1, effects)
    ratios = [total(down, name) / total(nominal, name) for name in ("higgs", "top", "qcd")]
    assert ratios == pytest.approx([1, 0.8, 1])


@pytest.mark.parametrize(
    ("effects", "theta", "factor"),
    [
        ({"weight_up": "1.2 * w"}, 0.5, 1.1),
        ({"weight_up": "1.2 * w"}, -2, 0.6),
        ({"weight_down": "0.9 * w"}, 1, 1.1),
        ({"weight_up": "1.2 * w", "weight_down": "0.9 * w"}, -2, 0.8),
    ],
)
def test_another_weight_is_reached_at_one_sigma_and_mirrored_if_alone(effects, theta, factor):
    np.testing.assert_allclose(at(theta, effects).weight, factor * at(0, effects).weight)


def test_a_smearing_adds_its_variance_and_takes_it_away_on_the_other_side():
    def variance(theta):
        sample = at(theta, {"smear": {"pt": 10}}, table(cut=None))
        pt, weight = sample.features[:, 0].astype(float), sample.weight
        return np.average(pt**2, weights=weight) - np.average(pt, weights=weight) ** 2

    assert variance(1) == pytest.approx(200, rel=0.05)
    assert variance(-0.5) == pytest.approx(50, rel=0.2)


def test_other_files_share_the_cross_section_among_their_own_events():
    other = events(9, 3 * N, centre=55)
    passing = other["w"][(other["pt"] > 45) & (other["kind"] != "c")].sum()
    effects = {"files_up": {"top": other}}
    down, nominal, up = (at(theta, effects) for theta in (-1, 0, 1))
    assert total(up, "top") == pytest.approx(700 * passing / other["w"].sum())
    assert total(down, "top") == pytest.approx(2 * total(nominal, "top") - total(up, "top"))
    assert total(up, "qcd") == total(nominal, "qcd")


@pytest.mark.parametrize(
    ("effects", "message"),
    [
        ({}, "say what this nuisance does"),
        ({"scal": {"pt": 0.1}}, "Did you mean 'scale'"),
        ({"scale": {"pt": 3}}, "less than or equal to 1"),
        ({"scale": {"jet_pt": 0.1}}, "no branch 'jet_pt'. Did you mean 'Jet_pt'"),
        ({"scale": {"ht": 0.1}}, "'ht' is a formula"),
        ({"shift": {"sf": 0.1}}, "changes nothing"),
        ({"shift": {"kind": 1}}, "does not hold measured numbers"),
        ({"normalisation": 0.1, "processes": "tops"}, "Did you mean 'top'"),
        ({"weight_up": "w * sff"}, "weight_up: .* no column 'sff'"),
        ({"weight_up": "w * Jet_pt"}, "is a list in each event"),
        ({"files_up": {"tops": "a.root"}}, "Did you mean 'top'"),
        ({"files_up": {"top": "absent.root"}}, "No file matches"),
        ({"files_down": {"top": {"pt": [1.0]}}}, "no column 'mjj'"),
    ],
)
def test_a_mistake_is_named(effects, message):
    with pytest.raises(SuiteError, match=message):
        declare({"one": effects}).check(open_source(table(), Path()).load().sample)


def test_correlations_may_join_a_generator_s_nuisances_and_the_user_s():
    varied = declare(
        {"mine": {"normalisation": 0.1}},
        {"generator": "hww"},
        correlations=[["mine", "muon_scale", 0.5]],
    )
    assert varied.correlation()[0, -1] == 0.5
