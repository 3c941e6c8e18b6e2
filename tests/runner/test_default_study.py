import os

import pandas as pd
import pytest

from tests.cli.command import suite_command


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """By the spawn path of macOS and Windows; each cell imports afresh, so one data set will do."""
    folder = tmp_path_factory.mktemp("matrix")
    one_small = ["--set", "scale=0.2", "--set", 'exclude=[{dataset=["unequal", "checkerboard"]}]']
    environment = os.environ | {"MVA_SUITE_START_METHOD": "spawn"}
    done = suite_command("run", "matrix", "--threads", 1, *one_small, cwd=folder, env=environment)
    assert done.returncode == 0, done.stdout
    return pd.read_csv(folder / "runs" / "matrix" / "results.csv").set_index("method")


def test_every_family_runs_and_is_saved(results):
    assert len(results) >= 15
    assert (results["status"] == "ok").all()
    assert results["model"].notna().all()
    assert (results["auc"] > 0.75).all()


def test_fisher_reaches_the_closed_form(results):
    auc, error = results.loc["fisher", ["auc", "auc_error"]]
    assert abs(auc - 0.921350) < 3 * error
