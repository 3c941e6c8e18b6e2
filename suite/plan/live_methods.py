"""Estimators that exist only in this process, such as a class defined in a notebook.

Cells run in other processes, which know methods by name. So such an estimator is wrapped in a
module, in a folder that lasts as long as this process. It is never stored with a run.
"""

import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from suite.errors import StudyError
from suite.fingerprint import digest


def with_importable_methods(methods: Any) -> Any:
    """A study's `methods`, with each class or estimator in it replaced by a table that names it."""
    if isinstance(methods, Mapping):
        return {name: _as_table(entry) for name, entry in methods.items()}
    if isinstance(methods, list | tuple):
        return [_named(entry) for entry in methods]
    return methods


def _named(entry: Any) -> Any:
    estimator = entry.get("method") if isinstance(entry, Mapping) else entry
    if not hasattr(estimator, "fit"):
        return entry
    kind = getattr(estimator, "kind", None)
    return {"name": kind if isinstance(kind, str) else _class_name(estimator), **_as_table(entry)}


def _as_table(entry: Any) -> Any:
    table = {"method": entry} if hasattr(entry, "fit") else entry
    if not (isinstance(table, Mapping) and hasattr(table.get("method"), "fit")):
        return table
    from suite.methods.booking import Booking

    options = dict(table)
    estimator = options.pop("method")
    if isinstance(estimator, Booking):
        kind = estimator.kind if isinstance(estimator.kind, str) else _module_for(estimator.kind)
        return {"kind": kind, **estimator.given_options(), **options}
    return {"method": _module_for(estimator), **options}


def _class_name(estimator: Any) -> str:
    return getattr(estimator, "__name__", type(estimator).__name__)


def _module_for(estimator: Any) -> str:
    import cloudpickle

    name = _class_name(estimator)
    home = getattr(estimator, "__module__", "__main__")
    if home != "__main__" and getattr(sys.modules.get(home), name, None) is estimator:
        return f"{home}:{name}"
    try:
        content = cloudpickle.dumps(estimator)
    except Exception as error:  # an object's own reduction can raise anything
        raise StudyError(
            f"{name} cannot be sent to a cell's process: {error}. Keep open files and the like "
            "out of it, or move it to a module."
        ) from None
    module = ModuleType(f"defined_in_python_{digest(content.hex())}")
    path = Path(_folder().name, f"{module.__name__}.py")
    path.write_text(f"import pickle\n{name} = pickle.loads({content!r})\n", encoding="utf-8")
    vars(module).update({name: estimator, "__file__": str(path)})
    sys.modules[module.__name__] = module
    return f"{module.__name__}:{name}"


@cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory(prefix="mva-suite-")
    sys.path.append(folder.name)
    return folder
