"""The project's checks. `nox` runs the default ones; `nox -l` lists them all.

Sessions run in the environment that nox is installed in, which `pip install -e ".[dev]"` makes.
"""

import os
import shutil
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import nox
import platformdirs

nox.options.default_venv_backend = "none"

NEWEST_PYTHON = "3.15"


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


@nox.session
def regression(session: nox.Session) -> None:
    """Gate the physics on the committed baseline.

    `-- REF` also gates time and memory, against a git ref; `-- --update` renews the baseline.
    """
    study, folder = Path("regression/study.toml").absolute(), Path("runs/regression").absolute()
    if session.posargs and session.posargs != ["--update"]:
        compare_with_ref(session, session.posargs[0], study, folder)
        return
    run_module(session, "suite", "run", str(study), "--out", str(folder), silent=True)
    if session.posargs:
        shutil.copy(folder / "results.csv", "regression/results.csv")
    run_module(session, "suite", "check", str(folder), "--against", "regression", "--physics-only")


def compare_with_ref(session: nox.Session, ref: str, study: Path, folder: Path) -> None:
    """The two take turns, a repeat at a time, so that a slow spell of the machine hits both."""
    with tempfile.TemporaryDirectory() as scratch:
        archive, checkout = Path(scratch, "ref.tar"), Path(scratch, "ref")
        session.run("git", "archive", "--output", str(archive), ref, external=True)
        shutil.unpack_archive(archive, checkout)
        runs = {checkout: Path(scratch, "run"), Path.cwd(): folder.with_name("regression-timed")}
        shutil.rmtree(runs[Path.cwd()], ignore_errors=True)
        for repeats in (1, 2, 3):
            for source, out in runs.items():
                arguments = ["--out", str(out), "--set", f"repeats={repeats}"]
                with session.chdir(source):  # `python -m` takes the package from where it starts
                    run_module(session, "suite", "run", str(study), *arguments, silent=True)
        before, after = map(str, runs.values())
        run_module(session, "suite", "check", after, "--against", before)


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


@nox.session(default=False)
@nox.parametrize(
    "way", ["wheel", "git", "oldest", "newest"], ids=["wheel", "git", "oldest", "newest"]
)
def install(session: nox.Session, way: str) -> None:
    """Install the committed project outside the checkout, and run the default study from it.

    "oldest" takes the lowest version that we declare of each dependency; "newest", NEWEST_PYTHON,
    which uv finds on the PATH or fetches.
    """
    checkout, python = Path.cwd(), NEWEST_PYTHON if way == "newest" else sys.executable
    with tempfile.TemporaryDirectory() as scratch, session.chdir(scratch):
        wanted = [f"git+{checkout.as_uri()}"]
        if way != "git":
            session.run("git", "clone", "-q", str(checkout), "source", external=True)
            run_module(session, "uv", "build", "-q", "--out-dir", "dist", "source")
            wanted = [*map(str, Path("dist").glob("*.whl"))]
        if way == "oldest":
            wanted += ["-r", "source/pyproject.toml", "--resolution", "lowest-direct"]
        run_module(session, "uv", "venv", "-q", "--python", python, "env")
        run_module(session, "uv", "pip", "install", "-q", "--python", "env", *wanted)
        command = Path("env", "Scripts" if os.name == "nt" else "bin", "suite").absolute()
        session.run(str(command), "run", "matrix", *session.posargs, external=True, silent=True)


@nox.session(default=False)
def lessons(session: nox.Session) -> None:
    """Run every solution notebook from the wheel, outside the checkout and without a network.

    `-- NAME...` runs only those lessons.
    """
    helpers = Path("tests/classroom").absolute()
    with tempfile.TemporaryDirectory() as scratch:
        run_module(session, "hatchling", "build", "-t", "wheel", "-d", scratch, silent=True)
        environment = Path(scratch, "environment")
        venv.create(environment, symlinks=os.name != "nt")
        places = {"base": str(environment), "platbase": str(environment)}
        python = str(Path(sysconfig.get_path("scripts", "venv", places), "python"))
        (wheel,) = Path(scratch).glob("*.whl")
        install = ["install", "--quiet", "--no-deps", "--no-index", str(wheel)]
        run_module(session, "pip", "--python", python, *install)
        # It borrows our libraries. Their own .pth files are not read, so the checkout stays hidden.
        borrowed = Path(sysconfig.get_path("purelib", "venv", places), "libraries.pth")
        borrowed.write_text("\n".join(sysconfig.get_path(p) for p in ("purelib", "platlib")))
        with session.chdir(scratch):
            # Its kernels are compiled anew, as a student's first are, and go when it does.
            offline = {"PYTHONPATH": str(helpers / "offline"), "NUMBA_CACHE_DIR": scratch}
            session.run(python, str(helpers / "whole_course.py"), *session.posargs, env=offline)
