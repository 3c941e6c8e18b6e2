import numpy as np
import pytest

import suite
from suite.plan import make_plan
from suite.reports import load

# Rows, rounds, depth and leaves, from the study's repository.
ORIGINALS = {
    "synthetic-football": (19_673, 300, 3, 8),
    "synthetic-fraud": (284_807, 100, 3, 8),
    "synthetic-bci": (20_497, 100, 3, 8),
    "synthetic-planet": (40_479, 50, 6, 64),
    "synthetic-higgs": (11_000_000, 200, 5, 32),
    "synthetic-airline": (115_069_017, 200, 8, 255),
}


def test_one_setting_gives_the_full_sizes_and_every_method_the_same_trees():
    plan = make_plan("boosting", settings={"scale": 1})
    cells = [cell for cell in plan.cells if cell.dataset in ORIGINALS]
    assert {cell.kind for cell in cells} == {"xgboost", "lightgbm", "sklearn-hgb", "gbdt"}
    for cell in cells:
        rows, rounds, depth, leaves = ORIGINALS[cell.dataset]
        limits = (depth, None) if cell.method.endswith(("exact", "level")) else (None, leaves)
        assert (plan.sources[cell.data].events, cell.options["n_estimators"]) == (rows, rounds)
        assert (cell.options["max_depth"], cell.options["max_leaves"]) == limits
    assert max(cell.size or 0 for cell in plan.cells) == 100_000_000


def test_the_real_data_sets_are_planned_without_the_network(monkeypatch):
    monkeypatch.setattr("sklearn.datasets.fetch_openml", lambda **_: pytest.fail("it fetched"))
    assert len(make_plan("boosting-openml").sources) == 3
    assert make_plan({"datasets": ["openml-higgs-full"], "methods": ["gbdt"]}).cells


def test_errors_come_from_events_and_splits_since_seeds_alone_change_nothing(tmp_path):
    data = {"generator": "gaussians", "events": 2000, "options": {"n_estimators": 20}}
    study = {
        "datasets": {
            "seeds": data | {"methods": "seeded"},
            "splits": data | {"methods": "lightgbm", "repeats": 5, "batch_sizes": [1, 3000]},
        },
        "methods": {
            "seeded": {"method": "lightgbm", "grid": {"random_state": [1, 2, 3, 4, 5]}},
            "lightgbm": {},
        },
        "diagnostics": False,
    }
    table = suite.run(study, tmp_path, threads=1, quiet=True).set_index("dataset")
    assert table.auc["seeds"].nunique() == 1
    assert (table.auc_error["seeds"] > 0.008).all()
    assert table.auc["splits"].nunique() == 5
    (entry,) = load(tmp_path)["splits"].entries
    assert entry.rank_value.error >= table.auc["splits"].std() / np.sqrt(5)
    for result in entry.results:
        assert [size for size, _ in result.latency] == [1, 3000]
        assert (result.importance, result.learning_curve) == ([], {})
