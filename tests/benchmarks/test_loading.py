"""Loading a sample, against a bare read of the same columns by the format's own library."""

import os
import time

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
import uproot

from suite.datasets.check import check_dataset
from suite.datasets.formats import root
from suite.runner.meter import memory_peak
from tests.datasets.making import load

NAMES = [f"v{index}" for index in range(20)]
BASKET = 100_000


def compare(benchmark, ours, bare):
    """Our best time over the library's, taken in turns."""
    bare_times = []

    def time_bare():
        root._directory.cache_clear()  # each of our rounds opens the files anew, as uproot does
        start = time.perf_counter()
        bare()
        bare_times.append(time.perf_counter() - start)

    benchmark.pedantic(ours, setup=time_bare, rounds=3)
    ratio = benchmark.stats["min"] / min(bare_times)
    benchmark.extra_info.update(bare_s=min(bare_times), ratio=ratio)
    print(f"\n{benchmark.name}: {ratio:.2f} times the bare read's {min(bare_times):.2f} s")
    return ratio


@pytest.fixture(scope="module")
def ntuples(tmp_path_factory):
    """10 million events of 200 branches, in two files.

    The values repeat. That keeps the files small, and makes the bare read as quick as it can be.
    """
    folder = tmp_path_factory.mktemp("ntuples")
    stretches = np.random.default_rng(0).normal(size=(len(NAMES), 4000)).astype(np.float32)
    basket = dict(zip(NAMES, np.tile(stretches, BASKET // 4000), strict=True))
    basket |= {f"unused{index}": np.zeros(BASKET, np.int8) for index in range(180)}
    with uproot.recreate(folder / "s.root") as file:
        tree = file.mktree("Events", {name: values.dtype for name, values in basket.items()})
        for _ in range(5_000_000 // BASKET):
            tree.extend(basket)
    os.link(folder / "s.root", folder / "b.root")
    return {"signal": folder / "s.root", "background": folder / "b.root"}


def test_root_takes_at_most_1_3_times_uproot(benchmark, ntuples):
    def bare():
        return [
            uproot.open(path)["Events"].arrays(NAMES, library="np") for path in ntuples.values()
        ]

    assert compare(benchmark, lambda: load(**ntuples, variables=NAMES), bare) <= 1.3


@pytest.mark.parametrize("cut", [None, "v0 > 0"])
def test_peak_memory_is_at_most_twice_the_sample(benchmark, ntuples, cut):
    with memory_peak() as peak:
        dataset = benchmark.pedantic(lambda: load(**ntuples, variables=NAMES, cut=cut), rounds=1)
    megabytes = sum(array.nbytes for array in dataset.sample.arrays().values()) / 1e6
    benchmark.extra_info.update(peak_mb=peak.megabytes, sample_mb=megabytes)
    print(f"\n{benchmark.name}: {peak.megabytes:.0f} MB for a sample of {megabytes:.0f} MB")
    assert peak.megabytes <= 2 * megabytes


def labelled(rows, names):
    values = np.random.default_rng(0).standard_normal((len(names), rows), dtype=np.float32)
    return dict(zip(names, values, strict=True)) | {"label": np.arange(rows) % 2}


def test_csv_keeps_up_with_pandas(benchmark, tmp_path):
    header, body = pd.DataFrame(labelled(20_000, NAMES)).to_csv(index=False).split("\n", 1)
    path = tmp_path / "events.csv"
    path.write_text(f"{header}\n{body * 25}")
    assert compare(benchmark, lambda: load(files=path), lambda: pd.read_csv(path)) <= 1.3


def test_parquet_keeps_up_with_pyarrow(benchmark, tmp_path):
    path = tmp_path / "events.parquet"
    pd.DataFrame(labelled(3_000_000, NAMES)).to_parquet(path)

    def bare():
        return np.ascontiguousarray(pyarrow.parquet.read_table(path, columns=NAMES).to_pandas())

    assert compare(benchmark, lambda: load(files=path), bare) <= 1.5


@pytest.mark.parametrize(("rows", "width"), [(10_000_000, 20), (20_000, 2048)])
def test_the_check_takes_seconds(benchmark, rows, width):
    dataset = load(files=labelled(rows, [f"v{index}" for index in range(width)]))
    assert benchmark.pedantic(check_dataset, (dataset,), rounds=1) == []
    assert benchmark.stats["min"] < 10
