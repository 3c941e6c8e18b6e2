import numpy as np
import pandas as pd
import pytest

import suite

SMALL_FOREST = {"n_estimators": 20, "max_depth": 6}


@pytest.fixture(scope="package")
def events():
    """A table with all that a saved model must remember: a sentinel, a category and large ids."""
    rng, n = np.random.default_rng(0), 3000
    label = rng.integers(2, size=n)
    return pd.DataFrame(
        {
            "a": rng.normal(label, 1),
            "b": rng.normal(label, 2),
            "mjj": np.where(rng.random(n) < 0.4, -999, rng.normal(100 + 20 * label, 20)),
            "channel": np.where(rng.random(n) < 0.3 + 0.4 * label, "ee", "mm"),
            "event": 2**53 + rng.permutation(n),
            "kind": rng.choice(["e", "mu", "tau"], n),
            "label": label,
        }
    )


@pytest.fixture(scope="package")
def run_folder(events, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    events.to_parquet(folder / "events.parquet")
    table = {"files": [str(folder / "events.parquet")], "variables": ["a", "b"]}
    rich = {"variables": ["a", "sum := a + b", "mjj", "channel"], "sentinels": [-999]}
    study = {
        "trees": True,
        "diagnostics": False,
        "methods": {"fisher": {}, "gbdt": SMALL_FOREST, "xgboost": SMALL_FOREST},
        "datasets": {
            "plain": table | {"label": "label"},
            "rich": table | rich | {"label": "label"},
            "folded": table
            | {"label": "label", "event_id": "event", "folds": 2, "methods": "gbdt"},
            "classes": table | {"label": "kind", "methods": "gbdt"},
            "quantity": table | {"target": "mjj", "methods": "gbdt"},
        },
    }
    suite.run(study, folder / "run", threads=1, quiet=True)
    return folder / "run"
