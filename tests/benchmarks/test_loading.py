"""Loading a sample, against a bare read of the same columns by the format's own library."""

import os
import time

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest
import uproot

from suite.datasets.check import check_dataset
from suite.runner.meter import memory_peak
from tests.datasets.making import load

NAMES = [f"v{index}" for index in range(20)]
BASKET = 100_000


def compare(benchmark, ours, bare):
    """Our median time over the library's, taken in turns. The ratio of CPU times is recorded."""
    times = {ours: [], bare: []}

    def timed(work):
        start = np.array([time.perf_counter(), time.process_time()])
        work()
        times[work].append([time.perf_counter(), time.process_time()] - start)

    benchmark.pedantic(timed, (ours,), setup=lambda: timed(bare), rounds=3)
    wall, cpu = np.median(times[ours], axis=0) / np.median(times[bare], axis=0)
    benchmark.extra_info.update(ratio=wall, cpu_ratio=cpu)
    print(f"\n{benchmark.name}: {wall:.2f} times the bare read; {cpu:.2f} times in CPU time")
    return wall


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


def test_csv_keeps_up_with_pyarrow(benchmark, tmp_path):
    header, body = pd.DataFrame(labelled(20_000, NAMES)).to_csv(index=False).split("\n", 1)
    path = tmp_path / "events.csv"
    path.write_text(f"{header}\n{body * 25}")

    def bare():
        return np.ascontiguousarray(pyarrow.csv.read_csv(path).select(NAMES).to_pandas())

    assert compare(benchmark, lambda: load(files=path), bare) <= 1.5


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
