"""Columns in memory, in the three forms that formulas understand.

A column is a 1-D numpy array of numbers, a pandas `Categorical` of text, or an awkward array
that holds a list of numbers for each event. pandas and awkward are imported only when needed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from suite.errors import DataError

Kind = Literal["number", "text", "list", "empty", "other"]


@dataclass(frozen=True, eq=False)
class Chunk:
    """Some rows of some columns of one file.

    Attributes:
        entries: Each row's number in its file.
        entries_before: The rows of the earlier files of the same chain.
    """

    columns: Mapping[str, Any]
    entries: np.ndarray
    entries_before: int = 0

    def __len__(self) -> int:
        return len(self.entries)

    @classmethod
    def of(cls, table: Any, names: Iterable[str]) -> "Chunk":
        """Those of `names` that a chunk, a DataFrame or a dict of arrays has."""
        if isinstance(table, Chunk):
            return table
        held = by_name(table)
        columns = {name: as_column(held[name]) for name in names if name in held}
        lengths = {name: len(column) for name, column in columns.items()}
        if len(set(lengths.values())) > 1:
            short, long = (pick(lengths, key=lengths.__getitem__) for pick in (min, max))
            raise DataError(
                f"The column {short!r} has {lengths[short]:,} rows, but {long!r} has "
                f"{lengths[long]:,}. Give each column one value for each event."
            )
        first = next(iter((columns or held).values()), ())
        return cls(columns, np.arange(1 if np.isscalar(first) else len(first)))

    def take(self, rows: np.ndarray | slice) -> Self:
        """The rows that an index array or a slice selects."""
        columns = {name: column[rows] for name, column in self.columns.items()}
        return replace(self, columns=columns, entries=self.entries[rows])


def by_name(table: Any) -> Mapping[str, Any]:
    """The columns of a dict, a DataFrame, or an array of records; of a 2-D array as x0, x1, ..."""
    if hasattr(table, "column_names"):
        return {name: table[name] for name in table.column_names}
    if hasattr(table, "items"):
        named = {str(name): values for name, values in table.items()}
        if len(named) < len(table.keys()):
            raise DataError("Two columns of the table have the same name. Rename one.")
        return named
    fields = getattr(table, "fields", None) or getattr(getattr(table, "dtype", None), "names", None)
    if fields:
        return {name: table[name] for name in fields}
    if getattr(table, "ndim", None) == 2:
        return {f"x{index}": column for index, column in enumerate(np.asarray(table).T)}
    raise DataError(
        f"Cannot take columns from this {type(table).__name__}. "
        "Give a path, a DataFrame, a dict of arrays or a 2-D array."
    )


def as_column(values: Any) -> Any:
    """`values` in one of the three forms, without a copy where it has one already."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biuf":
        return values
    library = type(values).__module__.partition(".")[0]
    if library == "awkward":
        return _from_awkward(values)
    if library == "pyarrow":
        return _from_arrow(values)
    if np.isscalar(values) or values is None:
        values = [np.nan if values is None else values]
    if isinstance(values, np.ndarray) and values.ndim > 1:
        import awkward as ak

        return ak.from_numpy(values)
    return _from_pandas(values)


def kind_of(column: Any) -> Kind:
    if isinstance(column, np.ndarray):
        return "number" if column.dtype.kind in "biuf" else "other"
    if hasattr(column, "categories"):
        return "text"
    return kind_of_form(column.layout.form)


def kind_of_form(form: Any) -> Kind:
    """The kind of an awkward array with this form."""
    import awkward as ak

    depth = 0
    while (
        isinstance(getattr(form, "content", None), ak.forms.Form)
        and form.parameter("__array__") != "string"
    ):
        depth += form.is_list
        form = form.content
    if form.parameter("__array__") == "string":
        return "other" if depth else "text"
    if form.is_unknown or (form.is_numpy and form.primitive.startswith(("b", "i", "u", "f"))):
        return "list" if depth or form.purelist_depth > 1 else "number"
    return "other"


def spell(value: Any) -> str:
    """One spelling for 1, 1.0 and True, so that the type of a column changes no category."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, int | np.integer | np.bool_):
        return str(int(value))
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def as_text(column: Any, spelling: Callable[[Any], str] = spell) -> Any:
    """A `Categorical` of texts, also for numbers that stand for categories."""
    import pandas as pd

    coded = pd.Categorical(column)
    texts = np.array([spelling(value) for value in coded.categories], dtype=object)
    distinct, codes = np.unique(texts, return_inverse=True)
    return pd.Categorical.from_codes(np.append(codes, -1)[coded.codes], distinct)


def _from_awkward(array: Any) -> Any:
    import awkward as ak

    kind = kind_of_form(array.layout.form)
    if kind == "text":
        return as_text(array.to_list())
    if kind != "number":
        return array
    numbers = ak.to_numpy(array)
    if np.ma.is_masked(numbers):
        return numbers.astype(np.float64).filled(np.nan)
    return np.asarray(numbers)


def _from_arrow(array: Any) -> Any:
    import pyarrow as pa

    if pa.types.is_nested(array.type):
        import awkward as ak

        return ak.from_arrow(array)
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        array = array.dictionary_encode()
    if pa.types.is_dictionary(array.type):
        return as_text(array.to_pandas())
    return as_column(array.to_numpy(zero_copy_only=False))


def _from_pandas(values: Any) -> Any:
    import pandas as pd

    series = pd.Series(values, copy=False)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biufcmM":
        return series.to_numpy()
    held = pd.api.types.infer_dtype(series)
    if held in {"integer", "boolean"} and not series.hasnans:
        return np.array(series.tolist())
    if held in {"integer", "boolean", "floating", "mixed-integer-float", "decimal", "empty"}:
        return series.astype("Float64" if held != "decimal" else float).to_numpy(
            float, na_value=np.nan
        )
    if held == "mixed" and isinstance(series.dropna().iloc[0], list | tuple | np.ndarray):
        import awkward as ak

        return ak.from_iter(series)
    if held in {"string", "bytes", "categorical", "mixed-integer"}:
        return as_text(series)
    return series.to_numpy(object)
