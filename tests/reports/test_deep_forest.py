"""A real forest that memorises its training events, and is still the best on the others."""

import suite
from suite.reports import load


def test_its_gap_and_learning_curve_are_shown_and_do_not_disqualify_it(tmp_path):
    forest = {"n_estimators": 60, "max_depth": 30, "min_node_fraction": 0.0}
    study = {
        "methods": {"brt": forest, "fisher": {}},
        "datasets": {"board": {"generator": "checkerboard", "events": 4000}},
    }
    suite.run(study, tmp_path, threads=1, quiet=True)
    best, linear = load(tmp_path)["board"].ranked
    assert (best.standing, best.overtrained, linear.overtrained) == ("best", True, False)
    assert best.rank_value.value + best.gap.value > 0.995
    assert best.ks("signal") < 1e-3
    curve = best.results[0].learning_curve
    assert curve["test"][0] < curve["test"][-1] < curve["train"][-1]
    assert "Learning curves" in (tmp_path / "index.html").read_text()
