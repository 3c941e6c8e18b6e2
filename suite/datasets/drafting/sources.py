"""The files of a draft: paths as the study will see them, and a choice among several trees."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from suite.datasets.column_names import words
from suite.datasets.drafting.draft import Draft
from suite.datasets.formats import is_root, open_tables
from suite.datasets.locations import FileLocation, locate, split_tree
from suite.errors import DataError

_CLASS_WORDS = {
    "signal": {"s", "sig", "sgn", "signal"},
    "background": {"b", "bg", "bkg", "background"},
}
_MAIN_TREES = {"events", "nominal", "decaytree"}
# Trees so named hold the same events again, or are not to be mixed.
_NOT_A_CHANNEL = re.compile(r"up$|down$|sys|train|test|valid|truth|gen|data", re.IGNORECASE)
_MOST_CHANNELS = 6


def add_sources(draft: Draft, given: dict[str, Sequence[str]]) -> None:
    """`given` holds the sources, as typed, under `files` or under `signal` and `background`."""
    if "files" in given and all(_has_both_classes(source) for source in given["files"]):
        given = dict.fromkeys(_CLASS_WORDS, given["files"])
    has_processes = "files" not in given and any(len(sources) > 1 for sources in given.values())
    for key, sources in given.items():
        for source in sources:
            paths, comment = _with_trees(source, key)
            if not has_processes:
                draft.set(key, [*draft.table.get(key, []), *paths], comment)
                continue
            processes = draft.table.setdefault("processes", {})
            processes[_process_name(source, sources, processes)] = {"class": key, "files": paths}
            draft.remark(
                "processes",
                "Each may have a `weight`, a `cut`, and a `scale`, `yield` or `cross_section`.",
            )
            draft.remark("processes", comment)


def _unnamed_trees(source: str) -> list[str]:
    """The trees of the source's first file, if the source names none."""
    first = locate(source)[0]
    if not isinstance(first, FileLocation) or first.tree or not is_root(first):
        return []
    from suite.datasets.formats.root import tree_names

    return tree_names(first)


def _trees_of_class(trees: list[str], class_name: str) -> list[str]:
    return [tree for tree in trees if _CLASS_WORDS.get(class_name, set()).intersection(words(tree))]


def _has_both_classes(source: str) -> bool:
    trees = _unnamed_trees(source)
    return all(_trees_of_class(trees, class_name) for class_name in _CLASS_WORDS)


def _with_trees(source: str, key: str) -> tuple[list[str], str]:
    """The source once for each tree to read, and the reason for that choice."""
    trees = _unnamed_trees(source)
    if len(trees) < 2:
        return [source], ""
    among = f"{Path(source).name} holds the trees {', '.join(trees)}."
    main = [tree for tree in trees if tree.rpartition("/")[2].lower() in _MAIN_TREES]
    for named in (_trees_of_class(trees, key), main):
        if len(named) == 1:
            return [f"{source}:{named[0]}"], f"{among} By its name, {named[0]} is the one to read."
    sources = [f"{source}:{tree}" for tree in trees]
    has_classes = any(_trees_of_class(trees, class_name) for class_name in _CLASS_WORDS)
    if (
        len(trees) <= _MOST_CHANNELS
        and not has_classes
        and not any(map(_NOT_A_CHANNEL.search, trees))
    ):
        first, *others = (open_tables(each)[0] for each in sources)
        # Equally long trees are more likely two versions of the same events.
        if all(
            other.kinds == first.kinds and other.stated_rows != first.stated_rows
            for other in others
        ):
            return sources, f"{among} They have the same branches, so all are read, as channels."
    raise DataError(f"{among} Name the one to read, as in {sources[0]}.")


def make_paths_relative(draft: Draft, folder: Path) -> None:
    """Until now the paths were as typed, relative to the working directory."""
    for keys in (draft.table, *draft.table.get("processes", {}).values()):
        for key in keys.keys() & {"signal", "background", "files"}:
            keys[key] = [_relative(source, folder) for source in keys[key]]


def _relative(source: str, folder: Path) -> str:
    first = locate(source)[0]
    path, tree = split_tree(source) if getattr(first, "tree", None) else (source, None)
    absolute = Path(path).expanduser().absolute()
    absolute = absolute.parent.resolve() / absolute.name
    try:
        written = Path(os.path.relpath(absolute, folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        written = absolute.as_posix()
    return f"{written}:{tree}" if tree else written


def stem_of(source: str) -> str:
    name = Path(split_tree(source)[0]).name.partition(".")[0]
    return re.sub(r"[^\w-]+", "", name).strip("_-") or "events"


def _process_name(source: str, siblings: Sequence[str], taken: dict[str, object]) -> str:
    name = stem_of(source)
    if name in taken or sum(stem_of(each) == name for each in siblings) > 1:
        name = split_tree(source)[1] or name
    while name in taken:
        name += "_"
    return name
