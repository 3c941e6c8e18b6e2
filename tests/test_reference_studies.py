"""Whole studies on other people's files, written as an analyst would write them."""

import suite


def test_fisher_on_tmvas_example_with_its_background_weight(reference_data, tmp_path):
    file = reference_data / "ntuples" / "tmva_class_example.root"
    (tmp_path / "study.toml").write_text(
        f"""
        methods = ["fisher"]
        [datasets.example]
        signal = ['{file}:TreeS']
        background = ['{file}:TreeB']
        background_weight = "weight"
        """
    )
    results = suite.run(tmp_path / "study.toml", tmp_path / "run", quiet=True)
    assert abs(results["auc"][0] - 0.92) < 0.01


def test_the_boosters_on_magic(reference_data, tmp_path):
    table = {"files": [str(reference_data / "tables" / "magic04.data")], "signal_value": "g"}
    study = {
        "datasets": {"magic": table | {"label": "label"}},
        "methods": ["gbdt", "xgboost", "lightgbm"],
    }
    results = suite.run(study, tmp_path, threads=1, quiet=True)
    assert (results["auc"] > 0.92).all(), results["auc"]
