import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import uproot

import suite
from suite.api.applying import export_to_tmva
from suite.errors import DataError, StoreError
from suite.split import Role
from suite.store import Store


def stored_scores(folder, dataset, method):
    store = Store(folder)
    return [
        store.scores(c) for c in store.run().cells if (c.dataset, c.method) == (dataset, method)
    ]


def test_every_model_in_the_results_gives_the_runs_own_scores(run_folder, events):
    results = pd.read_csv(run_folder / "results.csv")
    assert (results["status"] == "ok").all()
    for row in results[results["dataset"] != "folded"].itertuples():
        reader = suite.Reader(run_folder / row.model)
        (expected,) = stored_scores(run_folder, row.dataset, row.method)
        for source in (events, dict(events), run_folder.parent / "events.parquet"):
            np.testing.assert_allclose(reader.score(source), expected.score, rtol=0, atol=1e-12)


def test_inputs_bind_by_name(run_folder, events):
    reader = suite.Reader(run_folder, "gbdt", dataset="plain")
    expected = reader.score(events[["a", "b"]].to_numpy())
    np.testing.assert_array_equal(reader.score(events[["b", "mjj", "a"]]), expected)
    with pytest.raises(DataError, match="no column 'b'"):
        reader.score(events[["a"]])
    with pytest.raises(DataError, match="each event needs 2: a, b"):
        reader.score(np.zeros((5, 3)))
    assert reader.score(events[:0]).shape == (0,)


@pytest.mark.parametrize("dataset", ["plain", "rich", "folded"])
def test_one_event_gives_one_number(run_folder, events, dataset):
    reader = suite.Reader(run_folder, "gbdt", dataset=dataset)
    for event, expected in zip(events[:6].to_dict("records"), reader.score(events), strict=False):
        assert isinstance(reader.score(event), float)
        assert reader.score(event) == pytest.approx(expected, abs=1e-12)


def test_one_event_binds_formulas_afresh_when_its_keys_change(run_folder, tmp_path):
    model = suite.Reader(run_folder, "fisher", dataset="plain").model
    export_to_tmva(replace(model, variables=[("a", "a"), ("total", "a+c")]), tmp_path / "w.xml")
    reader = suite.Reader(tmp_path / "w.xml")
    expected = reader.score([0.5, 2.0])
    assert reader.score({"c": 1.5, "a": 0.5}) == expected
    assert reader.score({"a": 0.5, "total": 2}) == expected
    assert reader.score({"a": 0.5, "c": 1.5, "total": 7}) == expected
    with pytest.raises(DataError, match="no column 'c'"):
        reader.score({"a": 0.5})


def test_sentinels_and_unseen_categories_are_missing_values(run_folder):
    reader = suite.Reader(run_folder, "fisher", dataset="rich")
    event = {"a": 0.5, "b": 1.0, "mjj": -999, "channel": "ee"}
    assert reader.score(event) == reader.score(event | {"mjj": np.nan})
    assert reader.score(event) == reader.score([0.5, 1.5, -999, 0])
    ee, unseen, mm = (reader.score(event | {"channel": text}) for text in ("ee", "em", "mm"))
    assert ee > unseen > mm


def test_a_k_fold_model_scores_each_event_out_of_fold_in_any_order(run_folder, events):
    expected = np.full(len(events), np.nan)
    for fold in stored_scores(run_folder, "folded", "gbdt"):
        assert len(fold.rows(Role.TEST)) == len(events) // 2
        expected[fold.rows(Role.TEST)] = fold.score[fold.rows(Role.TEST)]
    reader = suite.Reader(run_folder / "models" / "folded" / "gbdt")
    some = events[events["a"] > 0].sample(frac=1, random_state=0)
    np.testing.assert_array_equal(reader.score(some), expected[some.index])
    np.testing.assert_array_equal(
        reader.score(events[["a", "b"]].to_numpy(), events["event"]), expected
    )
    with pytest.raises(DataError, match="fold_id"):
        reader.score(events[["a", "b"]].to_numpy())
    with pytest.raises(DataError, match="fold by 'event'"):
        reader.score(events[["a", "b"]])


def test_the_working_point_is_the_best_on_validation_events(run_folder, events):
    reader = suite.Reader(run_folder, "fisher", dataset="plain")
    validation = events.iloc[stored_scores(run_folder, "plain", "fisher")[0].rows(Role.VALIDATION)]
    score, is_signal = reader.score(validation), validation["label"].to_numpy() == 1

    def asimov(passed):
        s, b = ((passed & part).sum() for part in (is_signal, ~is_signal))
        return 0 if b < 25 else (s + b) * np.log1p(s / b) - s

    best = max(asimov(score >= cut) for cut in score)
    assert asimov(reader.passes(validation)) == pytest.approx(best, rel=0.01)


def test_xgboost_loads_the_saved_model_itself(run_folder, events):
    import xgboost

    folder, X = run_folder / "models" / "plain" / "xgboost", events[["a", "b"]].to_numpy()
    margin = xgboost.Booster(model_file=folder / "xgboost.ubj").inplace_predict(
        X, predict_type="margin"
    )
    np.testing.assert_array_equal(margin, suite.Reader(folder).score(X))


