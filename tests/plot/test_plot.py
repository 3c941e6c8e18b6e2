import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import suite
from suite.errors import DataError


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    methods = {"fisher": {}, "logistic": {"method": LogisticRegression}}
    study = {"datasets": {"gaussians": {"dimensions": 2}, "spirals": {"events": 900}}}
    folder = tmp_path_factory.mktemp("run")
    return suite.run(study | {"methods": methods}, folder, threads=1, quiet=True)


def is_blue(ax, point):
    return ax.collections[0].get_paths()[1].contains_point(point)


def test_every_figure_is_documented_and_takes_an_ax():
    for name in set(suite.plot.__all__) - {"panel_names"}:
        figure = getattr(suite.plot, name)
        assert figure.__doc__, name
        assert inspect.signature(figure).parameters["ax"].default is None, name


def test_arrays_are_compared_as_scikit_learn_would(ax):
    rng = np.random.default_rng(0)
    y, weight = np.arange(500) % 2, rng.random(500)
    score = rng.normal(y)
    comparison = suite.compare({"<mine>": score, "noise": rng.random(500)}, y, weight=weight)
    best = comparison.to_frame().iloc[0]
    assert best.auc == pytest.approx(roc_auc_score(y, score, sample_weight=weight))
    assert "&lt;mine&gt;" in comparison._repr_html_()
    assert len(suite.plot.roc(comparison, ax=ax).lines) == 2
    assert suite.plot.response(comparison, "noise", ax=ax) is ax
    with pytest.raises(DataError, match="for 500 test events"):
        suite.compare({"short": score[:9]}, y)


def test_the_optimal_boundary_of_two_rings_is_the_circle_between_them(ax):
    sample = suite.load("rings", rings=2, events=6000)
    suite.plot.boundary(suite.compare({"r": lambda X: -np.hypot(*X.T)}, sample), "r", ax=ax)
    assert np.hypot(*ax.patches[0].get_path().vertices.T) == pytest.approx(1.5, abs=0.02)
    assert is_blue(ax, (0, 1.3))
    assert not is_blue(ax, (0, 1.7))


@pytest.mark.parametrize("method", ["fisher", "logistic"])
def test_a_run_keeps_the_boundary_of_saved_and_unsaved_models(results, method, ax):
    suite.plot.boundary(results, method, dataset="gaussians", ax=ax)
    assert is_blue(ax, (0, 1))
    assert not is_blue(ax, (1, 0))


def test_the_report_has_boundaries_for_two_classes_and_for_more(results):
    page = Path(results.attrs["report"]).read_text(encoding="utf-8")
    assert page.count('aria-label="boundary logistic"') == 2


def test_a_panel_of_the_report_is_drawn_by_its_name(results, ax):
    assert "roc log" in suite.plot.panel_names(results, "gaussians")
    assert suite.plot.panel(results, "roc log", ax, dataset="gaussians").get_yscale() == "log"


def test_several_data_sets_need_a_choice(results):
    with pytest.raises(DataError, match="gaussians, spirals"):
        suite.plot.roc(results)


def test_a_figure_says_what_it_lacks():
    sample = suite.load("xor", events=200)
    with pytest.raises(DataError, match="none has a result"):
        suite.plot.roc(sample)
    with pytest.raises(DataError, match="only a run records"):
        suite.plot.cost(suite.compare({"x1": sample["x1"]}, sample))


def test_results_show_their_verdict_and_remain_a_data_frame(results):
    assert "is best" in results._repr_html_()
    assert type(results[["method", "auc"]]) is pd.DataFrame


def test_a_reader_is_shown_and_compared(results):
    folder = results.attrs["report"].removesuffix("index.html")
    reader = suite.Reader(folder, "fisher", dataset="gaussians")
    assert "Variables: x1, x2" in reader._repr_html_()
    comparison = suite.compare({"saved": reader}, suite.load("gaussians", dimensions=2, seed=9))
    assert comparison.to_frame().auc[0] == pytest.approx(0.921, abs=0.01)


@pytest.mark.parametrize("method", ["tree", "lightgbm"])
def test_a_drawn_tree_shows_its_cut_with_the_signal_on_the_right_side(method, ax):
    X = np.c_[np.zeros(400), np.repeat([1.0, 3.0], 200)]
    model = suite.book(method, n_estimators=1, max_depth=1, n_jobs=1).fit(X, X[:, 1] > 2)
    suite.plot.tree(model, names=["a", "Sum$(b)"], ax=ax)
    failed, passed, root = (t for t in ax.texts if t.get_text() not in ("yes", "no"))
    assert root.get_text().startswith(r"Sum\$(b) > ")
    reds = [node.get_bbox_patch().get_facecolor()[0] for node in (failed, passed)]
    assert reds[0] > reds[1]
