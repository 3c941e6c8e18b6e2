"""`suite apply` and `suite export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from suite.cli.settings import parse_settings
from suite.errors import StudyError

if TYPE_CHECKING:
    from suite.models.trained import TrainedModel

Methods = Annotated[
    list[str] | None, typer.Option("--method", "-m", help="A method of the run's folder.")
]
Dataset = Annotated[str | None, typer.Option(help="The run's data set, if it has several.")]
Efficiency = Annotated[float | None, typer.Option(help="For cuts: the signal efficiency.")]


def apply(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL... FILE[:TREE]...",
            help="A model is a saved model's folder, a TMVA weight file, or a run's folder "
            "followed by names of its methods.",
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .root, .csv or .parquet file to write.")
    ],
    methods: Methods = None,
    dataset: Dataset = None,
    efficiency: Efficiency = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="FORMULA", help="Also write this number, such as the event's."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="How to read text, as decimal=,"),
    ] = None,
) -> None:
    """Score files of any size: one row for each input row, in order."""
    from rich.progress import Progress

    from suite.api.applying import apply_models
    from suite.api.progress import plain_console

    models, sources = _open_models(arguments, methods, dataset, efficiency, n_files=1)
    console = plain_console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Scoring", total=None)

        def show(done: int, total: int | None) -> None:
            bar.update(task, completed=done, total=total, description=f"{done:,} events")
            if not console.is_terminal and done != total:
                console.print(f"{done:,} events" + (f" of {total:,}" if total else ""))

        counts = apply_models(models, sources, output, keep or [], parse_settings(settings), show)
    n_rows = counts.pop("")
    print(f"Wrote {n_rows:,} rows of {', '.join(counts)} to {output}.")
    for name, count in counts.items():
        if count < n_rows:
            print(f"{name} is NaN for {n_rows - count:,} rows, which lack one of its inputs.")


def export(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="MODEL", help="A saved model, or a run's folder and a method."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .weights.xml to write.")],
    to: Annotated[str, typer.Option(help="The format; there is only tmva.")] = "tmva",
    methods: Methods = None,
    dataset: Dataset = None,
    efficiency: Efficiency = None,
) -> None:
    """Write a model as a weight file that ROOT's TMVA::Reader runs."""
    from suite.api.applying import export_to_tmva

    if to.lower() != "tmva":
        raise StudyError(f"Cannot export to {to!r}. Use --to tmva.")
    models, others = _open_models(arguments, methods, dataset, efficiency, n_files=0)
    if others or len(models) > 1:
        raise StudyError("A weight file holds one model. Name one.")
    if output.exists() and output.samefile(arguments[0]):
        raise StudyError(f"{output} is the model itself. Write to another file.")
    export_to_tmva(models[0], output)
    print(f"Wrote {output}. Give TMVA::Reader these variables, in this order:")
    print(*(f"  {formula}" for _, formula in models[0].variables), sep="\n")


def _open_models(
    arguments: list[str],
    methods: list[str] | None,
    dataset: str | None,
    efficiency: float | None,
    n_files: int,
) -> tuple[list["TrainedModel"], list[str]]:
    """The models that the arguments begin with, and the rest: `n_files` or more."""
    from suite.api.lookup import is_run
    from suite.api.reader import Reader
    from suite.models.description import DESCRIPTION_FILE

    if len(arguments) <= n_files:
        raise StudyError("Name a model, then the files to score: suite apply MODEL FILE -o FILE")
    chosen: dict[Path, list[str]] = {}
    rest = list(arguments)
    while len(rest) > n_files:
        path, last = Path(rest[0]), next(reversed(chosen), None)
        is_model = is_run(path) or (path / DESCRIPTION_FILE).is_file()
        if last is None or is_model or rest[0].lower().endswith((".xml", ".xml.gz")):
            chosen[path] = list(methods or []) if is_run(path) else []
        elif is_run(last) and not Path(rest[0].partition(":")[0]).exists() and "*" not in rest[0]:
            chosen[last].append(rest[0])
        else:
            break
        del rest[0]
    if (methods or dataset) and not any(map(is_run, chosen)):
        raise StudyError("--method and --dataset choose within a run's folder, and none was given.")
    models = [
        Reader(path, name, dataset=dataset if is_run(path) else None, efficiency=efficiency).model
        for path, names in chosen.items()
        for name in [*names] or [None]  # type: ignore[list-item]
    ]
    return models, rest