@pytest.mark.parametrize("name", ["model.json", "arrays.npz", "xgboost.ubj"])
@pytest.mark.parametrize("damage", ["truncate", "alter", "remove"])
def test_a_damaged_model_gets_a_clear_error(run_folder, tmp_path, name, damage):
    file = shutil.copytree(run_folder / "models" / "rich" / "xgboost", tmp_path / "model") / name
    content = file.read_bytes()
    file.unlink()
    if damage == "truncate":
        file.write_bytes(content[: len(content) // 2])
    elif damage == "alter":
        file.write_bytes(content.replace(b"2", b"3").replace(b"\x3f", b"\x3e"))
    with pytest.raises(StoreError, match="not a whole saved model"):
        suite.Reader(file.parent)


def test_a_model_from_a_later_release_asks_for_an_upgrade(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(StoreError, match="Upgrade"):
        suite.Reader(tmp_path)


@pytest.mark.parametrize(
    ("method", "dataset", "message"),
    [("gbdt", None, "Say which dataset"), ("gbd", "plain", "Did you mean 'gbdt'")],
)
def test_a_run_folder_needs_names_that_pick_one_model(run_folder, method, dataset, message):
    with pytest.raises(StoreError, match=message):
        suite.Reader(run_folder, method, dataset=dataset)


def test_an_exported_model_is_a_fixed_entry_of_another_study(run_folder, events, tmp_path):
    ours = suite.Reader(run_folder, "gbdt", dataset="plain")
    export_to_tmva(ours.model, tmp_path / "now.weights.xml")
    methods = {"now": {"weights": str(tmp_path / "now.weights.xml")}, "fisher": {}}
    table = {"files": [events], "label": "label", "variables": ["mjj", "a"]}
    with pytest.raises(DataError, match=r"Nothing was trained.*no column 'b'.*`spectators`"):
        suite.run({"methods": methods, "datasets": {"d": table}}, tmp_path / "run", quiet=True)
    study = {"methods": methods, "datasets": {"d": table | {"spectators": ["b"]}}}
    results = suite.run(study, tmp_path / "run", threads=1, quiet=True)
    assert results["status"].tolist() == ["ok", "ok"]
    (fixed,) = stored_scores(tmp_path / "run", "d", "now")
    np.testing.assert_allclose(fixed.score, np.tanh(ours.score(events)), atol=1e-5)
    with pytest.raises(StoreError, match=r"did not train now.*now\.weights\.xml"):
        suite.Reader(tmp_path / "run", "now")


def test_tmva_style_trees_hold_every_response(run_folder, events):
    (scores,) = stored_scores(run_folder, "rich", "xgboost")
    with uproot.open(run_folder / "trees" / "rich.root") as file:
        assert file["dataset/TrainTree"].num_entries == len(scores.rows(Role.TRAIN))
        tree = file["dataset/TestTree"].arrays(library="np")
    rows = scores.rows(Role.TEST)
    np.testing.assert_allclose(tree["xgboost"], scores.score[rows], rtol=1e-6)
    np.testing.assert_allclose(tree["sum"], (events["a"] + events["b"])[rows], rtol=1e-6)
    assert set(tree["className"][tree["classID"] == 0]) == {"Signal"}
    np.testing.assert_array_equal(tree["classID"] == 0, events["label"][rows] == 1)


def test_tmva_files_bind_their_formulas_by_name(reference_data):
    folder = reference_data / "tmva-weights"
    reader = suite.Reader(folder / "cms_pujetid_BDTG_formulas.weights.xml.gz")
    table = pd.read_csv(folder / "cms_pujetid_BDTG_formulas.responses.csv")
    values, expected = table.iloc[:, :-1], table.iloc[:, -1]
    np.testing.assert_allclose(reader.score(values.to_numpy()), expected, atol=1e-5)
    by_name = values.set_axis(reader.variables, axis=1).iloc[:, ::-1]
    np.testing.assert_allclose(reader.score(by_name), expected, atol=1e-5)
    by_name.iloc[3, 0] = np.nan
    assert np.flatnonzero(np.isnan(reader.score(by_name))).tolist() == [3]


def test_an_efficiency_picks_one_box_of_saved_cuts(events, tmp_path):
    table = {"files": [events], "label": "label", "variables": ["a", "b"]}
    suite.run({"methods": ["cuts"], "datasets": {"d": table}}, tmp_path, threads=1, quiet=True)
    for efficiency in (0.3, 0.8):
        reader = suite.Reader(tmp_path, efficiency=efficiency)
        score = reader.score(events)
        np.testing.assert_array_equal(score, reader.passes(events))
        assert score[events["label"] == 1].mean() == pytest.approx(efficiency, abs=0.04)
    with pytest.raises(DataError, match="fraction from 0 to 1"):
        suite.Reader(tmp_path, efficiency=50)
