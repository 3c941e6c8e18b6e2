import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from suite.runner.processes import is_alive
from tests.cli.command import SUITE, suite_command

MISBEHAVING = Path(__file__).parents[1] / "runner" / "misbehaving.py"


def write_study(folder, how):
    shutil.copy(MISBEHAVING, folder / "mine.py")
    (folder / "study.toml").write_text(
        f"""
        methods = [
            "fisher",
            {{ name = "own", method = "mine:Misbehaving", how = "{how}", marker = "hanging" }},
            "ld",
        ]
        [datasets.gaussians]
        events = 1000
        """
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("blow", ["Ctrl-C", "kill -9"])
def test_a_stopped_run_leaves_no_process_and_resumes(tmp_path, blow):
    write_study(tmp_path, "hang once")
    run = psutil.Popen(
        [*SUITE, "run", "study.toml"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until((tmp_path / "hanging").exists)
    family = run.children(recursive=True)
    assert len(family) >= 3  # the server, the cell, and the process that the cell started
    os.killpg(run.pid, signal.SIGINT) if blow == "Ctrl-C" else run.kill()
    said = run.communicate(timeout=60)[1].decode()
    wait_until(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in said
    if blow == "Ctrl-C":
        assert (run.returncode, "the same command resumes" in said) == (130, True)

    resumed = suite_command("run", "study.toml", cwd=tmp_path)
    assert resumed.returncode == 0
    assert "2 to run, 1 already done" in resumed.stderr
    results = pd.read_csv(tmp_path / "runs" / "study" / "results.csv")
    assert results["status"].tolist() == ["ok"] * 3
    assert not list(tmp_path.glob("runs/study/cells/.*"))


def test_an_error_sets_the_exit_status_and_mending_the_class_reruns_it_alone(tmp_path):
    write_study(tmp_path, "raise")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    arguments = ["run", tmp_path / "study.toml", "--out", "out", "--threads", 1]
    failed = suite_command(*arguments, cwd=elsewhere)
    assert failed.returncode == 1
    assert "RuntimeError: on purpose" in failed.stdout

    module = tmp_path / "mine.py"
    module.write_text(module.read_text().replace('raise RuntimeError("on purpose")', "pass"))
    assert suite_command(*arguments, cwd=elsewhere).returncode == 0
    module.write_text(module.read_text().replace("X[:, -1]", "X[:, 0]"))
    assert "1 to run" in suite_command(*arguments, cwd=elsewhere).stderr

    results = pd.read_csv(elsewhere / "out" / "results.csv").set_index("method")
    assert results["threads"].tolist() == [1, 1, 1]
    assert (elsewhere / "out" / results.loc["fisher", "model"]).exists()
    (elsewhere / "out" / "index.html").unlink()
    assert suite_command("report", "out", cwd=elsewhere).returncode == 0
    assert "fisher" in (elsewhere / "out" / "index.html").read_text(encoding="utf-8")


def test_a_dry_run_lists_the_cells_and_writes_nothing(tmp_path):
    done = suite_command("run", "matrix", "--dry-run", cwd=tmp_path)
    assert done.returncode == 0
    assert ["unequal", "lightgbm"] in [line.split()[:2] for line in done.stdout.splitlines()]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "matrx"], "Did you mean 'matrix'?"),
        (["report", "nowhere"], "not a run's folder"),
        (["list", "fishr"], "Did you mean 'fisher'?"),
        (["generate", "rings", "-o", "a.xlsx"], ".root, .csv, .parquet"),
        (["generate", "rings", "--set", "blurr=1", "-o", "a.csv"], "Did you mean 'blur'?"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, arguments, message):
    done = suite_command(*arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not list(tmp_path.iterdir())


def test_the_catalogue_shows_each_methods_options():
    listed = suite_command("list").stdout
    assert all(word in listed for word in ("matrix", "checkerboard", "n_estimators=400"))
    assert "hand-cuts" in listed
    assert "A ROOT selection" in suite_command("list", "hand-cuts").stdout
    assert "The L2 penalty" in suite_command("list", "gbdt").stdout


def test_help_imports_nothing_heavy():
    code = "import sys, suite.cli; print(sorted({'numpy', 'pydantic', 'rich'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(
        "import suite\nprint('started')\n"
        "print(suite.run({'datasets': 'xor', 'methods': 'fisher'}).status[0])"
    )
    said = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert said.split() == ["started", "ok"]
