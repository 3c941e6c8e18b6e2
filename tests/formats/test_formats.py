"""What any release stored opens, whole, in this one."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import suite
from suite.methods.registry import KINDS
from suite.models import description
from suite.split import Role
from suite.store import FORMAT_VERSION, Store

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def frozen(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_the_current_formats_are_frozen():
    assert ARCHIVES[-1].name == f"run-{FORMAT_VERSION}-model-{description.FORMAT_VERSION}.tar.xz"


def test_the_report_is_rebuilt_with_the_same_figures(frozen):
    then = pd.read_csv(frozen / "run" / "results.csv")
    now = suite.report(frozen / "run")
    assert (now["status"] == "ok").all()
    figures = ["auc", "log_loss", "rmse", "fit_s", "significance", "background_sigma_joint"]
    assert then[figures].notna().any().all()
    np.testing.assert_allclose(now[figures].astype(float), then[figures], rtol=1e-9)


def test_every_model_gives_the_scores_that_it_gave(frozen):
    store = Store(frozen / "run")
    cells = [cell for cell in store.run().cells if cell.method != "imported"]
    assert {cell.kind for cell in cells} == set(KINDS) - {"root-tmva"}
    for cell in cells:
        scores = store.scores(cell)
        rows = scores.rows(Role.TEST)
        again = suite.Reader(store.model_path(cell)).score(frozen / "events.csv")
        np.testing.assert_allclose(again[rows], scores.score[rows], atol=1e-6, err_msg=cell.model)
