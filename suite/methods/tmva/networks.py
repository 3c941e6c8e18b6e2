"""TMVA's options for its three networks, which are one method here."""

from collections.abc import Sequence
from typing import Any

from suite.methods.tmva.rules import Draft, Nearest, Recipe, Rule, inert, refused, unused

_ADAM = "stochastic descent with Adam's step sizes"
_LAYERS = Rule("N,N-1", "hidden_layers")


def _network_of_2006(values: Sequence[str]) -> list[str]:
    cycles, *layers = filter(None, values)
    return [f"NCycles={cycles}", *([f"HiddenLayers={','.join(layers)}"] if layers else [])]


def _finish(draft: Draft, **options: Any) -> None:
    draft.options |= options | {"hidden_layers": draft["HiddenLayers"].removesuffix(",")}


def _finish_mlp(draft: Draft) -> None:
    _finish(draft)
    if draft["UseRegulator"]:
        draft.notes.append(
            "UseRegulator is mapped to its nearest: the L2 penalty that is always on."
        )


MLP = Recipe(
    "mlp",
    {
        "NCycles": Rule(500, "max_epochs"),
        "HiddenLayers": _LAYERS,
        "NeuronType": Rule(
            "sigmoid",
            "activation",
            {name: name.lower() for name in ["sigmoid", "tanh", "ReLU", "linear", "radial"]},
        ),
        "EstimatorType": Rule("CE", "loss", {"CE": "cross-entropy", "MSE": "squared-error"}),
        "TrainingMethod": Rule(
            "BP", "solver", {"BP": "adam", "BFGS": "bfgs", "GA": Nearest("adam", _ADAM)}
        ),
        "UseRegulator": Rule(False),
        "NeuronInputType": Rule(
            "sum",
            choices=dict.fromkeys(["sum", "sqsum", "abssum"]),
            refused="A neuron takes the plain weighted sum: leave it out.",
        ),
        "BPMode": Rule(
            "sequential",
            choices=dict.fromkeys(["sequential", "batch"]),
            unused=f"BP is {_ADAM}, in small batches",
        ),
        **unused(
            f"BP is {_ADAM}, in small batches", LearningRate=0.02, DecayRate=0.01, BatchSize=-1
        ),
        **unused("BFGS has a line search of its own", ResetStep=50, Tau=3.0),
        **unused(
            "training stops when the loss on held-out events no longer falls",
            ConvergenceImprove=1e-30,
            ConvergenceTests=-1,
        ),
        **unused(
            "every epoch takes all the events",
            Sampling=1.0,
            SamplingEpoch=1.0,
            SamplingImportance=1.0,
            SamplingTraining=True,
            SamplingTesting=False,
        ),
        **unused("the seed is `random_state`, or the study's", RandomSeed=1),
        **refused("Every event enters the loss: leave it out.", WeightRange=1.0),
        **inert(TestRate=10, EpochMonitoring=False, CalculateErrors=False, UpdateLimit=10_000),
    },
    _finish_mlp,
    _network_of_2006,
)

CFMLPANN = Recipe(
    "mlp",
    {"NCycles": Rule(3000, "max_epochs"), "HiddenLayers": _LAYERS},
    lambda draft: _finish(draft, activation="tanh", patience=8, n_starts=1),
    _network_of_2006,
)

_CONJUGATE = ["Batch", "SteepestDescent", "RibierePolak", "FletcherReeves"]

TMLPANN = Recipe(
    "mlp",
    {
        "NCycles": Rule(200, "max_epochs"),
        "HiddenLayers": _LAYERS,
        "LearningMethod": Rule(
            "Stochastic",
            "solver",
            {"Stochastic": "adam", "BFGS": "bfgs"}
            | dict.fromkeys(_CONJUGATE, Nearest("bfgs", "BFGS, also on all events at once")),
        ),
        "ValidationFraction": Rule(0.5, "validation_fraction"),
    },
    lambda draft: _finish(draft, activation="sigmoid", loss="squared-error"),
    _network_of_2006,
)
