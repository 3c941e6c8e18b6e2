import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from suite.datasets.assembly import assemble
from suite.datasets.files import open_files
from suite.datasets.inputs import Inputs
from suite.errors import DataError, StudyError
from suite.split import Role, SplitRule
from tests.datasets.making import gaussians, load, said, write_root


def flow(dataset, process):
    return [(s.step, s.rows, s.sum_of_weights) for s in dataset.cut_flow if s.process == process]


def yields(sample):
    return dict(zip(sample.process_names, np.bincount(sample.process, sample.weight), strict=True))


def test_signal_and_background_trees_with_a_weight_for_one(tmp_path):
    signal, background = gaussians(30, 1), gaussians(20, seed=1, weight=np.full(20, 0.5))
    write_root(tmp_path / "f.root", S=signal, B=background)
    sample = load(
        tmp_path,
        background=["f.root:B"],
        signal="f.root:S",
        variables=["a", "a + b"],
        background_weight="weight",
    ).sample
    assert sample.names == ("a", "a + b")
    assert sample.features.flags.c_contiguous
    assert_array_equal(sample.features[sample.target == 1, 1], signal["a"] + signal["b"])
    assert yields(sample) == {"signal": 30, "background": 10}


def test_each_process_has_its_own_weight_cut_and_scale():
    dataset = load(
        luminosity=10,
        cut="a < 100",
        processes={
            "signal": {"files": gaussians(50), "scale": 0.1},
            "top": {"class": "background", "files": gaussians(100), "yield": 50},
            "z": {
                "class": "background",
                "files": gaussians(1000, w=np.full(1000, 0.025)),
                "weight": "w",
            },
            "ww": {
                "class": "Background",
                "files": gaussians(10_000, w=np.tile([3.0, 3, 3, -1], 2500)),
                "weight": "w",
                "cut": "Entry$ < 5000",
                "cross_section": 5,
            },
        },
    )
    assert yields(dataset.sample) == pytest.approx({"signal": 5, "top": 50, "z": 25, "ww": 25})
    assert_array_equal(np.bincount(dataset.sample.process), [50, 100, 1000, 5000])
    assert_allclose(
        [step[1:] for step in flow(dataset, "ww")], [(10_000, 50), (10_000, 50), (5000, 25)]
    )


def test_the_cut_flow_has_a_step_for_each_condition_and_for_zero_weights():
    events = {"a": [2, 2, 1, 2], "z": [1, -1, 1, 1], "w": [1.0, 2, 4, 0]}
    dataset = load(signal=events, background=events, cut="a==2 && z>0", signal_weight="w")
    assert flow(dataset, "signal") == [
        ("all rows", 4, 7),
        ("a==2", 3, 3),
        ("z>0", 2, 1),
        ("weight != 0", 1, 1),
    ]
    assert flow(dataset, "background")[-1] == ("z>0", 2, 2)


def test_the_cut_flow_keeps_the_users_own_names():
    events = {"a": [1, 2, 3]}
    dataset = load(signal=events, background=events, variables="d := 2*a", cut="d > 2 && a < 3")
    assert flow(dataset, "signal")[1:] == [("d > 2", 2, 2), ("a < 3", 1, 1)]


def test_text_spectators_keep_their_texts_in_natural_order():
    events = {"a": [1, 2, 3], "period": ["B10", "B9", None]}
    sample = load(signal=events, background=events, spectators="period").sample
    assert (sample.categories, sample.spectator_categories) == ({}, {"period": ("B9", "B10")})
    assert_array_equal(sample.spectators["period"][:3], [1, 0, np.nan])


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("a > 99", "No events are selected.*passes a > 99"),
        ("a > 25", "class background has no events.*a > 25"),
    ],
)
def test_an_empty_selection_or_class_is_an_error(cut, message):
    with pytest.raises(DataError, match=message):
        load(signal=gaussians(shift=50), background=gaussians(), cut=cut)


@pytest.mark.parametrize(
    ("background", "signal"),
    [
        ("b", "s"),
        ("Background", "SIGNAL"),
        ("bkg", "sig "),
        (0, 1),
        (-1, 1),
        (-1.0, 1.0),
        (False, True),
        ("false", "TRUE"),
        ("-1", "+1"),
    ],
)
def test_obvious_labels_need_no_signal_value(background, signal):
    sample = load(files={"x": [1, 2, 3], "y": [background, signal, background]}, label="y").sample
    assert (sample.task, sample.target.tolist()) == ("binary", [0, 1, 0])


