"""The version of the code that runs a cell: when it changes, the cell is run again."""

import importlib
import inspect
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from types import ModuleType
from typing import Any

from suite.fingerprint import code_digest, digest
from suite.methods.registry import KINDS
from suite.study import Axes

_SHARED_LIBRARIES = ("mva-suite", "numpy", "scipy", "numba", "scikit-learn")


def library_versions(kind: str) -> dict[str, str]:
    """The installed version of each library that a kind of method depends on."""
    own = KINDS[kind].libraries if kind in KINDS else ()
    found = {name: _version(name) for name in (*_SHARED_LIBRARIES, *own)}
    return {name: number for name, number in found.items() if number}


@cache
def _version(distribution: str) -> str:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return ""


def code_version(kind: str) -> str:
    method_code: object = None
    if kind in KINDS:
        method_code = code_digest(KINDS[kind].module)
    elif ":" in kind:
        method_code = _users_code(importlib.import_module(kind.partition(":")[0]))
    return digest([method_code, code_digest("suite.runner.job"), library_versions(kind)])


def systematics_version(source: Any, data: str, settings: Axes) -> str:
    """Changes whenever the distorted yields of a cell with an unchanged model might."""
    nuisances = [source.nuisances(), source.distortion_identity(), settings.distortion_points]
    code = code_digest("suite.runner.systematics_job")
    return digest([data, nuisances, settings.significance.model_dump(), code])


def _users_code(module: ModuleType) -> dict[str, str]:
    """The text of a user's module, and of the modules beside it that it uses."""
    root = _root_of(module)
    if root is None or root.name in ("site-packages", "dist-packages"):
        package = sys.modules[module.__name__.partition(".")[0]]
        return {package.__name__: str(getattr(package, "__version__", ""))}
    texts: dict[str, str] = {}
    waiting: list[ModuleType | None] = [module]
    while waiting:
        found = waiting.pop()
        if found is not None and found.__name__ not in texts and _root_of(found) == root:
            texts[found.__name__] = Path(str(found.__file__)).read_bytes().hex()
            waiting += map(inspect.getmodule, vars(found).values())
    return texts


def _root_of(module: ModuleType) -> Path | None:
    """The entry of the import path under which the module was found."""
    file = getattr(module, "__file__", None)
    if file is None:
        return None
    return Path(file).parents[module.__name__.count(".") + hasattr(module, "__path__")]
