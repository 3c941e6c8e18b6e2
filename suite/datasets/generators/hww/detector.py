"""The detector. Its random draws are made once and kept, so that a distortion can replay them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from suite.datasets.generators.hww.collision import Events
from suite.datasets.generators.hww.kinematics import pseudorapidity, transverse
from suite.datasets.generators.hww.sampling import UNIT_NORMAL, draw_gaussians
from suite.jit import kernel

VARIABLES = (
    *("pt1", "pt2", "m_ll", "dphi_ll", "deta_ll", "pt_ll", "met", "met_proj", "dphi_ll_met", "mt"),
    *("n_jets", "jet1_pt", "ht", "n_btags"),
)

TRACKER_ETA = 2.5
_FORWARD_ETA, _CALORIMETER_ETA = 3.2, 4.7
_SOFTEST_JET = 10.0  # true pT; softer partons join the soft term
_SEEN_JET_PT, _COUNTED_JET_PT = 20.0, 30.0
TAG_RATES = (0.01, 0.60)  # light, b

# By region of |η|: σ(pT)/pT = constant ⊕ slope × pT.
_MUON_REGION_EDGES = (0.5, 1.5)
_MUON_CONSTANT = np.array([0.010, 0.015, 0.025])
_MUON_SLOPE = np.array([1e-4, 1.5e-4, 3.5e-4])
_MUON_EFFICIENCY = np.array([0.95, 0.95, 0.85])
_JET_STOCHASTIC, _JET_CONSTANT = 0.8, 0.05
_SOFT_STOCHASTIC = 0.55
_UNDERLYING_ET = (6.0, 30.0)  # shape and scale of a gamma distribution, in GeV
_SOFT_ERRORS = ((0.98, 1.0), (0.02, 3.0))
_OVERSAMPLED_SOFT_ERRORS = ((0.1, 1.0), (0.45, 2.0), (0.45, 4.0))
_OVERSAMPLED_JET_ERRORS = ((0.5, 1.0), (0.5, 2.2))
_LEAST_RESPONSE = 0.05


class Calibration(NamedTuple):
    """Factors on the nominal detector."""

    muon_scale: float = 1.0
    muon_resolution: float = 1.0
    jet_scale: float = 1.0
    forward_jet_scale: float = 1.0
    jet_resolution: float = 1.0
    soft_met_scale: float = 1.0
    soft_met_resolution: float = 1.0
    mistag_rate: float = 1.0
    btag_efficiency: float = 1.0


@dataclass(frozen=True)
class Recording:
    """True momenta beside the detector's errors on them. All arrays but `jets` have a row an event.

    Attributes:
        muons: (event, 2, 5): pT, cos φ, sin φ, relative error of pT, η.
        soft: (event, 4): the true (px, py) of all soft activity, and the errors of each.
        jets: One row a jet, event after event: pT, cos φ, sin φ, relative error, |η|, and
            2 × (from a b quark) + (tagged).
    """

    muons: np.ndarray
    soft: np.ndarray
    n_jets: np.ndarray
    jets: np.ndarray
    weight: np.ndarray
    event_id: np.ndarray
    process: np.ndarray

    def take(self, mask: np.ndarray) -> "Recording":
        masks = dict.fromkeys(vars(self), mask) | {"jets": np.repeat(mask, self.n_jets)}
        return Recording(**{k: array.compress(masks[k], axis=0) for k, array in vars(self).items()})

    @staticmethod
    def join(parts: Sequence["Recording"]) -> "Recording":
        return Recording(**{k: np.concatenate([vars(p)[k] for p in parts]) for k in vars(parts[0])})

    def reconstruct(self, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
        """The `VARIABLES` as float32 (variable, event), and the weights."""
        # A tag is weighted by the scale factor, and its absence by (1 − factor × rate)/(1 − rate).
        factors = np.array([calibration.mistag_rate, calibration.btag_efficiency])
        rates = np.array(TAG_RATES)
        factors = np.minimum(factors, 1 / rates)
        tag_weights = np.column_stack([(1 - factors * rates) / (1 - rates), factors]).ravel()
        values = np.empty((len(VARIABLES), len(self.weight)), dtype=np.float32)
        weight = self.weight.copy()
        _reconstruct(
            self.muons, self.soft, self.n_jets, self.jets, calibration, tag_weights, values, weight
        )
        # Left to numpy, whose vectorised functions are several times quicker than a kernel's.
        for name in ("dphi_ll", "dphi_ll_met"):
            cosine = values[VARIABLES.index(name)]
            np.arccos(np.clip(cosine, -1, 1, out=cosine), out=cosine)
        return values, weight


def record(
    rng: np.random.Generator, events: Events, event_id: np.ndarray, process: int, tails: bool
) -> Recording:
    """Draw the errors and tags of events with both muons in the tracker.

    `tails` oversamples large errors, for processes whose missing energy comes from them.
    """
    n = len(events.weight)
    muon_pt, muon_eta = transverse(events.muons), pseudorapidity(events.muons)
    region = np.digitize(np.abs(muon_eta), _MUON_REGION_EDGES)
    muon_width = np.sqrt(_MUON_CONSTANT[region] ** 2 + (_MUON_SLOPE[region] * muon_pt) ** 2)
    muon_error = muon_width * rng.standard_normal((2, n))

    parton_pt = transverse(events.partons)
    is_jet = parton_pt > _SOFTEST_JET
    pulls = rng.standard_normal(is_jet.shape)
    jet_errors = _OVERSAMPLED_JET_ERRORS if tails else None
    pulls[:1], jet_weight = draw_gaussians(rng, 1, n, UNIT_NORMAL, jet_errors)

    soft = events.remnant + (events.partons[1:3] * ~is_jet).sum(axis=1)
    soft_et = rng.gamma(*_UNDERLYING_ET, n) + (parton_pt * ~is_jet).sum(axis=0)
    soft_errors = _OVERSAMPLED_SOFT_ERRORS if tails else None
    soft_pulls, soft_weight = draw_gaussians(rng, 2, n, _SOFT_ERRORS, soft_errors)

    event, slot = np.nonzero(is_jet.T)
    muons = np.array([muon_pt, *events.muons[1:3] / muon_pt, muon_error, muon_eta])
    return Recording(
        muons=_rows(muons),
        soft=_rows(np.array([*soft, *_SOFT_STOCHASTIC * np.sqrt(soft_et) * soft_pulls])),
        n_jets=is_jet.sum(axis=0, dtype=np.uint8),
        jets=_jets(rng, events.partons[:, slot, event], pulls[slot, event], slot < events.n_bottom),
        weight=events.weight * _MUON_EFFICIENCY[region].prod(axis=0) * jet_weight * soft_weight,
        event_id=event_id,
        process=np.full(n, process, dtype=np.int16),
    )


def _jets(
    rng: np.random.Generator, partons: np.ndarray, pulls: np.ndarray, is_bottom: np.ndarray
) -> np.ndarray:
    pt, eta = transverse(partons), np.abs(pseudorapidity(partons))
    error = np.sqrt(_JET_STOCHASTIC**2 / partons[0] + _JET_CONSTANT**2) * pulls
    is_tagged = rng.random(len(pt)) < np.where(is_bottom, TAG_RATES[1], TAG_RATES[0])
    return _rows(np.array([pt, *partons[1:3] / pt, error, eta, 2 * is_bottom + is_tagged]))


def _rows(columns: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(columns.T, dtype=np.float32)


@kernel
def _reconstruct(
    muons: np.ndarray,
    soft: np.ndarray,
    n_jets: np.ndarray,
    jets: np.ndarray,
    calibration: Calibration,
    tag_weights: np.ndarray,
    values: np.ndarray,
    weight: np.ndarray,
) -> None:
    """Fill `values`, with cosines for the two azimuthal angles, and reweight for the tags."""
    c = calibration
    first_jet = 0
    for i in range(len(weight)):
        met_x = -c.soft_met_scale * soft[i, 0] - c.soft_met_resolution * soft[i, 2]
        met_y = -c.soft_met_scale * soft[i, 1] - c.soft_met_resolution * soft[i, 3]
        counted = leading = ht = tags = 0.0
        for j in range(first_jet, first_jet + n_jets[i]):
            eta, tag_state = jets[j, 4], int(jets[j, 5])
            pt = jets[j, 0] * max(1 + c.jet_resolution * jets[j, 3], _LEAST_RESPONSE)
            pt *= c.forward_jet_scale if eta > _FORWARD_ETA else c.jet_scale
            met_x -= pt * jets[j, 1]
            met_y -= pt * jets[j, 2]
            seen = pt * ((pt > _SEEN_JET_PT) & (eta < _CALORIMETER_ETA))
            counted += seen > _COUNTED_JET_PT
            leading = max(leading, seen)
            ht += seen
            if (seen > 0) & (eta < TRACKER_ETA):
                tags += tag_state & 1
                weight[i] *= tag_weights[tag_state]
        first_jet += n_jets[i]

        a, b = muons[i, 0], muons[i, 1]
        pt_a = c.muon_scale * a[0] * max(1 + c.muon_resolution * a[3], _LEAST_RESPONSE)
        pt_b = c.muon_scale * b[0] * max(1 + c.muon_resolution * b[3], _LEAST_RESPONSE)
        pair_x, pair_y = pt_a * a[1] + pt_b * b[1], pt_a * a[2] + pt_b * b[2]
        met_x -= pair_x
        met_y -= pair_y
        met, pair = math.sqrt(met_x**2 + met_y**2), math.sqrt(pair_x**2 + pair_y**2)
        overlap = met_x * pair_x + met_y * pair_y
        cosine, eta_gap = a[1] * b[1] + a[2] * b[2], abs(a[4] - b[4])
        # MET along the nearer muon may be that muon's error, so only the rest is projected.
        along = max(met_x * a[1] + met_y * a[2], met_x * b[1] + met_y * b[2], 0.0)

        values[0, i], values[1, i] = max(pt_a, pt_b), min(pt_a, pt_b)
        values[2, i] = math.sqrt(2 * pt_a * pt_b * max(math.cosh(eta_gap) - cosine, 0.0))
        values[3, i], values[4, i], values[5, i], values[6, i] = cosine, eta_gap, pair, met
        values[7, i] = math.sqrt(max(met**2 - along**2, 0.0))
        values[8, i] = overlap / max(met * pair, 1e-30)
        values[9, i] = math.sqrt(2 * max(met * pair - overlap, 0.0))
        values[10, i], values[11, i], values[12, i], values[13, i] = counted, leading, ht, tags
