import pytest

from suite.catalogue import entries
from suite.errors import StudyError
from suite.plan import make_plan

SMALL = {"datasets": ["gaussians"], "methods": ["fisher"]}


def keys(study):
    return {(c.dataset, c.method): c.keyed(c.data).key for c in make_plan(study).cells}


@pytest.mark.parametrize("name", entries("reports"))
def test_every_shipped_study_is_valid(name):
    assert make_plan(name).cells


def test_a_study_crosses_every_axis_less_its_exclusions():
    plan = make_plan(
        {
            "datasets": ["gaussians", "rings"],
            "methods": ["fisher", {"name": "xgboost", "grid": {"max_depth": [2, 4], "l2": [0, 1]}}],
            "sizes": [100, 1000],
            "devices": ["cpu", "gpu"],
            "repeats": 3,
            "exclude": [{"method": "fisher", "device": "gpu"}, {"dataset": "r*", "size": 1000}],
        }
    )
    assert len(plan.cells) == 3 * (5 + 4) * 3
    assert len({cell.keyed(cell.data).key for cell in plan.cells}) == len(plan.cells)
    deep = next(c for c in plan.cells if c.method == "xgboost (max_depth=4, l2=0)")
    assert (deep.family, deep.options["max_depth"], deep.options["l2"]) == ("xgboost", 4, 0)


def test_all_methods_see_the_same_events_and_each_repeat_new_ones():
    cells = make_plan(SMALL | {"methods": ["fisher", "lightgbm"], "repeats": 2}).cells
    assert [cell.repeat for cell in cells] == [0, 0, 1, 1]
    assert cells[0].split == cells[1].split != cells[2].split == cells[3].split


def test_a_generator_grows_for_just_the_sizes_that_need_it():
    plan = make_plan(SMALL | {"sizes": [1000, 10_000, 50_000]})
    assert [plan.sources[cell.data].events for cell in plan.cells] == [20_000, 20_000, 100_000]


def test_a_changed_option_changes_only_its_own_keys():
    before = keys(SMALL | {"methods": ["fisher", "xgboost"]})
    after = keys(SMALL | {"methods": [{"name": "xgboost", "l2": 2}, "fisher"], "title": "New"})
    assert {cell for cell in before if before[cell] != after[cell]} == {("gaussians", "xgboost")}


def test_a_limit_on_leaves_lifts_the_presets_limit_on_depth():
    methods = {
        "leafy": {"method": "lightgbm", "max_leaves": 31},
        "both": {"method": "lightgbm", "max_leaves": 31, "max_depth": 8},
        "unlimited": {"method": "lightgbm", "max_depth": "none"},
    }
    cells = make_plan(SMALL | {"methods": methods}).cells
    assert [cell.options["max_depth"] for cell in cells] == [None, 8, None]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repeat": 2}, r"repeat: unknown key\. Did you mean 'repeats'"),
        ({"limits": {"time": 5}}, r"limits\.time: unknown key\. Did you mean 'time_s'"),
        ({"methods": ["xgbost"]}, r"methods\.xgbost: unknown method .* Did you mean 'xgboost'"),
        ({"methods": ["Fisher"]}, r"Did you mean 'fisher'"),
        (
            {"methods": [{"name": "xgboost", "maxdepth": 3}]},
            r"methods\.xgboost\.maxdepth: unknown option\. Did you mean 'max_depth'",
        ),
        ({"methods": [{"name": "xgboost", "max_depth": [2, 3]}]}, r"write grid = \{ max_depth"),
        ({"methods": [{"name": "xgboost", "learning_rate": 0}]}, r"learning_rate: .*greater than"),
        ({"methods": [{"name": "xgboost", "splits": "exakt"}]}, r"Did you mean 'exact'"),
        ({"methods": [{"name": "xgboost", "grid": {"l2": 1}}]}, r"grid: give a list"),
        ({"methods": ["fisher", "fisher"]}, r"appears twice"),
        ({"methods": []}, r"methods: name at least one"),
        ({"methods": ["nowhere:Thing"]}, r"cannot load nowhere:Thing"),
        ({"methods": ["os:system"]}, r"not a class with a `fit` method"),
        ({"methods": ["sklearn.svm:LinearSVM"]}, r"Did you mean 'LinearSV"),
        ({"methods": [{"name": "sklearn.svm:SVC", "gama": 1}]}, r"Did you mean 'gamma'"),
        ({"datasets": ["gausians"]}, r"datasets\.gausians: .* Did you mean 'gaussians'"),
        ({"datasets": {"mine": {"signl": ["a.root"]}}}, r"Did you mean 'signal'"),
        (
            {"datasets": {"rings": {"event": 5}}},
            r"datasets\.rings\.event: .* Did you mean 'events'",
        ),
        ({"devices": ["cuda"]}, r"devices\[0\]: unknown value 'cuda'\. The choices are cpu, gpu"),
        ({"sizes": [0]}, r"sizes\[0\]"),
        ({"split": {"train": 0.8, "test": 0.4}}, r"split: the shares add up to 1\.2"),
        ({"exclude": [{"method": "fishr"}]}, r"exclude\[0\]\.method: .* Did you mean 'fisher'"),
        ({"exclude": [{"method": "*"}]}, r"no cell is left"),
        ({"version": 2}, r"Upgrade"),
        ({"repeats": 10**9}, r"1,000,000,000 cells, and the limit is 20,000"),
        (
            {"methods": [{"name": "xgboost", "grid": {k: list(range(1000)) for k in "abc"}}]},
            r"the limit is 20,000",
        ),
    ],
)
def test_a_mistake_gets_its_place_and_its_remedy(change, message):
    with pytest.raises(StudyError, match=message):
        make_plan(SMALL | change)


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(StudyError, match="3 problems"):
        make_plan({"datasets": ["ring"], "methods": ["fishr", {"name": "xgboost", "l3": 1}]})


