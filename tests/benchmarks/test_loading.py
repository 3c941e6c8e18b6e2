"""Loading a sample, against a bare read of the same columns by the format's own library."""

import os

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest
import uproot

from suite.datasets.check import check_dataset
from suite.runner.meter import memory_peak
from tests.benchmarks.side_by_side import race
from tests.datasets.making import load

NAMES = [f"v{index}" for index in range(20)]
BASKET = 100_000


def times_as_long(benchmark, ours, bare, library):
    """Our wall time over the library's. The loader reads on one thread and assembles on another."""
    return 1 / race(benchmark, ours, bare, library, rounds=3).wall


@pytest.fixture(scope="module", params=["noise", "repeating"])
def ntuples(request, tmp_path_factory):
    """10 million events of 200 branches, as several links to one file, which saves disk.

    Noise inflates as slowly as real data does. Repeating values are our worst case: they inflate
    at once, so that little is left but the making of the matrix.
    """
    folder = tmp_path_factory.mktemp("ntuples")
    period, n_files = (BASKET, 10) if request.param == "noise" else (4000, 2)
    stretches = np.random.default_rng(0).normal(size=(len(NAMES), period)).astype(np.float32)
    basket = dict(zip(NAMES, np.tile(stretches, BASKET // period), strict=True))
    basket |= {f"unused{index}": np.zeros(BASKET, np.int8) for index in range(180)}
    paths = [folder / f"part{index}.root" for index in range(n_files)]
    with uproot.recreate(paths[0]) as file:
        tree = file.mktree("Events", {name: values.dtype for name, values in basket.items()})
        for _ in range(10_000_000 // n_files // BASKET):
            tree.extend(basket)
    for path in paths[1:]:
        os.link(paths[0], path)
    return {"signal": paths[::2], "background": paths[1::2]}


def test_root_takes_at_most_1_3_times_uproot(benchmark, ntuples):
    def bare():
        paths = ntuples["signal"] + ntuples["background"]
        return [uproot.open(path)["Events"].arrays(NAMES, library="np") for path in paths]

    assert times_as_long(benchmark, lambda: load(**ntuples, variables=NAMES), bare, "uproot") <= 1.3


@pytest.mark.parametrize("cut", [None, "v0 > 0"])
def test_peak_memory_is_at_most_twice_the_sample(benchmark, ntuples, cut):
    with memory_peak() as peak:
        dataset = benchmark.pedantic(lambda: load(**ntuples, variables=NAMES, cut=cut), rounds=1)
    megabytes = sum(array.nbytes for array in dataset.sample.arrays().values()) / 1e6
    benchmark.extra_info.update(peak_mb=peak.megabytes, sample_mb=megabytes)
    assert peak.megabytes <= 2 * megabytes


def labelled(rows, names):
    values = np.random.default_rng(0).standard_normal((len(names), rows), dtype=np.float32)
    return dict(zip(names, values, strict=True)) | {"label": np.arange(rows) % 2}


def matrix_by_pyarrow(path):
    return np.ascontiguousarray(pyarrow.csv.read_csv(path).select(NAMES).to_pandas())


@pytest.mark.parametrize(
    ("library", "read", "most"),
    [("pandas", pd.read_csv, 1.3), ("pyarrow", matrix_by_pyarrow, 1.5)],
)
def test_csv_keeps_up(benchmark, tmp_path, library, read, most):
    header, body = pd.DataFrame(labelled(20_000, NAMES)).to_csv(index=False).split("\n", 1)
    path = tmp_path / "events.csv"
    path.write_text(f"{header}\n{body * 25}")
    assert times_as_long(benchmark, lambda: load(files=path), lambda: read(path), library) <= most


def test_parquet_keeps_up_with_pyarrow(benchmark, tmp_path):
    path = tmp_path / "events.parquet"
    pd.DataFrame(labelled(3_000_000, NAMES)).to_parquet(path)

    def bare():
        return np.ascontiguousarray(pyarrow.parquet.read_table(path, columns=NAMES).to_pandas())

    assert times_as_long(benchmark, lambda: load(files=path), bare, "pyarrow") <= 1.5


@pytest.mark.parametrize(("rows", "width"), [(10_000_000, 20), (20_000, 2048)])
def test_the_check_takes_seconds(benchmark, rows, width):
    dataset = load(files=labelled(rows, [f"v{index}" for index in range(width)]))
    assert benchmark.pedantic(check_dataset, (dataset,), rounds=1).findings == dataset.findings
    assert benchmark.stats["min"] < 10
