"""Scoring files into a file, and exporting a model."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from suite.api.reader import columns_for, open_for
from suite.datasets.declaration import TextOptions
from suite.datasets.formats import EventTable, chain
from suite.datasets.formulas import Formula
from suite.datasets.locations import FileLocation, locate
from suite.datasets.writing import Columns, branch_names, format_of, write_table
from suite.errors import DataError, StoreError
from suite.models.trained import TrainedModel

SCORES_TREE = "scores"


def apply_models(
    models: Sequence[TrainedModel],
    sources: Sequence[str],
    output: Path,
    keep: Sequence[str] = (),
    text: Mapping[str, object] | None = None,
    on_progress: Callable[[int, int | None], None] = lambda done, total: None,
) -> Counter[str]:
    """Write one row for each input row, in order. Gives the count of each column's scored rows,
    and under "" that of all rows."""
    format_of(output)
    for location in locate(list(sources)):
        if (
            isinstance(location, FileLocation)
            and output.exists()
            and output.samefile(location.path)
        ):
            raise DataError(f"{output} is one of the inputs. Write the scores to another file.")
    tables = open_for(list(models), list(sources), TextOptions.parse(text or {}))
    kept = [Formula.parse(formula, tables[0].kinds) for formula in keep]
    counts: Counter[str] = Counter()

    def counted(chunks: Iterator[Columns]) -> Iterator[Columns]:
        stated = [table.stated_rows for table in tables]
        total = None if None in stated else sum(filter(None, stated))
        for chunk in chunks:
            counts[""] += len(next(iter(chunk.values())))
            counts.update({name: int(np.isfinite(values).sum()) for name, values in chunk.items()})
            on_progress(counts[""], total)
            yield chunk

    write_table(output, counted(_scored(models, tables, kept)), SCORES_TREE)
    return counts


def _scored(
    models: Sequence[TrainedModel], tables: list[EventTable], kept: list[Formula]
) -> Iterator[Columns]:
    names = [formula.name for formula in kept]
    for model in models:
        stem = "score" if len(models) == 1 else model.name
        is_multiclass = model.task == "multiclass"
        names += [f"{stem}_{name}" for name in model.class_names] if is_multiclass else [stem]
    needed = [*columns_for(list(models), tables[0]), *(c for each in kept for c in each.columns)]
    for _, chunk in chain(tables, needed):
        columns = [formula.numbers(chunk) for formula in kept]
        for model in models:
            score, _ = model.score_table(chunk)
            columns += list(score.T) if score.ndim == 2 else [score]
        yield dict(zip(branch_names(names), columns, strict=True))


def export_to_tmva(model: TrainedModel, output: Path) -> None:
    from suite.models.tmva_xml import Variable, write_weights

    if len(model.bookings) > 1:
        raise StoreError(
            "A weight file holds one model, and this one has a model for each fold. Export each "
            "of its folders fold-0, fold-1, ..., and pick one by the event's fold in your C++."
        )
    variables = [Variable(formula, name) for name, formula in model.variables]
    write_weights(model.bookings[0], variables, output)
