"""TMVA's options for the linear, likelihood, neighbour and support vector methods."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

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
    unused,
)

FISHER = Recipe(
    "fisher",
    {"Method": Rule("Fisher", "variant", {"Fisher": "fisher", "Mahalanobis": "mahalanobis"})},
)
LD = Recipe("ld", {})
HMATRIX = Recipe("hmatrix", {}, transforms_option="class_transforms")

_INTERPOLATIONS = ["Spline0", "Spline1", "Spline2", "Spline3", "Spline5", "KDE"]
_DENSITY = {
    "PDFInterpol": Rule("Spline2", "interpolation", {n: n.lower() for n in _INTERPOLATIONS}),
    "NSmooth": Rule(0, "n_smooth"),
    "NAvEvtPerBin": Rule(50, "events_per_bin"),
    "Nbins": Rule(0, "n_bins"),
    "KDEiter": Rule("Nonadaptive", "kde_adaptive", {"Nonadaptive": False, "Adaptive": True}),
    "KDEFineFactor": Rule(1.0, "kde_width"),
    "KDEborder": Rule(
        "None", "kde_border", {"None": "none", "Renorm": "renormalise", "Mirror": "mirror"}
    ),
    "KDEtype": Rule("Gauss", choices={"Gauss": None}),
    **inert(MinNSmooth=-1, MaxNSmooth=-1, CheckHist=False),
}
_DENSITY_SCOPES = {"": {}, "Sig": {"class": "signal"}, "Bkg": {"class": "background"}}


def _density_options(values: dict[str, Any], draft: Draft) -> dict[str, Any]:
    """Our options for the values that were given for one class or variable, or for all."""
    options = {
        ours: draft.counterpart(name, value)
        for name, value in values.items()
        if (ours := _DENSITY[name].ours)
    }
    if options.get("n_bins") == 0:
        options["n_bins"] = None
    if values.keys() & {"KDEiter", "KDEFineFactor"}:  # TMVA applies the factor only if adaptive
        adaptive, factor = (values.get(name, draft[name]) for name in ("KDEiter", "KDEFineFactor"))
        options["kde_width"] = factor if adaptive == "Adaptive" else 1.0
    if values.keys() & {"MinNSmooth", "MaxNSmooth"}:
        least, most = (values.get(name, draft[name]) for name in ("MinNSmooth", "MaxNSmooth"))
        if min(least, most) >= 0:  # else TMVA takes NSmooth
            options["n_smooth"] = (least + most) // 2
        if 0 <= least != most >= 0:
            draft.notes.append(
                "MinNSmooth and MaxNSmooth are mapped to their nearest: every bin is smoothed "
                "their mean number of times."
            )
    return options


def _finish_likelihood(draft: Draft) -> None:
    draft.options |= _density_options({name: draft[name] for name in _DENSITY}, draft)
    scoped: dict[tuple[int, str], dict[str, Any]] = {}
    for suffix in _DENSITY_SCOPES:
        for name in _DENSITY:
            if suffix and name + suffix in draft.given:
                scoped.setdefault((-1, suffix), {})[name] = draft[name + suffix]
            for variable, value in draft.by_variable.get(name + suffix, {}).items():
                scoped.setdefault((variable, suffix), {})[name] = value
    draft.options["overrides"] = [
        ({"variable": variable} if variable >= 0 else {}) | _DENSITY_SCOPES[suffix] | options
        for (variable, suffix), values in sorted(scoped.items())
        if (options := _density_options(values, draft))
    ]


def _likelihood_of_2006(values: Sequence[str]) -> list[str]:
    words = {"decorr": "VarTransform=D", "nodecorr": "VarTransform=None"}
    rest = [value for value in values if value.lower() not in words]
    named = in_order("PDFInterpol", "NSmooth", "NAvEvtPerBin")(rest)
    return named + [words[value.lower()] for value in values if value.lower() in words]


LIKELIHOOD = Recipe(
    "likelihood",
    {
        "TransformOutput": Rule(False, "transform_output"),
        **{
            name + suffix: replace(rule, ours=None if suffix else rule.ours, per_variable=True)
            for suffix in _DENSITY_SCOPES
            for name, rule in _DENSITY.items()
        },
    },
    _finish_likelihood,
    _likelihood_of_2006,
    "class_transforms",
)


def _finish_pders(draft: Draft) -> None:
    least, most = draft["NEventsMin"], draft["NEventsMax"]
    draft.options["n_events"] = int(
        least if draft["VolumeRangeMode"] == "kNN" else (least + most) / 2
    )


_OTHER_KERNELS = ["Sinc3", "Sinc5", "Sinc7", "Sinc9", "Sinc11", "Trim"]
_OTHER_KERNELS += ["Lanczos2", "Lanczos3", "Lanczos5", "Lanczos8"]

PDERS = Recipe(
    "pders",
    {
        "VolumeRangeMode": Rule(
            "Adaptive",
            "volume",
            {
                "Adaptive": "adaptive",
                "RMS": "rms",
                "MinMax": "minmax",
                "Unscaled": "unscaled",
                "kNN": Nearest("adaptive", "the box that holds NEventsMin events"),
            },
        ),
        "KernelEstimator": Rule(
            "Box",
            "kernel",
            {
                "Box": "box",
                "Sphere": "box",
                "Gauss": "gauss",
                "Teepee": "teepee",
                **dict.fromkeys(_OTHER_KERNELS, Refused("Choose Box, Gauss or Teepee.")),
            },
        ),
        "DeltaFrac": Rule(3.0, "volume_size"),
        "GaussSigma": Rule(0.1, "gauss_sigma"),
        "NEventsMin": Rule(100.0),
        "NEventsMax": Rule(200.0),
        **inert(NormTree=False),  # balances TMVA's search tree, which changes no result
        **unused("the box's size is found exactly", MaxVIterations=150.0, InitialScale=0.99),
    },
    _finish_pders,
    in_order("VolumeRangeMode", "NEventsMin", "NEventsMax", "MaxVIterations", "InitialScale"),
)


def _finish_knn(draft: Draft) -> None:
    if not draft["UseKernel"]:
        draft.options["kernel"] = "none"


KNN = Recipe(
    "knn",
    {
        "nkNN": Rule(20, "n_neighbors"),
        "ScaleFrac": Rule(0.8, "scale_fraction"),
        "SigmaFact": Rule(1.0, "sigma_factor"),
        "Kernel": Rule("Gaus", "kernel", {"Gaus": "gauss", "Poln": "polynomial"}),
        "UseKernel": Rule(False),
        "UseWeight": Rule(True, "use_weights"),
        "Trim": Rule(False, "trim"),
        **inert(BalanceDepth=6),
        **refused("The neighbours are counted, not fitted: leave it out.", UseLDA=False),
    },
    _finish_knn,
)


def _finish_svm(draft: Draft) -> None:
    if draft["Kernel"] == "MultiGauss":
        try:
            draft.options["gamma"] = [parse_number(x) for x in draft["GammaList"].split(",")]
        except ValueError:
            draft.problems.append("GammaList: MultiGauss needs a number for each variable: 1,2,1.")


_ONE_KERNEL = Refused("Choose RBF, MultiGauss or Polynomial.")

SVM = Recipe(
    "svm",
    {
        "Kernel": Rule(
            "RBF",
            "kernel",
            {"RBF": "rbf", "MultiGauss": "rbf", "Polynomial": "polynomial"}
            | dict.fromkeys(["Prod", "Sum", "Linear", "Sigmoid"], _ONE_KERNEL),
        ),
        "C": Rule(1.0, "C"),
        "Gamma": Rule(1.0, "gamma"),
        "GammaList": Rule(""),
        "Order": Rule(3, "degree"),
        "Theta": Rule(1.0, "theta"),
        "Tol": Rule(0.01, "tol"),
        **unused("the solver runs until it converges", MaxIter=1000),
        **inert(Tune="All", KernelList="None", Loss="hinge"),  # for TMVA's own parameter scan
    },
    _finish_svm,
)
