"""From a weight file to a fitted booking of one of our own methods."""

import zlib
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from suite.errors import StoreError
from suite.methods.booking import Booking
from suite.methods.boxes import NestedBoxes
from suite.methods.density import Density
from suite.methods.hmatrix import ClassEllipsoid
from suite.methods.likelihood import ClassLikelihood
from suite.methods.linear import LinearResponse
from suite.methods.network import Network
from suite.methods.trees.forest import Forest
from suite.models.tmva_xml import quirks
from suite.models.tmva_xml.densities import is_stepped, polyline, read_table
from suite.models.tmva_xml.document import (
    NO_CUT,
    Document,
    UnsupportedError,
    Variable,
    child,
    column,
    numbers,
    open_document,
)
from suite.models.tmva_xml.forests import read_trees, with_preselection
from suite.models.tmva_xml.transforms import read_target_steps, read_transforms

_NEURONS = ("linear", "sigmoid", "tanh", "relu", "radial")


class WeightFile(NamedTuple):
    """A fitted booking that answers as TMVA::Reader does, given the `variables` in this order.

    `classes` names a multiclass model's columns, and `targets` what a regression predicts.
    """

    booking: Booking
    variables: tuple[Variable, ...]
    spectators: tuple[Variable, ...]
    targets: tuple[Variable, ...]
    classes: tuple[str, ...]
    method: str  # TMVA's type and name, such as "BDT::BDTG"


class _Parts(NamedTuple):
    """Our kind with its options and fitted state, and the steps before and after it."""

    kind: str
    options: dict[str, Any]
    state: dict[str, Any]
    steps: Sequence[Any]
    output_steps: Sequence[Any] = ()