def test_the_working_folder_adds_to_the_catalogue_and_wins(tmp_path, monkeypatch):
    (tmp_path / "methods").mkdir()
    (tmp_path / "methods" / "fisher.toml").write_text('kind = "lightgbm"\nmax_depth = 1')
    monkeypatch.chdir(tmp_path)
    (cell,) = make_plan(SMALL).cells
    assert (cell.kind, cell.options["max_depth"]) == ("lightgbm", 1)


def test_a_study_saved_with_a_byte_order_mark_is_read_and_broken_toml_gets_its_line(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text('datasets = "xor"\r\nmethods = "fisher"\r\n', encoding="utf-8-sig")
    assert len(make_plan(study).cells) == 1
    study.write_text('datasets = ["xor"]\nmethods = [fisher]\n')
    with pytest.raises(StudyError, match="line 2"):
        make_plan(study)


def test_a_data_set_can_sweep_its_own_parameters_and_set_its_methods_options():
    sweep = {
        "dataset": "gaussians",
        "grid": {"dimensions": [2, 8], "options": {"n_estimators": [10]}},
        "options": {"max_depth": 5},
        "methods": ["fisher", "xgboost", "stumps"],
    }
    methods = ["fisher", "ld", "xgboost", {"name": "stumps", "method": "lightgbm", "max_depth": 1}]
    plan = make_plan({"datasets": {"wide": sweep}, "methods": methods})
    fisher, xgboost, stumps = plan.cells[3:]
    assert fisher.dataset == "wide (dimensions=8, n_estimators=10)"
    assert plan.sources[fisher.data].dimensions == 8
    assert [c.options.get("max_depth") for c in (fisher, xgboost, stumps)] == [None, 5, 1]
    assert xgboost.options["n_estimators"] == 10


def test_one_setting_scales_every_size():
    study = SMALL | {"datasets": {"rings": {"events": 10**6, "sizes": [500, 10**4, 10**5]}}}
    plan = make_plan(study, settings={"scale": 0.1, "datasets.rings.blur": 0.5})
    assert [cell.size for cell in plan.cells] == [500, 2000, 10_000]
    assert [(source.events, source.blur) for source in plan.sources.values()] == [(10**5, 0.5)]


def test_a_study_key_that_slipped_under_a_table_is_pointed_out():
    with pytest.raises(StudyError, match=r"datasets\.rings\.seed2.*\n.*limits: .* Move it above"):
        make_plan(SMALL | {"datasets": {"rings": {"seed2": 1, "limits": {"time_s": 1}}}})
