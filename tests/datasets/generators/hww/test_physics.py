from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

from suite.datasets.generators import open_generator
from suite.datasets.generators.hww.diboson import decay_current, squared_amplitude
from suite.datasets.generators.hww.drell_yan import ZToMuons, ZToTaus
from suite.datasets.generators.hww.higgs import Higgs, decay_higgs
from suite.datasets.generators.hww.kinematics import (
    COLLISION_ENERGY,
    SIN2_WEINBERG,
    TOP_MASS,
    W_MASS,
    Z_MASS,
    boost,
    decay_at_rest,
    decay_to_massless,
    dot,
    isotropic_axes,
)
from suite.datasets.generators.hww.processes import PROCESS_NAMES, processes
from suite.datasets.generators.hww.sampling import UNIT_NORMAL, draw_gaussians
from suite.datasets.generators.hww.top import TopPairs

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@cache
def truth(higgs_mass):
    table = {"generator": "hww", "truth": True, "higgs_mass": higgs_mass}
    return pd.DataFrame(open_generator(table).columns())


def in_acceptance(events):
    events = events.query("pt2 > 15 and abs(eta1) < 2.5 and abs(eta2) < 2.5")
    cosine = np.cos(events.phi1 - events.phi2)
    squared = 2 * events.pt1 * events.pt2 * (np.cosh(events.eta1 - events.eta2) - cosine)
    return events.assign(m_ll=np.sqrt(squared), dphi_ll=np.arccos(cosine))


def ks_distance(ours, weight, theirs):
    steps = np.r_[weight / weight.sum(), np.full(len(theirs), -1 / len(theirs))]
    return np.abs(steps[np.argsort(np.r_[ours, theirs])].cumsum()).max()


def cosine_between(a, b):
    return (
        (a[1:] * b[1:]).sum(axis=0) / np.linalg.norm(a[1:], axis=0) / np.linalg.norm(b[1:], axis=0)
    )


@pytest.mark.parametrize(
    ("name", "process", "higgs_mass"),
    [
        ("hww125", "hww", 125),
        ("hww170", "hww", 170),
        ("ww", "ww", 170),
        ("ttbar", "ttbar", 170),
        ("zmumu", "zmumu", 170),
    ],
)
def test_shapes_agree_with_pythia(reference_data, name, process, higgs_mass):
    pythia = in_acceptance(pd.read_csv(reference_data / "pythia" / f"{name}.csv.gz"))
    ours = in_acceptance(truth(higgs_mass).query("process == @process"))
    assert len(ours) > 5000
    for variable in ("m_ll", "dphi_ll", "pt1", "met")[: 3 if process == "zmumu" else 4]:
        assert ks_distance(ours[variable], ours.weight, pythia[variable]) < 0.06, variable


def test_truth_is_the_whole_cross_section_without_a_detector():
    events = truth(170)
    assert list(events) == [
        *("process", "weight", "pt1", "eta1", "phi1", "pt2", "eta2", "phi2", "met")
    ]
    assert len(events) == 160_000
    assert (events.pt1 >= events.pt2).all()
    assert events.pt2.min() < 1
    assert events.eta1.abs().max() > 4
    assert (events.query("process == 'zmumu'").met == 0).all()
    femtobarns = events.groupby("process").weight.sum() / 10
    assert femtobarns[["hww", "ww", "ttbar", "wjets"]].tolist() == pytest.approx(
        [315, 1400, 11_500, 400]
    )
    z = events.query("process == 'zmumu'")
    squared = 2 * z.pt1 * z.pt2 * (np.cosh(z.eta1 - z.eta2) - np.cos(z.phi1 - z.phi2))
    assert z.weight[squared > 60**2].sum() / 10 == pytest.approx(2e6, rel=0.03)


