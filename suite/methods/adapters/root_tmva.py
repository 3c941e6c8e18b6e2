"""ROOT's own TMVA as a peer, run by ROOT's Python in another process and timed by TMVA's clocks."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from suite.errors import StudyError, UnavailableError
from suite.methods.adapters.root_tmva_job import (
    ANSWER,
    EVENTS,
    JOB,
    SCORES,
    TREES,
    UNSEEN_TREE,
    WEIGHTS,
    main,
)
from suite.methods.base import Method
from suite.methods.options import option
from suite.methods.tmva.syntax import split_type
from suite.threads import thread_count

PYTHON_VARIABLE = "MVA_SUITE_ROOT_PYTHON"
# TMVA's Cuts keep a box for each per cent of signal, and answer with the one after that asked for.
BOX_EFFICIENCIES = (np.arange(99) + 0.5) / 100


class RootTMVA(Method):
    """Trains and scores with ROOT's TMVA, in single precision as TMVA does.

    `own_measurements` holds TMVA's own timings, which leave out starting ROOT and passing events.

    TMVA's Cuts are a hundred independent boxes and have no score. Here an event scores one minus
    the signal efficiency of the tightest box that holds it, or 0 outside them all. Where the boxes
    are nested, a threshold on this score selects exactly one of them; elsewhere, their union. The
    scoring time is that of one box. `passes` gives the decisions of the boxes themselves.
    """

    booking: str = option("Fisher", 'TMVA\'s type and options, such as "BDT:NTrees=850".')

    measures_itself = True
    late_imports = ("uproot",)

    @property
    def accepts_negative_weights(self) -> bool:
        return True  # the booking decides what TMVA does with them

    @property
    def neutral_score(self) -> float:
        around_zero = {"BDT", "Fisher", "HMatrix", "LD"}
        return 0.0 if split_type(self.booking)[0] in around_zero else 0.5

    def conflicts(self) -> list[tuple[str, str]]:
        try:
            split_type(self.booking)
        except StudyError as error:
            return [("booking", str(error))]
        return []

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> None:
        classes = zip(TREES.values(), (y == 1, y == 0), strict=True)
        trees = {tree: (X[rows], weight[rows]) for tree, rows in classes}
        with self._job(trees | {UNSEEN_TREE: (X[:1], np.ones(1))}, train=True) as (folder, answer):
            self.weight_file_ = (folder / WEIGHTS).read_bytes()
        self.notes_ = [f"Run by ROOT {answer.pop('version')} and timed by TMVA's own clocks."]
        if self._is_cuts:
            self.notes_.append("The score ranks an event by the tightest of TMVA's boxes it is in.")
        self.own_measurements: dict[str, float] = answer

    def raw_score(self, X: np.ndarray) -> np.ndarray:
        if not self._is_cuts:
            return self._responses(X)[0].astype(np.float64)
        inside = self.passes(X, BOX_EFFICIENCIES.tolist())
        return np.where(inside.any(axis=0), 1 - BOX_EFFICIENCIES[inside.argmax(axis=0)], 0.0)

    def passes(self, X: np.ndarray, efficiencies: Sequence[float]) -> np.ndarray:
        """For Cuts: a row for each signal efficiency, saying which events are in TMVA's box."""
        return self._responses(X, efficiencies) > 0

    @property
    def _is_cuts(self) -> bool:
        return split_type(self.booking)[0] == "Cuts"

    def _responses(self, X: np.ndarray, efficiencies: Sequence[float] = ()) -> np.ndarray:
        trees = dict.fromkeys(TREES.values(), (X[:2], np.ones(len(X[:2]))))
        trees[UNSEEN_TREE] = X, np.ones(len(X))
        with self._job(trees, train=False, efficiencies=list(efficiencies)) as (folder, answer):
            of_the_fit = getattr(self, "own_measurements", {})  # a loaded model has none
            self.own_measurements = of_the_fit | {"score_s": answer["score_s"]}
            return np.fromfile(folder / SCORES, np.float32).reshape(-1, len(X))

    @contextmanager
    def _job(
        self, trees: dict[str, tuple[np.ndarray, np.ndarray]], **job: Any
    ) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Run the job on these (events, weights), and give its folder and its answer."""
        python = root_python()
        job["type"], job["options"] = split_type(self.booking)
        job |= {"variables": self.n_features_in_, "threads": thread_count(self.n_jobs)}
        with tempfile.TemporaryDirectory(prefix="suite-tmva-") as name:
            folder = Path(name)
            _write_trees(folder / EVENTS, trees)
            (folder / JOB).write_text(json.dumps(job))
            if not job["train"]:
                (folder / WEIGHTS).write_bytes(self.weight_file_)
            # A copy, as Python would take this folder's xgboost.py for the library.
            script = shutil.copy(inspect.getfile(main), folder)
            done = subprocess.run(
                [python, script], cwd=folder, capture_output=True, text=True, errors="replace"
            )
            if not (folder / ANSWER).exists():
                raise StudyError(f"ROOT could not run {self.booking!r}: {_complaint(done)}")
            yield folder, json.loads((folder / ANSWER).read_text())


def _write_trees(path: Path, trees: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    import uproot

    with uproot.recreate(path, compression=None) as file:
        for name, (X, weight) in trees.items():
            branches = {f"x{i}": values.astype(np.float32) for i, values in enumerate(X.T)}
            branches["weight"] = weight
            file.mktree(name, {key: values.dtype for key, values in branches.items()})
            file[name].extend(branches)


def _complaint(done: "subprocess.CompletedProcess[str]") -> str:
    """TMVA's own words for what stopped it, or else the end of what Python said."""
    fatal = re.findall(r"<FATAL>[^:]*: *(.*)", done.stdout)
    return " ".join(fatal or done.stderr.splitlines()[-3:]) or f"exit status {done.returncode}"


def root_python() -> str:
    """The interpreter that can import ROOT, or an `UnavailableError`."""
    if chosen := os.environ.get(PYTHON_VARIABLE):
        if python := _python_with_root(chosen):
            return python
        raise UnavailableError(
            f"{PYTHON_VARIABLE} is {chosen}, which is not a Python that can import ROOT. "
            "Set it to the `python` of a ROOT installation."
        )
    programs = filter(None, map(shutil.which, ["root-config", "root"]))
    beside_root = [str(Path(program).resolve().with_name("python3")) for program in programs]
    for candidate in [*beside_root, sys.executable, *(["python3"] if beside_root else [])]:
        if python := _python_with_root(candidate):
            return python
    raise UnavailableError(
        "ROOT is not installed. Install it with `micromamba create -p DIR -c conda-forge root_base "
        f"python`, and set {PYTHON_VARIABLE} to DIR/bin/python."
    )


def _python_with_root(program: str) -> str | None:
    """The program's absolute path, since jobs run in another folder, if it has ROOT."""
    found = shutil.which(Path(program).expanduser())
    return str(Path(found).absolute()) if found and _has_root(found) else None


@cache
def _has_root(python: str) -> bool:
    probe = "import importlib.util as u; print(u.find_spec('ROOT').origin is not None)"
    return subprocess.run([python, "-c", probe], capture_output=True).stdout.strip() == b"True"
