"""Writing a generated data set to a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from suite.catalogue import dataset_entry, entries
from suite.datasets.generators import open_generator
from suite.datasets.writing import Columns, format_of, write_table
from suite.errors import StudyError, suggest
from suite.study import DatasetUse


def write_generated(dataset: str, parameters: Mapping[str, Any], path: Path) -> Columns:
    format_of(path)  # refuses an unknown format before any work is done
    if dataset not in (presets := entries("datasets")):
        raise StudyError(f"{dataset!r} is not in the catalogue. {suggest(dataset, presets)}")
    preset, _ = dataset_entry(dataset, {}, Path.cwd())
    if "generator" not in preset:
        raise StudyError(f"{dataset} is read from files. Choose a generated one from `suite list`.")
    table = {key: value for key, value in preset.items() if key not in DatasetUse.model_fields}
    columns = open_generator(table | dict(parameters)).columns()
    write_table(path, [columns])
    return columns
