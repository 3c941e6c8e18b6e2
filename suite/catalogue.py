"""The named data sets, methods and studies: those that we ship, and the user's own."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from suite.cell import HAND_CUTS
from suite.errors import StudyError, suggest
from suite.methods.registry import KINDS
from suite.validation import InvalidKeysError, read_toml

if TYPE_CHECKING:
    from suite.methods.booking import Booking

Section = Literal["datasets", "methods", "reports", "lessons"]

_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "_catalogue" if (_PACKAGE / "_catalogue").is_dir() else _PACKAGE.parent


def entries(section: Section) -> dict[str, Path]:
    """The files of one section by name. On a clash, the one in the working folder wins."""
    found = {
        path.stem: path for root in (SHIPPED, Path.cwd()) for path in root.glob(f"{section}/*.toml")
    }
    return dict(sorted(found.items()))


@dataclass(frozen=True)
class MethodEntry:
    """A kind of method with its options."""

    kind: Any
    options: dict[str, Any]
    description: str = ""
    notes: tuple[str, ...] = ()

    def with_options(self, options: Mapping[str, Any]) -> Self:
        merged = self.options | dict(options)
        if self.kind in KINDS:
            # Whoever asks for 31 leaves does not want a preset's depth to cap them at 8.
            if options.get("max_leaves") not in (None, "none") and "max_depth" not in options:
                merged["max_depth"] = None
            # TOML has no null.
            merged |= {
                key: None for key in merged if key.startswith("max_") and merged[key] == "none"
            }
        return replace(self, options=merged)

    def book(self) -> "Booking":
        """The estimator, or an `InvalidKeysError` for the options that it cannot take."""
        from suite.methods.booking import Booking  # imports scikit-learn, which takes a second

        booking = Booking(self.kind, **self.options)
        if problems := booking.option_problems():
            raise InvalidKeysError(problems, f"Cannot book {self.kind}")
        return booking


def method_entry(name: Any, table: Mapping[str, Any]) -> MethodEntry:
    """Resolve a method's table. It builds on the preset, kind or `module:Class` that its `method`
    key names; failing that on its `tmva` booking; failing that on the preset called `name`.
    """
    options = dict(table)
    description = options.pop("description", None)
    if "tmva" in options:
        base = _tmva_entry(options.pop("tmva"), options.pop("method", None), name)
    elif "kind" in options:
        base = MethodEntry(options.pop("kind"), {})
    else:
        base = _named_entry(options.pop("method", name))
    if description is not None:
        base = replace(base, description=str(description))
    return base.with_options(options)


def _named_entry(name: Any) -> MethodEntry:
    if hasattr(name, "fit") or (isinstance(name, str) and ":" in name):
        return MethodEntry(name, {})
    presets = entries("methods")
    if isinstance(name, str) and name in presets:
        table, _ = read_toml(presets[name])
        if not {"kind", "tmva"} & set(table):
            raise StudyError(f'{presets[name]} needs a `kind`, such as kind = "bdt".')
        return method_entry(name, table)
    if isinstance(name, str) and name in KINDS:
        return MethodEntry(name, {})
    if name == HAND_CUTS:
        raise StudyError(f"{name} is a `selection` in a study, and cannot be booked or trained.")
    raise StudyError(
        f"unknown method {name!r}. {suggest(str(name), [*presets, *KINDS, HAND_CUTS])}"
    )


def _tmva_entry(booking: Any, tmva_type: Any, name: str) -> MethodEntry:
    from suite.methods.tmva import translate_booking

    translation = translate_booking(str(booking), default_type=str(tmva_type or name))
    return MethodEntry(translation.kind, translation.options, f"TMVA: {booking}", translation.notes)


def dataset_entry(name: str, table: Mapping[str, Any], folder: Path) -> tuple[dict[str, Any], Path]:
    """A data set's full table, and the folder that its paths are relative to.

    A table that names no generator or files of its own adds to the preset that its `dataset` key
    names, or else to the one called `name`.
    """
    from suite.datasets import SOURCE_KEYS

    table = dict(table)
    if "dataset" not in table and SOURCE_KEYS & set(table):
        return table, folder
    presets = entries("datasets")
    preset = table.pop("dataset", name)
    if not isinstance(preset, str) or preset not in presets:
        near = [suggest(key, SOURCE_KEYS) for key in table]
        hints = [suggest(str(preset), presets), *(h for h in near if h.startswith("Did you"))]
        raise StudyError(
            f"{preset!r} is not in the catalogue, and names no `signal` and `background`, `files` "
            f"or `generator` of its own. {hints[-1]}"
        )
    own_files = SOURCE_KEYS & set(table)
    return read_toml(presets[preset])[0] | table, folder if own_files else presets[preset].parent
