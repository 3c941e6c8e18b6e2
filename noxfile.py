"""The project's checks. `nox` runs the default ones; `nox -l` lists them all.

Sessions run in the environment that nox is installed in, which `pip install -e ".[dev]"` makes.
"""

import os
import shutil
import sys
from pathlib import Path

import nox
import platformdirs

nox.options.default_venv_backend = "none"


def run_module(session: nox.Session, *arguments: str, **keywords) -> None:
    session.run(sys.executable, "-m", *arguments, **keywords)


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style of all code."""
    run_module(session, "ruff", "check")
    run_module(session, "ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """Check the source's type annotations."""
    run_module(session, "mypy")


@nox.session
def layers(session: nox.Session) -> None:
    """Check that imports point only downwards."""
    session.run(str(Path(sys.executable).with_name("lint-imports")), "--no-cache")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests."""
    # Side by side, OpenMP's waiting threads would spin on the cores that the others need.
    side_by_side = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
    arguments = ["-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    run_module(session, "pytest", *arguments, *session.posargs, env=side_by_side)


@nox.session(default=False)
def benchmarks(session: nox.Session) -> None:
    """Measure the speed and memory targets. Run it while nothing else does."""
    run_module(session, "pytest", "-s", *(session.posargs or ["tests/benchmarks"]))


@nox.session(default=False)
def root(session: nox.Session) -> None:
    """Install ROOT from conda-forge (2.5 GB), and test against its own TMVA."""
    python = os.environ.get("MVA_SUITE_ROOT_PYTHON") or install_root(session)
    environment = {"MVA_SUITE_ROOT_PYTHON": python}
    run_module(session, "pytest", "-q", "-m", "root", *session.posargs, env=environment)
    run_module(session, "suite", "run", "tmva", env=environment)


def install_root(session: nox.Session) -> str:
    prefix = platformdirs.user_cache_path("mva-suite") / "root"
    if not (prefix / "bin" / "root").exists():
        installer = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
        if installer is None:
            session.error("Install micromamba, or set MVA_SUITE_ROOT_PYTHON to ROOT's Python.")
        packages = ["root_base", "python=3.12", "numpy"]
        channel = ["--override-channels", "-c", "conda-forge"]
        session.run(installer, "create", "-y", "-p", str(prefix), *channel, *packages)
    return str(prefix / "bin" / "python")


@nox.session(default=False)
def pocl(session: nox.Session) -> None:
    """Run LightGBM's OpenCL learner on the CPU. Needs Debian's pocl-opencl-icd."""
    kernels = platformdirs.user_cache_path("mva-suite") / "pocl"  # they take a minute to compile
    environment = {
        "MVA_SUITE_TEST_OPENCL": "1",
        "POCL_CACHE_DIR": os.environ.get("POCL_CACHE_DIR", str(kernels)),
    }
    run_module(session, "pytest", "-q", "-m", "opencl", *session.posargs, env=environment)
