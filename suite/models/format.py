"""The saved form of a fitted method: a folder of JSON and arrays, and never a pickle.

model.json   the format version, what the model is for, and its structure
arrays.npz   the arrays that model.json refers to
other files  an XGBoost or LightGBM model, in that library's own format
"""

import dataclasses
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from suite.errors import StoreError
from suite.methods.base import Method
from suite.methods.booking import Booking
from suite.methods.registry import KINDS
from suite.methods.stored import STORED_CLASSES, LibraryFile
from suite.models.description import read_description, reading_model, write_description


class UnsavableError(StoreError):
    """The model holds something that only a pickle could store."""


def save_model(folder: Path, booking: Booking, about: Mapping[str, Any]) -> None:
    """Write a new `folder`. `about` is JSON-like, and comes back from `load_model`."""
    encoder = _Encoder()
    content = {"about": about, "model": encoder.encode(booking)}
    folder.mkdir()
    write_description(folder, content)
    np.savez(folder / "arrays.npz", allow_pickle=False, **encoder.arrays)
    for file in encoder.files:
        (folder / file.name).write_bytes(file.content)


def load_model(folder: Path) -> tuple[Booking, dict[str, Any]]:
    """The fitted booking, and what was saved about it."""
    with reading_model(folder):
        content = read_description(folder)
        with np.load(folder / "arrays.npz") as arrays:
            return _decode(content["model"], arrays, folder), content["about"]


class _Encoder:
    def __init__(self) -> None:
        self.arrays: dict[str, Any] = {}
        self.files: list[LibraryFile] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": self._each(value)}
        if isinstance(value, np.ndarray):
            return {"array": self._keep(value.astype(str) if value.dtype == object else value)}
        if isinstance(value, bytes):
            return {"bytes": self._keep(np.frombuffer(value, dtype=np.uint8))}
        if isinstance(value, LibraryFile):
            self.files.append(value)
            return {"file": value.name, "sha256": hashlib.sha256(value.content).hexdigest()}
        if STORED_CLASSES.get(type(value).__name__) is type(value):
            declared = dataclasses.fields(STORED_CLASSES[type(value).__name__])
            fields = {field.name: getattr(value, field.name) for field in declared}
            return {"class": type(value).__name__, "fields": self._each(fields)}
        if isinstance(value, Method):
            return {
                "method": _kind_of(value),
                "options": self._each(value.get_params(deep=False)),
                "fitted": self._each(value.fitted_state()),
            }
        raise UnsavableError(f"a {type(value).__name__} cannot be stored without pickle")

    def _each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: self.encode(value) for key, value in values.items()}

    def _keep(self, array: np.ndarray) -> str:
        name = f"a{len(self.arrays)}"
        self.arrays[name] = array
        return name


def _kind_of(method: Method) -> str:
    if isinstance(method, Booking):
        return "booking"
    for name, kind in KINDS.items():
        if (kind.module, kind.class_name) == (type(method).__module__, type(method).__name__):
            return name
    raise UnsavableError("a user's own estimator cannot be stored without pickle")


def _decode(node: Any, arrays: Mapping[str, np.ndarray], folder: Path) -> Any:
    def each(values: Mapping[str, Any]) -> dict[str, Any]:
        return {key: _decode(value, arrays, folder) for key, value in values.items()}

    match node:
        case list():
            return [_decode(item, arrays, folder) for item in node]
        case {"tuple": items}:
            return tuple(_decode(items, arrays, folder))
        case {"dict": values}:
            return each(values)
        case {"array": name}:
            return arrays[name]
        case {"bytes": name}:
            return arrays[name].tobytes()
        case {"file": name, "sha256": expected}:
            content = (folder / Path(name).name).read_bytes()
            if hashlib.sha256(content).hexdigest() != expected:  # the library might crash on it
                raise ValueError(f"{name} has changed")
            return LibraryFile(name, content)
        case {"class": name, "fields": fields}:
            if name not in STORED_CLASSES:
                import suite.models.tmva_xml.quirks  # noqa: F401 (those of imported models)
            return STORED_CLASSES[name](**each(fields))
        case {"method": kind, "options": options, "fitted": fitted}:
            # A file names only our own kinds, so opening one never imports anything else.
            if kind == "booking":
                KINDS[options["kind"]].load()
            method = (Booking if kind == "booking" else KINDS[kind].load())(**each(options))
            method.restore(each(fitted))
            return method
    return node
