"""`suite check`."""

from pathlib import Path
from typing import Annotated

import typer


def check(
    folder: Annotated[Path, typer.Argument(help="The folder of the run to judge.")],
    against: Annotated[Path, typer.Option(help="A run's folder, or a copy of its results.csv.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only this data set, method or DATASET/METHOD."),
    ] = None,
    physics_only: Annotated[
        bool, typer.Option("--physics-only", help="Do not compare time or memory.")
    ] = False,
    reference: Annotated[
        str | None,
        typer.Option(metavar="METHOD", help="Take times as ratios to this unchanged method's."),
    ] = None,
    margin: Annotated[float, typer.Option(min=0, help="The growth allowed, as a share.")] = 0.3,
    margin_s: Annotated[float, typer.Option(min=0, help="A time may also grow this much.")] = 0.02,
    margin_mb: Annotated[float, typer.Option(min=0, help="So may a memory peak.")] = 5.0,
) -> None:
    """Compare a run with a baseline, for CI.

    Exit status: 0 passed; 3 physics got worse; 4 time or memory got worse; 5 a cell broke or is
    missing; 6 nothing was compared.
    """
    from suite.gate import checking
    from suite.gate.costs import Margins
    from suite.gate.records import table_path
    from suite.gate.summary import PAGE_FILE, SUMMARY_FILE, write_summaries

    margins = None if physics_only else Margins(margin, margin_s, margin_mb, reference)
    outcome = checking.check(folder, against, only or [], margins)
    place = table_path(folder).parent
    write_summaries(outcome, place)
    for heading, differences in outcome.sections().items():
        print(f"{heading}:", *(f"  {each}" for each in differences), sep="\n")
    print(*outcome.gaps(), f"Details: {place / PAGE_FILE} and {SUMMARY_FILE}", sep="\n")
    print(outcome.headline)
    raise typer.Exit(outcome.answer)
