"""Generated samples. A generator's parameters are the other keys of its data set's table."""

import importlib
from collections.abc import Mapping
from typing import Any

from suite.datasets.generators.base import Generator
from suite.errors import suggest
from suite.validation import InvalidKeysError

# Name -> module and class; nothing is imported until it is needed.
GENERATORS = {
    "gaussians": ("toys", "ShiftedGaussians"),
    "unequal": ("toys", "UnequalCovariances"),
    "rings": ("toys", "Rings"),
    "checkerboard": ("toys", "Checkerboard"),
    "hww": ("hww.generator", "HiggsToWW"),
    "calorimeter": ("task_toys", "Calorimeter"),
    "spirals": ("task_toys", "Spirals"),
    "synthetic-football": ("stand_ins", "Football"),
    "synthetic-fraud": ("stand_ins", "Fraud"),
    "synthetic-bci": ("stand_ins", "BrainSignals"),
    "synthetic-planet": ("stand_ins", "Planet"),
    "synthetic-higgs": ("stand_ins", "Higgs"),
    "synthetic-airline": ("stand_ins", "Airline"),
}


def generator_class(name: str) -> type[Generator]:
    module, class_name = GENERATORS[name]
    return getattr(importlib.import_module(f"{__name__}.{module}"), class_name)


def open_generator(table: Mapping[str, Any]) -> Generator:
    parameters = dict(table)
    name = str(parameters.pop("generator"))
    if name not in GENERATORS:
        problem = f"unknown generator {name!r}. {suggest(name, GENERATORS)}"
        raise InvalidKeysError([("generator", problem)])
    return generator_class(name).parse(parameters)