def test_other_labels_need_a_signal_value():
    events = {"x": [1, 2, 3], "y": [1, 2, 1], "w": [2.0, 3, 4]}
    with pytest.raises(DataError, match=r"values '1', '2'. Say which is signal"):
        load(files=events, label="y")
    with pytest.raises(DataError, match="never '3'"):
        load(files=events, label="y", signal_value=3)
    dataset = load(files=events, label="y", signal_value="2", background_weight="w")
    assert "Signal is where y is '2'; background is '1'" in said(dataset.findings, "note")
    sample = dataset.sample
    assert (sample.target.tolist(), sample.weight.tolist()) == ([0, 1, 0], [2, 1, 4])


def test_letters_that_only_look_obvious_are_not():
    assert load(files={"x": [1, 2, 3], "label": ["s", "b", "t"]}).sample.task == "multiclass"
    with pytest.raises(DataError, match="Say which is signal"):
        load(files={"x": [1, 2], "label": ["t", "b"]})


def test_the_task_follows_from_the_selected_labels():
    events = {"x": [1, 2, 3, 4, 5], "y": [10, 1, 0, np.nan, 2]}
    dataset = load(files=events, label="y")
    assert (dataset.sample.task, dataset.sample.class_names) == (
        "multiclass",
        ("0", "1", "2", "10"),
    )
    assert dataset.sample.target.tolist() == [3, 1, 0, 2]
    assert "y gives no label in 1 row" in said(dataset.findings, "warning")
    assert load(files=events, label="y", cut="y < 2").sample.task == "binary"
    assert load(files=events, label="y > 1").sample.target.tolist() == [1, 0, 0, 1]
    regression = load(files=events, target="y / 2").sample
    assert (regression.task, regression.target.tolist()) == ("regression", [5, 0.5, 0, 1])
    with pytest.raises(DataError, match="call it `target`"):
        load(files=gaussians(), label="a")


def test_weights_labels_and_ids_are_never_default_inputs():
    n = np.arange(400)
    names = [
        "EventId",
        "run",
        "KaggleWeight",
        "isSignal",
        "true_log_ratio",
        "Unnamed: 0",
        "mass",
        "k",
    ]
    events = gaussians(answer=n % 2, text=["x"] * 400, jet_id=n, **dict.fromkeys(names, n))
    dataset = load(files=events, label="answer", weight="k + 1", spectators=["m := mass / 1000"])
    assert dataset.sample.names == ("a", "b", "jet_id")
    assert_array_equal(dataset.sample.spectators["m"], n / 1000)
    assert all(name in said(dataset.findings, "note") for name in [*names, "answer", "text"])
    chosen = load(files=events, label="answer", variables=["a", "KaggleWeight"])
    assert "input KaggleWeight" in said(chosen.findings, "warning")
    assert "Every row has weight 1" in said(chosen.findings, "warning")


