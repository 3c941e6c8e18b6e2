"""Drafting a data set: propose every plausible variable, load some events, and weed."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from suite.datasets.assembly import assemble
from suite.datasets.check.excerpt import Excerpt
from suite.datasets.check.leaks import find_leaks
from suite.datasets.check.variables import find_sentinels, has_too_many_categories
from suite.datasets.column_names import words
from suite.datasets.drafting.answer import add_answer, add_weights
from suite.datasets.drafting.draft import Draft
from suite.datasets.drafting.sources import add_sources, make_paths_relative
from suite.datasets.files import open_files
from suite.datasets.formats import open_tables
from suite.datasets.formats.base import EventTable
from suite.datasets.formulas import Formula
from suite.datasets.recipe import Piece, Recipe
from suite.datasets.selection import LISTS, TEXT, find_event_number, some_of, sort_columns
from suite.datasets.spelling import spelt_alike
from suite.errors import DataError
from suite.sample import Sample

_FILES_OF_A_CLASS = 10
_ROWS_OF_A_FIRST_CHUNK, _ROWS_OF_A_LATER_CHUNK = 50_000, 2000
_FEW_LISTS = 12
_TRUTH_WORDS = {"gen", "generator", "lhe", "mc", "true", "truth", "htxs", "pileup"}
_TRIGGER = re.compile(r"(HLT|L1|Flag|DST|Trig)", re.ASCII)
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")


def draft_dataset(
    sources: dict[str, Sequence[str]],
    folder: Path,
    label: str | None = None,
    signal_value: str | None = None,
    target: str | None = None,
) -> Draft:
    """A draft for a study in `folder`. `sources` has `files`, or `signal` and `background`."""
    draft = Draft()
    add_sources(draft, sources)
    named = {name: keys["files"] for name, keys in draft.table.get("processes", {}).items()}
    by_process = {name: open_tables(files) for name, files in (named or draft.table).items()}
    asked = filter(None, (label, target))
    tables = spelt_alike([table for opened in by_process.values() for table in opened], asked)
    in_order = iter(tables)
    by_process = {name: list(islice(in_order, len(opened))) for name, opened in by_process.items()}
    if target:
        draft.set("target", target)
    elif "files" in draft.table:
        add_answer(draft, tables, label, signal_value)
    add_weights(draft, by_process)
    if event_id := find_event_number(tables):
        draft.set("event_id", event_id, f"Rows with the same {event_id} are never split apart.")
    draft.set("variables", _propose_variables(draft, tables))
    recipe = open_files(draft.table, Path()).recipe()
    sample = assemble(recipe, _some_pieces(recipe)).sample
    draft.task = sample.task
    _weed(draft, sample)
    _add_sentinels(draft, sample)
    make_paths_relative(draft, folder)
    return draft


def _propose_variables(draft: Draft, tables: Sequence[EventTable]) -> list[str]:
    known, anywhere = tables[0].kinds, {name for table in tables for name in table.kinds}
    uses = {"label": "the label", "target": "the target", "event_id": "the event id"}
    uses |= dict.fromkeys(("weight", "signal_weight", "background_weight"), "the weight")
    taken = {
        column: use
        for key, use in uses.items()
        if key in draft.table
        for column in Formula.parse(draft.table[key], anywhere).columns
    }
    for name in known.keys() - taken.keys():
        if _TRUTH_WORDS.intersection(words(name)):
            taken[name] = "named like truth from the simulation"
    # L1_pt may as well be the first lepton's.
    flags = [name for name in known if _TRIGGER.match(name) and known[name] == "number"]
    for name, values in tables[0].head(flags, _ROWS_OF_A_LATER_CHUNK).columns.items():
        if np.isin(values, (0, 1)).all():
            taken.setdefault(name, "trigger and quality flags, which belong in a cut")
    plain, reasons = sort_columns(tables, taken)
    texts = [name for name, reason in reasons.items() if reason == TEXT]
    lists = [name for name, reason in reasons.items() if reason == LISTS]
    if len(lists) > _FEW_LISTS:
        lists = [name for name in lists if words(name)[-1:] in (["pt"], ["eta"])]
    head = tables[0].head(lists, 1).columns
    leading = {name: name + "[0]" * (head[name].ndim - 1) for name in lists}
    chosen = {name: name for name in (*plain, *texts)} | leading
    draft.left_out = {name: reason for name, reason in reasons.items() if name not in chosen}
    if leading:
        draft.remark(
            "variables",
            "Of a list, the first element is taken; Sum$, Max$ and Length$ may do better.",
        )
    if not chosen:
        raise DataError(f"No column can be an input. {' '.join(draft.omissions(8))}")
    return [chosen[name] for name in known if name in chosen]


def _some_pieces(recipe: Recipe) -> Iterator[Piece]:
    """The start of each class's files; but some of all of a labelled file, which may be sorted."""
    random = np.random.default_rng(0)
    for part in recipe.parts:
        is_one_class = recipe.label is None
        for table in islice(part.tables, _FILES_OF_A_CLASS if is_one_class else None):
            for index, chunk in enumerate(
                islice(table.chunks(part.columns), 1 if is_one_class else None)
            ):
                most = _ROWS_OF_A_LATER_CHUNK if index else _ROWS_OF_A_FIRST_CHUNK
                yield Piece(part, table, chunk.take(np.sort(random.permutation(len(chunk))[:most])))


def _weed(draft: Draft, sample: Sample) -> None:
    reasons = {}
    for name, values in zip(sample.names, sample.features.T, strict=True):
        texts = sample.categories.get(name, ())
        if np.isnan(values).all():
            reasons[name] = "empty"
        elif np.ptp(values) == 0:
            reasons[name] = "constant"
        elif texts and all(map(_DATE.match, texts)):
            reasons[name] = "dates"
        elif has_too_many_categories(sample, name):
            reasons[name] = "text with too many different values to learn from"
    for names, state in find_leaks(sample, Excerpt.of(sample)):
        # Where most variables separate so well, the problem is just easy.
        if 2 * len(names) <= len(sample.names) - len(reasons):
            reasons |= dict.fromkeys(names, f"{state}; put back only what real data has too")
    kept = [
        text
        for text, name in zip(draft.table["variables"], sample.names, strict=True)
        if name not in reasons
    ]
    draft.left_out |= reasons
    if not kept:
        raise DataError(f"No column can be an input. {' '.join(draft.omissions(8))}")
    categories = [name for name in sample.categories if name not in reasons]
    draft.set(
        "variables", kept, f"Read as categories: {some_of(categories)}." if categories else ""
    )


def _add_sentinels(draft: Draft, sample: Sample) -> None:
    columns = {
        name: values
        for name, values in zip(sample.names, sample.features.T, strict=True)
        if name not in draft.left_out and name not in sample.categories
    }
    spikes = {name: found for name, values in columns.items() if (found := find_sentinels(values))}
    codes = sorted({code for found in spikes.values() for code in found})
    if not codes:
        return
    # One list will do for all variables if it cannot be a true value of any.
    is_general = all(code <= -99 for code in codes) and not any(
        values.min(initial=0, where=~np.isin(values, codes) & ~np.isnan(values)) < codes[-1] / 2
        for values in columns.values()
    )
    draft.set(
        "sentinels",
        codes if is_general else spikes,
        f"{some_of([f'{code:g}' for code in codes])} is taken to mean a missing value: it is a "
        f"spike apart from all other values in {some_of(list(spikes), 3)}.",
    )
