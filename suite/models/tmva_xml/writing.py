"""From a fitted booking to a weight file that ROOT's TMVA::Reader runs."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from sklearn.utils.validation import check_is_fitted

from suite.atomic import replacing
from suite.errors import StoreError
from suite.methods.booking import Booking
from suite.methods.boxes import NestedBoxes
from suite.methods.linear import LinearResponse
from suite.methods.network import Network
from suite.methods.preparation import CategoryEncoder, Imputer
from suite.methods.transforms import AffineTransform, CumulativeTransform, Rescaling
from suite.models.tmva_xml.document import (
    ANALYSIS_TYPES,
    NO_CUT,
    UnsupportedError,
    Variable,
)
from suite.models.tmva_xml.forests import forest_element
from suite.models.tmva_xml.quirks import SinglePrecision

# The last whose networks are sure to get an exact tanh from TMVA::Reader.
_RELEASE = "4.2.0 [262656]"
# Two bins for each per cent, so that 0.29 finds its box although 100 × 0.29 is 28.999...
_EFFICIENCY_BINS = 200
_IMPORTED = "it was imported from TMVA. Use the weight file that it came from"
_STEP_REMEDIES = {
    CategoryEncoder: "XML cannot hold text categories. Train on numeric variables",
    CumulativeTransform: "TMVA cannot repeat our gaussianise or uniform exactly. Train without it",
}


class _Body(NamedTuple):
    kind: str
    options: dict[str, str]
    weights: Element


def write_weights(
    booking: Booking,
    variables: Sequence[str | Variable],
    path: str | PathLike[str],
    spectators: Sequence[str | Variable] = (),
) -> None:
    """Export trees, Fisher, LD, cuts or an MLP; a `StoreError` says what XML cannot express.

    TMVA::Reader gives our score, except for the boosters' log-odds: of those it gives the tanh,
    or with several classes the softmax. Cuts give our box at the efficiency asked for, to 1%.
    """
    path = Path(path)
    check_is_fitted(booking)
    if path.suffix != ".xml":
        raise StoreError(f"TMVA reads XML only from a name that ends in .xml. Rename {path}.")
    if len(variables) != booking.n_features_in_:
        raise StoreError(
            f"Got {len(variables)} variables. Name each of the model's {booking.n_features_in_}."
        )
    try:
        setup = _setup(booking, list(map(_variable, variables)), list(map(_variable, spectators)))
    except UnsupportedError as error:
        raise StoreError(f"Cannot export this model to TMVA: {error}.") from None
    indent(setup, " ")
    with replacing(path) as scratch:
        ElementTree(setup).write(scratch, encoding="utf-8", xml_declaration=True)


def _variable(given: str | Variable) -> Variable:
    """TMVA::Reader strips the spaces from a formula before comparing it with the file's."""
    pair = (given, given) if isinstance(given, str) else given
    return Variable(*(text.replace(" ", "") for text in pair))


def _setup(booking: Booking, variables: list[Variable], spectators: list[Variable]) -> Element:
    body, task = _body(booking), booking.task_
    if booking.saw_missing_:
        raise UnsupportedError(
            "it has learnt what to do with missing values, which XML cannot say. Train with a "
            "number in their place, as `Alt$(x, -999)` gives, and declare no sentinel"
        )
    if booking.output_steps_:
        raise UnsupportedError(_IMPORTED)
    setup = Element("MethodSetup", Method=f"{body.kind}::{body.kind}")
    info = SubElement(setup, "GeneralInfo")
    general = {
        "TMVA Release": _RELEASE,
        "Creator": "mva-suite",
        "AnalysisType": ANALYSIS_TYPES[task],
    }
    for name, value in general.items():
        SubElement(info, "Info", name=name, value=value)
    options = SubElement(setup, "Options")
    for name, value in body.options.items():
        SubElement(options, "Option", name=name, modified="Yes").text = value
    _add_formulas(setup, "Variable", "NVar", "VarIndex", variables)
    _add_formulas(setup, "Spectator", "NSpec", "SpecIndex", spectators)
    names = {"binary": ["Signal", "Background"], "regression": ["Regression"]}.get(task)
    names = names or [str(name) for name in booking.classes_]
    classes = SubElement(setup, "Classes", NClass=str(len(names)))
    for index, name in enumerate(names):
        SubElement(classes, "Class", Name=name, Index=str(index))
    if task == "regression":
        _add_formulas(setup, "Target", "NTrgt", "TargetIndex", [Variable("target", "target")])
    setup.extend([_transformations(booking.steps_, variables), Element("MVAPdfs"), body.weights])
    return setup


def _add_formulas(
    setup: Element, tag: str, count: str, index: str, formulas: Sequence[Variable]
) -> None:
    parent = SubElement(setup, f"{tag}s", {count: str(len(formulas))})
    for number, (expression, label) in enumerate(formulas):
        names = {"Expression": expression, "Label": label, "Title": label, "Unit": ""}
        rest = {"Internal": f"{tag.lower()}{number}", "Type": "F", "Min": "0", "Max": "0"}
        SubElement(parent, tag, {index: str(number)} | names | rest)


