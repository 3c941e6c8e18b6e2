"""`suite list`."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

_WIDTH = 100


def list_catalogue(
    name: Annotated[
        str | None, typer.Argument(help="Show only this study, data set or method, in full.")
    ] = None,
) -> None:
    """Show the catalogue: studies, data sets, and methods with their options."""
    from suite.catalogue import entries
    from suite.cell import HAND_CUTS
    from suite.errors import StudyError, suggest
    from suite.validation import read_toml

    sections: dict[str, Mapping[str, Path | None]] = {
        "Studies": entries("reports"),
        "Data sets": entries("datasets"),
        "Methods": dict(sorted((entries("methods") | {HAND_CUTS: None}).items())),
    }
    known = [entry for section in sections.values() for entry in section]
    if name is not None and name not in known:
        raise StudyError(f"{name!r} is not in the catalogue. {suggest(name, known)}")
    for heading, section in sections.items():
        shown = {entry: path for entry, path in section.items() if name in (None, entry)}
        if shown:
            print(f"{heading}:")
        for entry, path in shown.items():
            if path is None:
                _print_hand_cuts(entry, explained=name is not None)
                continue
            try:
                table, text = read_toml(path)
                if heading == "Studies":
                    _print_entry(entry, table.get("description") or table.get("title", ""))
                    print(textwrap.indent(text, "    ") if name else "", end="")
                else:
                    _print_entry(entry, table.pop("description", ""))
                    options = _method_options(entry) if heading == "Methods" else _parameters(table)
                    _print_options(options, explained=name is not None)
            except StudyError as error:  # one bad file of the user's must not hide the rest
                _print_entry(entry, f"Unusable: {error}")
        if shown:
            print()
    if name is None:
        print("`suite list NAME` explains each option, and those that all methods share.")


def _print_hand_cuts(name: str, explained: bool) -> None:
    """They train nothing, so they are a table of the study and have no preset."""
    from suite.study import HandCuts

    _print_entry(name, f"{HandCuts().description}, as a baseline. Nothing is trained.")
    help = 'A ROOT selection, such as "met > 40 && n_jets == 0". The hww generator brings its own.'
    _print_options([("selection", "", help, False)], explained)


def _print_entry(name: str, description: Any) -> None:
    print(textwrap.fill(str(description), _WIDTH, initial_indent=f"  {name:<17} ",
                        subsequent_indent=" " * 20) or f"  {name}")  # fmt: skip


Options = Iterable[tuple[str, Any, str, bool]]  # name, value, help, and whether it is shared


def _print_options(options: Options, explained: bool) -> None:
    if explained:
        for name, value, help, _ in options:
            print(f"    {name} = {_as_written(value)}")
            print(textwrap.indent(textwrap.fill(help, _WIDTH - 8), " " * 8))
        return
    settings = [f"{name}={_as_written(value)}" for name, value, _, shared in options if not shared]
    wrapped = textwrap.wrap(", ".join(settings), _WIDTH - 22, break_on_hyphens=False)
    print("".join(f"{'':22}{line}\n" for line in wrapped), end="")


def _as_written(value: Any) -> str:
    return '"none"' if value is None else json.dumps(value, default=str, separators=(",", ":"))


def _method_options(name: str) -> Options:
    from suite.catalogue import method_entry
    from suite.methods.base import Method
    from suite.methods.booking import Preparation
    from suite.methods.options import options_of

    entry = method_entry(name, {})
    booking = entry.book()
    values, shared = booking.get_params(), options_of(Method) | options_of(Preparation)
    method_class: type = type(booking.method())
    for key, declared in (options_of(method_class) | shared).items():
        if key in values:
            choices = ", ".join(map(_as_written, declared.choices))
            help = f"{declared.help} One of {choices}." if choices else declared.help
            yield key, values[key], help, key in shared and key not in entry.options


def _parameters(table: Mapping[str, Any]) -> Options:
    from suite.datasets.generators import GENERATORS, generator_class

    if table.get("generator") in GENERATORS:
        for key, field in generator_class(table["generator"]).model_fields.items():
            value = table.get(key, field.get_default(call_default_factory=True))
            yield key, value, field.description or "", False
