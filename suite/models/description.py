"""A saved model's `model.json`, which can be read and written without importing any method."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from suite.errors import StoreError
from suite.fingerprint import digest

FORMAT_VERSION = 1
DESCRIPTION_FILE = "model.json"


def write_description(folder: Path, content: Mapping[str, Any]) -> None:
    whole = {"format_version": FORMAT_VERSION, "digest": digest(content), **content}
    (folder / DESCRIPTION_FILE).write_text(json.dumps(whole), encoding="utf-8")


def read_description(folder: Path) -> dict[str, Any]:
    with reading_model(folder):
        content = dict(json.loads((folder / DESCRIPTION_FILE).read_text(encoding="utf-8")))
        if (version := content.pop("format_version")) > FORMAT_VERSION:
            raise StoreError(
                f"{folder} has model format {version}, but this release reads up to "
                f"{FORMAT_VERSION}. Upgrade mva-suite."
            )
        if content.pop("digest") != digest(content):
            raise ValueError(f"{DESCRIPTION_FILE} has changed")
        return content


@contextmanager
def reading_model(folder: Path) -> Iterator[None]:
    damage = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)
    try:
        yield
    except damage as error:
        raise StoreError(
            f"{folder} is not a whole saved model ({error}). Copy the folder again, or retrain."
        ) from None
