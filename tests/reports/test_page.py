import csv
import html
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from suite.metrics import roc_auc
from suite.reports import figures, load, publish
from suite.reports.figures.histograms import choose_bins
from suite.sample import CutStep, Finding
from suite.split import Role
from tests.reports.stores import HandMadeRun, blurred, gaussians, memorising

NAMES = ("<b>x</b>", "$p_T", "=1+1", "_first", r"$\bad$ & co")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    sample = gaussians(names=NAMES)
    sample.features[::3, 1], sample.features[:, 2], sample.features[:, 3] = np.nan, 7, sample.target
    sample = replace(
        sample,
        categories={"_first": ("e", "<mu>")},
        spectators={"mass": sample.features[:, 4]},
        true_log_ratio=sample.features[:, 0],
    )
    made = HandMadeRun(
        tmp_path_factory.mktemp("run"),
        sample,
        "<i>toy",
        control=sample.take(slice(500)),
        findings=(Finding("warning", "<b>x</b> is odd.", "Look at it."),),
        cut_flow=(CutStep("signal", "all rows", 2000, 2000), CutStep("signal", "a<b", 1000, 1000)),
    )
    curve = {"stage_name": "trees", "stages": [1, 2], "train": [0.8, 1], "test": [0.7, 0.75]}
    made.add("=1+1", memorising, fit_s=9, learning_curve=curve, importance=[[0.1, 0.01]] * 5)
    made.add("_$a$", blurred(1), waited=0.5, negative_weights="dropped", notes=["Imputed <NaN>."])
    made.add("flat", lambda sample, role: np.zeros(len(sample)), fit_s=3)
    made.add("slow", status="timeout", reason="Stopped after 60 s.")
    made.add("broken", status="error", reason="<script>alert(1)</script>", details="Traceback")
    made.add("later", status=None)
    made.summary = publish(made.store)
    made.page = made.summary.page.read_text(encoding="utf-8")
    return made


def table_rows(page):
    rows = re.findall(r"<tr>(<td.*?)</tr>", page, re.DOTALL)
    return [
        [html.unescape(re.sub("<.*?>", "", td)) for td in row.split("</td>")[:-1]] for row in rows
    ]


def test_users_text_stays_text_in_the_page_and_the_figures(run):
    assert not re.search("<b>x|<i>toy|<script>alert|<mu>", run.page)
    drawn = [
        ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", run.page, re.DOTALL)
    ]
    texts = {text.text for svg in drawn for text in svg.iter("text")}
    assert {*NAMES, "_$a$", "<mu>"} <= texts


