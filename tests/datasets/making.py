"""Small files and data sets for the tests of loading."""

from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from suite.datasets.files import open_files


def load(folder=Path(), **table):
    return open_files(table, folder).load()


def write_root(path, rntuple=False, **trees):
    with uproot.recreate(path) as file:
        for name, columns in trees.items():
            arrays = {key: _array(values) for key, values in columns.items()}
            (file.mkrntuple if rntuple else file.mktree)(name, arrays)
    return str(path)


def _array(values):
    return ak.Array(values) if len(values) and isinstance(values[0], list) else np.asarray(values)


def gaussians(n=400, shift=0.0, seed=0, **more):
    values = np.random.default_rng(seed).normal(shift, size=(2, n))
    return {"a": values[0], "b": values[1], **more}


def said(findings, level=None):
    """The text of the findings, of one level or of all."""
    chosen = [each for each in findings if level in (None, each.level)]
    return " ".join(f"{each.problem} {each.remedy}" for each in chosen)
