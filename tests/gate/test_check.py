import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import suite
from suite.cli import app
from suite.errors import SuiteError
from tests.reports.stores import HandMadeRun, blurred

COSTS = {"bdt": (1.0, 100.0), "fisher": (0.002, 1.0), "lightgbm": (2.0, 50.0)}


def results(repeats=1, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "dataset": "rings",
            "method": method,
            "device": "cpu",
            "status": "ok",
            "repeat": repeat,
            "threads": 2,
            "auc": 0.9,
            "auc_error": 0.004,
            "events": f"split{repeat}",
            "fit_s": seconds * rng.lognormal(0, noise) + rng.exponential(noise / 50),
            "score_s": seconds / 10 * rng.lognormal(0, noise),
            "peak_mb": megabytes + rng.normal(0, noise),
            "machine": "one",
            "disturbed": False,
            "reason": "",
        }
        for repeat in range(repeats)
        for method, (seconds, megabytes) in COSTS.items()
    )


def with_bdt(table, **changes):
    table = table.copy()
    for column, value in changes.items():
        table.loc[table["method"] == "bdt", column] = value
    return table


@pytest.fixture
def check(tmp_path):
    def run(now, was, *options):
        for name, table in (("now", now), ("was", was)):
            if table is not None:
                (tmp_path / name).mkdir(exist_ok=True)
                table.to_csv(tmp_path / name / "results.csv", index=False)
        arguments = ["check", str(tmp_path / "now"), "--against", str(tmp_path / "was"), *options]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return done.exit_code, done.output

    return run


@pytest.mark.parametrize("repeats", [1, 3])
def test_noise_alone_raises_no_alarm(check, repeats):
    runs = [results(repeats, noise=0.08, seed=seed) for seed in range(21)]
    assert [check(run, runs[0])[0] for run in runs[1:]] == [0] * 20


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ({"auc": 0.88}, 3, "Physics got worse"),
        ({"auc": np.nan}, 3, "undefined"),
        ({"fit_s": 2.0}, 4, "Time got worse"),
        ({"peak_mb": 200.0}, 4, "Memory got worse"),
        ({"method": "renamed"}, 5, "ok -> missing"),
        ({"status": "error", "reason": "Its process died (SIGKILL)."}, 5, "SIGKILL"),
        ({"status": "timeout"}, 5, "ok -> timeout"),
    ],
)
def test_each_fault_fails_with_its_own_message(check, tmp_path, repeats, fault, status, message):
    code, said = check(with_bdt(results(repeats), **fault), results(repeats))
    assert (code, message in said) == (status, True), said
    assert said.splitlines()[-1].count(".") == 2  # "Failed." and one cause
    for name in ("check.md", "check.html"):
        assert "rings / bdt" in (tmp_path / "now" / name).read_text(encoding="utf-8")


def test_other_events_are_allowed_their_statistical_error(check):
    assert check(with_bdt(results(), auc=0.885), results())[0] == 3
    assert check(with_bdt(results(), auc=0.885, events="new"), results())[0] == 0
    assert check(with_bdt(results(), auc=0.875, events="new"), results())[0] == 3


def test_a_higher_rmse_is_worse(check):
    regression = results().assign(auc=np.nan, rmse=10.0, rmse_error=0.2)
    assert [check(with_bdt(regression, rmse=value), regression)[0] for value in (9, 11)] == [0, 3]


@pytest.mark.parametrize(
    ("now", "doubt"),
    [
        (with_bdt(results(), fit_s=1.5), "It takes 3 repeats"),
        (with_bdt(results(3), fit_s=3.0, disturbed=True), "disturbed"),
        (with_bdt(results(3), fit_s=[0.9, 2.0, 2.0]), "overlap"),
    ],
)
def test_a_doubtful_slowdown_is_inconclusive(check, now, doubt):
    code, said = check(now, results(3))
    assert (code, "Inconclusive" in said, doubt in said) == (0, True, True)


def test_another_machine_is_gated_on_time_only_through_a_reference(check):
    slower = results(3).assign(machine="two")
    slower[["fit_s", "score_s"]] *= 3
    code, said = check(slower, results(3))
    assert (code, "different machines" in said) == (0, True)
    assert check(slower, results(3), "--reference", "lightgbm")[0] == 0
    assert check(with_bdt(slower, fit_s=6.0), results(3), "--reference", "lightgbm")[0] == 4
    assert check(with_bdt(slower, auc=0.88, threads=16), results(3))[0] == 3


def test_physics_only_ignores_time(check):
    assert check(with_bdt(results(), fit_s=9.0), results(), "--physics-only")[0] == 0


@pytest.mark.parametrize(
    ("was", "options", "message"),
    [
        (None, [], "there is no baseline"),
        (results(), ["--only", "mlp*"], "no cell matches"),
        (results().assign(dataset="other"), [], "no finished cell in common"),
        (results().assign(status="skipped"), [], "no finished cell in common"),
    ],
)
def test_comparing_nothing_is_a_failure(check, was, options, message):
    code, said = check(results(), was, *options)
    assert (code, "Nothing was compared" in said, message in said) == (6, True, True)


def test_names_stay_text(check, tmp_path):
    was = results().assign(dataset="<b>x</b>|*")
    check(with_bdt(was, auc=0.5), was)
    assert "<b>x" not in (tmp_path / "now" / "check.html").read_text(encoding="utf-8")
    assert r"\<b\>x\</b\>\|\*" in (tmp_path / "now" / "check.md").read_text(encoding="utf-8")


def test_a_table_that_is_not_ours_gets_a_message(check):
    with pytest.raises(SuiteError, match="without status"):
        check(results(), results().drop(columns="status"))


def test_real_runs_pass_until_a_method_is_weakened(check, tmp_path):
    def run(folder, **options):
        study = {"datasets": {"rings": {"events": 4000}}, "methods": {"gbdt": options}}
        suite.run(study, tmp_path / folder, threads=1, quiet=True)

    run("was")
    run("now")
    code, said = check(None, None)
    assert (code in (0, 4), "Physics" in said) == (True, False)
    run("now", n_estimators=10)
    code, said = check(None, None)
    assert (code, "on the same test events" in said) == (3, True)


def test_a_table_left_by_an_earlier_run_is_not_judged(check, tmp_path):
    (run := HandMadeRun(tmp_path / "now")).add("exact", blurred(0))
    table = results().assign(key="of other code")
    for now in (None, table):  # killed in its first run, then in a later one
        status, said = check(now, table)
        assert (status, "did not finish" in said) == (6, True)
    assert check(table.assign(key=run.store.run().cells[0].key), table)[0] == 0
