"""Telling from its name that a column is bookkeeping, which a classifier must not learn from."""

import re
from typing import Any, Literal

import numpy as np

Purpose = Literal["weight", "label", "id", "truth"]

_WEIGHT_WORD = re.compile(
    r".*(weights?|wgts?|wght)|wt|sw|(evt|event)w|xsec|(x|cross)section|scalefactor.*|kfac(tor)?"
    r"|filteff"
)
_EVENT_NUMBER = re.compile(
    r"(event|evt|evnt)(id|n|num|nr|no|index|idx)?|ev(id|num|nr)|.*(event|evt)number|ievt|ievent|entry"
)
_ID = re.compile(
    r"(run|lumi|lumiblock|lumisection|luminosityblock|entry|row|sample|dataset|mcchannel|process"
    r"|subentry|candidate|cand)"
    r"(id|number|num|nr|no|index)?|id|uid|dsid|idx|index|indexlevel\d+|unnamed\d+|bunchcrossing|k?fold"
    r"|channelnumber"
)
_LABEL = re.compile(
    r"(true|truth|class|mc)?labels?|target|class(id|name)?|truth|ytrue"
    r"|(is)?(signal|background)|is(sig|bkg|data|mc)"
)
DESCRIPTIONS: dict[Purpose, str] = {
    "weight": "named like a weight",
    "label": "named like a label",
    "id": "named like an id",
    "truth": "the generator's own answer",
}


def words(name: str) -> list[str]:
    """`evtWeight_Final` gives evt, weight, final."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]


def purpose_of(name: str) -> Purpose | None:
    parts = words(name)
    joined = "".join(parts)
    if name == "true_log_ratio":
        return "truth"
    if name == "w" or any(map(_WEIGHT_WORD.fullmatch, [*parts, joined])):
        return "weight"
    if _EVENT_NUMBER.fullmatch(joined) or _ID.fullmatch(joined):
        return "id"
    return "label" if _LABEL.fullmatch(joined) else None


def is_named_event_number(name: str) -> bool:
    return _EVENT_NUMBER.fullmatch("".join(words(name))) is not None


def could_number_events(values: Any) -> bool:
    """Texts or whole numbers, varied enough that they are not a flag or a column of zeros."""
    if not isinstance(values, np.ndarray):
        values = np.where(values.isna(), np.nan, values.codes)
    exact = 2.0 ** (np.finfo(values.dtype).nmant + 1) if values.dtype.kind == "f" else np.inf
    is_whole = np.all((values == np.round(values)) & (np.abs(values) < exact))
    return bool(is_whole) and len(np.unique(values)) >= max(
        min(len(values), 10), len(values) // 100
    )
