"""Booking a method by its catalogue name, or by TMVA's option string."""

import warnings
from typing import Any

from suite.catalogue import method_entry
from suite.methods.booking import Booking


def book(method: str | type, /, **options: Any) -> Booking:
    """A scikit-learn estimator that takes physical weights, of any scale and sign.

    `method` is a name from `suite list`, or your own estimator as a class or `module:Class`.
    `options` override the preset's.
    """
    return method_entry(method, options).book()


def book_tmva(type: str, options: str = "", **overrides: Any) -> Booking:
    """Our counterpart of `Factory::BookMethod(loader, type, name, options)`.

    Where an option is mapped to its nearest counterpart, a warning says so. One that would change
    the model and is unsupported is an error.
    """
    entry = method_entry(type, {"tmva": options, **overrides})
    for note in entry.notes:
        warnings.warn(note, stacklevel=2)
    return entry.book()
