"""Significance and systematics, through whole studies."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import suite
from suite.errors import DataError, StudyError
from suite.store import Store

OWN = "sklearn.linear_model:LogisticRegression"
HAND = {"selection": "x > 1 && abs(y) < 2 && mass < 130"}
LINEAR = {
    "a": {"weight_up": "1.03 * w", "weight_down": "0.97 * w"},
    "b": {"weight_up": "1.04 * w"},
}
MOVING = {
    "x_scale": {"scale": {"x": 0.05}},
    "mass": {"shift": {"mass": 5}},
    "rate": {"normalisation": 0.02},
}


def events(seed, centre, total, n=6000):
    rng = np.random.default_rng(seed)
    columns = {"x": rng.normal(centre, 1, n), "y": rng.normal(0, 2 - centre / 2, n)}
    return pd.DataFrame(columns | {"mass": rng.normal(125, 10, n), "w": total / n})


SIGNAL, BACKGROUND = events(1, 1.5, 50), events(2, 0, 1000)
DATA = {
    "signal": SIGNAL,
    "background": BACKGROUND,
    "variables": ["x", "abs(y)"],
    "spectators": ["mass"],
    "weight": "w",
    "cut": "x > -1",
}


def run(folder, methods, datasets, threads=1, **keys):
    study = {"datasets": datasets, "methods": methods, "diagnostics": False, **keys}
    return suite.run(study | {"distortion_points": 40}, folder, threads=threads, quiet=True)


def stamps(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(f"cells/*/{pattern}result.json")}


def nominal_yields(folder, dataset, method):
    store = Store(folder)
    cells = [c for c in store.run().cells if (c.dataset, c.method) == (dataset, method)]
    return sum(store.distorted_yields(cell).yields[:, 0].sum(axis=1) for cell in cells)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    methods = {"hand": HAND, "optimised-cuts": {}, "cuts": {}, "fisher": {}}
    methods |= {"xgboost": {"n_estimators": 20}, "own": {"method": OWN}}
    few = {"methods": ["hand", "fisher"]}
    datasets = {
        "moving": DATA | {"nuisances": MOVING},
        "linear": DATA | few | {"nuisances": LINEAR},
        "correlated": DATA | few | {"nuisances": LINEAR, "correlations": [["a", "b", 1.0]]},
        "folds": DATA | few | {"nuisances": MOVING, "folds": 3},
        "hww": {"events": 6000, "methods": ["hand-cuts", "fisher"]},
    }
    for name in datasets:
        datasets[name].setdefault("methods", list(methods))
    table = run(folder, methods | {"hand-cuts": {}}, datasets, threads=2)
    return folder, table.drop_duplicates(["dataset", "method"]).set_index(["dataset", "method"])


def test_no_distortion_gives_the_quoted_yields(study):
    folder, table = study
    evaluated = table.drop(("moving", "own"))
    assert (evaluated.systematics_status == "ok").all()
    for (dataset, method), row in evaluated.iterrows():
        expected = [row.background_yield, row.signal_yield]
        assert nominal_yields(folder, dataset, method) == pytest.approx(expected, rel=1e-12)


def test_a_linear_response_gives_the_same_sigma_both_ways(study):
    rows = study[1].loc["linear"]
    np.testing.assert_allclose(rows.background_sigma_one_at_a_time, 0.05)
    np.testing.assert_allclose(rows.background_sigma_joint, 0.05)
    assert not rows.non_linear.any()
    assert set(rows.largest_nuisance) == {"b"}


def test_correlations_enter_only_the_joint_sigma(study):
    rows = study[1].loc["correlated"]
    np.testing.assert_allclose(rows.background_sigma_one_at_a_time, 0.05)
    np.testing.assert_allclose(rows.background_sigma_joint, 0.07)


def test_folds_together_count_every_event_once(study):
    def background(x_scale=1.0, mass_shift=0.0):
        x, mass = BACKGROUND.x * x_scale, BACKGROUND.mass + mass_shift
        return BACKGROUND.w[(x > 1) & (BACKGROUND.y.abs() < 2) & (mass < 130)].sum()

    changes = [
        background(x_scale=1.05) - background(x_scale=1 / 1.05),
        background(mass_shift=5) - background(mass_shift=-5),
        background() * (1.02 - 1 / 1.02),
    ]
    row = study[1].loc["folds", "hand"]
    assert row.background_yield == pytest.approx(background())
    sigma = np.linalg.norm(changes) / 2 / background()
    assert row.background_sigma_one_at_a_time == pytest.approx(sigma)


def test_an_estimator_that_cannot_be_saved_is_reported_with_the_reason(study):
    folder, table = study
    row = table.loc["moving", "own"]
    assert (row.status, row.systematics_status) == ("ok", "skipped")
    assert "could not be saved" in row.systematics_reason
    assert "Systematics were not evaluated for own." in (folder / "index.html").read_text()


def test_optimised_cuts_get_their_yields_and_are_the_best_box_in_training(study):
    folder, table = study
    cell = next(cell for cell in Store(folder).run().cells if cell.method == "optimised-cuts")
    assert cell.options["background_yield"] == pytest.approx(BACKGROUND.w[BACKGROUND.x > -1].sum())
    row, hand = table.loc["moving", "optimised-cuts"], table.loc["moving", "hand"]
    assert row.gain_over_hand_cuts == pytest.approx(row.significance / hand.significance)
    for rival in ("hand", "cuts"):
        assert row.train_significance >= table.train_significance["moving", rival]


@pytest.mark.parametrize("method", ["cuts", "optimised-cuts"])
def test_the_printed_selection_is_the_working_point_of_the_saved_model(study, method):
    folder, table = study
    page = html.unescape((folder / "index.html").read_text())
    printed = re.search(rf">{method}, as a ROOT selection</h4>\s*<pre>//.*\n([^\n]*?)</pre>", page)[
        1
    ]
    row = table.loc["moving", method]
    passes = suite.Reader(folder / row.model).score(SIGNAL) >= row.threshold
    np.testing.assert_array_equal(suite.read(SIGNAL, "x", cut=printed).x, SIGNAL.x[passes])


def test_changing_nuisances_or_the_significance_retrains_no_classifier(tmp_path, monkeypatch):
    monkeypatch.setattr("suite.reports.page.render", lambda results: "")  # the slowest part
    methods = ["fisher", "optimised-cuts"]
    run(tmp_path, methods, {"mine": DATA})
    trained = stamps(tmp_path, "")
    varied = {"mine": DATA | {"nuisances": MOVING}}
    first, evaluated = run(tmp_path, methods, varied), stamps(tmp_path, "systematics/*/")
    assert len(evaluated) == 2
    assert stamps(tmp_path, "") == trained

    run(tmp_path, methods, varied)
    assert stamps(tmp_path, "systematics/*/") == evaluated
    next(iter(evaluated)).with_name("yields.npz").write_bytes(b"damaged")
    mended = run(tmp_path, methods, varied)
    np.testing.assert_array_equal(mended.background_sigma_joint, first.background_sigma_joint)

    uncertain = {"figure": "asimov_with_sigma", "background_uncertainty": 0.5}
    tighter = run(tmp_path, methods, varied, significance=uncertain)
    assert tighter.threshold[0] > first.threshold[0]
    assert nominal_yields(tmp_path, "mine", "fisher")[0] == pytest.approx(
        tighter.background_yield[0]
    )
    assert trained.items() <= stamps(tmp_path, "").items()
    # The baseline must aim at the same figure as its rivals, so it alone trains again.
    assert len(stamps(tmp_path, "")) == 3
    assert tighter.background_yield[1] < first.background_yield[1]


@pytest.fixture(scope="module")
def without_nuisances(tmp_path_factory):
    folder, x = tmp_path_factory.mktemp("run"), np.tile([0.0, 1.0], 200)
    few = {
        "signal": pd.DataFrame({"x": np.append(x[1:], 50), "w": 10 / 400}),
        "background": pd.DataFrame({"x": x, "w": 100 / 400}),
        "weight": "w",
        "split": {"validation": 0.25, "test": 0.5},
    }
    datasets = {
        "few": few,
        "strict": few | {"significance": {"min_effective_background": 500}},
        "gaussians": {"events": 2000, "weight_spread": 0.3, "methods": ["fisher"]},
    }
    table = run(folder, {"no cut": {"selection": "x > -1"}, "fisher": {}}, datasets)
    page = (folder / "index.html").read_text()
    return table.set_index(["dataset", "method"]), table.attrs["verdict"], page


def test_yields_scale_for_the_split_and_a_lone_signal_event_is_no_working_point(without_nuisances):
    table, _, page = without_nuisances
    assert table.significance["few", "no cut"] == pytest.approx(0.984, abs=5e-4)
    assert table.background_yield["few", "fisher"] > 40
    assert np.isnan(table.significance["strict", "fisher"])
    assert "No threshold leaves B" in page


def test_weights_that_are_not_yields_give_no_claim(without_nuisances):
    _, verdict, page = without_nuisances
    (paragraph,) = (text for text in verdict if text.startswith("gaussians"))
    assert "Asimov" not in paragraph
    assert "describe no experiment" in page


@pytest.mark.parametrize(
    ("methods", "data", "message"),
    [
        (["fisher"], DATA | {"nuisances": {"a": {"shift": {"z": 1}}}}, "no branch 'z'"),
        ({"hand": {"selection": "z > 1"}}, DATA, "no column 'z'"),
        ({"hand": {"selection": "x > 1 and y"}}, DATA, "&&"),
        (["hand-cuts"], DATA, "has no cuts for this data set"),
        (["ld"], {"generator": "calorimeter", "nuisances": MOVING}, "signal and a background"),
    ],
)
def test_a_mistake_stops_the_run_before_anything_trains(tmp_path, methods, data, message):
    with pytest.raises((DataError, StudyError), match=message):
        run(tmp_path, methods, {"mine": data})
    assert not stamps(tmp_path, "")
