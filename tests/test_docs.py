"""The manual's examples run, its studies are valid, and its links lead somewhere."""

import re
import shlex
import tomllib
from pathlib import Path

import awkward as ak
import pytest
import uproot
from typer.testing import CliRunner

import suite
from suite.cli import app
from suite.plan import make_plan
from tests.toys import toy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(python|console|toml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
STUDY = 'methods = ["fisher"]\n[datasets.rings]\nevents = 2000\n'

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def supply_what_the_examples_name(text):
    """The files and variables that a reader is taken to have."""
    Path("study.toml").write_text(STUDY)
    if "events.root" in text:
        with uproot.recreate("events.root") as file:
            file["Events"] = {"nJet": [2, 0, 1], "Jet_pt": ak.Array([[50.0, 30.0], [], [80.0]])}
    sample = toy(events=1000, dimensions=2)
    return {"suite": suite, "X": sample.features, "y": sample.target, "w": sample.weight}


def check_study(text):
    study = tomllib.loads(text)
    if not {"methods", "datasets"} & set(study):
        study = {"methods": {"likelihood": study}} if "overrides" in study else study
    for name in re.findall(r'"([\w*/.-]+\.(?:root|parquet|csv|data|xml))', text):
        path = Path(name.replace("*", "1"))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert make_plan({"methods": ["fisher"], "datasets": ["rings"]} | study).cells


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    namespace = supply_what_the_examples_name(text) | {"__name__": "__main__"}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "toml":
            check_study(code)
        else:
            for line in filter(None, code.splitlines()):
                command, *arguments = shlex.split(line, comments=True)
                done = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert (command, done.exit_code) == ("suite", 0), f"{line}\n{done.output}"


@each_page
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^python3 .*nox$", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci" / "run").read_text().splitlines()
