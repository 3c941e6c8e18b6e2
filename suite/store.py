"""A run's folder: the only link between running and reporting.

run.json           the study, and the cells that it expands to
samples/KEY/       a data set: dataset.json, and one .npy file for each array
cells/KEY/         a finished cell: result.json, scores.npz and model/
  systematics/KEY/ its yields under one set of nuisances: result.json and yields.npz
models/DATA/NAME/  a method's model for use: all its folds, with their working points

Each is put in place by one rename, so a crash leaves it whole or absent.
"""

import hashlib
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from suite.atomic import remove, replacing
from suite.cell import Cell
from suite.errors import StoreError
from suite.fingerprint import digest
from suite.result import Measurements, Result, Scores
from suite.sample import CutStep, Dataset, Finding, Sample
from suite.split import SplitRule

FORMAT_VERSION = 1
REPORT_FILE, TABLE_FILE = "index.html", "results.csv"
_RUN_FILE, _LOCK_FILE = "run.json", ".lock"
_DAMAGE = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True)
class Run:
    """What was asked for.

    Attributes:
        name: The study's catalogue name, or its file's stem.
        study: The text of the study file.
        command: How to run it again.
        datasets, methods: A description for each data set and each family of methods, in the
            study's order.
        significance: For each data set, its `significance` table.
        searches: The data sets for which the study wrote that table.
    """

    name: str
    title: str = ""
    description: str = ""
    study: str = ""
    command: str = ""
    datasets: dict[str, str] = field(default_factory=dict)
    methods: dict[str, str] = field(default_factory=dict)
    significance: dict[str, dict[str, Any]] = field(default_factory=dict)
    searches: list[str] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class DistortedYields:
    """What a cell's frozen selection keeps of the test events, at each distortion point.

    Attributes:
        names, descriptions: Of the nuisances, in the order of θ.
        joint: The θ of the joint points, which fix all the `DistortionPoints`.
        yields: By class, point and sub-sample, scaled to the whole sample. Those of folds add up.
    """

    names: np.ndarray
    descriptions: np.ndarray
    joint: np.ndarray
    yields: np.ndarray


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Claim the folder for writing, and clear away what a killed run left half written."""
        import filelock

        lock_file = self.folder / _LOCK_FILE
        ours = [REPORT_FILE, TABLE_FILE, _RUN_FILE, "cells", "samples", "models"]
        clashes = [name for name in ours if (self.folder / name).exists()]
        if clashes and not (lock_file.exists() or self.holds_a_run()):
            raise StoreError(
                f"{self.folder} holds {clashes[0]} but is not a run's folder, and a run would "
                "overwrite it. Choose another folder with --out."
            )
        lock = filelock.FileLock(lock_file, timeout=1)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise StoreError(
                f"Another run is using {self.folder}. Wait for it, or choose another with --out."
            ) from None
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.folder}: {error.strerror}. Choose another with --out."
            ) from None
        try:
            for place in ("", "cells/", "samples/", "models/*/"):
                for leftover in self.folder.glob(f"{place}.*.partial.*"):
                    remove(leftover)
            if not (self.folder / _RUN_FILE).exists():
                self.write_run(Run(name=""))
            yield
        finally:
            lock.release()

    def holds_a_run(self) -> bool:
        try:
            return "cells" in _read_json(self.folder / _RUN_FILE)
        except _DAMAGE:
            return False

    def write_run(self, run: Run) -> None:
        with replacing(self.folder / _RUN_FILE) as scratch:
            _write_json(scratch, asdict(run))

    def run(self) -> Run:
        path = self.folder / _RUN_FILE
        if not path.is_file():
            raise StoreError(
                f"{self.folder} is not a run's folder: it has no {_RUN_FILE}. "
                "Give the folder that `suite run` wrote, such as runs/matrix."
            )
        with _reading(path):
            content = _read_json(path)
            cells = [Cell(**c | {"split": SplitRule(**c["split"])}) for c in content["cells"]]
            content["cells"] = cells
            return Run(**content)

    def cell_folder(self, cell: Cell) -> Path:
        return self.folder / "cells" / cell.key

    def model_path(self, cell: Cell) -> Path | None:
        """The model for users, with all its folds; `None` if there is none."""
        path = self.folder / "models" / cell.model
        return path if cell.model and path.is_dir() else None

    def trained_path(self, cell: Cell) -> Path | None:
        """What this very cell trained; `None` if it could not be saved."""
        path = self.cell_folder(cell) / "model"
        return path if path.is_dir() else None

    def result(self, cell: Cell) -> Result | None:
        """`None` for a cell that has not been run."""
        return _read_result(self.cell_folder(cell))

    def systematics_folder(self, cell: Cell) -> Path:
        """Inside the cell's, so that it goes when the model is trained again."""
        return self.cell_folder(cell) / "systematics" / cell.systematics

    def systematics_result(self, cell: Cell) -> Result | None:
        """`None` for a cell whose systematics have not been evaluated."""
        return _read_result(self.systematics_folder(cell)) if cell.systematics else None

    def distorted_yields(self, cell: Cell) -> DistortedYields:
        path = self.systematics_folder(cell) / "yields.npz"
        with _reading(path), np.load(path) as arrays:
            return DistortedYields(**arrays)

    @staticmethod
    def write_distorted_yields(folder: Path, found: DistortedYields) -> None:
        np.savez(folder / "yields.npz", **vars(found))

    def scores(self, cell: Cell) -> Scores:
        path = self.cell_folder(cell) / "scores.npz"
        with _reading(path), np.load(path) as arrays:
            return Scores(**arrays)

    @staticmethod
    def write_scores(folder: Path, scores: Scores) -> None:
        arrays = {name: array for name, array in vars(scores).items() if array is not None}
        np.savez(folder / "scores.npz", **arrays)

    @staticmethod
    def discard_outputs(folder: Path) -> None:
        """A cell that was stopped may leave half a model, which must not be taken for one."""
        for name in ("model", "scores.npz"):
            remove(folder / name)

    @staticmethod
    def write_result(folder: Path, result: Result) -> None:
        """The last thing written in a cell's folder: it lists all the rest."""
        _write_json(folder / "result.json", asdict(result) | {"files": _file_sizes(folder)})

    def dataset_folder(self, key: str) -> Path:
        return self.folder / "samples" / key

    def content_digest(self, key: str) -> str | None:
        """A digest of all that training sees of a stored data set; `None` if it is not whole."""
        folder = self.dataset_folder(key)
        try:
            content = _read_json(folder / "dataset.json")
            _check_sizes(folder, content["files"])
        except _DAMAGE:
            return None
        return content["content"]

    def write_dataset(self, key: str, dataset: Dataset) -> None:
        with replacing(self.dataset_folder(key)) as folder:
            folder.mkdir()
            content = {
                "sample": _write_sample(folder, "", dataset.sample),
                "control": dataset.control and _write_sample(folder, "control.", dataset.control),
                "cut_flow": [asdict(step) for step in dataset.cut_flow],
                "findings": [asdict(finding) for finding in dataset.findings],
                "inputs": dict(dataset.inputs),
                "exhibits": list(dataset.exhibits),
                "content": _training_digest(dataset),
                "files": _file_sizes(folder),
            }
            _write_json(folder / "dataset.json", content)

    def dataset(self, key: str) -> Dataset:
        """The stored data set. Its arrays are read-only maps of the files."""
        folder = self.dataset_folder(key)
        with _reading(folder):
            content = _read_json(folder / "dataset.json")
            control = content["control"]
            return Dataset(
                sample=_read_sample(folder, "", content["sample"]),
                control=control and _read_sample(folder, "control.", control),
                cut_flow=tuple(CutStep(**step) for step in content["cut_flow"]),
                findings=tuple(Finding(**finding) for finding in content["findings"]),
                inputs=content["inputs"],
                exhibits=tuple(content["exhibits"]),
            )

    def drop_other_datasets(self, keys: set[str]) -> None:
        """Stored samples are large, and only copies, so those no longer used are removed."""
        for description in self.folder.glob("samples/*/dataset.json"):
            if description.parent.name not in keys:
                remove(description.parent)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DamagedError(
            f"{path} is damaged ({error}). Run the study again: only what is damaged is redone."
        ) from None


