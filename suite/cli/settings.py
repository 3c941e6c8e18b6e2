"""The `--set KEY=VALUE` option."""

import tomllib
from typing import Any

from suite.errors import StudyError


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    return dict(map(_parse_setting, settings or []))


def _parse_setting(setting: str) -> tuple[str, Any]:
    """A value is read as in a study file, except that text needs no quotes."""
    key, equals, text = setting.partition("=")
    if not equals:
        raise StudyError(f"--set {setting} has no value. Write --set KEY=VALUE.")
    text = text.lower() if text.lower() in ("true", "false") else text
    try:
        return key.strip(), tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), text
