"""Short digests of plain data and of our own source: the keys of everything that is cached."""

import hashlib
import json
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

CACHE_FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("mva-suite"))
_PACKAGE_PARENT = Path(__file__).parent.parent
_OWN_IMPORT = re.compile(r"^\s*from (suite[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(content: object) -> str:
    """16 hex digits that depend on JSON-like `content` alone, not on the order of its keys."""
    text = json.dumps(content, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def seed_from(*content: object) -> int:
    """A seed below 2³¹, which every library accepts."""
    return int(digest(content), 16) % 2**31


@cache
def code_digest(module: str) -> str:
    """A digest of one of our modules and all of ours that it imports, without importing any."""
    reached: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in reached and (source := _source(name)) is not None:
            reached[name] = source
            for origin, members in _OWN_IMPORT.findall(source):
                waiting += [origin, *(f"{origin}.{m}" for m in re.findall(r"\w+", members))]
    return digest(reached)


@cache
def _source(module: str) -> str | None:
    stem = _PACKAGE_PARENT.joinpath(*module.split("."))
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        if path.is_file():
            return path.read_text(encoding="utf-8")
    return None