def _text(values: Iterable[float]) -> str:
    return " ".join(f"{value:.16e}" for value in values)


def _transformations(steps: Sequence[Any], variables: list[Variable]) -> Element:
    """Each linear step becomes a PCA, which in the file is any shift and any matrix."""
    parent, n = Element("Transformations"), str(len(variables))
    for step in steps:
        if isinstance(step, Imputer | SinglePrecision):  # neither changes what TMVA can be given
            continue
        if not isinstance(step, Rescaling | AffineTransform):
            raise UnsupportedError(_STEP_REMEDIES.get(type(step), _IMPORTED))
        matrix = np.diag(step.scale) if isinstance(step, Rescaling) else step.matrix
        transform = SubElement(parent, "Transform", Name="PCA")
        selection = SubElement(transform, "Selection")
        for side in "Input", "Output":
            entries = SubElement(selection, side, {f"N{side}s": n})
            for expression, label in variables:
                SubElement(entries, side, Type="Variable", Label=label, Expression=expression)
        shape = {"Class": "Combined", "ClassIndex": "0", "NRows": n}
        SubElement(transform, "Statistics", shape).text = _text(step.origin)
        SubElement(transform, "Eigenvectors", shape, NCols=n).text = _text(matrix.ravel())
    parent.set("NTransformations", str(len(parent)))
    return parent


def _body(booking: Booking) -> _Body:
    method: Any = booking.method_
    if hasattr(method, "forest_") or hasattr(method, "forest"):
        return _trees(method)
    if isinstance(getattr(method, "response_", None), LinearResponse):
        return _linear(method.response_, booking.regresses)
    if isinstance(getattr(method, "boxes_", None), NestedBoxes):
        return _cuts(method.boxes_)
    if isinstance(getattr(method, "network_", None), Network):
        return _network(method.network_)
    raise UnsupportedError(
        f"{booking.kind} is not among the methods that can be. Export trees, Fisher, LD, cuts or "
        "an MLP"
    )


def _trees(method: Any) -> _Body:
    forest = method.forest_ if hasattr(method, "forest_") else method.forest()
    averaged = getattr(method, "boost", "gradient") != "gradient"
    options = {"NTrees": str(forest.n_trees), "BoostType": "AdaBoost" if averaged else "Grad"}
    return _Body("BDT", options | {"UseYesNoLeaf": "False"}, forest_element(forest, averaged))


def _linear(response: LinearResponse, regresses: bool) -> _Body:
    values = [response.offset, *response.coefficients]
    weights = Element("Weights", NOut="1", NCoeff=str(len(values)))
    for index, value in enumerate(values):
        place = {"IndexOut": "0", "IndexCoeff": str(index)} if regresses else {"Index": str(index)}
        SubElement(weights, "Coefficient", place, Value=_text([value]))
    return _Body("LD" if regresses else "Fisher", {}, weights)


def _cuts(boxes: NestedBoxes) -> _Body:
    weights = Element("Weights", OptimisationMethod="0", FitMethod="0", nbins=str(_EFFICIENCY_BINS))
    for index in range(_EFFICIENCY_BINS):
        # TMVA::Reader takes this entry for efficiencies from (index − 1)/200 up to index/200.
        box = boxes.nearest(index // 2 / 100)
        signal, background = boxes.signal_efficiency[box], boxes.background_efficiency[box]
        entry = SubElement(
            weights, "Bin", ibin=str(index + 1), effS=_text([signal]), effB=_text([background])
        )
        cuts = SubElement(entry, "Cuts")
        for variable in range(boxes.lower.shape[1]):
            for end, bounds in ("cutMin", boxes.lower), ("cutMax", boxes.upper):
                cuts.set(f"{end}_{variable}", _text([bounds[box, variable].clip(-NO_CUT, NO_CUT)]))
    return _Body("Cuts", {}, weights)


def _network(network: Network) -> _Body:
    *hidden, output = network.activations
    if len(set(hidden)) > 1:
        raise UnsupportedError("TMVA's hidden layers share one activation. Train with one")
    neuron = hidden[0] if hidden else "linear"
    weights = Element("Weights")
    layout = SubElement(weights, "Layout", NLayers=str(len(network.weights) + 1))
    # A layer lists its neurons' outgoing weights, and its last neuron is the bias.
    layers = [np.vstack([w.T, b]) for w, b in zip(network.weights, network.biases, strict=True)]
    for index, layer in enumerate([*layers, np.empty((len(network.biases[-1]), 0))]):
        parent = SubElement(layout, "Layer", Index=str(index), NNeurons=str(len(layer)))
        for synapses in layer:
            SubElement(parent, "Neuron", NSynapses=str(len(synapses))).text = _text(synapses)
    options = {
        "NeuronType": neuron.replace("relu", "ReLU"),
        "EstimatorType": "CE" if output == "sigmoid" else "MSE",
    }
    return _Body("MLP", options, weights)
