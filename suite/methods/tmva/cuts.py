"""TMVA's options for rectangular cuts."""

from collections.abc import Sequence
from typing import Any

from suite.methods.tmva.rules import Draft, Nearest, Recipe, Rule, inert, unused

_SCAN = 'the scan, which is faster and finds tighter boxes (search="monte-carlo" samples them)'
_FORCES = {"NotEnforced": "none", "FMin": "min", "FMax": "max", "FSmart": "smart"}
_NO_RANGE = -1.0  # TMVA's default for both ends


def _for_each_variable(values: list[Any]) -> list[Any]:
    """`values` ends with that of all the remaining variables, where `None` is the default."""
    return values[:-1] if values[-1] in (None, "none") else [*values, "..."]


def _given(draft: Draft, name: str, n_listed: int) -> list[Any]:
    listed = draft.by_variable.get(name, {})
    return [listed.get(variable, draft[name]) for variable in range(n_listed + 1)]


def _n_listed(draft: Draft, *names: str) -> int:
    return 1 + max((i for name in names for i in draft.by_variable.get(name, ())), default=-1)


def _finish(draft: Draft) -> None:
    forces = _given(draft, "VarProp", _n_listed(draft, "VarProp"))
    forces = [draft.counterpart("VarProp", force) for force in forces]
    draft.options["force"] = forces[0] if len(forces) == 1 else _for_each_variable(forces)

    n_listed = _n_listed(draft, "CutRangeMin", "CutRangeMax")
    lows, highs = (_given(draft, name, n_listed) for name in ("CutRangeMin", "CutRangeMax"))
    for name, ours, ends in ("CutRangeMin", "cut_min", lows), ("CutRangeMax", "cut_max", highs):
        # As in TMVA, two equal ends mean no range. An end that was not given stays open.
        is_given = [
            name in draft.given or i in draft.by_variable.get(name, ()) for i in range(len(ends))
        ]
        draft.options[ours] = _for_each_variable(
            [
                end if given and low != high else None
                for end, given, low, high in zip(ends, is_given, lows, highs, strict=True)
            ]
        )
    if "SampleSize" in draft.given:
        draft.options["n_samples"] = draft["SampleSize"]


def _cuts_of_2006(values: Sequence[str]) -> list[str]:
    """Method : bins of efficiency : an option for each variable, or All... for all of them."""
    words = {
        "mc": "FitMethod=MC",
        "fitsel": "FitMethod=MINUIT",
        "fitpdf": "FitMethod=MINUIT:EffPDF",
        "fit_migrad": "FitMethod=MINUIT",
        "fit_simplex": "FitMethod=MINUIT",
    }
    named, variable = [], 0
    for value in values:
        if value.lower() in words:
            named.append(words[value.lower()])
        elif value.isdigit():
            named.append(f"NBins={value}")
        elif value.lower().startswith("all"):
            named.append(f"VarProp={value[3:]}")
        else:
            named.append(value and f"VarProp[{variable}]={value}")
            variable += 1
    return named


CUTS = Recipe(
    "cuts",
    {
        "FitMethod": Rule(
            "GA",
            "search",
            {
                "GA": "genetic",
                "SA": Nearest("genetic", "the genetic search"),
                "MINUIT": Nearest("simplex", "the simplex search"),
                "MC": Nearest("scan", _SCAN),
                "MCEvents": Nearest("scan", _SCAN),
                "EventScan": "scan",
            },
        ),
        "EffMethod": Rule("EffSel", "efficiencies", {"EffSel": "events", "EffPDF": "pdf"}),
        "VarProp": Rule(
            "NotEnforced",
            choices=_FORCES | {"FVerySmart": Nearest("smart", "FSmart")},
            per_variable=True,
        ),
        "CutRangeMin": Rule(_NO_RANGE, per_variable=True),
        "CutRangeMax": Rule(_NO_RANGE, per_variable=True),
        "SampleSize": Rule(100_000),
        **unused("there is a box for each step in signal efficiency", NBins=100),
        **unused("the seed is `random_state`, or the study's", Seed=100),
        **unused(
            "they steer TMVA's own optimisers, and `n_samples` steers ours",
            Sigma=-1.0,
            PopSize=300,
            Steps=40,
            Cycles=3,
            SC_steps=10,
            SC_rate=5,
            SC_factor=0.95,
            ConvCrit=0.001,
            Trim=False,
            SaveBestGen=1,
            SaveBestCycle=10,
            MaxCalls=100_000,
            InitialTemp=1e6,
            MinTemp=1e-6,
            Eps=1e-10,
            TempScale=2.0,
            AdaptiveSpeed=1.0,
            TempAdaptiveStep=0.009875,
            UseDefaultScale=False,
            UseDefaultTemp=False,
            KernelTemp="IncAdaptive",
            ErrorLevel=1.0,
            FitStrategy=2,
            UseImprove=True,
            UseMinos=True,
            Tolerance=0.1,
        ),
        **inert(PrintLevel=-1, PrintWarnings=False, SetBatch=False),
    },
    _finish,
    _cuts_of_2006,
)
