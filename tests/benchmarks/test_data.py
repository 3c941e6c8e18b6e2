"""Every generator beside a generic one, and every file format beside its own library."""

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest
import uproot
from sklearn.datasets import make_classification

import suite
from suite.datasets.generators import GENERATORS, generator_class, open_generator
from suite.datasets.writing import TREE_NAME, write_table
from tests.benchmarks.samples import columns
from tests.benchmarks.side_by_side import WRAPPER, race

pytestmark = pytest.mark.usefixtures("one_thread")

FORMATS = {"root": "uproot", "parquet": "pyarrow", "csv": "pyarrow"}
GAUSSIAN_CLUSTERS = ("gaussians", "unequal")


@pytest.mark.parametrize("name", [name for name in GENERATORS if name != "hww"])
def test_generate(benchmark, name, n_events, n_variables):
    """scikit-learn draws Gaussian clusters. For any other sample that is only a yardstick."""
    table = {"generator": name, "events": n_events}
    if "dimensions" in generator_class(name).model_fields:
        table["dimensions"] = n_variables
    try:
        width = len(open_generator(table | {"events": 2000}).load().sample.names)
    except suite.SuiteError as error:
        pytest.skip(str(error))

    def peer():
        return make_classification(n_events, width, n_redundant=0, random_state=0)

    benchmark.extra_info["variables"] = width
    ratio = race(benchmark, open_generator(table).load, peer, "make_classification").cpu
    if name in GAUSSIAN_CLUSTERS:
        assert ratio > 1
    assert benchmark.extra_info["cpu_s"] < 0.1 + 1e-6 * n_events * max(width, 2)


def bare_write(path, table):
    if path.suffix == ".root":
        with uproot.recreate(path) as file:
            file.mktree(TREE_NAME, table)
    else:
        write = pyarrow.csv.write_csv if path.suffix == ".csv" else pyarrow.parquet.write_table
        write(pyarrow.table(table), path)


def bare_read(path):
    if path.suffix == ".root":
        with uproot.open(path) as file:
            return pd.DataFrame(file[TREE_NAME].arrays(library="np"), copy=False)
    read = pyarrow.csv.read_csv if path.suffix == ".csv" else pyarrow.parquet.read_table
    return read(path).to_pandas()


@pytest.fixture(scope="module")
def table(n_events, n_variables):
    return columns(n_events, n_variables)


@pytest.mark.parametrize("suffix", FORMATS)
def test_write(benchmark, tmp_path, table, suffix):
    ours, theirs = (tmp_path / f"{name}.{suffix}" for name in ("ours", "theirs"))
    turns = lambda: write_table(ours, [table]), lambda: bare_write(theirs, table)
    assert race(benchmark, *turns, FORMATS[suffix]).cpu > WRAPPER


@pytest.mark.parametrize("suffix", FORMATS)
def test_read(benchmark, tmp_path, table, suffix):
    path = tmp_path / f"events.{suffix}"
    write_table(path, [table])
    np.testing.assert_allclose(suite.read(path, "v0")["v0"], table["v0"], rtol=1e-6)
    ratios = race(benchmark, lambda: suite.read(path), lambda: bare_read(path), FORMATS[suffix])
    assert ratios.cpu > WRAPPER
