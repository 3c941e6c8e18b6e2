"""From `FILE[:TREE]`, with wildcards, to the files that it means. No file is opened."""

import glob
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.datasets.columns import as_column, by_name, kind_of
from suite.errors import DataError, suggest

_DRIVE = re.compile(r"[A-Za-z]:[\\/]")
_DATA_SUFFIXES = {".root", ".parquet", ".pq", ".csv", ".tsv", ".dat", ".data", ".txt"}


@dataclass(frozen=True)
class FileLocation:
    """One file, and perhaps a tree in it. `name` is its path as the user would write it."""

    path: Path
    tree: str | None
    name: str

    def identity(self) -> Any:
        """The time of the last change of status catches a rewrite that restores the other."""
        status = self.path.stat()
        return [self.name, self.tree, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


@dataclass(frozen=True, eq=False)
class MemoryLocation:
    """A DataFrame, a dict of arrays or a 2-D array."""

    table: Any
    name: str = "the table in memory"

    def identity(self) -> Any:
        digest = hashlib.sha256()
        for name, values in by_name(self.table).items():
            column = as_column(values)
            kind = kind_of(column)
            if kind == "number":
                content = [column.dtype.str.encode(), column.tobytes()]
            elif kind == "text":
                content = [repr(list(column.categories)).encode(), column.codes.tobytes()]
            else:
                content = [repr(column.to_list()).encode()] if kind == "list" else []
            digest.update(b"\0".join([name.encode(), *content]))
        return digest.hexdigest()


@dataclass(frozen=True)
class OpenMLLocation:
    """A data set on openml.org, by its number or its name."""

    key: int | str

    @property
    def name(self) -> str:
        return f"OpenML data set {self.key}"

    def identity(self) -> Any:
        return ["openml", self.key]


Location = FileLocation | MemoryLocation | OpenMLLocation


def split_tree(text: str) -> tuple[str, str | None]:
    """The two halves of `FILE[:TREE]`. The colon of a Windows drive does not count."""
    drive = 2 if _DRIVE.match(text) else 0
    path, colon, tree = text[drive:].rpartition(":")
    return (text[:drive] + path, tree or None) if colon else (text, None)


def locate(source: Any, folder: Path = Path()) -> list[Location]:
    """Each file or table that `source`, or a list of sources, stands for; none of them twice."""
    if isinstance(source, list | tuple):
        found, problems = [], []
        for each in source:
            try:
                found += locate(each, folder)
            except DataError as error:
                problems.append(str(error))
        if problems:
            raise DataError(" ".join(dict.fromkeys(problems)))
        distinct = {
            (each.path.resolve(), each.tree) if isinstance(each, FileLocation) else each: each
            for each in found
        }
        return list(distinct.values())
    if not isinstance(source, str | os.PathLike):
        by_name(source)
        return [MemoryLocation(source)]
    text = os.path.expanduser(source)  # noqa: PTH111 (a pattern with a tree is not a path)
    if "://" in text:
        raise DataError(f"{text} is not a local file. Copy it here, or mount its storage.")
    if names := _matches(text, folder):
        return [FileLocation(folder / name, None, name) for name in names]
    pattern, tree = split_tree(text)
    if names := _matches(pattern, folder):
        return [FileLocation(folder / name, tree, name) for name in names]
    raise DataError(_explain_absence(pattern, folder))


def _matches(pattern: str, folder: Path) -> list[str]:
    if os.path.isfile(folder / pattern):  # noqa: PTH113 (this one never raises)
        return [pattern]
    if pattern and os.path.isdir(folder / pattern):  # noqa: PTH112
        inside = _matches(f"{glob.escape(pattern.rstrip('/'))}/*", folder)
        return [name for name in inside if Path(name.removesuffix(".gz")).suffix in _DATA_SUFFIXES]
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (may be absolute)
    return sorted(name for name in names if (folder / name).is_file())


def _explain_absence(pattern: str, folder: Path) -> str:
    path = (folder / pattern).absolute()
    if os.path.isdir(path):  # noqa: PTH112
        return f"The folder {path} holds no ROOT, Parquet or text table. Name the files."
    beside = sorted(glob.glob("*", root_dir=path.parent))  # noqa: PTH207
    remedy = suggest(path.name, beside) if beside else "Check the folder."
    return f"No file matches {pattern!r} (looked in {path.parent}). {remedy}"
