from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from suite.datasets.generators import open_generator
from suite.datasets.generators.hww.detector import VARIABLES, Calibration
from suite.datasets.generators.hww.nuisances import UNCERTAINTIES
from suite.datasets.generators.hww.processes import PROCESS_NAMES, Process, processes
from suite.distortion import Distortable, HeldOut
from suite.errors import StudyError
from suite.metrics.significance import Counting
from suite.split import Role, SplitRule, yield_weights

pytestmark = pytest.mark.filterwarnings("error")


def hww(**parameters):
    return open_generator({"generator": "hww"} | parameters)


def table(sample):
    return pd.DataFrame(sample.features, columns=sample.names)


def passes(sample, cuts):
    return table(sample).eval(cuts.replace("&&", "and")).to_numpy()


def only(name, shift=1.0):
    return shift * (np.array(list(UNCERTAINTIES)) == name)


def process_yields(sample, mask=True):
    sums = np.bincount(sample.process, sample.weight * mask)
    return pd.Series(sums, PROCESS_NAMES)


def assert_same(a, b):
    assert a.arrays().keys() == b.arrays().keys()
    for key, array in a.arrays().items():
        np.testing.assert_array_equal(array, b.arrays()[key], err_msg=key)


@pytest.fixture(scope="module")
def default():
    return hww().load()


@pytest.fixture(scope="module")
def small():
    source = hww(events=30_000, seed=3)
    return source.load().sample, source.distortion()


def test_every_row_passes_the_preselection(default):
    sample, events = default.sample, table(default.sample)
    assert len(sample) == len(np.unique(sample.event_id)) == 160_000
    assert np.isfinite(sample.features).all()
    assert (sample.weight > 0).all()
    assert events.eval("pt1 > 20 and pt2 > 15 and m_ll > 12 and met > 20").all()
    assert not events.m_ll.between(76.2, 106.1).any()
    np.testing.assert_array_equal(sample.target, sample.process == PROCESS_NAMES.index("hww"))


def test_the_cut_flow_falls_from_the_cross_section_to_the_sample(default):
    for name, final in process_yields(default.sample).items():
        left = [step.sum_of_weights for step in default.cut_flow if step.process == name]
        assert left == sorted(left, reverse=True)
        assert left[-1] == pytest.approx(final)
    assert default.cut_flow[0].sum_of_weights == 3150


def test_the_mass_spectrum_shows_the_z_peak_that_the_veto_removes(default):
    spectrum = default.exhibits[0]
    z = np.array(spectrum["processes"]["zmumu"]["sum_of_weights"])
    assert spectrum["edges"][z.argmax()] < 91.19 < spectrum["edges"][z.argmax() + 1]
    assert z.sum() > 5 * process_yields(default.sample).zmumu


def test_hand_cuts_leave_the_expected_yields(default):
    femtobarns = process_yields(default.sample, passes(default.sample, hww().hand_cuts())) / 10
    background = femtobarns.drop("hww")
    assert 10 < femtobarns.hww < 22
    assert 0.5 < femtobarns.hww / background.sum() < 3
    assert background.ww > 0.7 * background.sum()


def test_hand_cuts_are_interpolated_between_masses():
    assert "pt1 > 23 && pt2 > 10 && m_ll < 43" in hww(higgs_mass=125).hand_cuts()
    assert "pt1 > 37 && pt2 > 25 && m_ll < 70" in hww(higgs_mass=185).hand_cuts()


def test_the_default_size_measures_a_gain_to_ten_percent(default):
    rows = np.flatnonzero(SplitRule().roles(default.sample) == Role.TEST)
    test = default.sample.take(rows)
    counting = Counting(test.target, yield_weights(default.sample, rows))
    hand = counting.quote(passes(test, hww().hand_cuts()))
    other = counting.quote(passes(test, "n_jets < 2 && n_btags == 0 && m_ll < 40 && mt > 140"))
    gain = other.gain_over(hand)
    assert hand.effective_background > 200
    assert gain.error < 0.1 * gain.value


