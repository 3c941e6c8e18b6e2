"""`suite init`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from suite.errors import StudyError

_SOURCE = "FILE[:TREE]"


def init(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar=f"[{_SOURCE}]...", help="A table that holds its own labels."),
    ] = None,
    signal: Annotated[
        list[str] | None,
        typer.Option(metavar=_SOURCE, help="Signal events. Repeat it for each process."),
    ] = None,
    background: Annotated[
        list[str] | None, typer.Option(metavar=_SOURCE, help="Background events, likewise.")
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The table's classes, if that is not obvious."),
    ] = None,
    signal_value: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The label that means signal.")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A quantity to regress.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The study to write.")] = Path(
        "study.toml"
    ),
    force: Annotated[bool, typer.Option("--force", help="Replace a study that exists.")] = False,
) -> None:
    """Look at your files, and write a commented study that runs as it is."""
    from suite.atomic import replacing
    from suite.datasets.drafting.sources import stem_of
    from suite.datasets.drafting.survey import draft_dataset

    sources = _sources(files, signal, background)
    if not files and (label or signal_value or target):
        raise StudyError(
            "--label, --signal-value and --target go with one labelled table. Remove them."
        )
    if target and (label or signal_value):
        raise StudyError("Give --label to classify or --target to regress, not both.")
    if output.suffix != ".toml" or output.is_dir():
        raise StudyError(
            f"{output} is no name for a study. Give -o a file name that ends in .toml."
        )
    if output.exists() and not force:
        raise StudyError(
            f"{output} exists. Choose another name with -o, or add --force to replace it."
        )

    draft = draft_dataset(sources, output.parent, label, signal_value, target)
    name = stem_of(files[0]) if files else "events" if output.stem == "study" else output.stem
    with replacing(output) as scratch:
        scratch.write_text(draft.as_study(name), encoding="utf-8")
    count = len(draft.table["variables"])
    print(f"Wrote {output}, with {count} variable{'s' * (count > 1)}.")
    for remark in (*draft.comments.values(), *draft.omissions(6)):
        print(f"  - {remark}")
    print(f"Check it, then: suite run {shlex.quote(str(output))}")


def _sources(
    files: list[str] | None, signal: list[str] | None, background: list[str] | None
) -> dict[str, Sequence[str]]:
    if files and not (signal or background):
        return {"files": files}
    if signal and background and not files:
        return {"signal": signal, "background": background}
    raise StudyError(
        "Give either --signal FILE and --background FILE, or one labelled table. "
        "Put a pattern in quotes, as in --signal 'sig*.root'."
    )
