"""From the values of a label column to classes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from suite.datasets.column_names import words
from suite.datasets.columns import as_text, spell
from suite.errors import DataError

MOST_CLASSES = 100
_MOST_VALUES = 10_000
# (signal, background). One label keeps to one pair: "t" and "b" are more likely quarks.
_OBVIOUS_PAIRS = [
    ({"1"}, {"0"}),
    ({"1"}, {"-1"}),
    ({"s", "sig", "sgn", "signal"}, {"b", "bg", "bkg", "bkgd", "background"}),
    ({"t"}, {"f"}),
    ({"y", "yes"}, {"n", "no"}),
    ({"pos", "positive"}, {"neg", "negative"}),
]
_SIGNAL_WORDS = {word for signal, _ in _OBVIOUS_PAIRS for word in signal}
_BACKGROUND_WORDS = {word for _, background in _OBVIOUS_PAIRS for word in background}
_USUAL_BACKGROUNDS = {"qcd", "noise", "fake", "other", "hadron", "minbias", "ttbar"}


def label_key(value: Any) -> str:
    """One key for "S" and "s ", and one for 1, "+1", "1.0" and true."""
    text = spell(value).casefold()
    try:
        return spell(float({"true": "1", "false": "0"}.get(text, text)))
    except ValueError:
        return text


def is_obvious(keys: Sequence[str]) -> bool:
    """Whether these values say by themselves which is signal. -1, 0 and 1 are three classes."""
    return any(set(keys) <= signal | background for signal, background in _OBVIOUS_PAIRS)


def likelier_signal(keys: Iterable[str]) -> str:
    """A guess that does not depend on which comes first in a file."""

    def rank(key: str) -> tuple[Any, ...]:
        if key.isdecimal():
            return 0, -int(key)
        named = {key, *(word for word in words(key) if len(word) > 1)}
        is_background = bool(named & (_BACKGROUND_WORDS | _USUAL_BACKGROUNDS))
        return is_background - bool(named & _SIGNAL_WORDS), 1, key

    return min(keys, key=rank)


class Labels:
    """Numbers the values of a label as they are met, and at the end makes classes of them."""

    def __init__(self, formula: str, signal_values: Sequence[Any]):
        self.formula = formula
        self.signal_keys = [label_key(value) for value in signal_values]
        self.codes: dict[str, int] = {}
        self.spellings: list[str] = []
        self.merged: set[str] = set()

    def encode(self, values: Any) -> np.ndarray:
        """Each row's code; -1 where it has no label."""
        texts = as_text(values) if isinstance(values, np.ndarray) else values
        lookup = []
        for text in texts.categories:
            code = self.codes.setdefault(label_key(text), len(self.codes))
            if code == len(self.spellings):
                self.spellings.append(text)
            elif text != self.spellings[code] and len(text) == 1:  # like a b quark and a B meson
                self.merged.add(f"{self.spellings[code]} and {text}")
            if code >= _MOST_VALUES:
                raise self._too_many()
            lookup.append(code)
        return np.array([*lookup, -1], dtype=np.int32)[texts.codes]

    def is_signal(self) -> np.ndarray:
        """For each code, whether it means signal if there are two classes."""
        wanted = self.signal_keys or _SIGNAL_WORDS
        return np.array([key in wanted for key in self.codes], dtype=bool)

    def classes(self, kept: np.ndarray) -> list[str | None]:
        """Each code's class, given which codes have events left; None for one in no class."""
        keys = [key for key, code in self.codes.items() if kept[code]]
        for key in self.signal_keys:
            if key not in self.codes:
                raise DataError(
                    f"The label {self.formula} is never {key!r}; its values are "
                    f"{self.listing(list(self.codes))}. Set `signal_value` to one of those."
                )
        if self.signal_keys or is_obvious(keys):
            return [
                ("signal" if signal else "background")
                if self.signal_keys or is_obvious([*keys, key])
                else None
                for key, signal in zip(self.codes, self.is_signal(), strict=True)
            ]
        if len(keys) > MOST_CLASSES:
            raise self._too_many()
        if len(keys) == 1:
            raise DataError(
                f"The label {self.formula} is {self.listing(keys)} for every selected event, so "
                "there is one class. Check the label and the cut, or add the other class's files."
            )
        if len(keys) == 2:
            likelier = self.spellings[self.codes[likelier_signal(keys)]]
            raise DataError(
                f"The label {self.formula} has the values {self.listing(keys)}. Say which is "
                f'signal, as in signal_value = "{likelier}".'
            )
        return [text if kept[code] else None for code, text in enumerate(self.spellings)]

    def listing(self, keys: Sequence[str]) -> str:
        shown = [repr(self.spellings[self.codes[key]]) for key in keys[:12]]
        return ", ".join(shown) + ", ..." * (len(keys) > len(shown))

    def _too_many(self) -> DataError:
        return DataError(
            f"The label {self.formula} has more than {MOST_CLASSES} values. To predict a quantity, "
            f'call it `target`; for two classes, write a condition such as "{self.formula} > 0".'
        )
