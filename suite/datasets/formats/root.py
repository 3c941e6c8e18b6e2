"""ROOT's TTree and RNTuple, through uproot.

uproot is asked for raw branches alone: it passes expressions to `eval`, and on an RNTuple it
ignores cuts and unknown names.
"""

import bisect
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import uproot

from suite.datasets.columns import Kind, as_column, kind_of_form
from suite.datasets.formats.base import EventTable, damaged
from suite.datasets.locations import FileLocation
from suite.errors import DataError, SuiteError, suggest
from suite.threads import map_ranges

_TREE_CLASSES = {"TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"}
_ROWS_FOR_THREADS = 50_000
_MOST_BRANCHES_HELD = 10_000


class _Reopening(threading.local):
    """A file that is open only during a read, so that a study may name thousands."""

    def __init__(self, path: Path):
        self.path, self.position = path, 0

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        self.position = position

    def read(self, size: int) -> bytes:
        with self.path.open("rb", buffering=0) as stream:
            stream.seek(self.position)
            return stream.read(size)


@contextmanager
def _reading(location: FileLocation) -> Iterator[None]:
    try:
        yield
    except (SuiteError, MemoryError):
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds on bad bytes
        raise damaged(location.name, error) from error


def _open(location: FileLocation) -> Any:
    directory = uproot.open(_Reopening(location.path), array_cache=None, use_threads=False)
    size, stated = location.path.stat().st_size, directory.file.fEND
    if size < stated:
        raise damaged(location.name, f"it has {size:,} of its {stated:,} bytes")
    return directory


def tree_names(location: FileLocation) -> list[str]:
    """The path of each TTree and RNTuple in the file."""
    with _reading(location):
        return _trees(_open(location))


def _trees(directory: Any) -> list[str]:
    classes = directory.classnames(cycle=False)
    return [name for name, held in classes.items() if held in _TREE_CLASSES]


def open_root(location: FileLocation) -> EventTable:
    with _reading(location):
        directory = _open(location)
        path = _choose_tree(location, _trees(directory))
        if ";" in path and path not in (cycles := directory.keys()):
            raise DataError(f"{location.name} has no cycle {path!r}. {suggest(path, cycles)}")
        tree = directory[path]  # without ";cycle", uproot takes the newest
        return (_Tree if isinstance(tree, uproot.TTree) else _NTuple)(location, path, tree)


def _choose_tree(location: FileLocation, trees: list[str]) -> str:
    if not trees:
        raise DataError(
            f"{location.name} holds no TTree or RNTuple. Check that it is the right file."
        )
    if location.tree is None:
        if len(trees) == 1:
            return trees[0]
        raise DataError(
            f"{location.name} holds several trees: {', '.join(trees)}. "
            f"Name one, as in {location.name}:{trees[0]}."
        )
    name, semicolon, cycle = location.tree.strip("/").partition(";")
    matches = [name] if name in trees else [tree for tree in trees if tree.endswith(f"/{name}")]
    if len(matches) != 1:
        raise DataError(f"{location.name} has no tree {name!r}. {suggest(name, matches or trees)}")
    return matches[0] + semicolon + cycle


class _RootTable(EventTable):
    """Parsing a tree can take longer than reading it, so trees are held, within a budget."""

    _branches_held: ClassVar[WeakKeyDictionary[EventTable, int]] = WeakKeyDictionary()

    def __init__(self, location: FileLocation, path: str, tree: Any):
        self._location, self._path = location, path
        self.name = f"{location.name}:{path}"
        self.stated_rows = int(tree.num_entries)
        self._tree = None
        if sum(self._branches_held.values()) < _MOST_BRANCHES_HELD:
            self._tree, self._branches_held[self] = tree, len(tree.keys())

    def _open_tree(self) -> Any:
        return _open(self._location)[self._path] if self._tree is None else self._tree


class _Tree(_RootTable):
    def __init__(self, location: FileLocation, path: str, tree: Any):
        super().__init__(location, path, tree)
        self.kinds = {name: column.kind for name, column in _columns(tree).items()}

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        with _reading(self._location):
            tree = self._open_tree()
            columns = _columns(tree)
            baskets = [columns[name].branch.entry_offsets for name in names]
            for start, stop in _ranges(baskets, tree.num_entries, rows):
                arrays = _read_branches([columns[name] for name in names], start, stop)
                yield dict(zip(names, arrays, strict=True)), stop - start


