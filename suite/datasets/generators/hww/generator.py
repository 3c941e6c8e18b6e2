"""The `hww` data set: its parameters, its sample, and its distorted copies."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from suite.datasets.generators.base import Generator
from suite.datasets.generators.hww.detector import VARIABLES, Calibration, Recording
from suite.datasets.generators.hww.kinematics import pseudorapidity, transverse
from suite.datasets.generators.hww.nuisances import UNCERTAINTIES, effects
from suite.datasets.generators.hww.processes import (
    PROCESS_NAMES,
    SIGNAL_PROCESS,
    Process,
    processes,
    row_counts,
)
from suite.datasets.generators.hww.selection import (
    exhibits,
    hand_cuts,
    is_selected,
    preselection,
    spectra,
)
from suite.distortion import Distort, EventChoice, Nuisance, correlation_matrix
from suite.errors import StudyError, suggest
from suite.fingerprint import code_digest
from suite.sample import CutStep, Dataset, Sample

_MOST_EVENTS = 50_000_000
_SYSTEMATICS_KEYS = {"uncertainties", "sizes", "correlations"}


class HiggsToWW(Generator):
    """H → WW → μνμν against WW, tt̄, Z/γ* and W+jets, in pp collisions at 14 TeV."""

    events: int = Field(
        160_000,
        ge=len(PROCESS_NAMES),
        le=_MOST_EVENTS,
        description="How many events pass the preselection; with `truth`, how many are made.",
    )
    higgs_mass: float = Field(170.0, ge=125, le=200, description="In GeV.")
    luminosity: float = Field(10.0, gt=0, le=1e6, description="In fb⁻¹; scales every weight.")
    truth: bool = Field(False, description="Write unsmeared events before any selection.")
    uncertainties: Literal["2009-like", "modern"] = Field(
        "2009-like", description="The sizes of the systematic uncertainties."
    )
    sizes: dict[str, float] = Field(
        default_factory=dict, description="Other relative sizes by nuisance; 0 leaves one out."
    )
    correlations: list[list[Any]] = Field(
        default_factory=list, description="Entries of [nuisance, nuisance, coefficient]."
    )

    @field_validator("sizes")
    @classmethod
    def _check_sizes(cls, sizes: dict[str, float]) -> dict[str, float]:
        for name, size in sizes.items():
            if name not in UNCERTAINTIES:
                raise StudyError(f"unknown nuisance {name!r}. {suggest(name, UNCERTAINTIES)}")
            if not 0 <= size <= (largest := UNCERTAINTIES[name].largest):
                raise StudyError(
                    f"{name} is {size:g}, but it should be a fraction from 0 to {largest:g}, "
                    "such as 0.01 for 1%."
                )
        return sizes

    @field_validator("correlations")
    @classmethod
    def _check_correlations(cls, pairs: list[list[Any]], info: ValidationInfo) -> list[list[Any]]:
        sizes = info.data.get("sizes", {})
        correlation_matrix([name for name in UNCERTAINTIES if sizes.get(name) != 0], pairs)
        return pairs

    def identity(self) -> Any:
        parameters = self.model_dump(exclude=_SYSTEMATICS_KEYS)
        return [type(self).__name__, parameters, code_digest(__name__)]

    def hand_cuts(self) -> str:
        """The cut analysis for this mass, as a ROOT selection on the sample's variables."""
        return hand_cuts(self.higgs_mass)

    def load(self) -> Dataset:
        if self.truth:
            raise StudyError(
                "With truth = true, hww has no detector and so no variables to train on. "
                "Use it with `suite generate`, and remove it from the study."
            )
        samples, cut_flow, histograms = [], [], {}
        for process, rows in self._plan():
            name = PROCESS_NAMES[process.index]
            recording, generated = self._simulate(process, rows)
            values, weight = recording.reconstruct(Calibration())
            produced = process.reaction.cross_section * self.luminosity
            cut_flow.append(CutStep(name, "generated", generated, produced))
            for step, passes in preselection(values, self.higgs_mass).items():
                cut_flow.append(CutStep(name, step, int(passes.sum()), float(weight[passes].sum())))
            histograms[name] = spectra(values, weight, self.higgs_mass)
            samples.append(self._select(recording, values, weight))
        arrays = [sample.arrays() for sample in samples]
        joined: dict[str, Any] = {
            key: np.concatenate([a[key] for a in arrays]) for key in arrays[0]
        }
        return Dataset(
            replace(samples[0], **joined),
            cut_flow=tuple(cut_flow),
            exhibits=exhibits(histograms, PROCESS_NAMES[SIGNAL_PROCESS]),
        )

    def columns(self) -> dict[str, np.ndarray]:
        counts = row_counts(self.events, self.truth)
        names = {"process": np.repeat(np.array(PROCESS_NAMES, dtype=object), counts)}
        if not self.truth:
            return names | super().columns()
        table = np.concatenate([self._truth(process, rows) for process, rows in self._plan()], 1)
        keys = ("weight", "pt1", "eta1", "phi1", "pt2", "eta2", "phi2", "met")
        return names | dict(zip(keys, table, strict=True))

    def nuisances(self) -> tuple[Nuisance, ...]:
        return tuple(
            Nuisance(name, f"{UNCERTAINTIES[name].description} (±{100 * size:.3g}%)")
            for name, size in self._active_sizes().items()
        )

    def correlation(self) -> np.ndarray | None:
        return correlation_matrix(list(self._active_sizes()), self.correlations)

    def distortion_identity(self) -> Any:
        return [self._active_sizes(), self.correlations]

    def distortion(self, choose: EventChoice | None = None) -> Distort:
        parts = []
        for process, rows in self._plan():
            recording, _ = self._simulate(process, rows)
            if choose is not None:
                recording = recording.take(choose(recording.event_id, recording.process))
            parts.append(recording)
        return partial(self._distort, Recording.join(parts))

    def _distort(self, recording: Recording, theta: np.ndarray) -> Sample:
        calibration, normalisation = effects(self._active_sizes(), theta)
        values, weight = recording.reconstruct(calibration)
        return self._select(recording, values, weight * normalisation[recording.process])

    def _active_sizes(self) -> dict[str, float]:
        is_modern = self.uncertainties == "modern"
        usual = {name: u.modern if is_modern else u.early for name, u in UNCERTAINTIES.items()}
        return {name: size for name, size in (usual | self.sizes).items() if size}

    def _plan(self) -> list[tuple[Process, int]]:
        everything = processes(self.higgs_mass, oversample=not self.truth)
        return list(zip(everything, row_counts(self.events, self.truth), strict=True))

    def _simulate(self, process: Process, rows: int) -> tuple[Recording, int]:
        return process.simulate(self.seed, rows, self.higgs_mass, self.luminosity)

    def _select(self, recording: Recording, values: np.ndarray, weight: np.ndarray) -> Sample:
        rows = np.flatnonzero(is_selected(values, self.higgs_mass))
        process = recording.process[rows]
        return Sample(
            features=np.ascontiguousarray(values.take(rows, axis=1).T),
            names=VARIABLES,
            target=(process == SIGNAL_PROCESS).astype(np.int32),
            weight=weight[rows],
            event_id=recording.event_id[rows],
            process=process,
            process_names=PROCESS_NAMES,
        )

    def _truth(self, process: Process, rows: int) -> np.ndarray:
        """The weight, (pT, η, φ) of the harder muon and of the softer, and the neutrinos' pT."""
        parts, missing = [], rows
        for _, events in process.batches(self.seed):
            muons = events.muons
            each = np.array([transverse(muons), pseudorapidity(muons), np.arctan2(*muons[2:0:-1])])
            harder, softer = np.where(each[0, 0] >= each[0, 1], each, each[:, ::-1]).swapaxes(0, 1)
            parts.append(np.array([events.weight, *harder, *softer, transverse(events.neutrinos)]))
            if (missing := missing - len(events.weight)) <= 0:
                break
        table = np.concatenate(parts, axis=1)[:, :rows]
        table[0] *= process.reaction.cross_section * self.luminosity / table[0].sum()
        return table
