"""TMVA's <Transformations>, as our own transforms."""

from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from suite.methods.transforms import AffineTransform, CumulativeTransform, Rescaling
from suite.models.tmva_xml.densities import polyline, read_table
from suite.models.tmva_xml.document import Document, UnsupportedError, child, column, numbers
from suite.models.tmva_xml.quirks import OnColumns, SinglePrecision, TargetRange

ALL_CLASSES = -1
_TARGET, _SPECTATOR = -1, -2  # in place of a variable's number
_LEAST_SHARE = {"Gauss": 5e-9, "Flat": 1e-9}


def read_transforms(document: Document, class_index: int = ALL_CLASSES) -> list[Any]:
    """The steps from an event to the method's input, as learnt from one class or from all.

    TMVA::Reader takes those of all classes even where the booking said `_Signal`; so do we.
    """
    everything = list(range(len(document.variables)))
    steps = []
    for element in document.root.iterfind("Transformations/Transform"):
        name = element.attrib["Name"]
        if name == "Id":
            continue
        inputs, outputs = (_selection(element, side, document) for side in ("Input", "Output"))
        is_mixing = name in ("Decorrelation", "PCA")
        if name not in _READERS or (min(inputs + outputs) < 0 and (is_mixing or inputs != outputs)):
            what = "" if name not in _READERS else " of targets or spectators"
            raise UnsupportedError(f"the transform {name}{what} is not supported. Train without it")
        kept = [position for position, variable in enumerate(inputs) if variable >= 0]
        inputs, outputs = [inputs[k] for k in kept], [outputs[k] for k in kept]
        for step in _READERS[name](element, class_index, kept) if kept else []:
            is_whole = inputs == outputs == everything
            steps.append(step if is_whole else OnColumns(step, inputs, outputs))
            inputs = outputs
    return [SinglePrecision(), *steps] if steps else []


def read_target_steps(document: Document) -> list[TargetRange]:
    """The steps from a regression's response back to the target's own units."""
    steps = []
    for element in document.root.iterfind("Transformations/Transform"):
        name, inputs = element.attrib["Name"], _selection(element, "Input", document)
        if _TARGET in inputs and name != "Id":
            if name != "Normalize":
                raise UnsupportedError(f"a {name} transform of the target is not supported. Use N")
            low, high = _ranges(element, ALL_CLASSES)[:, inputs.index(_TARGET)].tolist()
            steps.append(TargetRange((high - low) / 2, (high + low) / 2))
    return steps[::-1]


def _selection(element: Element, side: str, document: Document) -> list[int]:
    """Which variables a transform reads or writes. Before TMVA 4.1.1 it was always all."""
    variables = document.variables
    if element.find("Selection") is None:
        return [*range(len(variables)), *[_TARGET] * int(element.get("NTargets", 0))]
    numbering = {variable.expression: i for i, variable in enumerate(variables)}
    numbering |= {variable.label: i for i, variable in enumerate(variables)}
    return [
        numbering[entry.attrib["Label" if entry.get("Label") in numbering else "Expression"]]
        if entry.attrib["Type"] == "Variable"
        else (_TARGET if entry.attrib["Type"] == "Target" else _SPECTATOR)
        for entry in element.iterfind(f"Selection/{side}/{side}")
    ]


def _of_class(versions: list[Element], class_index: int) -> Element:
    """There is one for each class, then one for all together."""
    return versions[min(class_index, len(versions) - 1)]


def _ranges(element: Element, class_index: int) -> np.ndarray:
    entries = _of_class(element.findall("Class"), class_index).findall("*/*")
    return np.array([column(entries, "Min"), column(entries, "Max")], np.float32)


def _normalisation(element: Element, class_index: int, kept: list[int]) -> list[Any]:
    """In float32 and in two steps, as TMVA rounds: a count can land exactly on a tree's cut."""
    if element.get("UseOffsetOrNot") == "NoOffset":
        raise UnsupportedError("the transform Scale is not supported. Use N")
    low, high = _ranges(element, class_index)[:, kept]
    width = np.where(high > low, high - low, np.inf).astype(np.float64)
    ones = np.ones_like(low)
    return [Rescaling(low, 2 * (1 / width).astype(np.float32)), Rescaling(ones, ones)]


def _decorrelation(element: Element, class_index: int, kept: list[int]) -> list[Any]:
    matrix = numbers(_of_class(element.findall("Matrix"), class_index), len(kept), len(kept))
    return [AffineTransform(np.zeros(len(kept)), matrix.T.copy())]


def _principal_components(element: Element, class_index: int, kept: list[int]) -> list[Any]:
    mean = numbers(_of_class(element.findall("Statistics"), class_index), len(kept))
    axes = numbers(_of_class(element.findall("Eigenvectors"), class_index), len(kept), len(kept))
    return [AffineTransform(mean, axes)]


def _cumulative(element: Element, class_index: int, kept: list[int]) -> list[Any]:
    shape = element.get("FlatOrGauss", "Gauss")
    variables = element.findall("Variable")
    pdfs = (child(_of_class(list(variables[k]), class_index), "PDF") for k in kept)
    knots, shares = zip(*(_clipped_polyline(pdf, _LEAST_SHARE[shape]) for pdf in pdfs), strict=True)
    return [CumulativeTransform(list(knots), list(shares), gaussian=shape == "Gauss")]


def _clipped_polyline(pdf: Element, least: float) -> tuple[np.ndarray, np.ndarray]:
    """TMVA carries its table's end slopes on and then clips, so knots go where that begins."""
    table = read_table(pdf)
    far = 1e6 * (table.edges[-1] - table.edges[0])
    x = np.r_[table.edges[0] - far, table.centres, table.edges[-1] + far]
    y = polyline(table, x)
    crossings = []
    for level in least, 1 - least:
        at = np.flatnonzero((y[:-1] - level) * (y[1:] - level) < 0)
        near = np.where(at == 0, 1, at)  # never from the far knot, which would lose digits
        crossings.append(x[near] + (level - y[near]) * np.diff(x)[at] / np.diff(y)[at])
    knots = np.unique(np.concatenate([x, *crossings]))
    return knots, polyline(table, knots).clip(least, 1 - least)


_READERS: dict[str, Callable[[Element, int, list[int]], list[Any]]] = {
    "Normalize": _normalisation,
    "Decorrelation": _decorrelation,
    "PCA": _principal_components,
    "Gauss": _cumulative,
    "Uniform": _cumulative,
}
