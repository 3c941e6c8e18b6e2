"""Guessing what a labelled table is to predict, and which column weighs its events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from suite.datasets.column_names import purpose_of, words
from suite.datasets.columns import as_text
from suite.datasets.drafting.draft import Draft
from suite.datasets.formats import chain
from suite.datasets.formats.base import EventTable
from suite.datasets.formulas import Formula
from suite.datasets.labels import is_obvious, label_key, likelier_signal
from suite.datasets.selection import some_of
from suite.errors import DataError

_ROWS_TO_LOOK_AT = 20_000
_MOST_CLASSES_GUESSED = 20
_FINAL_WORDS = {"final", "total", "tot", "full", "nominal"}
_PARTIAL_WORDS = {"up", "down", "dn", "sys", "syst", "err", "sum", "pdf", "lhe", "scale", "ps",
                  "pu", "pileup", "btag", "trigger", "xsec", "xsection", "scalefactor",
                  "section", "sw", "k", "kfac", "kfactor", "filteff", "filt"}  # fmt: skip


def add_answer(
    draft: Draft, tables: Sequence[EventTable], label: str | None, signal_value: str | None
) -> None:
    """Set `label` and, if it is needed, `signal_value`; or `target` for a column of quantities."""
    guessed = label is None
    label = label or _guess_label(tables[0])
    values = _distinct_values(tables, label)
    if (
        guessed
        and not signal_value
        and len(values) > _MOST_CLASSES_GUESSED
        and tables[0].kinds[label] == "number"
    ):
        draft.set(
            "target", label, f"{label} has many values, so it is taken for a quantity to regress."
        )
        return
    comment = f"{label} is taken for the label; its values are {some_of(list(values.values()))}."
    draft.set("label", label, comment if guessed else "")
    if signal_value is not None:
        draft.set("signal_value", signal_value)
    elif len(values) == 2 and not is_obvious(list(values)):
        signal = values.pop(likelier_signal(values))
        (other,) = values.values()
        comment = f"A guess: {signal} is the signal. If it is {other}, change `signal_value`."
        draft.set("signal_value", signal, comment)


def _guess_label(table: EventTable) -> str:
    usable = [name for name, kind in table.kinds.items() if kind in ("number", "text")]
    named = [name for name in usable if purpose_of(name) == "label"]
    exact = [name for name in named if name.lower() == "label"]
    if exact or len(named) == 1:
        return (exact or named)[0]
    head = table.head(usable, _ROWS_TO_LOOK_AT).columns
    keys = {
        name: {label_key(text) for text in as_text(head[name][::7]).categories[:50]}
        for name in usable
    }
    few = [name for name in usable if 0 < len(keys[name]) <= _MOST_CLASSES_GUESSED]
    worded = [
        name
        for name in few
        if keys[name] & {"s", "b", "sig", "bkg", "signal", "background"}
        and is_obvious(list(keys[name]))
    ]
    two_valued = [name for name in few if len(keys[name]) <= 2]
    by_custom = [name for name in two_valued if name.lower() in ("y", "type")]
    alone_at_an_end = two_valued if set(two_valued) <= {*usable[:1], *usable[-1:]} else []
    for candidates in () if named else (worded, by_custom, alone_at_an_end):
        if len(candidates) == 1:
            return candidates[0]
    hint = f" Columns with few values: {some_of(named or few, 12)}." if named or few else ""
    raise DataError(
        f"It is not obvious what to predict in {table.name}. Name the column, with --label COLUMN "
        f"for classes or --target COLUMN for a quantity.{hint}"
    )


def _distinct_values(tables: Sequence[EventTable], label: str) -> dict[str, str]:
    """Each value's first spelling. All rows are read, since a file may be sorted by class."""
    formula = Formula.parse(label, tables[0].kinds)
    found: dict[str, str] = {}
    for _, chunk in chain(tables, formula.columns):
        for text in as_text(formula.evaluate(chunk)).dropna().unique()[: _MOST_CLASSES_GUESSED + 1]:
            found.setdefault(label_key(text), text)
        if len(found) > _MOST_CLASSES_GUESSED:
            break
    return found


def add_weights(draft: Draft, tables_by_process: dict[str, list[EventTable]]) -> None:
    """The likeliest weight of each process; often only some have one."""
    options = {name: _weight_columns(tables) for name, tables in tables_by_process.items()}
    chosen = {name: columns[0] for name, columns in options.items() if columns}
    others = list(dict.fromkeys(column for columns in options.values() for column in columns[1:]))
    also = f" Other candidates: {some_of(others)}." if others else ""
    if len(chosen) == len(options) and len(set(chosen.values())) == 1:
        column = next(iter(chosen.values()))
        draft.set("weight", column, f"{column} is taken for the event weight.{also}")
        return
    for name, column in chosen.items():
        comment = f"{column} is taken for the weight of {name}.{also}"
        if "processes" in draft.table:
            draft.table["processes"][name]["weight"] = column
            draft.remark("processes", comment)
        else:
            draft.set(f"{name}_weight", column, comment)


def _weight_columns(tables: Sequence[EventTable]) -> list[str]:
    """Formulas that could be the whole weight, the likeliest first."""
    names = [
        name
        for name in tables[0].kinds
        if purpose_of(name) == "weight"
        and _PARTIAL_WORDS.isdisjoint(words(name))
        and all(table.kinds.get(name) == "number" for table in tables)
    ]
    names.sort(key=lambda name: (_FINAL_WORDS.isdisjoint(words(name)), name == "w", len(name)))
    head = tables[0].head(names, _ROWS_TO_LOOK_AT).columns
    # A row without a weight gets 0, and so shows as a step of the cut flow.
    return [
        f"Alt$({name}, 0)" if np.isnan(head[name]).any() else name
        for name in names
        if _could_weigh(head[name])
    ]


def _could_weigh(values: Any) -> bool:
    values = values[~np.isnan(values)].astype(np.float64)
    return bool(np.isfinite(values).all() and values.sum() > 0.02 * np.abs(values).sum())
