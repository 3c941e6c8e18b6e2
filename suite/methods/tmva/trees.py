"""TMVA's options for boosted and bagged decision trees."""

from collections.abc import Sequence

from suite.methods.tmva.rules import (
    Draft,
    Nearest,
    Recipe,
    Refused,
    Rule,
    in_order,
    inert,
    parse_number,
    refused,
)

_EPSILON = 0.01  # the step of MiniBooNE's ε-boost, which TMVA's followed
_FOR_REGRESSION = 'For regression, book "gbdt" with task="regression".'


def _finish_boosting(draft: Draft) -> None:
    boost, options = draft["BoostType"], draft.options
    if boost == "Grad":
        options["learning_rate"] = draft["Shrinkage"]
    elif boost == "EpsilonBoost":
        options["learning_rate"] = draft.given.get("Shrinkage", _EPSILON)
    elif boost != "Bagging":
        options["learning_rate"] = draft["AdaBoostBeta"]
    by_purity = boost == "RealAdaBoost" or not draft["UseYesNoLeaf"]
    options["leaves"] = "purity" if by_purity else "yes-no"

    is_bagged = boost == "Bagging" or draft["UseBaggedBoost"] or draft["UseBaggedGrad"]
    fraction = draft.given.get("GradBaggingFraction", draft["BaggedSampleFraction"])
    options["bagged_fraction"] = fraction if is_bagged else None
    if is_bagged and draft["UseNTrainEvents"] > 0:  # it only sets the size of a bag
        draft.problems.append("UseNTrainEvents is not supported. Give BaggedSampleFraction.")

    treatment = draft["NegWeightTreatment"]
    if (
        draft.counterpart("NegWeightTreatment", treatment) == "drop"
        or draft["NoNegWeightsInTraining"]
    ):
        options["negative_weights"] = "drop"
    options["negative_boost"] = "same" if treatment == "Pray" else "inverse"