@pytest.mark.parametrize("name", ["ttbar", "zmumu", "ztautau"])
def test_oversampling_and_thinning_leave_the_yields_unbiased(default, name, monkeypatch):
    index = PROCESS_NAMES.index(name)
    plain = replace(processes(170.0, False)[index], tails=False)
    monkeypatch.setattr(Process, "_chance_to_keep", lambda self, values, weight: 1 + 0 * weight)
    recording, _ = plain.simulate(
        5, {"ttbar": 8000, "zmumu": 400, "ztautau": 1000}[name], 170.0, 10
    )
    values, weight = recording.reconstruct(Calibration())
    v = pd.DataFrame(values.T, columns=VARIABLES)
    kept = v.eval("pt1 > 20 and pt2 > 15 and m_ll > 12 and met > 20 and abs(m_ll - 91.19) > 15")
    ours = default.sample.weight[default.sample.process == index]
    error = np.sqrt((weight[kept] ** 2).sum() + (ours**2).sum())
    assert abs(ours.sum() - weight[kept].sum()) < 3 * error < 0.2 * ours.sum()


def naive_variables(muons, soft, jets, c):
    """One event, with complex numbers as transverse vectors."""
    pair = [
        c.muon_scale * m[0] * (1 + c.muon_resolution * m[3]) * (m[1] + 1j * m[2]) for m in muons
    ]
    measured = [
        (c.forward_jet_scale if eta > 3.2 else c.jet_scale)
        * pt
        * max(1 + c.jet_resolution * error, 0.05)
        * (x + 1j * y)
        for pt, x, y, error, eta, _ in jets
    ]
    soft = c.soft_met_scale * complex(*soft[:2]) + c.soft_met_resolution * complex(*soft[2:])
    met, both = -sum(pair) - sum(measured) - soft, sum(pair)
    seen = [(abs(p), j) for p, j in zip(measured, jets, strict=True) if abs(p) > 20 and j[4] < 4.7]
    energy, along = (
        sum(abs(p) * f(m[4]) for p, m in zip(pair, muons, strict=True)) for f in (np.cosh, np.sinh)
    )
    nearest = min(*(abs(np.angle(met / muon)) for muon in pair), np.pi / 2)
    return {
        "pt1": max(map(abs, pair)),
        "pt2": min(map(abs, pair)),
        "m_ll": np.sqrt(energy**2 - along**2 - abs(both) ** 2),
        "dphi_ll": abs(np.angle(pair[0] / pair[1])),
        "deta_ll": abs(muons[0][4] - muons[1][4]),
        "pt_ll": abs(both),
        "met": abs(met),
        "met_proj": abs(met) * np.sin(nearest),
        "dphi_ll_met": abs(np.angle(both / met)),
        "mt": np.sqrt(2 * abs(both * met) * (1 - np.cos(np.angle(both / met)))),
        "n_jets": sum(pt > 30 for pt, _ in seen),
        "jet1_pt": max((pt for pt, _ in seen), default=0),
        "ht": sum(pt for pt, _ in seen),
        "n_btags": sum(jet[5] % 2 for _, jet in seen if jet[4] < 2.5),
    }


def test_reconstruction_equals_its_naive_twin():
    recording, _ = processes(170.0, True)[PROCESS_NAMES.index("ttbar")].simulate(0, 200, 170.0, 1)
    calibration = Calibration(1.02, 1.3, 0.9, 0.8, 1.2, 1.1, 0.85)
    values, _ = recording.reconstruct(calibration)
    jets = iter(recording.jets.astype(float))
    naive = pd.DataFrame(
        naive_variables(muons.astype(float), soft, list(islice(jets, n)), calibration)
        for muons, soft, n in zip(recording.muons, recording.soft, recording.n_jets, strict=True)
    )
    np.testing.assert_allclose(values.T, naive[list(VARIABLES)], rtol=1e-4, atol=0.02)


def test_no_distortion_gives_the_nominal_sample_exactly(small):
    sample, distort = small
    assert isinstance(hww(), Distortable)
    assert_same(distort(np.zeros(len(UNCERTAINTIES))), sample)


