"""The sizes to run at, and the table of ratios at the end."""

import pyarrow
import pytest
from threadpoolctl import threadpool_limits

SIZES = {"n_events": ("--events", "2000,100000"), "n_variables": ("--variables", "4,200")}
_FIGURES = pytest.StashKey[dict]()


def pytest_addoption(parser):
    for flag, default in SIZES.values():
        parser.addoption(flag, default=default, help=f"benchmark sizes (default: {default})")


def pytest_generate_tests(metafunc):
    for name, (flag, default) in SIZES.items():
        if name in metafunc.fixturenames:
            sizes = metafunc.config.getoption(flag, default).split(",")
            metafunc.parametrize(name, [int(size) for size in sizes], scope="module")


@pytest.fixture
def one_thread():
    """For the peers, and for the libraries that we wrap."""
    before = pyarrow.cpu_count()
    pyarrow.set_cpu_count(1)
    with threadpool_limits(1):
        yield
    pyarrow.set_cpu_count(before)


@pytest.fixture
def benchmark(benchmark, request):
    """pytest-benchmark's own table has only our times, and not what was noted beside them."""
    yield benchmark
    if benchmark.extra_info:
        request.config.stash.setdefault(_FIGURES, {})[request.node.name] = benchmark.extra_info


def pytest_terminal_summary(terminalreporter, config):
    if figures := config.stash.get(_FIGURES, {}):
        terminalreporter.section("figures")
    for name, noted in figures.items():
        terms = (f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in noted.items())
        terminalreporter.write_line(f"{name.removeprefix('test_')}: {', '.join(terms)}")