def test_the_table_is_safe_in_a_spreadsheet_and_true_to_the_scores(run):
    with (run.store.folder / "results.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["method"], run.summary.table["method"][0]) == ("'=1+1", "=1+1")
    assert [row["status"] for row in rows] == ["ok"] * 3 + ["timeout", "error", "not_run"]
    scores = run.store.scores(run.cells[0])
    test = scores.rows(Role.TEST)
    assert float(rows[0]["auc"]) == roc_auc(run.dataset.sample.target[test], scores.score[test])
    assert rows[0]["events"] == rows[1]["events"] != ""


def test_quality_stands_beside_time_with_flags_and_reasons(run):
    rows = {row[0]: row for row in reversed(table_rows(run.page))}
    assert re.fullmatch(r"0\.7\d+ ± 0\.0\d+", rows["=1+1"][1])
    assert rows["=1+1"][2].split() == ["9", "s"]
    assert "overtrained" in rows["=1+1"][-1]
    assert "timing disturbed negative weights: dropped note 1" in rows["_$a$"][-1]
    assert "constant score" in rows["flat"][-1]
    assert rows["slow"][1] == "timeout Stopped after 60 s."


def test_every_figure_says_how_to_read_it(run):
    titles = re.findall(r"<figcaption><h4>(.*?)</h4>\n<p class=\"how\"><b>How to read", run.page)
    assert len(titles) == run.page.count("<figure>")
    wanted = {"ROC curves", "Learning curves", "Correlations", "Responses in data and simulation"}
    assert wanted | {"Background efficiency against mass"} <= set(titles)


def test_figures_draw_on_a_users_axes(run):
    data, ax = load(run.store.folder)["<i>toy"], Figure().subplots()
    assert figures.roc(data, ax=ax) is ax
    optimum, *_, flat = ax.lines
    assert np.trapezoid(optimum.get_ydata(), optimum.get_xdata()) == pytest.approx(
        data.optimum[0].value, abs=0.003
    )
    assert flat.get_xydata().tolist() == [[0, 1], [1, 0]]
    ax.figure.draw_without_rendering()


def test_an_unchanged_run_is_not_drawn_again(run):
    script = (
        "import sys, pathlib; from suite.reports import publish; from suite.store import Store;"
        "summary = publish(Store(pathlib.Path(sys.argv[1])));"
        "print(len(summary.table), {'matplotlib', 'scipy', 'numba'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, run.store.folder], text=True)
    assert output.strip() == "6 set()"


def test_a_change_is_published_and_damage_is_named(tmp_path):
    run = HandMadeRun(tmp_path, gaussians(200, ("x",)))
    run.add("later", status=None)
    assert "No method has a result" in publish(run.store).verdict[0]
    cell = run.add("exact", blurred(0))
    assert list(publish(run.store).table["status"]) == ["not_run", "ok"]
    (run.store.cell_folder(cell) / "scores.npz").write_bytes(b"")
    summary = publish(run.store)
    assert list(summary.table["status"]) == ["not_run", "damaged"]
    assert str(tmp_path) not in summary.page.read_text(encoding="utf-8")


def test_each_process_has_its_yield_and_training_scale(tmp_path):
    process = np.repeat(np.arange(4, dtype=np.int16), [100, 1000, 10_000, 900])
    weight = np.array([0.5, 0.025, 0.0025, 0.01])[process]
    weight[-90:] *= -1
    names, target = ("a", "b", "c", "higgs"), np.int32(process == 3)
    sample = gaussians(
        12_000, ("x",), process=process, process_names=names, weight=weight, target=target
    )
    run = HandMadeRun(tmp_path, sample)
    run.add("slow", status="timeout")
    rows = table_rows(publish(run.store).page.read_text(encoding="utf-8"))
    assert ["a", "background", "100", "50", "100", "0", "× 60"] in rows
    assert ["c", "background", "10,000", "25", "10,000", "0", "× 60"] in rows
    assert ["higgs", "signal", "900", "7.2", "576", "10.0%", "× 833"] in rows


def test_other_tasks_get_their_own_columns_and_figures(tmp_path):
    sample = gaussians(300, ("x",))
    run = HandMadeRun(
        tmp_path, replace(sample, task="regression", target=sample.features[:, 0], class_names=())
    )
    run.add("line", blurred(0.5))
    target = np.int32(np.arange(300) % 3)
    run.use("three", replace(sample, task="multiclass", target=target, class_names=("a", "b", "c")))
    run.add("sure", lambda sample, role: np.eye(3)[sample.target] * 0.7 + 0.1)
    summary = publish(run.store)
    assert summary.table["rmse"][0] == pytest.approx(0.5, abs=0.1)
    assert summary.table.loc[1, ["log_loss", "f1"]].tolist() == pytest.approx([-np.log(0.8), 1])
    page = summary.page.read_text(encoding="utf-8")
    assert all(title in page for title in ("Residuals", "Confusion matrices"))
    assert "ROC curves" not in page


def test_bins_show_the_bulk_despite_outliers_and_sentinels():
    values = np.random.default_rng(0).normal(size=5000)
    values[:3000], values[-1] = -999, 1e12
    bins = choose_bins([(values, np.ones(5000))])
    assert -4 < bins.edges[0] < -2 < 2 < bins.edges[-1] < 4
    assert bins.fill(values, np.ones(5000)).outside == pytest.approx(0.6, abs=0.01)
    counts = np.array([0.0, 1, 1, 3])
    assert choose_bins([(counts, np.ones(4))]).centres.tolist() == [0, 1, 2, 3]


@pytest.mark.browser
def test_a_browser_sorts_and_saves_without_a_request_or_an_error(run):
    chromium = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    requests, errors, address = [], [], run.summary.page.as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        table = page.locator("table").first
        for expected in (["_$a$", "flat", "=1+1"], ["=1+1", "flat", "_$a$"]):
            table.get_by_role("button", name="Fit").click()
            assert table.locator("td:first-child").all_inner_texts()[:4] == [*expected, "slow"]
        saved = {}
        for kind in ("svg", "png"):
            with page.expect_download() as download:
                page.locator(f"[data-format={kind}]").first.click()
            saved[kind] = download.value.path().read_bytes()
        browser.close()
    assert ElementTree.fromstring(saved["svg"]).tag == "{http://www.w3.org/2000/svg}svg"
    assert saved["png"].startswith(b"\x89PNG")
    assert [url for url in requests if not url.startswith(("data:", "blob:"))] == [address]
    assert not errors
