"""Finding a study, and changing its keys from the command line."""

import os
import pprint
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.catalogue import entries
from suite.errors import StudyError, suggest
from suite.plan.live_methods import with_importable_methods
from suite.study import Study
from suite.validation import read_toml

StudyLike = str | os.PathLike[str] | Mapping[str, Any]


@dataclass(frozen=True)
class StudyFile:
    """A study's content, and where it came from. Paths and modules are relative to `folder`."""

    name: str
    content: Mapping[str, Any]
    text: str
    folder: Path
    argument: str | None


def find_study(study: StudyLike) -> StudyFile:
    """`study` is a TOML file, a name in the catalogue, or the content itself."""
    if isinstance(study, Mapping):
        content = {
            key: with_importable_methods(value) if key == "methods" else value
            for key, value in study.items()
        }
        return StudyFile(
            "study",
            content,
            pprint.pformat(_described(content), sort_dicts=False),
            Path.cwd(),
            None,
        )
    argument, presets = os.fspath(study), entries("reports")
    path = Path(argument) if Path(argument).is_file() else presets.get(argument)
    if path is None:
        files = [str(path) for path in Path(argument).parent.glob("*.toml")]
        raise StudyError(
            f"{argument!r} is neither a study file nor a study in the catalogue. "
            + suggest(argument, [*presets, *files])
        )
    return StudyFile(path.stem, *read_toml(path), path.absolute().parent, argument)


def _described(value: Any) -> Any:
    """A report gets shared, so it tells of a table in memory and shows none of its rows."""
    if hasattr(value, "shape") and value.shape:
        return f"<{type(value).__name__} of {len(value):,} rows>"
    if isinstance(value, Mapping):
        return {key: _described(inner) for key, inner in value.items()}
    return [*map(_described, value)] if isinstance(value, list | tuple) else value


def parse_study(content: Mapping[str, Any], settings: Mapping[str, Any]) -> Study:
    """`settings` replace values of the content, by dotted keys such as `limits.time_s`."""
    study = Study.parse(content)
    if not settings:
        return study
    changed = {**content, "datasets": study.datasets, "methods": study.methods}
    for key, value in settings.items():
        changed = with_value(changed, key, value)
    return Study.parse(changed)


def with_value(table: Any, dotted_key: str, value: Any) -> dict[str, Any]:
    key, _, rest = dotted_key.partition(".")
    table = table if isinstance(table, Mapping) else {}
    return {**table, key: with_value(table.get(key), rest, value) if rest else value}
