"""`suite run` and `suite report`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from suite.cli.settings import parse_settings

EXIT_CELL_FAILED, EXIT_INTERRUPTED = 1, 130


def run(
    study: Annotated[str, typer.Argument(help="A TOML file, or a name from `suite list`.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The run's folder. [default: runs/NAME]")
    ] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="Threads for each cell. [default: every core]")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the study and list its cells; train nothing.")
    ] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key of the study, as scale=0.1."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the cells on this Dask cluster.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Rerun finished cells too.")] = False,
) -> None:
    """Run a study and write its report. Finished cells are kept, so a run can be resumed."""
    from suite.api.running import run_plan
    from suite.cli.tables import print_cells, print_summary
    from suite.plan import make_plan

    plan = make_plan(study, threads, parse_settings(settings))
    if dry_run:
        print_cells(plan)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a batch system says Ctrl-C
    try:
        summary = run_plan(plan, out, scheduler, fresh)
    except KeyboardInterrupt:
        print("Interrupted. Finished cells are kept; the same command resumes.", file=sys.stderr)
        raise typer.Exit(EXIT_INTERRUPTED) from None
    print_summary(summary)
    if any("error" in (row["status"], row["systematics_status"]) for row in summary.rows):
        raise typer.Exit(EXIT_CELL_FAILED)


def report(folder: Annotated[Path, typer.Argument(help="A run's folder.")]) -> None:
    """Rebuild a run's report from its stored scores, without training."""
    from suite.api.running import rebuild
    from suite.cli.tables import print_summary

    print_summary(rebuild(folder))