def _finish_growth(draft: Draft) -> None:
    options = draft.options
    try:
        options["min_node_fraction"] = parse_number(draft["MinNodeSize"].removesuffix("%")) / 100
    except ValueError:
        draft.problems.append("MinNodeSize: it should be a percentage, such as 2.5%.")
    if not 0 <= options.get("min_node_fraction", 0) < 0.5:
        draft.problems.append("MinNodeSize: it should be from 0% to less than 50%.")
    if draft["nEventsMin"] > 0:  # in TMVA it overrides MinNodeSize
        options.update(min_node_events=draft["nEventsMin"], min_node_fraction=0.0)
    if draft["NNodesMax"] > 0:
        options["max_leaves"] = max(2, (draft["NNodesMax"] + 1) // 2)
        draft.notes.append(f"NNodesMax is mapped to its nearest: {options['max_leaves']} leaves.")
    if draft["MaxDepth"] < 0:
        options["max_depth"] = None
    if draft["nCuts"] <= 0:
        options["n_cuts"] = None
    if 0.5 < draft["MaxNodePurity"] < 1:
        options["max_node_purity"] = draft["MaxNodePurity"]
    options["random_variables"] = None
    if draft["UseRandomisedTrees"]:
        options["random_variables"] = draft["UseNvars"] if draft["UseNvars"] > 0 else "sqrt"


def _finish(draft: Draft) -> None:
    _finish_boosting(draft)
    _finish_growth(draft)
    # TMVA itself prunes neither gradient-boosted nor randomised trees.
    prunes = draft["BoostType"] != "Grad" and not draft["UseRandomisedTrees"]
    if prunes and draft["PruneMethod"] != "NoPruning" and draft["PruneStrength"] != 0:
        draft.problems.append(
            f"PruneMethod={draft['PruneMethod']} is not supported. Limit the trees with MaxDepth "
            "and MinNodeSize, as TMVA also advises."
        )
    if draft["SeparationType"] == "RegressionVariance" and draft["BoostType"] != "Grad":
        draft.problems.append(
            f"SeparationType=RegressionVariance is not supported. {_FOR_REGRESSION}"
        )
    if draft["SkipNormalization"]:
        draft.options["balance_classes"] = False


def _trees_of_2006(values: Sequence[str]) -> list[str]:
    names = "NTrees", "BoostType", "SeparationType", "nEventsMin", "MaxNodePurity", "nCuts"
    return ["MaxDepth=-1", *in_order(*names)(values)]  # those trees had no limit on their depth


BDT = Recipe(
    "bdt",
    {
        "NTrees": Rule(800, "n_estimators"),
        "MaxDepth": Rule(3, "max_depth"),
        "MinNodeSize": Rule("5%"),
        "nCuts": Rule(20, "n_cuts"),
        "BoostType": Rule(
            "AdaBoost",
            "boost",
            {
                "AdaBoost": "adaboost",
                "RealAdaBoost": "adaboost",
                "EpsilonBoost": "epsilon",
                "Grad": "gradient",
                "Bagging": "bagging",
                "AdaCost": Refused("Choose AdaBoost, and put the costs in the events' weights."),
                "AdaBoostR2": Refused(_FOR_REGRESSION),
                "RegBoost": Refused(_FOR_REGRESSION),
            },
        ),
        "SeparationType": Rule(
            "GiniIndex",
            "criterion",
            {
                "GiniIndex": "gini",
                "CrossEntropy": "cross-entropy",
                "SDivSqrtSPlusB": "significance",
                "MisClassificationError": "misclassification",
                "GiniIndexWithLaplace": Nearest("gini", "the plain Gini index"),
                "RegressionVariance": "gini",
            },
        ),
        "NegWeightTreatment": Rule(
            "InverseBoostNegWeights",
            choices={
                "InverseBoostNegWeights": "inverse",
                "Pray": "same",
                "IgnoreNegWeightsInTraining": "drop",
                "NoNegWeightsInTraining": "drop",
                "PairNegWeightsGlobal": Nearest("inverse", "InverseBoostNegWeights"),
            },
        ),
        "AdaBoostBeta": Rule(0.5),
        "Shrinkage": Rule(1.0),
        "UseBaggedBoost": Rule(False),
        "BaggedSampleFraction": Rule(0.6),
        "UseRandomisedTrees": Rule(False),
        "UseNvars": Rule(0),
        "UsePoissonNvars": Rule(True, "poisson_variables"),
        "UseYesNoLeaf": Rule(True),
        "NodePurityLimit": Rule(0.5, "purity_limit"),
        "SkipNormalization": Rule(False),
        "PruneMethod": Rule(
            "NoPruning", choices=dict.fromkeys(["NoPruning", "ExpectedError", "CostComplexity"])
        ),
        "PruneStrength": Rule(0.0),
        # Names from earlier versions.
        "nEventsMin": Rule(0),
        "NNodesMax": Rule(0),
        "MaxNodePurity": Rule(1.0),
        "UseBaggedGrad": Rule(False),
        "GradBaggingFraction": Rule(0.6),
        "NoNegWeightsInTraining": Rule(False),
        "UseNTrainEvents": Rule(0),
        **refused("Try VarTransform=D, which also follows correlations.", UseFisherCuts=False),
        **refused("Put such cuts in the data set's `cut`.", DoPreselection=False),
        **refused("Scale the weights, and set balance_classes=False.", SigToBkgFraction=1.0),
        **refused("Each tree votes with its boost weight: leave it out.", UseWeightedTrees=True),
        **inert(DoBoostMonitor=False, PruningValFraction=0.5, PruneBeforeBoost=False),
        **inert(MinLinCorrForFisher=0.8, UseExclusiveVars=False),
        **inert(Css=1.0, Cts_sb=1.0, Ctb_ss=1.0, Cbb=1.0, AdaBoostR2Loss="Quadratic"),
        **inert(RegressionLossFunctionBDTG="Huber", HuberQuantile=0.7),
    },
    _finish,
    _trees_of_2006,
)
