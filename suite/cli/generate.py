"""`suite generate`."""

from pathlib import Path
from typing import Annotated

import typer

from suite.cli.settings import parse_settings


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

    parameters = parse_settings(settings)
    if events is not None:
        parameters["events"] = events
    columns = write_generated(dataset, parameters, output)
    print(f"Wrote {len(columns['weight']):,} events of {len(columns)} columns to {output}.")