def test_held_out_events_are_the_test_events_until_distorted():
    source = hww(events=6000)
    sample = source.load().sample
    roles = SplitRule().roles(sample)
    held_out, rows = HeldOut.of(sample, roles), np.flatnonzero(roles == Role.TEST)
    distort = source.distortion(held_out)
    nominal = distort(only("muon_scale", 0))
    assert_same(nominal, sample.take(rows))
    np.testing.assert_array_equal(held_out.yield_weights(nominal), yield_weights(sample, rows))
    newcomers = np.setdiff1d(distort(only("muon_scale", 3)).event_id, nominal.event_id)
    assert len(newcomers) > 10
    assert not np.isin(newcomers, sample.event_id).any()


@pytest.mark.parametrize("name", UNCERTAINTIES)
def test_each_nuisance_changes_something(small, name):
    sample, distort = small
    assert not np.array_equal(distort(only(name)).weight, sample.weight)


def test_normalisations_scale_their_own_processes(small):
    sample, distort = small
    theta = only("z_cross_section") + only("fake_rate", -2) + only("muon_efficiency")
    ratio = process_yields(distort(theta)) / process_yields(sample) / 1.01**2
    assert ratio.tolist() == pytest.approx([1, 1, 1, 1.05, 1.05, 1.75**-2])


def test_a_better_b_tag_moves_top_pairs_without_making_more(small):
    sample, distort = small
    better, untagged = distort(only("btag_efficiency")), passes(sample, "n_btags == 0")
    assert process_yields(better).ttbar == pytest.approx(process_yields(sample).ttbar, rel=0.005)
    ratio = process_yields(better, untagged).ttbar / process_yields(sample, untagged).ttbar
    assert (0.37 / 0.4) ** 2 < ratio < 0.37 / 0.4


def test_detector_shifts_reach_jets_missing_energy_and_the_preselection(small):
    sample, distort = small
    harder_jets, worse_met = distort(only("jet_scale")), distort(only("soft_met_resolution", 2))
    without_jets = [
        process_yields(s, passes(s, "n_jets == 0")).ttbar for s in (sample, harder_jets)
    ]
    assert without_jets[1] < 0.9 * without_jets[0]
    assert process_yields(worse_met).zmumu > 1.2 * process_yields(sample).zmumu

    scaled = distort(only("muon_scale"))
    _, before, after = np.intersect1d(sample.event_id, scaled.event_id, return_indices=True)
    old, new = table(sample.take(before)), table(scaled.take(after))
    np.testing.assert_allclose(new.m_ll, 1.01 * old.m_ll, rtol=1e-5)
    assert (new.met != old.met).mean() > 0.99


def test_choosing_nuisances_changes_neither_the_sample_nor_its_identity():
    plain = hww(events=600)
    chosen = hww(
        events=600,
        uncertainties="modern",
        sizes={"jet_scale": 0.04, "muon_scale": 0},
        correlations=[["jet_scale", "soft_met_scale", 0.5]],
    )
    assert_same(chosen.load().sample, plain.load().sample)
    assert chosen.identity() == plain.identity() != hww(events=600, higgs_mass=160).identity()
    assert chosen.distortion_identity() != plain.distortion_identity()
    names = [nuisance.name for nuisance in chosen.nuisances()]
    assert "muon_scale" not in names
    assert chosen.correlation()[names.index("soft_met_scale"), names.index("jet_scale")] == 0.5


def test_columns_label_each_selected_event():
    events = pd.DataFrame(hww(events=600, luminosity=20).columns())
    assert set(events) == {*VARIABLES, "process", "label", "weight"}
    assert (events.label == (events.process == "hww")).all()
    np.testing.assert_allclose(events.weight, 2 * hww(events=600).columns()["weight"])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"higgs_mass": 90}, "higgs_mass.*125"),
        ({"sizes": {"jet_scal": 0.1}}, "Did you mean 'jet_scale'"),
        ({"sizes": {"jet_scale": 7}}, "0.01 for 1%"),
        ({"correlations": [["jet_scale", "lumi", 0.5]]}, "'lumi' is not a nuisance"),
        ({"truth": True}, "suite generate"),
    ],
)
def test_wrong_parameters_are_explained(parameters, message):
    with pytest.raises(StudyError, match=message):
        hww(**parameters).load()
