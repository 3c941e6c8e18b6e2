"""The options that every TMVA method has."""

from suite.errors import suggest
from suite.methods.tmva.rules import Draft, Rule, each, inert, refused

_TRANSFORMS = {
    **dict.fromkeys(["N", "Norm", "Normalise", "Normalize"], "normalise"),
    **dict.fromkeys(["D", "Deco", "Decorrelate"], "decorrelate"),
    **dict.fromkeys(["P", "PCA"], "pca"),
    **dict.fromkeys(["G", "Gauss"], "gaussianise"),
    **dict.fromkeys(["U", "Uniform"], "uniform"),
    **dict.fromkeys(["None", "I", "Ident", "Identity"], ""),
}
_CLASSES = {"Signal": ":signal", "Background": ":background", "AllClasses": ""}

# These shape TMVA's plots of the response, and the probabilities that it derives from them.
_RESPONSE_DENSITY = (
    "PDFInterpolMVAPdf NbinsMVAPdf NSmoothMVAPdf MinNSmoothMVAPdf MaxNSmoothMVAPdf CheckHistMVAPdf "
    "NAvEvtPerBinMVAPdf KDEtypeMVAPdf KDEiterMVAPdf KDEFineFactorMVAPdf KDEborderMVAPdf"
)
_GENERIC_BOOST = (
    "Boost_Type Boost_Transform Boost_AdaBoostBeta Boost_BaggedSampleFraction Boost_RandomSeed "
    "Boost_MethodWeightType"
)
_VERBOSITY = ["Default", "Debug", "Verbose", "Info", "Warning", "Error", "Fatal"]

SHARED_RULES = {
    **inert(H=False, V=False, Verbose=False, CreateMVAPdfs=False, TxtWeightFilesOnly=True),
    "VerbosityLevel": Rule("Default", choices=dict.fromkeys(_VERBOSITY)),
    **each(Rule(""), _RESPONSE_DENSITY),
    "VarTransform": Rule("None"),
    "IgnoreNegWeightsInTraining": Rule(False),
    # From before VarTransform took chains.
    "Normalise": Rule(False),
    "D": Rule(False),
    "VarTransformType": Rule("AllClasses", choices=_CLASSES),
    **refused("Only trees are boosted here: book a BDT, or leave Boost_Num out.", Boost_Num=0),
    **each(Rule(""), _GENERIC_BOOST),
    **inert(Boost_MonitorMethod=True, Boost_DetailedMonitoring=False),
    **inert(Boost_RecalculateMVACut=True),
}


def finish_shared(draft: Draft, transforms_option: str) -> None:
    steps = ["N"] * draft["Normalise"] + ["D"] * draft["D"]
    if "(" in draft["VarTransform"]:
        draft.problems.append(
            f"VarTransform={draft['VarTransform']} is not supported: a transform acts on all the "
            "variables. Leave out the brackets."
        )
    else:
        steps += filter(None, draft["VarTransform"].replace("+", ",").replace(";", ",").split(","))
    chain = list(filter(None, (_transform(step, draft) for step in steps)))
    if transforms_option == "class_transforms":  # each class learns its own, whatever the suffix
        chain = [step.partition(":")[0] for step in chain]
    draft.options[transforms_option] = chain
    if draft["IgnoreNegWeightsInTraining"]:
        draft.options["negative_weights"] = "drop"


def _transform(step: str, draft: Draft) -> str:
    name, _, source = step.partition("_")
    parts = []
    for text, known in (name, _TRANSFORMS), (source or draft["VarTransformType"], _CLASSES):
        if (choice := Rule("", choices=known).choice(text)) is None:
            draft.problems.append(f"VarTransform: unknown {text!r}. {suggest(text, known)}")
            return ""
        parts.append(known[choice])
    return parts[0] and "".join(parts)
