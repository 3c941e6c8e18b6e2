"""What a user waits for at the command line, start-up included, and the size of the report."""

import pytest

import suite
from tests.benchmarks.commands import command, python
from tests.benchmarks.side_by_side import WRAPPER, race, seconds


def least_seconds(benchmark, *arguments, rounds=3):
    times = []
    benchmark.pedantic(lambda: times.append(seconds(lambda: command(*arguments))), rounds=rounds)
    benchmark.extra_info.update(wall_s=benchmark.stats["min"], cpu_s=min(times).cpu)
    return benchmark.stats["min"]


def report_mb(folder):
    return (folder / "index.html").stat().st_size / 1e6


@pytest.fixture(scope="module")
def matrix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    command("run", "matrix", "--out", folder)
    return folder


def test_help(benchmark):
    assert least_seconds(benchmark, "--help", rounds=10) < 0.3


def test_matrix_with_nothing_to_do(benchmark, matrix):
    assert least_seconds(benchmark, "run", "matrix", "--out", matrix) < 2


def test_matrix_report(benchmark, matrix):
    assert least_seconds(benchmark, "report", matrix, rounds=2) < 10


BARE_GENERATE = """
import sys, numpy, uproot
n, width = map(int, sys.argv[1:3])
rng = numpy.random.default_rng(0)
label = rng.integers(2, size=n, dtype="i4")
X = rng.multivariate_normal(numpy.zeros(width), 0.7 + 0.3 * numpy.eye(width), n) + label[:, None]
table = {f"x{i}": x.astype("f4") for i, x in enumerate(X.T)}
with uproot.recreate(sys.argv[3]) as file:
    file.mktree("Events", table | {"label": label, "weight": numpy.ones(n)})
"""


def test_generate_command(benchmark, tmp_path, n_events, n_variables):
    size, path = ("--events", n_events, "--set", f"dimensions={n_variables}"), tmp_path / "x.root"
    ratios = race(
        benchmark,
        lambda: command("generate", "gaussians", *size, "-o", path),
        lambda: python("-c", BARE_GENERATE, n_events, n_variables, path),
        "numpy and uproot",
    )
    assert ratios.cpu > WRAPPER


def test_overhead_of_a_cell(benchmark, tmp_path):
    """What each further cell adds to a whole run, report included, beyond its fit and scoring."""

    def overhead(repeats):
        study = {"datasets": ["gaussians"], "methods": ["fisher", "tree"], "repeats": repeats}
        tables = []
        spent = seconds(lambda: tables.append(suite.run(study, tmp_path, fresh=True, quiet=True)))
        return spent.wall - tables[0][["fit_s", "score_s"]].to_numpy().sum()

    overhead(1)  # compiles and imports
    each = (benchmark.pedantic(overhead, (22,)) - overhead(2)) / 40
    benchmark.extra_info["wall_s"] = each
    assert each < 0.3


def test_report_of_five_hundred_cells(benchmark, tmp_path):
    methods = {f"gbdt-{n}": {"method": "gbdt", "n_estimators": n} for n in range(5, 105, 5)}
    datasets = {f"toy-{n}": {"generator": "rings", "events": 4000, "seed": n} for n in range(25)}
    study = {"datasets": datasets, "methods": methods}
    table = benchmark.pedantic(suite.run, (study, tmp_path), {"threads": 1, "quiet": True})
    benchmark.extra_info.update(megabytes=report_mb(tmp_path), wall_s=benchmark.stats["min"])
    assert (table["status"] == "ok").sum() == 500
    assert report_mb(tmp_path) < 15


def test_report_of_ten_million_events(benchmark, tmp_path):
    def megabytes(events):
        datasets = {"toy": {"generator": "gaussians", "events": events}}
        study = {"datasets": datasets, "methods": ["fisher", "likelihood", "tree"]}
        assert (suite.run(study, tmp_path / str(events), quiet=True)["status"] == "ok").all()
        return report_mb(tmp_path / str(events))

    small, large = megabytes(100_000), benchmark.pedantic(megabytes, (10_000_000,))
    benchmark.extra_info.update(small_mb=small, large_mb=large, wall_s=benchmark.stats["min"])
    assert large <= small
