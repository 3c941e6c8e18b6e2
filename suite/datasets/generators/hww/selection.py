"""The preselection, the hand cuts, and the spectra that show why they are there."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from suite.datasets.generators.hww.detector import VARIABLES
from suite.datasets.generators.hww.kinematics import Z_MASS

LEADING_PT = 20.0
_Z_WINDOW = 15.0
_PROJECTED_MET = 40.0

# Higgs mass -> least pt1, least pt2, most m_ll, most Δφ_ll in degrees, least and most mT.
_HAND_CUTS = {
    125: (23, 10, 43, 100, 80, 123),
    160: (30, 25, 50, 60, 90, 160),
    170: (34, 25, 50, 60, 110, 170),
    200: (40, 25, 90, 100, 120, 200),
}

_BEFORE_VETO, _NO_JETS = "before the Z veto", "without jets, at projected MET > 40 GeV"
_AXES = {
    "m_ll": ("Dimuon mass", "m(μμ) [GeV]", np.linspace(12, 200, 48)),
    "dphi_ll": ("Azimuth between the muons", "Δφ(μμ) [rad]", np.linspace(0, np.pi, 21)),
    "mt": ("Transverse mass", "mT [GeV]", np.linspace(0, 260, 27)),
}
_SPECTRA = (
    *((name, _BEFORE_VETO) for name in _AXES),
    ("dphi_ll", _NO_JETS),
    ("mt", _NO_JETS),
)


def by_name(values: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(VARIABLES, values, strict=True))


def trailing_pt(higgs_mass: float) -> float:
    """A light Higgs has one W far off shell, whose muon is soft."""
    return 10.0 if higgs_mass < 140 else 15.0


def preselection(values: np.ndarray, higgs_mass: float) -> dict[str, np.ndarray]:
    """For each step, the events that pass it and all before. The last is the Z veto."""
    v, trailing = by_name(values), trailing_pt(higgs_mass)
    muons = f"two muons: |η| < 2.5, pT > {LEADING_PT:g} and {trailing:g}"
    steps = {
        muons: (v["pt1"] > LEADING_PT) & (v["pt2"] > trailing),
        "m_ll > 12": v["m_ll"] > 12,
        "met > 20": v["met"] > 20,
        f"Z veto: |m_ll − mZ| > {_Z_WINDOW:g}": np.abs(v["m_ll"] - Z_MASS) > _Z_WINDOW,
    }
    masks = list(steps.values())
    for index in range(1, len(masks)):
        masks[index] &= masks[index - 1]
    return steps


def is_selected(values: np.ndarray, higgs_mass: float) -> np.ndarray:
    return preselection(values, higgs_mass).popitem()[1]


def hand_cuts(higgs_mass: float) -> str:
    """A CMS-like cut analysis as a ROOT selection, interpolated between the tabulated masses."""
    pt1, pt2, m_ll, degrees, mt_low, mt_high = (
        np.interp(higgs_mass, list(_HAND_CUTS), column)
        for column in zip(*_HAND_CUTS.values(), strict=True)
    )
    return (
        f"n_jets == 0 && n_btags == 0 && met_proj > {_PROJECTED_MET:g} && pt1 > {pt1:.4g} && "
        f"pt2 > {pt2:.4g} && m_ll < {m_ll:.4g} && dphi_ll < {np.radians(degrees):.4g} && "
        f"mt > {mt_low:.4g} && mt < {mt_high:.4g}"
    )


def spectra(values: np.ndarray, weight: np.ndarray, higgs_mass: float) -> list[dict[str, Any]]:
    """One process's part of each exhibit. Overflows are left out."""
    v = by_name(values)
    *_, before_veto, selected = preselection(values, higgs_mass).values()
    quiet = (v["n_jets"] == 0) & (v["n_btags"] == 0) & (v["met_proj"] > _PROJECTED_MET)
    regions = {_BEFORE_VETO: before_veto, _NO_JETS: selected & quiet}
    parts = []
    for name, region in _SPECTRA:
        rows, edges = regions[region], _AXES[name][2]
        sums, squares = (
            np.histogram(v[name][rows], len(edges) - 1, (edges[0], edges[-1]), weights=w)[0]
            for w in (weight[rows], weight[rows] ** 2)
        )
        parts.append({"sum_of_weights": sums.tolist(), "sum_of_squares": squares.tolist()})
    return parts


def exhibits(parts: Mapping[str, list[dict[str, Any]]], signal: str) -> tuple[dict[str, Any], ...]:
    """Stacked histograms, from the `spectra` of each process."""
    return tuple(
        {
            "title": f"{_AXES[name][0]} {region}",
            "label": _AXES[name][1],
            "edges": _AXES[name][2].tolist(),
            "log": region == _BEFORE_VETO,
            "signal": [signal],
            "processes": {process: part[index] for process, part in parts.items()},
        }
        for index, (name, region) in enumerate(_SPECTRA)
    )
