"""Keep a run as this release writes it: `python -m tests.formats.freeze`, once for each format."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import suite
from suite.api.applying import export_to_tmva
from suite.models import description
from suite.store import FORMAT_VERSION

STUDY = """
threads = 1
diagnostics = false
[methods]
cuts = {}
likelihood = { class_transforms = ["decorrelate"], n_bins = 8 }
pders = { n_events = 20 }
knn = { transforms = ["gaussianise", "normalise"] }
fisher = { transforms = ["pca"] }
ld = {}
hmatrix = {}
mlp = { hidden_layers = [3] }
svm = {}
bdt = { n_estimators = 5 }
gbdt = { n_estimators = 5 }
xgboost = { n_estimators = 3 }
lightgbm = { n_estimators = 3 }
sklearn-hgb = { n_estimators = 3 }
imported = { weights = "fisher.weights.xml" }

[datasets.search]
files = "events.csv"
variables = ["a", "sum := a + b", "mjj", "channel"]
spectators = ["b"]
sentinels = [-999]
weight = "weight"
significance = { min_effective_background = 3 }
nuisances.scale = { scale = { a = 0.1 } }

[datasets.folded]
files = "events.csv"
variables = ["a", "b"]
folds = 2
diagnostics = true
methods = "gbdt"

[datasets.classes]
files = "events.csv"
variables = ["a", "b"]
label = "kind"
methods = ["gbdt", "mlp"]

[datasets.quantity]
files = "events.csv"
variables = ["a", "mjj"]
target = "b"
methods = ["gbdt", "ld"]
"""


def events(n=300):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=n)
    return pd.DataFrame(
        {
            "a": rng.normal(label, 1).round(2),
            "b": rng.normal(label, 2).round(2),
            "mjj": np.where(rng.random(n) < 0.4, -999, rng.normal(100 + 20 * label, 20).round()),
            "channel": np.where(rng.random(n) < 0.3 + 0.4 * label, "ee", "mm"),
            "kind": rng.choice(["e", "mu", "tau"], n),
            "event": rng.permutation(n),
            "weight": rng.uniform(0.5, 2, n).round(2),
            "label": label,
        }
    )


def freeze():
    archive = Path(__file__).with_name(f"run-{FORMAT_VERSION}-model-{description.FORMAT_VERSION}")
    if archive.with_suffix(".tar.xz").exists():
        raise SystemExit(f"{archive.name} is frozen already. A new format needs a new version.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "frozen")
        folder.mkdir()
        events().to_csv(folder / "events.csv", index=False)
        plain = {"files": str(folder / "events.csv"), "variables": ["a", "b"]}
        suite.run({"datasets": {"plain": plain}, "methods": ["fisher"]}, Path(scratch, "first"))
        export_to_tmva(suite.Reader(Path(scratch, "first")).model, folder / "fisher.weights.xml")
        (folder / "study.toml").write_text(STUDY)
        suite.run(folder / "study.toml", folder / "run")
        for derived in ("index.html", ".report.json"):
            (folder / "run" / derived).unlink()
        shutil.make_archive(str(archive), "xztar", folder)


if __name__ == "__main__":
    freeze()
