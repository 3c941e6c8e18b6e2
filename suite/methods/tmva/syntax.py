"""Taking TMVA's booking strings apart, as users paste them from a macro."""

import re
from typing import NamedTuple

from suite.errors import StudyError, suggest

TYPES = (
    *("Cuts", "Likelihood", "PDERS", "KNN", "HMatrix", "Fisher", "LD", "MLP", "CFMlpANN"),
    *("TMlpANN", "SVM", "BDT", "DT", "FDA", "PDEFoam", "RuleFit", "Boost", "Category", "DNN", "DL"),
    *("BayesClassifier", "CrossValidation", "PyKeras", "PyTorch", "PyRandomForest", "PyAdaBoost"),
    "PyGTB",
)
_TYPE_PREFIXES = re.compile(r"^(?:ROOT(?:::|\.))?(?:TMVA(?:::|\.))?(?:Types(?:::|\.))?", re.I)
_SPELLINGS = {f"{prefix}{name}".lower(): name for prefix in ("", "k", "Method") for name in TYPES}
_FIELD = re.compile(
    r"(?P<not>[!~]?)(?P<key>[^=\[\]]*)(?:\[(?P<index>\d{1,5})\])?(?:=(?P<value>.*))?"
)


class Field(NamedTuple):
    """`Key=value`, `Key[variable]=value`, or without a value `Key` or `!Key`."""

    text: str
    key: str
    variable: int | None
    value: str | None
    negated: bool


def bare(text: str) -> str:
    """Without the quotes, spaces and line continuations of a string that spans lines of code."""
    return re.sub(r"""[\s"'\\]""", "", text)


def _type_named(text: str) -> str | None:
    return _SPELLINGS.get(_TYPE_PREFIXES.sub("", bare(text)).lower())


def split_type(booking: str, default_type: str = "") -> tuple[str, str]:
    """TMVA's name for the type, and the options. A type at the start of `booking` wins."""
    head, _, options = _TYPE_PREFIXES.sub("", bare(booking)).partition(":")
    if named := _type_named(head):
        return named, options
    if named := _type_named(default_type):
        return named, bare(booking)
    meant = head if head.isalnum() and len(head) > 1 and not default_type else default_type
    raise StudyError(
        f"{meant or booking!r} is not a type of TMVA method. {suggest(meant, TYPES[:13])} "
        'A booking may begin with its type, as in "BDT:NTrees=400".'
    )


def fields(options: str) -> list[Field]:
    """The fields of an option string, in order."""
    parsed = []
    for text in filter(None, bare(options).split(":")):
        match = _FIELD.fullmatch(text)
        if not match or not match["key"] or (match["not"] and match["value"] is not None):
            raise StudyError(f"Cannot read {text!r}. Write Key=value, Key[0]=value, Key or !Key.")
        index = None if match["index"] is None else int(match["index"])
        parsed.append(Field(text, match["key"], index, match["value"], bool(match["not"])))
    return parsed