@pytest.mark.parametrize("name", PROCESS_NAMES)
def test_four_momentum_is_conserved(name):
    _, events = next(processes(150.0, True)[PROCESS_NAMES.index(name)].batches(seed=1))
    everything = events.muons.sum(axis=1) + events.neutrinos + events.partons.sum(axis=1)
    assert np.abs(everything[1:3] + events.remnant).max() < 1e-8
    assert (everything[0] + np.abs(everything[3]) < COLLISION_ENERGY).all()
    for massless in (events.muons, events.partons):
        assert np.abs(dot(massless, massless) / massless[0] ** 2).max() < 1e-6

    muons = events.muons[:, :1] if name == "wjets" else events.muons
    system = muons.sum(axis=1) + events.neutrinos + events.partons[:, : events.n_bottom].sum(axis=1)
    np.testing.assert_allclose(np.sqrt(dot(system, system)), events.mass, rtol=1e-7)


@pytest.mark.parametrize(
    ("masses", "expected"),
    [((160.761, W_MASS, W_MASS), 0.50), ((125, 80.4, 30), 0.23), ((200, 80.4, 80.4), 0.08)],
)
def test_the_higgs_spin_sends_the_muons_together(rng, masses, expected):
    products = decay_higgs(rng, *(np.full(60_000, float(mass)) for mass in masses))
    assert cosine_between(products[:, 0], products[:, 1]).mean() == pytest.approx(
        expected, abs=0.012
    )


def test_higgs_decays_follow_the_matrix_element_on_four_vectors(rng):
    n = 100_000
    mass, q1, q2 = (np.full(n, value) for value in (180.0, 80.0, 60.0))
    plus, minus = decay_at_rest(mass, q1, q2, isotropic_axes(rng, n)[2])
    antimuon, neutrino = decay_to_massless(plus, q1, isotropic_axes(rng, n)[2])
    muon, antineutrino = decay_to_massless(minus, q2, isotropic_axes(rng, n)[2])
    weight = dot(antimuon, antineutrino) * dot(muon, neutrino)
    ours = decay_higgs(rng, mass, q1, q2)
    for variable in (dot, cosine_between, lambda a, b: a[0] - b[0]):
        assert (
            ks_distance(variable(antimuon, muon), weight, variable(ours[:, 0], ours[:, 1])) < 0.01
        )


def test_no_dimuon_is_heavier_than_a_light_higgs_allows(rng):
    products = Higgs(125.0).scatter(rng, 20_000).products
    m_ll = np.sqrt(2 * dot(products[:, 0], products[:, 1]))
    assert m_ll.max() < 125
    assert 30 < np.median(m_ll) < 42


PAULI = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = np.array(
    [
        np.block([[0 * sigma, sigma], [sign * sigma, 0 * sigma]])
        for sigma, sign in zip(PAULI, (1, -1, -1, -1), strict=True)
    ]
)
LEFT, RIGHT = np.diag([1, 1, 0, 0]), np.diag([0, 0, 1, 1])


def slash(vector):
    return np.tensordot(vector * [1, -1, -1, -1], GAMMA, axes=1)


def spinor(momentum, chirality):
    """A massless solution of the Dirac equation, with u ū = P p̸."""
    values, vectors = np.linalg.eigh(chirality @ slash(momentum) @ GAMMA[0])
    return vectors[:, -1] * np.sqrt(values[-1])


def line(outgoing, matrix, incoming, chirality=LEFT):
    return spinor(outgoing, chirality).conj() @ GAMMA[0] @ matrix @ spinor(incoming, chirality)


