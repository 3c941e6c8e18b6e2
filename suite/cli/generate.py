"""`suite generate`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from suite.errors import StudyError


def generate(
    dataset: Annotated[str, typer.Argument(help="A generated data set from `suite list`.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .root, .csv or .parquet file to write.")
    ],
    events: Annotated[int | None, typer.Option(min=1, help="How many events to make.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change one of its parameters."),
    ] = None,
) -> None:
    """Write a generated sample to a file, with the columns `label` (1 is signal) and `weight`."""
    from suite.api.generating import write_generated

    parameters = dict(map(_parse_setting, settings or []))
    if events is not None:
        parameters["events"] = events
    columns = write_generated(dataset, parameters, output)
    print(f"Wrote {len(columns['weight']):,} events of {len(columns)} columns to {output}.")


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
