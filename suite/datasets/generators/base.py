"""What every generator shares."""

from typing import Any, Self

import numpy as np
from pydantic import Field

from suite.fingerprint import code_digest
from suite.sample import Dataset
from suite.validation import Table

MOST_EVENTS = 500_000_000


class Generator(Table):
    """A `Source` whose parameters are its fields. A subclass writes `load`."""

    events: int = Field(20_000, ge=1, le=MOST_EVENTS, description="How many events to make.")
    seed: int = Field(0, ge=0, description="One seed gives one sample.")

    def load(self) -> Dataset:
        raise NotImplementedError

    def identity(self) -> Any:
        return [type(self).__name__, self.model_dump(), code_digest(type(self).__module__)]

    def with_events(self, events: int) -> Self:
        return self if events <= self.events else self.parse(self.model_dump() | {"events": events})

    def columns(self) -> dict[str, np.ndarray]:
        """The table that `suite generate` writes."""
        sample = self.load().sample
        target = "target" if sample.task == "regression" else "label"
        return {
            **dict(zip(sample.names, sample.features.T, strict=True)),
            **sample.spectators,
            target: sample.target,
            "weight": sample.weight,
        }
