"""Which classes may appear in a saved model.

All that a fitted method needs to score lives in its attributes that end in `_`: numbers, text,
bytes, `None`, arrays of numbers or text, and lists, tuples, dicts with text keys and `@stored`
dataclasses of these. Their names are part of the model format. What can be derived, such as a
search tree or a library's handle, is a `functools.cached_property` of a `@stored` dataclass.
"""

from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

T = TypeVar("T")

STORED_CLASSES: dict[str, type] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
def stored(cls: type[T]) -> type[T]:
    """Make `cls` a frozen dataclass that is saved field by field, under its name."""
    STORED_CLASSES[cls.__name__] = cls
    return dataclass(frozen=True, eq=False)(cls)


@stored
class LibraryFile:
    """A model in another library's own format; it is saved as a file that the library can load."""

    name: str
    content: bytes
