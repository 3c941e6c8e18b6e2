"""`suite.load`: a data set's events in memory, for work by hand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from suite.api.display import card
from suite.catalogue import dataset_entry, entries
from suite.datasets import SOURCE_KEYS, open_source
from suite.distortion import Distortable, HeldOut
from suite.errors import DataError, StudyError, suggest
from suite.metrics import effective_size
from suite.sample import Sample, Source
from suite.split import Role, SplitRule, yield_weights
from suite.study import DatasetUse, Sizes

_MOST_NAMES = 30


@dataclass(frozen=True, eq=False, repr=False)
class LoadedSample(Sample):
    """A `Sample` for a notebook: `sample["pt"]` is a column, and `sample[mask]` some events."""

    name: str = "sample"
    source: Source | None = None

    @property
    def X(self) -> np.ndarray:
        """The features, a row for each event."""
        return self.features

    @property
    def y(self) -> np.ndarray:
        """The target; for two classes, 1 is signal and 0 background."""
        return self.target

    @property
    def signal(self) -> Self:
        return self._of_class("signal")

    @property
    def background(self) -> Self:
        return self._of_class("background")

    def _of_class(self, name: str) -> Self:
        if self.task != "binary":
            raise DataError(f"A {self.task} sample has no {name}. Select events by `y`.")
        return self.take(self.target == (name == "signal"))

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self.take(key if isinstance(key, slice) else np.atleast_1d(key))
        if key in self.names:
            return self.features[:, self.names.index(key)]
        if key in self.spectators:
            return self.spectators[key]
        known = [*self.names, *self.spectators]
        raise DataError(f"There is no variable {key!r}. {suggest(key, known)}")

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(super().take(rows), source=None)

    def split(
        self,
        train: float | None = None,
        validation: float | None = None,
        test: float | None = None,
        seed: int = 0,
    ) -> tuple[Self, Self, Self]:
        """Training, validation and test events: by default 50%, 20% and 30% of each process.

        Each size is a count or a share. A part's weights are scaled up to the whole sample's
        yields, so that each part predicts the same experiment.
        """
        sizes = Sizes.parse({"train": train, "validation": validation, "test": test})
        roles = SplitRule(seed, sizes.train, sizes.validation, sizes.test).roles(self)

        def part(role: Role) -> Any:
            rows = np.flatnonzero(roles == role)
            return replace(self.take(rows), weight=yield_weights(self, rows))

        return part(Role.TRAIN), part(Role.VALIDATION), part(Role.TEST)

    def distortion(self, part: Sample | None = None) -> "Distortion":
        """This sample, or one part of its `split`, as a function of its nuisances."""
        if not isinstance(self.source, Distortable) or not self.source.nuisances():
            raise DataError(
                "These events have no nuisances. Call this on all of a sample that has some, "
                'such as suite.load("hww"), and give it the part that you want distorted.'
            )
        chosen = np.isin(self.event_id, (self if part is None else part).event_id)
        held_out = HeldOut.of(self, np.where(chosen, Role.TEST, Role.TRAIN))
        return Distortion(self.name, self.source, held_out)

    def to_frame(self) -> pd.DataFrame:
        """The variables and spectators, with `label` (or `target`), `weight` and `process`."""
        columns = dict(zip(self.names, self.features.T, strict=True)) | dict(self.spectators)
        for name, texts in {**self.categories, **self.spectator_categories}.items():
            codes = np.nan_to_num(columns[name], nan=-1).astype(np.intp)
            columns[name] = pd.Categorical.from_codes(codes, texts)
        ours = {
            "target" if self.task == "regression" else "label": self.target,
            "weight": self.weight,
            "process": pd.Categorical.from_codes(self.process, self.process_names),
        }
        return pd.concat([pd.DataFrame(columns), pd.DataFrame(ours)], axis=1)

    def yields(self) -> pd.DataFrame:
        """For each process: its rows, their sum of weights with its error, and (Σw)²/Σw²."""
        weights = [self.weight[self.process == i] for i in range(len(self.process_names))]
        return pd.DataFrame(
            {
                "process": self.process_names,
                "rows": [len(weight) for weight in weights],
                "yield": [weight.sum() for weight in weights],
                "error": [np.linalg.norm(weight) for weight in weights],
                "effective rows": [effective_size(weight) for weight in weights],
            }
        )

    def __repr__(self) -> str:
        return f"{self.name}: {len(self):,} events of {len(self.names):,} variables"

    def _repr_html_(self) -> str:
        names = ", ".join(self.names[:_MOST_NAMES]) + ", …" * (len(self.names) > _MOST_NAMES)
        return card(repr(self), [f"Variables: {names}"], self.yields())


class Distortion:
    """Call it with θ, in standard deviations: a number for each of `nuisances`, or some by name.

    The same events are reconstructed and selected anew; the weights sum to the whole yields.
    """

    def __init__(self, name: str, source: Distortable, held_out: HeldOut) -> None:
        self.nuisances = {each.name: each.description for each in source.nuisances()}
        self._name, self._held_out, self._distort = name, held_out, source.distortion(held_out)

    def __call__(self, theta: Any = None, /, **shifts: float) -> LoadedSample:
        names = list(self.nuisances)
        theta = np.zeros(len(names)) if theta is None else np.array(theta, dtype=np.float64)
        if theta.shape != (len(names),):
            raise DataError(f"θ has shape {theta.shape}. Give one number for each of {names}.")
        for name, shift in shifts.items():
            if name not in names:
                raise DataError(f"There is no nuisance {name!r}. {suggest(name, names)}")
            theta[names.index(name)] = shift
        distorted = self._distort(theta)
        weight = self._held_out.yield_weights(distorted)
        return LoadedSample(**vars(replace(distorted, weight=weight)), name=self._name)

    def _repr_html_(self) -> str:
        table = pd.DataFrame(list(self.nuisances.items()), columns=["nuisance", "meaning"])
        return card(f"{self._name}: {len(table)} nuisances", table=table)


def load(dataset: str | None = None, /, **keys: Any) -> LoadedSample:
    """A data set from `suite list`, or your own files, with the keys of a study's data set table.

    suite.load("rings", events=5000, seed=1)
    suite.load(signal="sig.root:TreeS", background="bkg.root:TreeB", cut="var1 > 0")
    """
    if dataset is None and not SOURCE_KEYS & set(keys):
        raise StudyError("Name a data set from `suite list`, or give `signal` and `background`.")
    if dataset is not None and dataset not in (presets := entries("datasets")):
        raise StudyError(f"{dataset!r} is not in the catalogue. {suggest(str(dataset), presets)}")
    named: Mapping[str, Any] = {} if dataset is None else {"dataset": dataset}
    table, folder = dataset_entry("", {**named, **keys}, Path.cwd())
    study_keys = set(DatasetUse.model_fields) - set(keys)  # a preset's, which mean nothing here
    source = open_source({k: v for k, v in table.items() if k not in study_keys}, folder)
    return LoadedSample(**vars(source.load().sample), name=dataset or "sample", source=source)
