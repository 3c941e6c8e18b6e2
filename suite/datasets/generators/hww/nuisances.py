"""The systematic uncertainties. At θ, a nuisance of some size multiplies by (1 + size)^θ."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from suite.datasets.generators.hww.detector import Calibration
from suite.datasets.generators.hww.processes import PROCESS_NAMES

_FORWARD_JET_RATIO = 15 / 7


class Uncertainty(NamedTuple):
    """Its sizes, and the processes whose weights it scales; with none, it acts on the detector."""

    description: str
    early: float
    modern: float
    largest: float = 1.0
    processes: tuple[str, ...] = ()


# The muons' limits keep a shift of 5σ within the loose cuts on the stored events.
UNCERTAINTIES = {
    "muon_scale": Uncertainty("Muon momentum scale", 0.01, 0.001, 0.05),
    "muon_resolution": Uncertainty("Width of the muon momentum resolution", 0.2, 0.05, 0.5),
    "jet_scale": Uncertainty("Jet energy scale, about twice as large forward", 0.07, 0.025),
    "jet_resolution": Uncertainty("Width of the jet energy resolution", 0.15, 0.1),
    "soft_met_scale": Uncertainty("Scale of the soft term of MET", 0.1, 0.05),
    "soft_met_resolution": Uncertainty("Width of the soft term's resolution", 0.1, 0.05),
    "btag_efficiency": Uncertainty("Chance of tagging a b jet", 0.05, 0.02),
    "mistag_rate": Uncertainty("Chance of tagging a light jet", 0.3, 0.2),
    "muon_efficiency": Uncertainty("Efficiency of each muon", 0.01, 0.005, 1, PROCESS_NAMES * 2),
    "luminosity": Uncertainty("Integrated luminosity", 0.075, 0.02, 1, PROCESS_NAMES),
    "hww_cross_section": Uncertainty("Higgs cross section", 0.15, 0.08, 10, ("hww",)),
    "ww_cross_section": Uncertainty("WW cross section", 0.1, 0.05, 10, ("ww",)),
    "ttbar_cross_section": Uncertainty("Top pair cross section", 0.12, 0.06, 10, ("ttbar",)),
    "z_cross_section": Uncertainty("Z/γ* cross section", 0.05, 0.03, 10, ("zmumu", "ztautau")),
    "fake_rate": Uncertainty("Chance that a jet fakes a muon", 0.75, 0.3, 10, ("wjets",)),
}


def effects(sizes: Mapping[str, float], theta: np.ndarray) -> tuple[Calibration, np.ndarray]:
    """The detector at θ, and the factor on each process's weights."""
    detector, normalisation = {}, np.ones(len(PROCESS_NAMES))
    for (name, size), shift in zip(sizes.items(), map(float, theta), strict=True):
        factor = (1 + size) ** shift
        for process in UNCERTAINTIES[name].processes:
            normalisation[PROCESS_NAMES.index(process)] *= factor
        if name in Calibration._fields:
            detector[name] = factor
        if name == "jet_scale":
            detector["forward_jet_scale"] = (1 + _FORWARD_JET_RATIO * size) ** shift
    return Calibration(**detector), normalisation
