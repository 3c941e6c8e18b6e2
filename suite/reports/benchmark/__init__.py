"""The chapter that compares costs across data sets, sizes, devices and batch sizes."""

from collections.abc import Iterator

from suite.reports.benchmark import crossover, latency, scaling, times
from suite.reports.benchmark.sweeps import find_sweeps
from suite.reports.blocks import Block
from suite.reports.results import Results


def blocks(results: Results) -> Iterator[Block]:
    """Nothing, unless the study repeats its cells, uses a GPU, sweeps something or has batches."""
    sweeps = find_sweeps(results)
    swept = {name for sweep in sweeps for name in sweep.datasets}
    yield from times.blocks([data for name, data in results.items() if name not in swept])
    yield from scaling.blocks(sweeps)
    yield from crossover.blocks(results, sweeps)
    yield from latency.blocks(results)
