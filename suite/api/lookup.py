"""Finding a model in a run's folder by its method's name."""

from pathlib import Path

from suite.cell import FIXED
from suite.errors import StoreError, suggest
from suite.store import Store


def is_run(path: Path) -> bool:
    return (path / "run.json").is_file()


def find_model(path: Path, method: str | None, dataset: str | None) -> Path:
    """`path` itself, unless it is a run's folder."""
    if not is_run(path):
        if method or dataset:
            raise StoreError(
                f"{path} is not a run's folder, so there is no method to choose in it."
            )
        return path
    store = Store(path)
    cells = store.run().cells
    for what, wanted in (("dataset", dataset), ("method", method)):
        names = list(dict.fromkeys(getattr(cell, what) for cell in cells))
        if wanted is None and len(names) != 1:
            raise StoreError(f"Say which {what} of {path} to use, of: {', '.join(names)}.")
        if wanted is not None and wanted not in names:
            raise StoreError(f"{path} has no {what} {wanted!r}. {suggest(wanted, names)}")
        cells = [cell for cell in cells if wanted in (None, getattr(cell, what))]
    saved = [cell for cell in cells if store.model_path(cell)]
    if not saved and cells[0].kind == FIXED:
        given = cells[0].options.get("weights") or "its selection in ROOT"
        raise StoreError(f"{path} did not train {cells[0].method}, and has no copy. Use {given}.")
    if not saved:
        result = store.result(cells[0])
        why = "it has not been run" if result is None else result.reason or " ".join(result.notes)
        raise StoreError(f"{path} holds no saved model of {cells[0].method}: {why}")
    # Of several sizes and repeats: the first repeat of the one that saw the most events.
    return Path(str(store.model_path(max(saved, key=lambda cell: cell.size or 0))))
