"""An analyst's files, from the study to the report and the scores, by the commands alone."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from suite.cli import app
from suite.metrics import roc_auc
from suite.reports import figures, load
from tests.datasets.making import write_root

STUDY = """
methods = ["fisher", "gbdt"]

[datasets.search]
variables = ["near_mass := abs(visible - 125)", "x"]
spectators = ["mass", "channel"]
luminosity = 100
folds = 2
control = "data.csv"
processes.signal = { files = "signal.root", cross_section = 0.5 }
processes.top = { class = "background", files = "top.csv", weight = "w", cross_section = 8 }
"""


def events(n, is_signal, seed):
    rng = np.random.default_rng(seed)
    mass = rng.normal(125, 2, n) if is_signal else rng.uniform(80, 170, n)
    x = rng.normal(is_signal, size=n)
    return {
        "event": np.arange(n) + 16_777_217 * seed,
        "mass": mass,
        "visible": mass + rng.normal(0, 5, n),
        "x": x,
        "channel": np.where(x > 0.5, "mumu", "$e<e>").tolist(),
        "w": 1e-9 * rng.choice([1, -1], n, p=[0.85, 0.15]),
    }


def command(*arguments):
    done = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return " ".join(done.output.split())


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    write_root(folder / "signal.root", Events=events(1000, True, 1))
    top = pd.DataFrame(events(3000, False, 2)).rename(columns=str.upper)
    top.to_csv(folder / "top.csv", sep=";", decimal=",", encoding="utf-8-sig")
    pd.DataFrame(events(500, False, 3)).to_csv(folder / "data.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    return folder, command("run", folder / "study.toml", "--out", folder / "run", "--threads", 1)


def test_each_method_s_sculpting_is_drawn_and_named(ran):
    folder, said = ran
    page = (folder / "run/index.html").read_text(encoding="utf-8")
    for spectator in ("mass", "channel"):
        assert f"The background's {spectator} is reshaped by" in said
        assert f"Background efficiency against {spectator}" in page
    ax = figures.sculpting(load(folder / "run")["search"], "fisher", "channel")
    assert [label.get_text().lstrip("\\") for label in ax.get_xticklabels()] == ["$e<e>", "mumu"]


def test_yields_follow_the_cross_sections_whatever_the_scale_of_the_weights(ran):
    sample = load(ran[0] / "run")["search"].sample
    assert np.bincount(sample.process, sample.weight) == pytest.approx([50, 800])


def test_applying_the_model_to_the_files_gives_the_quoted_auc_of_each_fold(ran):
    folder, _ = ran
    cells = pd.read_csv(folder / "run/results.csv").query("method == 'gbdt'")
    parts = []
    for name in ("signal.root", "top.csv"):
        model, output = folder / "run/models/search/gbdt", folder / f"{name}.scores.csv"
        command("apply", model, folder / name, "-o", output)
        parts.append(pd.read_csv(output)["score"])
    score, top = np.concatenate(parts), events(3000, False, 2)
    label, weight = np.arange(4000) < 1000, np.r_[np.ones(1000), top["w"]]
    fold = np.r_[events(1000, True, 1)["event"], top["event"]] % 2
    aucs = [roc_auc(label[fold == k], score[fold == k], weight[fold == k]) for k in cells["fold"]]
    assert aucs == pytest.approx(cells["auc"].tolist(), abs=1e-5)