class DamagedError(StoreError):
    """Something stored is no longer what was written."""


def _read_result(folder: Path) -> Result | None:
    if not folder.is_dir():
        return None
    with _reading(folder):
        content = _read_json(folder / "result.json")
        files = content.pop("files")
        _check_sizes(folder, files)
        _check_touched_archives(folder, files)
        measured = content["measurements"]
        content["measurements"] = measured and Measurements(**measured)
        return Result(**content)


def _write_json(path: Path, content: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1, default=str)
    path.write_text(text, encoding="utf-8")


def _read_json(path: Path) -> dict[str, Any]:
    content = dict(json.loads(path.read_text(encoding="utf-8")))
    version = content.pop("format_version")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format {version}, but this release reads up to {FORMAT_VERSION}. "
            "Upgrade mva-suite."
        )
    return content


def _file_sizes(folder: Path) -> dict[str, int]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def _check_sizes(folder: Path, sizes: dict[str, int]) -> None:
    for name, size in sizes.items():
        if (folder / name).stat().st_size != size:
            raise ValueError(f"{name} has changed size")


def _check_touched_archives(folder: Path, names: Iterable[str]) -> None:
    """Damage may keep the size. Checksums take time, so only what was written later is read."""
    finished = (folder / "result.json").stat().st_mtime_ns
    for path in (folder / name for name in names if name.endswith(".npz")):
        if path.stat().st_mtime_ns > finished:
            with zipfile.ZipFile(path) as archive:
                if archive.testzip():
                    raise ValueError(f"{path.name} fails its checksum")


