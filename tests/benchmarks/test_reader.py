"""`suite.Reader` on one event and on a batch, and `suite apply`."""

import time
import timeit

import numpy as np
import pandas as pd
import pytest

import suite
from suite.api.applying import export_to_tmva
from suite.datasets.writing import write_table
from suite.methods.booking import Booking
from tests.benchmarks.commands import command, peak_mb_of_command, python
from tests.benchmarks.peers import BareLightGBM, BareXGBoost
from tests.benchmarks.samples import columns, events
from tests.benchmarks.side_by_side import WRAPPER, race
from tests.tmva.bookings import BOOKINGS
from tests.tmva.peer import python_with_root

pytestmark = pytest.mark.usefixtures("one_thread")

WIDTH = 12
METHODS = ["cuts", "likelihood", "likelihood-d", "fisher", "hmatrix", "mlp", "mlp-deep", "svm"]
METHODS += ["knn", "pders", "bdt", "brt", "gbdt", "xgboost", "lightgbm", "sklearn-hgb"]
MOST_MICROSECONDS = 50


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run of `METHODS`, and its 850-tree BDT as a TMVA weight file."""
    folder = tmp_path_factory.mktemp("models")
    write_table(folder / "events.parquet", [columns(4000, WIDTH)])
    study = {
        "methods": {name: {} for name in METHODS} | {"bdt": {"n_estimators": 850}},
        "datasets": {"events": {"files": [str(folder / "events.parquet")], "label": "label"}},
        "diagnostics": False,
    }
    suite.run(study, folder / "run", threads=1, quiet=True)
    export_to_tmva(suite.Reader(folder / "run", "bdt").model, folder / "bdt.xml")
    return folder


def open_reader(folder, name):
    where = (folder / "bdt.xml",) if name == "imported-bdt" else (folder / "run", name)
    return suite.Reader(*where, n_jobs=1)


@pytest.mark.parametrize("name", ["imported-bdt", *METHODS])
def test_one_event(benchmark, folder, name):
    """Each call gets a new event, so that neither the cache nor the branch predictor knows it."""
    reader, (X, _) = open_reader(folder, name), events(500, WIDTH, seed=1)
    forms = {"array": list(X), "list": X.tolist()}
    forms["dict"] = pd.DataFrame(X, columns=reader.variables).to_dict("records")

    def microseconds(rows):
        np.testing.assert_allclose(list(map(reader.score, rows)), reader.score(X), 1e-5, 1e-6)
        times = timeit.Timer(lambda: list(map(reader.score, rows)), timer=time.process_time)
        return 1e6 * min(times.repeat(7, number=1)) / len(rows)

    def every_form():
        return {f"{form}_us": microseconds(rows) for form, rows in forms.items()}

    benchmark.extra_info.update(benchmark.pedantic(every_form))
    assert max(benchmark.extra_info.values()) < MOST_MICROSECONDS


@pytest.mark.parametrize(("name", "bare"), [("xgboost", BareXGBoost), ("lightgbm", BareLightGBM)])
def test_batch(benchmark, folder, name, bare, n_events):
    reader, (X, _) = open_reader(folder, name), events(n_events, WIDTH, seed=1)
    method = reader.model.bookings[0].method_
    peer = bare(method)
    peer.booster = method.booster_
    np.testing.assert_array_equal(reader.score(X[:2000]), peer.decision_function(X[:2000]))
    assert race(benchmark, lambda: reader.score(X), lambda: peer.decision_function(X), name).cpu > 1


@pytest.mark.root
def test_imported_bdt_beside_tmva_s_reader(benchmark, tmp_path):
    python_with_root()
    peer = Booking("root-tmva", booking=BOOKINGS["BDT"], n_jobs=1).fit(*events(4000, WIDTH))
    (tmp_path / "bdt.xml").write_bytes(peer.method_.weight_file_)
    reader, (X, _) = suite.Reader(tmp_path / "bdt.xml", n_jobs=1), events(100_000, WIDTH, seed=1)
    score = benchmark.pedantic(reader.score, (X,), rounds=5, warmup_rounds=1)
    np.testing.assert_allclose(score, peer.decision_function(X), atol=1e-6)
    ratio = peer.method_.own_measurements["score_s"] / benchmark.stats["min"]
    benchmark.extra_info.update(ratio=ratio, peer="TMVA::Reader")
    assert ratio > 20


BARE_APPLY = """
import sys, numpy, uproot, xgboost
booster = xgboost.Booster({"nthread": 1}, model_file=sys.argv[1])
tree = uproot.open(sys.argv[2])["Events"]
with uproot.recreate(sys.argv[3]) as file:
    scores = file.mktree("scores", {"score": float})
    for chunk in tree.iterate(filter_name="v*", library="np"):
        X = numpy.column_stack(list(chunk.values()))
        scores.extend({"score": booster.inplace_predict(X, predict_type="margin")})
"""


def test_apply(benchmark, folder, tmp_path, n_events):
    """Both times include starting Python."""
    source, output = tmp_path / "events.root", tmp_path / "scores.root"
    write_table(source, [columns(n_events, WIDTH)])
    open_reader(folder, "xgboost").score(events(500, WIDTH)[0])  # compiles
    (model,) = (folder / "run" / "models").rglob("xgboost.ubj")
    ratios = race(
        benchmark,
        lambda: command("apply", model.parent, source, "-o", output),
        lambda: python("-c", BARE_APPLY, model, source, output),
        "uproot and XGBoost",
    )
    assert ratios.cpu > WRAPPER


@pytest.mark.parametrize("suffix", ["root", "parquet", "csv"])
def test_apply_to_ten_million_events(benchmark, folder, tmp_path, suffix):
    source, output = tmp_path / f"events.{suffix}", tmp_path / f"scores.{suffix}"
    write_table(source, [columns(500_000, WIDTH)] * 20)
    arguments = "apply", folder / "bdt.xml", source, "-o", output
    peak_mb = benchmark.pedantic(peak_mb_of_command, arguments)
    benchmark.extra_info.update(peak_mb=peak_mb, wall_s=benchmark.stats["min"])
    source.unlink()
    assert len(suite.read(output)) == 10_000_000
    assert peak_mb < 1000
