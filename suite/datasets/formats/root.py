"""ROOT's TTree and RNTuple, through uproot.

uproot is asked for raw branches alone: it passes expressions to `eval`, and on an RNTuple it
ignores cuts and unknown names.
"""

import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import uproot

from suite.datasets.columns import Kind, as_column, kind_of_form
from suite.datasets.formats.base import EventTable, damaged
from suite.datasets.locations import FileLocation
from suite.errors import DataError, SuiteError, suggest

_TREE_CLASSES = {"TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"}


@contextmanager
def _opened(location: FileLocation) -> Iterator[Any]:
    try:
        with (
            location.path.open("rb") as stream,
            uproot.open(stream, array_cache=None, use_threads=False) as directory,
        ):
            size, stated = location.path.stat().st_size, directory.file.fEND
            if size < stated:
                raise damaged(location.name, f"it has {size:,} of its {stated:,} bytes")
            yield directory
    except (SuiteError, MemoryError):
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds on bad bytes
        raise damaged(location.name, error) from error


def tree_names(location: FileLocation) -> list[str]:
    """The path of each TTree and RNTuple in the file."""
    with _opened(location) as directory:
        return _trees(directory)


def _trees(directory: Any) -> list[str]:
    classes = directory.classnames(cycle=False)
    return [name for name, held in classes.items() if held in _TREE_CLASSES]


def open_root(location: FileLocation) -> EventTable:
    with _opened(location) as directory:
        path = _choose_tree(location, _trees(directory))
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
    def __init__(self, location: FileLocation, path: str, tree: Any):
        self._location, self._path = location, path
        self.name = f"{location.name}:{path}"
        self.stated_rows = int(tree.num_entries)


class _Tree(_RootTable):
    def __init__(self, location: FileLocation, path: str, tree: Any):
        super().__init__(location, path, tree)
        self.kinds = {name: kind for name, (_, _, kind) in _branches(tree).items()}

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        with _opened(self._location) as directory:
            tree = directory[self._path]
            branches = _branches(tree)
            baskets = [branches[name][0].entry_offsets for name in names]
            for start, stop in _ranges(baskets, tree.num_entries, rows):
                yield {name: _array(*branches[name], start, stop) for name in names}, stop - start


def _array(branch: Any, leaf: str | None, kind: Kind, start: int, stop: int) -> Any:
    library = "ak" if kind == "list" else "np"
    array = branch.array(entry_start=start, entry_stop=stop, library=library, array_cache=None)
    return as_column(array if leaf is None else array[leaf])


def _branches(tree: Any) -> dict[str, tuple[Any, str | None, Kind]]:
    """By ROOT's name for it: each column's branch, its leaf if there are several, and its kind."""
    found: dict[str, tuple[Any, str | None, Kind]] = {}
    for branch in tree.itervalues(recursive=True):
        if branch.branches:
            continue
        name = branch.name.partition("[")[0] if branch.parent is not tree else branch.name
        if name in found:
            name = f"{branch.parent.name.rstrip('.')}.{name}"
        try:
            form = branch.interpretation.awkward_form(branch.file)
        except Exception:  # a class that uproot cannot read must not hide the other branches
            found[name] = branch, None, "other"
            continue
        for leaf in form.fields:
            found[f"{name}.{leaf}"] = branch, leaf, _kind_of_member(form, [leaf])
        if not form.fields:
            found[name] = branch, None, kind_of_form(form)
    return found


def _kind_of_member(form: Any, route: Sequence[str]) -> Kind:
    return kind_of_form(form.length_zero_array()[tuple(route)].form)


class _NTuple(_RootTable):
    def __init__(self, location: FileLocation, path: str, tree: Any):
        super().__init__(location, path, tree)
        form = tree.to_akform()[0]
        routes = [route for route in _routes(form.length_zero_array()) if route[0] in tree]
        self._routes = {".".join(route): route for route in routes}
        self.kinds = {name: _kind_of_member(form, route) for name, route in self._routes.items()}

    def _read(self, names: list[str], rows: int) -> Iterator[tuple[dict[str, Any], int]]:
        with _opened(self._location) as directory:
            tree = directory[self._path]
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


def _routes(records: Any) -> Iterator[tuple[str, ...]]:
    for field in records.fields:
        inner = list(_routes(records[field]))
        yield from [(field, *route) for route in inner] or [(field,)]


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