def dirac_amplitude(fermion_a, anti_a, fermion_b, anti_b, up):
    ka, kb = fermion_a + anti_a, fermion_b + anti_b
    ea, eb = line(fermion_a, GAMMA, anti_a), line(fermion_b, GAMMA, anti_b)
    s = dot(ka + kb, ka + kb)
    p1, p2 = np.sqrt(s) / 2 * np.array([[1, 0, 0, 1], [1, 0, 0, -1]])
    v = dot(ea, eb) * (kb - ka) + 2 * dot(ka, eb) * ea - 2 * dot(kb, ea) * eb
    r = s / (s - Z_MASS**2)
    right = 2 * (2 / 3 if up else 1 / 3) * SIN2_WEINBERG * (1 - r)
    exchange = slash(ea) @ slash(p1 - kb) @ slash(eb) / dot(p1 - kb, p1 - kb)
    return (
        abs(line(p2, exchange + (right + r) * slash(v) / s, p1)) ** 2
        + abs(line(p2, right * slash(v) / s, p1, RIGHT)) ** 2
    )


def test_the_ww_amplitude_equals_the_one_from_dirac_matrices(rng):
    n = 20
    mass_a, mass_b = rng.uniform(60, 95, (2, n))
    a, b = decay_at_rest(rng.uniform(200, 900, n), mass_a, mass_b, isotropic_axes(rng, n)[2])
    axes_a, axes_b, up = isotropic_axes(rng, n), isotropic_axes(rng, n), rng.random(n) < 0.5
    currents = decay_current(a, mass_a, axes_a), decay_current(b, mass_b, axes_b)
    leptons = [*decay_to_massless(a, mass_a, axes_a[2]), *decay_to_massless(b, mass_b, axes_b[2])]
    naive = [dirac_amplitude(*(p[:, i] for p in leptons), up[i]) for i in range(n)]
    np.testing.assert_allclose(squared_amplitude(a, b, *currents, up), naive, rtol=1e-8)


@pytest.mark.parametrize("up", [True, False])
def test_longitudinal_w_pairs_stay_bounded_at_high_energy(up):
    direction = np.array([[0.8], [0.0], [0.6]]) * np.ones(2)
    a, b = decay_at_rest(np.array([2e3, 2e5]), W_MASS, W_MASS, direction)
    along = np.array([np.zeros(2), *direction])
    low, high = squared_amplitude(a, b, boost(along, a, W_MASS), boost(along, b, W_MASS), up)
    assert high == pytest.approx(low, rel=0.05)


def test_top_decays_give_70_percent_longitudinal_ws_and_the_rest_left_handed(rng):
    muon, neutrino, bottom = TopPairs().decay_top(rng, 100_000).swapaxes(0, 1)
    cosine = 4 * dot(muon, bottom) / (TOP_MASS**2 - 2 * dot(muon, neutrino)) - 1
    assert cosine.mean() == pytest.approx(-0.30 / 2, abs=0.01)
    assert (cosine**2).mean() == pytest.approx(0.70 / 5 + 0.30 * 2 / 5, abs=0.005)


def test_a_muon_takes_35_percent_of_its_tau(rng):
    for oversample in (False, True):
        taus = ZToTaus(oversample).scatter(rng, 300_000)
        fraction = 2 * taus.products[0, 0] / taus.mass
        assert np.average(fraction, weights=taus.weight) == pytest.approx(0.35, abs=0.02)


def test_oversampling_changes_the_rows_but_not_the_spectrum(rng):
    plain, biased = (ZToMuons(oversample).scatter(rng, 200_000) for oversample in (False, True))
    assert biased.weight.mean() == pytest.approx(1, abs=0.02)
    assert ks_distance(biased.mass, biased.weight, plain.mass) < 0.01
    assert ks_distance(biased.mass, np.ones(200_000), plain.mass) > 0.1


def test_oversampled_gaussians_keep_their_tails(rng):
    exact = {(1, 2): 0.0455, (1, 4): 6.334e-5, (2, 2): np.exp(-2), (2, 4): np.exp(-8)}
    for dimensions, radius in product((1, 2), (2, 4)):
        x, weight = draw_gaussians(rng, dimensions, 200_000, UNIT_NORMAL, ((0.5, 1), (0.5, 3)))
        beyond = (weight * (np.linalg.norm(x, axis=0) > radius)).mean()
        assert beyond == pytest.approx(exact[dimensions, radius], rel=0.05)
