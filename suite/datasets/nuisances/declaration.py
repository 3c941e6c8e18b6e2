"""The keys of one nuisance."""

# ruff: noqa: RUF012 (pydantic copies the default of a field)

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from suite.datasets.declaration import Formulas, Positive, Sources, Weight
from suite.validation import Table

# Relative sizes are fractions, so a scale of 3 is most likely 3% miswritten.
Fraction = Annotated[float, Field(gt=-1, le=1)]
_NO_EFFECT = {"description", "processes"}


class Effects(Table):
    """All that one nuisance does at one standard deviation. docs/systematics.md has each key."""

    description: str = ""
    processes: Formulas = []
    scale: dict[str, Fraction] = {}
    shift: dict[str, float] = {}
    smear: dict[str, Positive] = {}
    smear_relative: dict[str, Annotated[float, Field(gt=0, le=1)]] = {}
    normalisation: Annotated[float, Field(gt=-1, le=10)] | None = None
    weight_up: Weight = None
    weight_down: Weight = None
    files_up: dict[str, Annotated[Sources, Field(min_length=1)]] = {}
    files_down: dict[str, Annotated[Sources, Field(min_length=1)]] = {}

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        keys = [key for key in type(self).model_fields if key not in _NO_EFFECT]
        if all(getattr(self, key) in (None, {}, "") for key in keys):
            raise ValueError(f"say what this nuisance does, with any of {', '.join(keys)}.")
        return self

    @property
    def branches(self) -> dict[str, str]:
        """The key that names each branch that it changes."""
        keys = ("scale", "shift", "smear", "smear_relative")
        return {name: key for key in keys for name in getattr(self, key)}

    @property
    def weights(self) -> dict[int, str]:
        """The weight formula at θ = +1 and at θ = −1, where there is one."""
        return {side: text for side, text in ((1, self.weight_up), (-1, self.weight_down)) if text}

    @property
    def files(self) -> dict[int, dict[str, list[Any]]]:
        return {side: some for side, some in ((1, self.files_up), (-1, self.files_down)) if some}

    def summary(self) -> str:
        parts = [
            *(f"{name} scaled by {_percent(size)}" for name, size in self.scale.items()),
            *(f"{name} shifted by {size:g}" for name, size in self.shift.items()),
            *(f"{name} smeared by {size:g}" for name, size in self.smear.items()),
            *(f"{name} smeared by {_percent(size)}" for name, size in self.smear_relative.items()),
        ]
        if self.normalisation is not None:
            parts.append(f"normalisation by {_percent(self.normalisation)}")
        if self.weights:
            parts.append(f"weight {' or '.join(self.weights.values())}")
        if self.files:
            parts.append(f"other files for {', '.join(self.files_up | self.files_down)}")
        where = f", in {', '.join(self.processes)}" if self.processes else ""
        return self.description or "; ".join(parts) + where


class Nuisances(Table):
    """The keys of a data set's table that declare its systematics."""

    nuisances: Annotated[dict[str, Effects], Field(max_length=200)]
    correlations: list[list[Any]] = []


def _percent(size: float) -> str:
    return f"{100 * size:.3g}%"
