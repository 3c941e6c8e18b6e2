import numpy as np
import pytest
from scipy.stats import linregress
from sklearn.metrics import f1_score

from suite.reports import benchmark, load, publish
from suite.reports.benchmark.crossover import crossing
from suite.reports.benchmark.scaling import exponent
from suite.reports.benchmark.times import break_even_f1
from tests.reports.benchmark.invented import invent_run

SMALL = {"gaussians": {"events": 600}}


def blocks_of(folder, costs, datasets=SMALL, methods=("xgboost", "lightgbm"), **keys):
    study = {"datasets": datasets, "methods": list(methods), "threads": 1, **keys}
    invent_run(folder, study, costs)
    return {block.title: block for block in benchmark.blocks(load(folder))}


def rows_of(table, group):
    return {row[0].text: row[1:] for row in table.groups[group]}


def test_a_study_without_such_axes_has_no_benchmark(tmp_path):
    assert blocks_of(tmp_path, lambda cell: {}) == {}


def test_the_time_table_has_medians_ratios_quality_and_failures(tmp_path):
    def costs(cell):
        times = {"xgboost": [3.0, 90.0, 2.0], "lightgbm": [1.0, 1.5, 9.0]}
        failures = {"gbdt": "out_of_memory", "sklearn-hgb": "timeout", "fisher": "skipped"}
        return failures.get(cell.method) or {"fit_s": times[cell.method][cell.repeat]}

    methods = ["xgboost", "lightgbm", "gbdt", "sklearn-hgb", "fisher"]
    table = blocks_of(tmp_path, costs, methods=methods, repeats=3)["Time to fit"]
    assert [column.title for column in table.columns[1:]] == methods[:4]
    slow, quick, *failed = rows_of(table, "")["gaussians"]
    assert (slow.text, quick.text) == ("3\xa0s", "1.5\xa0s")
    assert slow.below.startswith("2.0 ×\nAUC 0.9")
    assert quick.below.startswith("1.0 ×\nAUC 0.9")
    assert ([*slow.badges], quick.badges[0].text) == ([], "fastest")
    assert "\nF1 0.8" in quick.below
    assert [field.badges[0].text for field in failed] == ["out of memory", "timeout"]


def test_no_ratio_is_taken_across_machines(tmp_path):
    def costs(cell):
        return {"fit_s": len(cell.method), "machine": cell.method}

    table = blocks_of(tmp_path, costs, repeats=2)["Time to fit"]
    fields = rows_of(table, "")["gaussians"]
    assert [field.badges[0].text for field in fields] == ["xgboost", "lightgbm"]
    assert all(field.below.startswith("AUC") for field in fields)


def test_leaf_wise_methods_are_compared_among_themselves(tmp_path):
    times = {"gbdt": 1.0, "xgboost": 4.0, "lightgbm": 6.0, "sklearn-hgb": 9.0}
    leaf_wise = [{"name": name, "max_leaves": 8} for name in ("lightgbm", "sklearn-hgb")]
    methods = ["gbdt", "xgboost", *leaf_wise]
    found = blocks_of(tmp_path, lambda c: {"fit_s": times[c.method]}, methods=methods, repeats=2)
    fields = rows_of(found["Time to fit"], "")["gaussians"]
    assert [field.below[:3] for field in fields] == ["1.0", "4.0", "1.0", "1.5"]


def test_each_axis_gets_its_own_exponent(tmp_path):
    def costs(cell):
        variables, rounds = cell.point["dimensions"], cell.point["n_estimators"]
        fit_s = cell.size**1.2 * variables**0.9 * rounds / cell.threads**0.8
        return {"fit_s": fit_s, "peak_mb": cell.size**0.5}

    grid = {"dimensions": [2, 8], "options.n_estimators": [5, 50], "seed": [1, 2]}
    datasets = {"gaussians": {"events": 600, "grid": grid, "sizes": [50, 200], "threads": [1, 4]}}
    table = blocks_of(tmp_path, costs, datasets, ["gbdt"])["How costs grow"]
    found = {name.partition(":")[0]: rows[0] for name, rows in table.groups.items()}
    assert {axis: (row[1].text, row[3].text) for axis, row in found.items()} == {
        "Against variables": ("0.90", "0.00"),
        "Against rounds": ("1.00", "0.00"),
        "Against training events": ("1.20", "0.50"),
        "Against threads": ("−0.80", "0.00"),
    }


