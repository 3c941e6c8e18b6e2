"""Running cells on the workers of a Dask cluster. Dask only places them: see `cluster_worker`."""

import contextlib
import uuid
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from suite.atomic import replacing
from suite.cell import Cell
from suite.errors import SuiteError
from suite.result import Result
from suite.runner import cluster_worker
from suite.runner.cluster_worker import Files, Order, read_files, write_files
from suite.runner.failures import DiskFullError
from suite.runner.observer import Observer
from suite.store import Store

GPU_RESOURCE = "GPU"
_CONNECT_S = 15


def run_on_cluster(
    address: str, cells: list[Cell], store: Store, study_folder: Path, observer: Observer
) -> None:
    """Each cell is stored as it comes back. Dask places a lost worker's cell on another."""
    with _connect(address) as client:
        observer.waiting("the cluster's workers")
        client.wait_for_workers(1)
        dispatcher = _Dispatcher(client, store, study_folder, [*{cell.kind for cell in cells}])
        try:
            for cell in cells:
                dispatcher.submit(cell)
            while dispatcher.running:
                for cell, outcome in dispatcher.next_finished():
                    observer.finished(cell, _store(outcome, cell, store))
        finally:
            dispatcher.abandon()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SuiteError(
            'Running on a cluster needs Dask. In the checkout, run: pip install ".[dask]"'
        ) from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SuiteError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that "
            "`dask scheduler` prints, or leave out --scheduler to run here."
        ) from None


class _Dispatcher:
    def __init__(self, client: Any, store: Store, study_folder: Path, kinds: list[str]) -> None:
        self.running: dict[Future[Files | Result | None], Cell] = {}
        self._client, self._store, self._study_folder = client, store, study_folder
        self._run_id, self._kinds = uuid.uuid4().hex, kinds
        self._uploads: dict[str, Any] = {}

    def submit(self, cell: Cell) -> None:
        if cell.device == "gpu" and not self._has_gpu_worker():
            remedy = f"Start one with --resources {GPU_RESOURCE}=1."
            future: Future[Files | Result | None] = Future()
            future.set_result(Result("skipped", f"No worker declares a GPU. {remedy}"))
        else:
            resources = {GPU_RESOURCE: 1} if cell.device == "gpu" else None
            executor = self._client.get_executor(resources=resources, pure=False)
            content = str(self._store.content_digest(cell.data))
            folder = self._store.folder.absolute()
            order = Order(self._run_id, cell, folder, content, self._study_folder, self._kinds)
            future = executor.submit(cluster_worker.work, order, self._uploads.get(cell.data))
        self.running[future] = cell

    def _has_gpu_worker(self) -> bool:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return any(worker["resources"].get(GPU_RESOURCE) for worker in workers)

    def next_finished(self) -> list[tuple[Cell, Files | Result]]:
        finished = []
        for future in wait(self.running, timeout=1, return_when=FIRST_COMPLETED).done:
            cell = self.running.pop(future)
            if (outcome := self._outcome(future)) is not None:
                finished.append((cell, outcome))
            else:
                self._upload(cell.data)
                self.submit(cell)
        return finished

    def _outcome(self, future: Future[Files | Result | None]) -> Files | Result | None:
        try:
            return future.result()
        except DiskFullError as error:
            raise DiskFullError(f"On a worker of the cluster: {error}") from None
        except Exception as error:  # such as KilledWorker, once Dask has tried several
            if self._client.status != "running" or future.cancelled():
                raise SuiteError(
                    "The Dask scheduler went away. Finished cells are kept; the command resumes."
                ) from None
            return Result("error", f"The cluster failed to run it: {error!r}"[:500])

    def _upload(self, data: str) -> None:
        """As a task and not by `scatter`, so that the events outlive the worker that held them."""
        if data not in self._uploads:
            files = read_files(self._store.dataset_folder(data))
            self._uploads[data] = self._client.submit(dict, files, pure=False)

    def abandon(self) -> None:
        """Dask cannot interrupt a task, so each worker is asked to kill this run's processes."""
        for future in self.running:
            future.cancel()
        if self._client.status == "running":
            with contextlib.suppress(OSError):
                self._client.run(cluster_worker.end_run, self._run_id, on_error="ignore")


def _store(outcome: Files | Result, cell: Cell, store: Store) -> Result:
    with replacing(store.cell_folder(cell)) as scratch:
        scratch.mkdir()
        if isinstance(outcome, Result):
            store.write_result(scratch, outcome)
        else:
            write_files(scratch, outcome)
    result = store.result(cell)
    assert result is not None
    return result