class _Column(NamedTuple):
    """A branch, and within it the route to one leaf or member."""

    branch: Any
    route: tuple[str, ...]
    kind: Kind

    def read(self, start: int, stop: int) -> Any:
        library = "ak" if self.kind == "list" or self.route else "np"
        try:
            array = self.branch.array(
                entry_start=start, entry_stop=stop, library=library, array_cache=None
            )
        except (KeyError, NotImplementedError) as error:
            raise DataError(
                f"uproot cannot decode the branch {self.branch.name!r} ({error!r:.100}). "
                "Leave it out, or save it as plain numbers."
            ) from error
        return as_column(array[self.route] if self.route else array)


def _read_branches(columns: list[_Column], start: int, stop: int) -> list[Any]:
    """Decompression releases the GIL, so long stretches of flat branches share the cores."""
    is_worth_it = stop - start >= _ROWS_FOR_THREADS and all(
        each.kind == "number" for each in columns
    )
    shares = map_ranges(
        lambda first, last: [column.read(start, stop) for column in columns[first:last]],
        len(columns),
        n_jobs=None if is_worth_it else 1,
        least=1,
    )
    return [array for share in shares for array in share]


def _columns(tree: Any) -> dict[str, _Column]:
    """Each column of a TTree, by ROOT's name for it."""
    found: dict[str, _Column] = {}
    for branch in tree.itervalues(recursive=True):
        if branch.branches or branch.name.endswith(("fBits", "fUniqueID")):  # TObject's own
            continue
        name = branch.name.partition("[")[0] if branch.parent is not tree else branch.name
        if name in found and branch.parent is not tree:
            name = f"{branch.parent.name.rstrip('.')}.{name}"
        try:
            members = _members(branch.interpretation.awkward_form(branch.file))
        except Exception:  # a class that uproot cannot read must not hide the other branches
            members = {(): "other"}
        for route, kind in members.items():
            found[".".join((name, *route))] = _Column(branch, route, kind)
    return found


def _members(form: Any) -> dict[tuple[str, ...], Kind]:
    """The route to each innermost field of an awkward form, with its kind."""
    if not form.fields:
        return {(): kind_of_form(form)}
    empty = form.length_zero_array()
    return {
        (field, *route): kind
        for field in form.fields
        for route, kind in _members(empty[field].form).items()
    }


class _NTuple(_RootTable):
    def __init__(self, location: FileLocation, path: str, tree: Any):
        super().__init__(location, path, tree)
        members = _members(tree.to_akform()[0])
        self._routes = {".".join(route): route for route in members}
        self.kinds = {name: members[route] for name, route in self._routes.items()}

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        with _reading(self._location):
            tree = self._open_tree()
            clusters = [cluster.num_first_entry for cluster in tree.cluster_summaries]
            fields = {self._routes[name][0] for name in names}
            for start, stop in _ranges([[*clusters, tree.num_entries]], tree.num_entries, rows):
                arrays = {
                    field: tree[field].array(entry_start=start, entry_stop=stop, array_cache=None)
                    for field in fields
                }
                routes = {name: self._routes[name] for name in names}
                columns = {
                    name: as_column(arrays[field][tuple(members)] if members else arrays[field])
                    for name, (field, *members) in routes.items()
                }
                yield columns, stop - start


def _ranges(baskets: list[Sequence[int]], total: int, rows: int) -> Iterator[tuple[int, int]]:
    """Ranges of about `rows` entries. Where they can, they end where all the baskets do.

    A basket is decompressed for each range that touches it, so no range is shorter than one.
    """
    rows = max([rows, *(int(np.diff(edges).max(initial=0)) for edges in baskets)])
    shared = sorted(set.intersection(*map(set, baskets))) if baskets else []
    start = 0
    while True:
        stop = min(start + rows, total)
        nearest = bisect.bisect_right(shared, stop) - 1
        if stop < total and nearest >= 0 and shared[nearest] > start:
            stop = int(shared[nearest])
        yield start, stop
        if stop == total:
            return
        start = stop
