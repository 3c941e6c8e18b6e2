"""Folder names for models that a person can type, such as `models/gaussians/bdt`."""

import re
from collections import defaultdict
from dataclasses import replace

from suite.cell import Cell
from suite.fingerprint import digest

_AXES = ("size", "device", "threads", "repeat")
_MOST_CHARACTERS = 100


def with_model_names(cells: list[Cell]) -> list[Cell]:
    """A name mentions only the axes along which its method's cells differ."""
    seen = defaultdict(set)
    for cell in cells:
        for axis in _AXES:
            seen[cell.dataset, cell.method, axis].add(getattr(cell, axis))
    owners: dict[str, object] = {}
    named = []
    for cell in cells:
        varying = [axis for axis in _AXES if len(seen[cell.dataset, cell.method, axis]) > 1]
        parts = [cell.method, *(f"{axis}={getattr(cell, axis)}" for axis in varying)]
        name, owner = (
            f"{file_name(cell.dataset)}/{file_name(' '.join(parts))}",
            [cell.dataset, *parts],
        )
        if owners.setdefault(name.lower(), owner) != owner:  # some file systems ignore case
            name += f"_{digest(owner)[:6]}"
        named.append(replace(cell, model=name))
    return named


def file_name(text: str) -> str:
    return "_".join(re.findall(r"[\w=+-]+(?:\.\w+)*", text))[:_MOST_CHARACTERS] or "unnamed"