def read_weights(path: str | PathLike[str], efficiency: float | None = None) -> WeightFile:
    """Read TMVA's XML, gzipped or not. Cuts need the signal `efficiency`; other kinds ignore it."""
    try:
        document = open_document(Path(path))
        return WeightFile(
            _booking(document, _parts(document, efficiency)),
            document.variables,
            document.listed("Spectators/Spectator"),
            document.listed("Targets/Target"),
            document.classes,
            document.root.attrib["Method"],
        )
    except UnsupportedError as error:
        raise StoreError(f"Cannot use {path}: {error}.") from None
    except OSError as error:
        raise StoreError(
            f"Cannot read {path}: {error.strerror or error}. Check the file."
        ) from None
    except (ParseError, EOFError, zlib.error, LookupError, ValueError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise StoreError(
            f"{path} is not a whole TMVA weight file ({fault}). Give the .weights.xml that TMVA "
            "4.0 or later wrote."
        ) from None


def _parts(document: Document, efficiency: float | None) -> _Parts:
    if not document.variables:
        raise ValueError("it lists no variables")
    if len(document.listed("Targets/Target")) > 1:
        raise UnsupportedError("a regression of several targets is not supported. Train one each")
    if document.kind == "Cuts":
        return _cuts(document, efficiency)
    if document.kind not in _READERS:
        raise UnsupportedError(
            f"TMVA's {document.kind} is not supported. Give a file of {', '.join(_READERS)} or Cuts"
        )
    return _READERS[document.kind](document)


def _booking(document: Document, parts: _Parts) -> Booking:
    task, options = document.task, dict(parts.options)
    shared: dict[str, Any] = {"n_features_in_": len(document.variables), "task_": task}
    output_steps = list(parts.output_steps)
    if task == "regression":
        options["task"] = task
        output_steps += read_target_steps(document)
    else:
        shared["classes_"] = np.array(document.classes if task == "multiclass" else [0, 1])
    booking = Booking(parts.kind, **options)
    method = booking.method()
    method.restore(shared | parts.state)
    steps = {"steps_": list(parts.steps), "output_steps_": output_steps}
    booking.restore(shared | steps | {"method_": method, "notes_": [], "saw_missing_": False})
    return booking


def _boosted_trees(document: Document) -> _Parts:
    trees, weights = read_trees(document)
    boost, steps = document.option("BoostType"), read_transforms(document)
    if document.task == "multiclass":
        n_classes = len(document.classes)
        if n_classes < 2:
            raise ValueError("it lists no classes")
        trees = [tree._replace(output=index % n_classes) for index, tree in enumerate(trees)]
        forest = Forest.from_trees(trees, np.zeros(n_classes))
        return _Parts("gbdt", {}, {"forest_": forest}, steps, [quirks.ClassProbabilities()])
    if boost == "adaboostr2":
        forest = Forest.from_trees([tree._replace(output=i) for i, tree in enumerate(trees)])
        unchanged = {"response_": LinearResponse(np.ones(1), 0.0)}
        return _Parts("ld", {}, unchanged, [*steps, quirks.CentralTrees(forest, weights)])
    is_gradient = boost == "grad"
    if not is_gradient:
        shares = weights / weights.sum() if weights.sum() > np.finfo(float).eps else 0 * weights
        trees = [t._replace(value=t.value * share) for t, share in zip(trees, shares, strict=True)]
    if document.task == "regression":
        forest = Forest.from_trees(trees, weights[0] if is_gradient else 0.0)
        return _Parts("gbdt", {}, {"forest_": forest}, steps)
    forest = Forest.from_trees(with_preselection(trees, document, saturate=is_gradient))
    options = {
        "boost": {"grad": "gradient", "bagging": "bagging"}.get(boost, "adaboost"),
        "leaves": "yes-no" if document.flag("UseYesNoLeaf", True) else "purity",
        "n_estimators": len(trees),
    }
    state = {"forest_": forest, "tree_weights_": np.ones(len(trees)) if is_gradient else shares}
    return _Parts("bdt", options, state, steps)


def _coefficients(weights: Element, document: Document) -> np.ndarray:
    """The offset, then one for each variable."""
    values = column(weights.findall("Coefficient"), "Value")
    if len(values) != len(document.variables) + 1:
        raise ValueError(
            f"it has {len(values)} coefficients for {len(document.variables)} variables"
        )
    return values


def _linear(document: Document) -> _Parts:
    values = _coefficients(document.weights, document)
    state = {"response_": LinearResponse(values[1:], float(values[0]))}
    return _Parts(document.kind.lower(), {}, state, read_transforms(document))


def _boosted_linear(document: Document) -> _Parts:
    members = document.weights.findall("Method")
    if others := {member.attrib["MethodTypeName"] for member in members} - {"Fisher", "LD"}:
        raise UnsupportedError(f"a boosted {min(others)} is not supported, only Fisher and LD")
    transform = document.option("Boost_Transform", "step")
    if not members or transform not in ("step", "linear", "log", "gauss"):
        raise ValueError(f"it has {len(members)} methods, and Boost_Transform={transform}")
    values = np.array([_coefficients(child(member, "Weights"), document) for member in members])
    votes = quirks.BoostedVotes(
        Network([values[:, 1:]], [values[:, 0]], ["linear"]),
        column(members, "MethodSigCut"),
        np.array([member.get("MethodSigCutOrientation", 1) for member in members], np.float64),
        transform,
    )
    weights = column(members, "Weight")
    state = {"response_": LinearResponse(weights / weights.sum(), 0.0)}
    return _Parts("fisher", {}, state, [*read_transforms(document), votes])


def _class_transforms(document: Document, name: str) -> list[Any]:
    classes = document.classes
    return read_transforms(document, classes.index(name) if name in classes else name != "Signal")


def _h_matrix(document: Document) -> _Parts:
    n = len(document.variables)
    state = {
        f"{name.lower()}_": ClassEllipsoid(
            _class_transforms(document, name),
            numbers(child(document.weights, f"VecMean{name[0]}"), n),
            numbers(child(document.weights, f"InvHMat{name[0]}"), n, n),
        )
        for name in ("Signal", "Background")
    }
    return _Parts("hmatrix", {}, state, [])


def _likelihood(document: Document) -> _Parts:
    pdfs = document.weights.findall("PDFDescriptor/PDF")  # each variable's signal, then background
    if len(pdfs) != 2 * len(document.variables):
        raise ValueError(f"it has {len(pdfs)} densities for {len(document.variables)} variables")
    stepped = list(map(is_stepped, pdfs[::2]))
    classes = [
        ClassLikelihood(_class_transforms(document, name), list(map(_density, own, stepped)))
        for name, own in (("Signal", pdfs[::2]), ("Background", pdfs[1::2]))
    ]
    state = {
        "signal_": quirks.RoundedLikelihood(classes),
        "background_": quirks.RoundedLikelihood([]),
    }
    options = {"transform_output": document.flag("TransformOutput", False)}
    return _Parts("likelihood", options, state, [quirks.SinglePrecision()])


def _density(pdf: Element, stepped: bool) -> Density:
    table = read_table(pdf).normalised()
    low, high, values = table.edges[0], table.edges[-1], table.contents
    if not stepped:
        # TMVA's lines carry on to the very ends, so the table gets a point at each edge as well.
        points, step = np.linspace(low, high, 2 * len(values) + 1, retstep=True)
        low, high, values = low - step / 2, high + step / 2, polyline(table, points)
    return Density(float(low), float(high), np.maximum(values, quirks.EMPTY_DENSITY), stepped)


def _network(document: Document) -> _Parts:
    neuron, inputs = document.option("NeuronType", "sigmoid"), document.option("NeuronInputType")
    if neuron not in _NEURONS or inputs not in ("", "sum"):
        what = f"NeuronInputType={inputs}" if neuron in _NEURONS else f"NeuronType={neuron}"
        raise UnsupportedError(f"an MLP with {what} is not supported. Train it with the default")
    # A layer lists its neurons' outgoing weights, and its last neuron is the bias.
    *layers, _ = document.weights.findall(".//Layer")  # early versions have no <Layout>
    matrices = [np.array([numbers(row, -1) for row in layer]).T for layer in layers]
    sizes = [len(document.variables), *map(len, matrices)]
    n_outputs = len(document.classes) if document.task == "multiclass" else 1
    if [matrix.shape[-1] - 1 for matrix in matrices] + [n_outputs] != sizes or not matrices:
        raise ValueError("its layers do not fit together")
    activations = [neuron] * (len(matrices) - 1)
    activations.append("sigmoid" if document.option("EstimatorType") == "ce" else "linear")
    network = Network([m[:, :-1] for m in matrices], [m[:, -1] for m in matrices], activations)
    after = [quirks.ClassProbabilities()] if document.task == "multiclass" else []
    return _Parts("mlp", {}, {"network_": network}, read_transforms(document), after)


def _cuts(document: Document, efficiency: float | None) -> _Parts:
    if efficiency is None or not 0 < efficiency <= 1:
        raise UnsupportedError(
            "a file of cuts holds a box for each signal efficiency. Choose one above 0 and up to "
            "1, such as efficiency=0.5 (in a command, --efficiency 0.5)"
        )
    # TMVA::Reader takes the bin after the one that holds the efficiency.
    n_bins = int(document.weights.attrib["nbins"])
    chosen = child(document.weights, f"Bin[@ibin='{min(int(n_bins * efficiency) + 2, n_bins)}']")
    cuts = child(chosen, "Cuts").attrib
    lower, upper = (
        np.array([cuts[f"{end}_{i}"] for i in range(len(document.variables))], np.float64)
        for end in ("cutMin", "cutMax")
    )
    boxes = NestedBoxes.single(
        np.where(lower > -NO_CUT, lower, -np.inf),
        np.where(upper < NO_CUT, upper, np.inf),
        float(chosen.attrib["effS"]),
        float(chosen.attrib["effB"]),
    )
    steps = read_transforms(document) or [quirks.SinglePrecision()]
    return _Parts("cuts", {}, {"boxes_": boxes, "working_box_": 0}, steps)


_READERS: dict[str, Callable[[Document], _Parts]] = {
    "BDT": _boosted_trees,
    "Fisher": _linear,
    "LD": _linear,
    "Boost": _boosted_linear,
    "Likelihood": _likelihood,
    "HMatrix": _h_matrix,
    "MLP": _network,
}
