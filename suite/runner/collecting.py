"""From what the cells trained to models for use: named, with all their folds and working points."""

import contextlib
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from suite.atomic import remove, replacing
from suite.cell import Cell
from suite.errors import DataError, StoreError
from suite.fingerprint import code_digest, digest
from suite.models.description import read_description, write_description
from suite.store import Store
from suite.study import Significance


def collect_models(store: Store) -> None:
    """The model of a method that has left the study stays: an analysis may be using it."""
    run, groups = store.run(), defaultdict(list)
    for cell in run.cells:
        groups[cell.model].append(cell)
    for name, cells in groups.items():
        target, settings = store.folder / "models" / name, run.significance[cells[0].dataset]
        trained = [path for path in map(store.trained_path, cells) if path]
        # The time tells a model that was trained afresh under the same key.
        sources = [(path.parent.name, path.stat().st_mtime_ns) for path in trained]
        origin = digest([sources, settings, code_digest(__name__)])
        if len(trained) < len(cells):
            remove(target)
        elif _origin_of(target) != origin:
            with replacing(target) as scratch:
                _assemble(scratch, cells, store, Significance(**settings))
                write_description(scratch, read_description(scratch) | {"origin": origin})


def _origin_of(folder: Path) -> str | None:
    try:
        return read_description(folder).get("origin")
    except StoreError:
        return None


def _assemble(folder: Path, cells: list[Cell], store: Store, settings: Significance) -> None:
    if cells[0].fold is None:
        _copy(cells[0], folder, store, settings)
        return
    for cell in cells:
        _copy(cell, folder / f"fold-{cell.fold}", store, settings)
    write_description(folder, {"folds": len(cells)})


def _copy(cell: Cell, folder: Path, store: Store, settings: Significance) -> None:
    from suite.working_point import cell_threshold

    shutil.copytree(str(store.trained_path(cell)), folder)
    dataset = store.dataset(cell.data)
    sample, threshold = dataset.sample, None
    if sample.task == "binary":
        with contextlib.suppress(DataError):
            threshold = cell_threshold(cell, sample, store.scores(cell), settings, folder)
    about: dict[str, Any] = {
        "dataset": cell.dataset,
        "method": cell.method,
        "variables": sample.names,
        "class_names": sample.class_names,
        "dtype": sample.features.dtype.name,
        "inputs": dict(dataset.inputs),
        "threshold": threshold,
    }
    write_description(folder, read_description(folder) | {"about": about})
