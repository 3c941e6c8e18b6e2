"""What a Dask worker does with a cell: exactly what a local run does, in a folder of its own."""

import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.atomic import remove, replacing
from suite.cell import Cell
from suite.plan.code import code_version, library_versions
from suite.plan.resolve import allow_imports_from
from suite.result import Result
from suite.runner.isolation import Isolator, run_cell
from suite.store import Store

Files = dict[str, bytes]  # by path within a folder


@dataclass(frozen=True)
class Order:
    """A cell to run. The folders are the command's, which a worker may or may not see."""

    run_id: str
    cell: Cell
    run_folder: Path
    content_digest: str
    study_folder: Path
    kinds: list[str]  # of the whole run, to import ahead


# Cells that shared a worker's cores would spoil each other's timings.
_ONE_CELL_AT_A_TIME = threading.Lock()
_isolators: dict[str, Isolator] = {}
_ended_runs: set[str] = set()


def work(order: Order, events: Files | None) -> Files | Result | None:
    """The files of the cell's folder; `None` asks for the events, which this worker cannot see."""
    cell = order.cell
    allow_imports_from(order.study_folder)
    if not cell.code.startswith(code_version(cell.kind)):
        return Result(
            "error",
            f"The worker has other code or libraries ({library_versions(cell.kind)}). "
            "Install the same versions on the workers as here.",
        )
    with _ONE_CELL_AT_A_TIME:
        if order.run_id in _ended_runs:
            return Result("error", "The run was stopped.")
        store = Store(order.run_folder)
        if store.content_digest(cell.data) != order.content_digest:
            store = Store(_own_folder(order.run_id))
        if store.content_digest(cell.data) is None:
            if events is None:
                return None
            with replacing(store.dataset_folder(cell.data)) as folder:
                write_files(folder, events)
        isolator = _isolators.setdefault(order.run_id, Isolator(order.kinds))
        with tempfile.TemporaryDirectory(dir=_own_folder("")) as scratch:
            run_cell(isolator, cell, store.folder, order.study_folder, Path(scratch, "cell"))
            return read_files(Path(scratch, "cell"))


def end_run(run_id: str, dask_worker: Any) -> None:
    _ended_runs.add(run_id)
    if isolator := _isolators.pop(run_id, None):
        isolator.stop()
    remove(Path(dask_worker.local_directory, run_id))


def _own_folder(name: str) -> Path:
    """Dask clears a worker's folder away, even after the worker was killed."""
    from distributed import get_worker

    return Path(get_worker().local_directory, name)


def read_files(folder: Path) -> Files:
    files = filter(Path.is_file, folder.rglob("*"))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