def test_all_problems_come_in_one_error(tmp_path):
    path = write_root(
        tmp_path / "f.root", S={"var1": [1.0], "jets": [[1.0]]}, B={"var1": [1.0], "jets": [[1.0]]}
    )
    with pytest.raises(DataError) as caught:
        load(
            signal=f"{path}:S",
            background=[f"{path}:B", f"{path}:C"],
            variables=["var2", "jets"],
            weight="wgt",
            cut="1<var1<2",
        )
    for part in (
        "5 problems",
        "no tree 'C'",
        "Did you mean 'var1'",
        "jets[0]",
        "'wgt'",
        "1 < var1 && var1 < 2",
    ):
        assert part in str(caught.value)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"signal": "s"}, "background: there is only signal"),
        ({"files": "f", "lable": "y"}, "Did you mean 'label'"),
        ({"files": "f", "label": "y", "target": "z"}, "not both"),
        ({"signal": "s", "background": "b", "label": "y"}, "Choose one way"),
        ({"signal": "s", "background": "b", "test_signal": "t"}, "Give them to all"),
        ({"signal": "s", "processes": {"top": {"files": "f"}}}, "processes.top.class"),
        ({"processes": {"top": {"files": "f", "cross_section": 1}}}, "luminosity"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(table, message):
    with pytest.raises(StudyError, match=message):
        load(**table)


def test_bad_values_become_missing_and_are_counted_by_file_and_variable(tmp_path):
    (tmp_path / "s.csv").write_text("ip,mjj\n0,-999\n-1,500\n1,inf\n")
    (tmp_path / "b.csv").write_text("ip,mjj\n,-999\n0,250\n")
    dataset = load(
        tmp_path,
        signal="s.csv",
        background="b.csv",
        variables=["log(ip)", "mjj/1000"],
        sentinels={"mjj": -999},
    )
    assert_array_equal(
        dataset.sample.features.T,
        [[np.nan, np.nan, 0, np.nan, np.nan], [np.nan, 0.5, np.nan, np.nan, 0.25]],
    )
    assert "in 2 rows of s.csv, 1 row of b.csv" in said(dataset.findings, "warning")
    assert dataset.inputs["column_sentinels"] == {"mjj": [-999]}
    assert "mjj is infinite in 1 row of s.csv" in said(
        load(tmp_path, signal="s.csv", background="b.csv").findings
    )
    with pytest.raises(DataError, match=r"weight is missing or infinite in 1 row of b.csv"):
        load(tmp_path, signal="s.csv", background="b.csv", weight="ip")


def test_features_are_float32_only_if_that_loses_nothing():
    narrow = {"x": np.float32([0.1, 0.2]), "n": [1, 2**24]}
    assert load(signal=narrow, background=narrow).sample.features.dtype == np.float32
    wide = load(signal=narrow, background=narrow | {"n": [1, 2**24 + 1]}).sample
    assert wide.features[:, 1].tolist() == [1, 2**24, 1, 2**24 + 1]


@pytest.mark.parametrize("keys", [{"event_id": "event"}, {}, {"event_id": "", "fold": "event"}])
def test_ids_past_the_precision_of_float32_give_even_folds(tmp_path, keys):
    ids = np.arange(16_777_217, 16_777_317)
    pd.DataFrame(gaussians(100, event=ids, label=ids // 2 % 2))[::-1].to_csv(
        tmp_path / "f.csv", index=False
    )
    sample = load(tmp_path, files="f.csv", **keys).sample
    tested = SplitRule(fold=0, folds=2).roles(sample) == Role.TEST
    assert_array_equal(tested, ids[::-1] % 2 == 0)
    with pytest.raises(DataError, match="exact whole number"):
        load(files=gaussians(100, event=np.float32(ids), label=ids % 2), event_id="event")


def test_candidates_of_one_event_stay_together_unasked():
    event = np.repeat(np.arange(80), 5)
    sample = load(files=gaussians(eventNumber=event, label=event % 2)).sample
    assert np.ptp(SplitRule().roles(sample).reshape(80, 5), axis=1).max() == 0


def test_default_ids_are_unique_and_survive_cuts_and_new_processes():
    processes = {
        "signal": {"files": [gaussians(), gaussians(seed=1)]},
        "background": {"files": gaussians(seed=2)},
    }
    before = load(processes=processes).sample
    extra = {"a": {"class": "background", "files": gaussians(seed=3)}}
    after = load(processes=extra | processes, cut="a > 0").sample
    assert len(np.unique(before.event_id)) == len(before)
    for key in ("event_id", "fold_id"):
        assert_array_equal(
            getattr(after, key)[after.process > 0], getattr(before, key)[before.features[:, 0] > 0]
        )


def test_default_folds_ignore_a_pattern_in_the_order_of_rows():
    sample = load(files=gaussians(1200, label=np.arange(1200) % 2)).sample
    for folds in (2, 3, 4, 5, 10):
        counts = np.bincount(sample.fold_id % folds * 2 + sample.target)
        assert_allclose(counts, 600 / folds, rtol=0.25)


def test_separate_files_give_the_roles():
    parts = {
        key: gaussians(n, label=np.arange(n) % 2)
        for key, n in [("files", 10), ("validation_files", 4), ("test_files", 6)]
    }
    assert load(**parts).sample.given_role.tolist() == [0] * 10 + [1] * 4 + [2] * 6


def test_the_control_sample_has_the_cut_and_categories_but_no_weights():
    simulated = {"x": [1, 2, 3], "kind": ["z", "y", "cut"], "w": [2.0, 2, 2], "true_m": [1, 2, 3]}
    dataset = load(
        signal=simulated,
        background=simulated,
        control={"x": [0, 1, 3], "kind": ["new", "z", "y"]},
        categories="kind",
        spectators="true_m",
        weight="w",
        cut="x < 3",
    )
    assert dataset.sample.categories == {"kind": ("y", "z")}
    assert_array_equal(dataset.sample.features[:2], [[1, 1], [2, 0]])
    assert_array_equal(dataset.control.features, [[0, np.nan], [1, 1]])
    assert dataset.control.weight.tolist() == [1, 1]


def test_stored_inputs_rebuild_the_features_and_folds_by_name():
    events = {
        "a-b": [1.0, -999, 3, 4],
        "jets": [[1.0], [], [2.0, 3.0], [4.0]],
        "month": [10, 9, 10, 2],
        "label": [0, 1, 0, 1],
    }
    variables = ["d := a-b * 2", "Alt$(jets[0], -999)", "month", "d + 1"]
    dataset = load(files=events, variables=variables, categories=["month"], sentinels=[-999])
    inputs = Inputs.from_json(json.loads(json.dumps(dataset.inputs)))
    assert_array_equal(dataset.sample.features[:2], [[2, 1, 2, 3], [np.nan, np.nan, 1, np.nan]])
    shuffled = pd.DataFrame(events)[["month", "label", "jets", "a-b"]].astype({"month": float})
    assert_array_equal(inputs.features(shuffled), dataset.sample.features)
    assert_array_equal(inputs.fold_ids(shuffled), dataset.sample.fold_id)
    ready = dict(zip(inputs.names, [7, 8, 11, 9], strict=True))
    assert_array_equal(inputs.features(ready), [[7, 8, np.nan, 9]])
    with pytest.raises(DataError, match="no column 'jets'"):
        inputs.features(shuffled.drop(columns="jets"))


def test_a_column_can_be_changed_between_reading_and_the_cuts(tmp_path):
    table = {"signal": {"x": [1.0, 2]}, "background": {"x": [3.0]}, "cut": "x > 1.5"}
    recipe = open_files(table, tmp_path).recipe()
    pieces = list(recipe.read())
    doubled = [
        p._replace(chunk=replace(p.chunk, columns={"x": 2 * p.chunk.columns["x"]})) for p in pieces
    ]
    changed, nominal = (assemble(recipe, each).sample for each in (doubled, pieces))
    assert (changed.features.ravel().tolist(), nominal.features.ravel().tolist()) == (
        [2, 4, 6],
        [2, 3],
    )
    assert_array_equal(changed.event_id[1:], nominal.event_id)


def test_arrays_have_numbered_columns():
    sample = load(signal=np.ones((3, 2)), background=np.zeros((2, 2))).sample
    assert (sample.names, sample.features[:, 1].tolist()) == (("x0", "x1"), [1, 1, 1, 0, 0])


def test_openml_comes_through_scikit_learn(monkeypatch):
    def fetch(data_id, as_frame):
        if data_id != 1120:
            raise OSError("no route")
        frame = pd.DataFrame({"x": [1.0, 2.0], "class:": pd.Categorical(["h", "g"])})
        return SimpleNamespace(frame=frame, target_names=["class:"])

    monkeypatch.setattr("sklearn.datasets.fetch_openml", fetch)
    sample = load(openml=1120, signal_value="g").sample
    assert (sample.names, sample.target.tolist()) == (("x",), [0, 1])
    with pytest.raises(DataError, match="Cannot fetch OpenML data set 7: no route"):
        load(openml=7)


def test_identity_follows_the_options_and_the_data(tmp_path):
    def identity(**table):
        return json.dumps(open_files(table, tmp_path).identity())

    (tmp_path / "f.csv").write_text("x,label\n1,0\n")
    seen = [identity(files="f.csv"), identity(files="f.csv", cut="x > 0")]
    assert identity(files=["f.csv"]) == seen[0]
    (tmp_path / "f.csv").write_text("x,label\n1,0\n2,1\n")
    seen += [
        identity(files="f.csv"),
        identity(files=gaussians()),
        identity(files=gaussians(seed=1)),
    ]
    assert identity(files=gaussians()) == seen[3]
    assert len(set(seen)) == 5


def test_opening_imports_no_reader(tmp_path):
    (tmp_path / "f.root").touch()
    code = (
        "import sys, pathlib; from suite.datasets.files import open_files;"
        "open_files({'files': 'f.root'}, pathlib.Path()).identity();"
        "print({'uproot', 'awkward', 'pandas', 'lark', 'pyarrow'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == "set()", done.stderr
