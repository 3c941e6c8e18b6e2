"""Writing so that a reader, or a crash, finds the old content or the new and never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from suite.errors import StoreError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path beside `path`; the file or folder written there takes its place on success."""
    with scratch_beside(path) as scratch:
        yield scratch
        if scratch.is_dir():
            remove(path)
        scratch.replace(path)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A path that is removed afterwards, and named so that a run clears it away after a crash."""
    scratch = path.with_name(f".{os.getpid()}.partial.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Free some space or choose a writable place, then run the command again."
        ) from error
    finally:
        remove(scratch)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()
