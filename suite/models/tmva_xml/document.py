"""Opening a weight file, and the parts that all kinds of method share."""

import gzip
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

import numpy as np

from suite.sample import Task

MOST_BYTES = 512 * 2**20
NO_CUT = 1e30  # what TMVA writes for the open end of a cut
ANALYSIS_TYPES: dict[Task, str] = {
    "binary": "Classification",
    "multiclass": "Multiclass",
    "regression": "Regression",
}


class UnsupportedError(Exception):
    """Says what a sound file holds that we cannot score, or a model that XML cannot express."""


class Variable(NamedTuple):
    """A ROOT formula, and its short name: TMVA's `label := expression`."""

    expression: str
    label: str


@dataclass(frozen=True)
class Document:
    """A parsed weight file. Anything amiss in it raises `LookupError` or `ValueError`."""

    root: Element

    @property
    def kind(self) -> str:
        return self.root.attrib["Method"].partition("::")[0]

    @property
    def weights(self) -> Element:
        return child(self.root, "Weights")

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return self.listed("Variables/Variable")

    def listed(self, path: str) -> tuple[Variable, ...]:
        return tuple(
            Variable(entry.attrib["Expression"], entry.get("Label") or entry.attrib["Expression"])
            for entry in self.root.iterfind(path)
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(entry.attrib["Name"] for entry in self.root.iterfind("Classes/Class"))

    @property
    def task(self) -> Task:
        entry = self.root.find("GeneralInfo/Info[@name='AnalysisType']")
        name = "" if entry is None else entry.get("value", "").lower()
        return next((t for t, tmva in ANALYSIS_TYPES.items() if tmva.lower() == name), "binary")

    def option(self, name: str, default: str = "") -> str:
        """An option's value, in lower case."""
        for entry in self.root.iterfind("Options/Option"):
            if entry.get("name", "").lower() == name.lower():
                return (entry.text or "").strip().lower()
        return default

    def flag(self, name: str, default: bool) -> bool:
        return self.option(name, str(default).lower()) in ("true", "t", "ktrue", "1")


class _NoDoctype(TreeBuilder):
    """Entities can be declared only in a DOCTYPE, which TMVA never writes."""

    def doctype(self, *_: object) -> None:
        raise UnsupportedError("it has a DOCTYPE, and XML entities are not expanded. Remove that")


def open_document(path: Path) -> Document:
    with path.open("rb") as file:
        is_gzipped = file.peek(2)[:2] == b"\x1f\x8b"
        text = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(MOST_BYTES + 1)
    if len(text) > MOST_BYTES:
        raise UnsupportedError(f"it holds more than {MOST_BYTES >> 20} MB of XML. Use fewer trees")
    parser = XMLParser(target=_NoDoctype())
    parser.feed(text.lstrip())  # converters put whitespace before the declaration
    root = parser.close()
    if root.tag != "MethodSetup":
        raise ValueError(f"it begins with <{root.tag}>, not <MethodSetup>")
    return Document(root)


def child(parent: Element, path: str) -> Element:
    found = parent.find(path)
    if found is None:
        raise ValueError(f"<{parent.tag}> has no <{path}>")
    return found


def numbers(element: Element, *shape: int) -> np.ndarray:
    """The numbers in an element's text."""
    return np.array((element.text or "").split(), np.float64).reshape(shape)


def column(elements: list[Element], attribute: str) -> np.ndarray:
    """One numeric attribute of several elements."""
    return np.array([element.attrib[attribute] for element in elements], np.float64)
