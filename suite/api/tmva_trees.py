"""TMVA-style train and test trees with every method's response, for users' own ROOT macros."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from suite.cell import Cell
from suite.datasets.writing import Columns, branch_names, write_trees
from suite.plan.naming import file_name
from suite.split import Role
from suite.store import Store

_TREES = {Role.TRAIN: "TrainTree", Role.VALIDATION: "ValidationTree", Role.TEST: "TestTree"}


def write_tmva_trees(store: Store) -> list[Path]:
    """One file for each data set, and for each of its sizes, repeats and folds."""
    groups: dict[str, dict[str, Cell]] = defaultdict(dict)
    for cell in store.run().cells:
        result = store.result(cell)
        if result is not None and result.status == "ok":
            axes = {"size": cell.size, "repeat": cell.repeat or None, "fold": cell.fold}
            parts = [f"{axis}={value}" for axis, value in axes.items() if value is not None]
            groups[" ".join([cell.dataset, *parts])].setdefault(cell.method, cell)
    paths, taken = [], set()
    for name, cells in groups.items():
        stem = file_name(name)
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        roles, columns = _columns(store, list(cells.values()))
        paths.append(store.folder / "trees" / f"{stem}.root")
        trees = {
            f"dataset/{tree}": [{key: values[roles == role] for key, values in columns.items()}]
            for role, tree in _TREES.items()
            if (roles == role).any()
        }
        write_trees(paths[-1], trees)
    return paths


def _columns(store: Store, cells: list[Cell]) -> tuple[np.ndarray, Columns]:
    sample = store.dataset(cells[0].data).sample
    if sample.task == "regression":
        named = [("target", sample.target)]
    else:
        is_binary = sample.task == "binary"  # TMVA numbers signal 0 and background 1
        class_names = np.array(["Background", "Signal"] if is_binary else sample.class_names)
        class_id = 1 - sample.target if is_binary else sample.target
        named = [("classID", class_id), ("className", class_names[sample.target])]
    named += [("weight", sample.weight.astype(np.float32)), ("event_id", sample.event_id)]
    named += zip(sample.names, sample.features.T.astype(np.float32), strict=True)
    named += sample.spectators.items()
    for cell in cells:
        scores = store.scores(cell)
        if scores.score.ndim == 1:
            named.append((cell.method, scores.score.astype(np.float32)))
        else:
            names = [f"{cell.method}_{name}" for name in sample.class_names]
            named += zip(names, scores.score.T.astype(np.float32), strict=True)
    names, arrays = zip(*named, strict=True)
    return scores.role, dict(zip(branch_names(names), arrays, strict=True))