def _labels(sample: Sample) -> dict[str, Any]:
    labels = ("names", "process_names", "task", "class_names")
    return {key: getattr(sample, key) for key in labels} | {"categories": dict(sample.categories)}


def _write_sample(folder: Path, prefix: str, sample: Sample) -> dict[str, Any]:
    spectators = {f"spectator{i}": array for i, array in enumerate(sample.spectators.values())}
    for name, array in (sample.arrays() | spectators).items():
        np.save(folder / f"{prefix}{name}.npy", array, allow_pickle=False)
    return _labels(sample) | {
        "arrays": [*sample.arrays()],
        "spectators": [*sample.spectators],
        "spectator_categories": dict(sample.spectator_categories),
    }


def _read_sample(folder: Path, prefix: str, content: dict[str, Any]) -> Sample:
    def mapped(name: str) -> Any:
        return np.asarray(np.load(folder / f"{prefix}{name}.npy", mmap_mode="r"))

    return Sample(
        **{name: mapped(name) for name in content["arrays"]},
        names=tuple(content["names"]),
        process_names=tuple(content["process_names"]),
        task=content["task"],
        class_names=tuple(content["class_names"]),
        categories={name: tuple(texts) for name, texts in content["categories"].items()},
        spectators={name: mapped(f"spectator{i}") for i, name in enumerate(content["spectators"])},
        spectator_categories={
            name: tuple(texts) for name, texts in content.get("spectator_categories", {}).items()
        },
    )


def _training_digest(dataset: Dataset) -> str:
    """Leaves out spectators and findings, so that a change in them alone retrains nothing."""
    arrays = dataset.sample.arrays()
    arrays.pop("true_log_ratio", None)
    if dataset.control is not None:
        arrays["control"] = dataset.control.features
    hashes = {
        name: hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
        for name, array in arrays.items()
    }
    return digest([hashes, _labels(dataset.sample), dict(dataset.inputs)])
