"""What a run does when the machine lets it down."""

import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import suite
from suite.runner.processes import descendants, is_alive
from tests.cli.command import SUITE, suite_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and signals")

STUDY = """
repeats = {repeats}
diagnostics = false
methods = ["fisher", "ld"]
[datasets.gaussians]
events = 2000
"""


def finished_cells(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("out/cells/[!.]*/result.json")}


def run_study(folder, **keywords):
    return suite_command("run", "study.toml", "--out", "out", cwd=folder, **keywords)


@pytest.mark.parametrize("what", ["events", "cell", "report"])
def test_a_full_disk_gets_a_message_and_loses_nothing(tmp_path, what):
    """A limit on the size of files makes a write fail half way, just as a full disk does."""
    import resource

    (tmp_path / "study.toml").write_text(STUDY.format(repeats=1))
    if what != "events":
        run_study(tmp_path)
        (tmp_path / "study.toml").write_text(STUDY.format(repeats=2))
    before, page = finished_cells(tmp_path), tmp_path / "out" / "index.html"
    old_page = page.exists() and page.read_bytes()
    room = 40_000 if what == "report" else 10_000
    full = run_study(
        tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert (full.returncode, "Free some space" in full.stderr) == (2, True), full.stderr
    assert before.items() <= finished_cells(tmp_path).items()
    assert (page.exists() and page.read_bytes()) == old_page
    assert not list(tmp_path.glob("out/**/*.partial.*"))
    if what == "cell":
        assert (finished_cells(tmp_path), "[1/2]" in full.stderr) == (before, False)
        assert "2 to run, 2 already done" in run_study(tmp_path).stderr


def test_kill_9_at_random_moments_loses_no_finished_cell(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY.format(repeats=12))
    rng, kept = random.Random(0), {}
    for blow in range(4):
        command = [*SUITE, "run", "study.toml", "--out", "out"]
        with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
            # The first blow falls as the events are stored, the others among the cells.
            next(line for line in run.stderr if not blow or line.startswith("["))
            time.sleep(rng.uniform(0, 0.2))
            family = descendants(run)
            run.kill()
        deadline = time.monotonic() + 60
        while any(map(is_alive, family)):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert kept.items() <= finished_cells(tmp_path).items()
        kept = finished_cells(tmp_path)
    assert len(kept) >= 3
    assert f"{len(kept)} already done" in run_study(tmp_path).stderr
    assert pd.read_csv(tmp_path / "out" / "results.csv")["status"].tolist() == ["ok"] * 24


def test_a_read_only_install_and_home_folder_still_run(tmp_path):
    """Root may write anywhere, so each folder that a cache could use is blocked by a file."""
    checkout, install = Path(suite.__file__).parents[1], tmp_path / "install"
    for name in ("suite", "datasets", "methods"):
        shutil.copytree(
            checkout / name, install / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for folder in [path for path in install.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    before = sorted(install.rglob("*"))
    environment = {key: os.environ[key] for key in ("PATH",)}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(install)}
    (tmp_path / "study.toml").write_text(STUDY.format(repeats=1).replace('"ld"', '"knn"'))
    done = run_study(tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "out" / "results.csv")["status"].tolist() == ["ok", "ok"]
    assert sorted(install.rglob("*")) == before


def test_an_output_folder_that_cannot_be_made_gets_a_message(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY.format(repeats=1))
    (tmp_path / "out").write_text("mine")
    done = run_study(tmp_path)
    assert (done.returncode, "Choose another with --out" in done.stderr) == (2, True)
    assert (tmp_path / "out").read_text() == "mine"
