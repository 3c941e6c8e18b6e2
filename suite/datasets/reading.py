"""`suite.read`: formulas on any file, as a DataFrame."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from suite.datasets.declaration import TextOptions
from suite.datasets.formats import chain, one_ahead, open_tables
from suite.datasets.formulas import Formula, Vocabulary
from suite.datasets.growing import Growing
from suite.datasets.spelling import spelt_alike
from suite.errors import DataError, list_problems


def read(
    source: Any, formulas: str | Sequence[str] | None = None, cut: str | None = None, **text: Any
) -> pd.DataFrame:
    """One row for each event that passes `cut`, and one column for each formula.

    Args:
        source: `FILE[:TREE]`, which may hold wildcards; a table in memory; or a list of those.
        formulas: Each is `formula` or `name := formula`. By default, every column that holds one
            number or text for each event. A formula is NaN where it has no value.
        cut: An event for which it has no value fails it.
        text: `separator`, `decimal`, `header` or `skip_lines`, for a text file that needs them.
    """
    tables = open_tables(source, text=TextOptions.parse(text))
    if not tables:
        raise DataError("There is nothing to read. Name at least one file.")
    listed = [formulas] if isinstance(formulas, str) else () if formulas is None else formulas
    texts = list(dict.fromkeys(listed))
    if not all(isinstance(each, str) for each in (*texts, cut or "")):
        raise DataError('Give each formula, and the cut, as text, such as "x0" or "pt > 20".')
    tables = spelt_alike(tables, [*texts, cut] if cut else texts)
    known = {name: kind for table in tables for name, kind in table.kinds.items()}
    if formulas is None:
        texts = [name for name, kind in known.items() if kind not in ("list", "other")]
    vocabulary = Vocabulary(known, texts)
    wanted = [vocabulary.parse(each) for each in texts]
    selection = vocabulary.parse(cut) if cut and cut.strip() else None
    needed = dict.fromkeys(name for each in (*wanted, selection) if each for name in each.columns)
    problems = [problem for table in tables for problem in table.missing(needed)]
    for name, count in Counter(formula.name for formula in wanted).items():
        if count > 1:
            problems.append(f"{count} formulas are called {name!r}. Rename one.")
    if problems:
        raise DataError(list_problems("Cannot read the data", problems))

    n_rows, expected = 0, 0 if selection else sum(table.stated_rows or 0 for table in tables)
    columns = {formula.name: Growing(bool, expected) for formula in wanted}
    for _, chunk in one_ahead(chain(tables, needed)):
        if selection:
            chunk = chunk.take(np.flatnonzero(selection.passes(chunk)))
        n_rows += len(chunk)
        for formula in wanted:
            values = _plain(formula.evaluate(chunk), formula)
            columns[formula.name].widen(values.dtype)
            columns[formula.name].extend(len(chunk))[:] = values
    finished = {name: column.finish() for name, column in columns.items()}
    return pd.DataFrame(finished, index=pd.RangeIndex(n_rows), copy=False)


def _plain(values: Any, formula: Formula) -> np.ndarray:
    """Text as objects, and a condition as ROOT's 0 or 1, which it is anyway beside a NaN."""
    if not isinstance(values, np.ndarray):
        return np.asarray(values, dtype=object)
    return values.astype(np.float64) if values.dtype.kind == "b" and not formula.column else values