def test_a_curve_leaves_out_other_machines_and_names_what_failed(tmp_path):
    def costs(cell):
        if cell.size == 280:
            return "timeout"
        return {"fit_s": 1e-3, "machine": "two"} if cell.size == 200 else {"fit_s": cell.size}

    found = blocks_of(tmp_path, costs, methods=["gbdt"], sizes=[50, 100, 200, 280])
    (row,) = found["How costs grow"].groups["Against training events: gaussians"]
    assert (row[1].text, row[-1].text) == ("1.00", "50 to 100")
    assert "gbdt at 280 (timeout)" in found["Against training events: gaussians"].note


def test_the_exponent_and_its_error_are_those_of_a_regression():
    rng = np.random.default_rng(0)
    costs = {size: list(size * rng.lognormal(0, 0.2, 3)) for size in (10, 100, 1000)}
    line = linregress(np.log(np.repeat(list(costs), 3)), np.log(np.ravel(list(costs.values()))))
    assert exponent(costs) == pytest.approx((line.slope, line.stderr))


@pytest.mark.parametrize(
    ("speed_ups", "expected"),
    [([0.25, 0.5, 2], 10**2.5), ([2, 3, 4], 10), ([2, 0.5, 2], 10**2.5), ([0.5, 2, 0.9], None)],
)
def test_the_crossing_is_where_the_gpu_goes_ahead_for_good(speed_ups, expected):
    assert crossing(dict(zip([10, 100, 1000], speed_ups, strict=True))) == pytest.approx(expected)


def gpu_costs(cell):
    latency = [[1, 2e-5], [1000, 4e-3]]
    if cell.device == "cpu":
        return {"fit_s": cell.size / 100, "latency": latency}
    if cell.method == "gbdt":
        return "skipped"
    on_gpu = {"gpu_peak_mb": cell.size, "latency": latency}
    if cell.method == "xgboost":
        return on_gpu | {"fit_s": 1.0, "scoring_device": "Invented GPU (CUDA)"}
    return on_gpu | {"fit_s": 5.0}


def test_a_gpus_crossing_memory_and_latency_reach_the_page(tmp_path):
    methods, keys = ["xgboost", "lightgbm", "gbdt"], {"devices": ["cpu", "gpu"], "sizes": [50, 200]}
    found = blocks_of(tmp_path, gpu_costs, methods=methods, **keys)
    rows = rows_of(found["Where the GPU overtakes the CPU"], "Against training events: gaussians")
    assert {name: [field.text for field in fields] for name, fields in rows.items()} == {
        "xgboost": ["from about 100 training events", "0.50 ×", "2.00 ×"],
        "lightgbm": ["not at 200 training events, the most that both finished", "0.10 ×", "0.40 ×"],
    }
    assert [text for _, text in found["GPUs"].items] == [
        "Invented GPU (CUDA) trained 4 cells, in at most 200 MB of its memory.",
        "gbdt. On purpose.",
    ]
    latency = rows_of(found["Time of one call"], "gaussians")
    assert list(latency) == ["xgboost", "xgboost (GPU)", "lightgbm", "gbdt"]
    assert [field.text for field in latency["gbdt"]] == ["20\xa0µs", "4\xa0ms"]
    page = publish(load(tmp_path).store).page.read_text()
    assert all(text in page for text in ("from about 100", "GPU memory", "Scoring latency"))


def test_the_break_even_f1_is_the_f1_of_that_cut():
    rng = np.random.default_rng(0)
    is_signal, weight = rng.random(5000) < 0.1, rng.lognormal(0, 0.5, 5000)
    score = rng.normal(2 * is_signal)
    order = np.argsort(-score)
    cut = score[order[np.searchsorted(np.cumsum(weight[order]), weight[is_signal].sum())]]
    expected = f1_score(is_signal, score >= cut, sample_weight=weight)
    assert break_even_f1(is_signal, score, weight) == pytest.approx(expected, abs=0.003)
