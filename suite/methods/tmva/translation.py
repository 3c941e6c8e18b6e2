"""Reading a booking against its type's table."""

import re
from typing import Any, NamedTuple

from suite.errors import StudyError, list_problems, suggest
from suite.methods.options import option_problems
from suite.methods.registry import KINDS
from suite.methods.tmva.classic import FISHER, HMATRIX, KNN, LD, LIKELIHOOD, PDERS, SVM
from suite.methods.tmva.cuts import CUTS
from suite.methods.tmva.networks import CFMLPANN, MLP, TMLPANN
from suite.methods.tmva.rules import Draft, Recipe
from suite.methods.tmva.shared import SHARED_RULES, finish_shared
from suite.methods.tmva.syntax import Field, bare, fields, split_type
from suite.methods.tmva.trees import BDT

RECIPES = {
    "Cuts": CUTS,
    "Likelihood": LIKELIHOOD,
    "PDERS": PDERS,
    "KNN": KNN,
    "HMatrix": HMATRIX,
    "Fisher": FISHER,
    "LD": LD,
    "MLP": MLP,
    "CFMlpANN": CFMLPANN,
    "TMlpANN": TMLPANN,
    "SVM": SVM,
    "BDT": BDT,
}

_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_WORDS_OF_2006 = re.compile(r"Fit(Sel|PDF|_\w+)|All(FMin|FMax|FSmart)|(No)?Decorr", re.IGNORECASE)


class Translation(NamedTuple):
    """Our kind and options for a booking. Each note says where they only approximate it."""

    kind: str
    options: dict[str, Any]
    notes: tuple[str, ...]


def translate_booking(booking: str, default_type: str = "") -> Translation:
    """Translate "Type:Options", or options alone for `default_type`. Defaults are TMVA's.

    A `StudyError` names every option that is misspelt, or unsupported and would change the model.
    """
    tmva_type, options = _type_and_options(booking, default_type)
    if tmva_type not in RECIPES:
        raise StudyError(
            f"TMVA's {tmva_type} has no counterpart here; {', '.join(RECIPES)} have. "
            'With ROOT installed, the method "root-tmva" runs any booking in TMVA itself.'
        )
    recipe = RECIPES[tmva_type]
    draft = Draft({**recipe.rules, **SHARED_RULES})
    for field in fields(_in_named_form(options, recipe)):
        try:
            _read(field, draft)
        except ValueError as error:
            draft.problems.append(f"{field.text}: {error}")
    _apply_rules(draft)
    finish_shared(draft, recipe.transforms_option)
    if not draft.problems:
        recipe.finish(draft)
    if problems := draft.problems or _out_of_bounds(draft, recipe):
        heading = f"Cannot translate the {tmva_type} booking"
        raise StudyError(list_problems(heading, list(dict.fromkeys(problems))))
    return Translation(recipe.kind, draft.options, tuple(dict.fromkeys(draft.notes)))


def _type_and_options(booking: str, default_type: str) -> tuple[str, str]:
    """A first field that the default type has as a value, as PDERS has kNN, is not a type."""
    head = bare(booking).partition(":")[0]
    for name, recipe in RECIPES.items():
        is_value = any(rule.choice(head) for rule in recipe.rules.values())
        if is_value and bare(default_type).lower().endswith(name.lower()):
            return name, booking
    return split_type(booking, default_type)


def _in_named_form(options: str, recipe: Recipe) -> str:
    values = bare(options).split(":")
    telltale = any(_NUMBER.fullmatch(v) or _WORDS_OF_2006.fullmatch(v) for v in values)
    if recipe.positional and telltale and "=" not in options:
        return ":".join(recipe.positional(values))
    return options


def _read(field: Field, draft: Draft) -> None:
    name = next((name for name in draft.rules if name.lower() == field.key.lower()), None)
    if name and field.value is not None:
        value = draft.rules[name].parse(field.value)
    elif name and isinstance(draft.rules[name].default, bool):
        value = not field.negated
    else:
        name, value = _predefined(field, draft, is_option=name is not None)
    if field.variable is None:
        draft.given[name] = value
        draft.by_variable.pop(name, None)
    elif draft.rules[name].per_variable:
        draft.by_variable.setdefault(name, {})[field.variable] = value
    else:
        raise ValueError(f"{name} is not set for each variable. Leave out [{field.variable}].")


def _predefined(field: Field, draft: Draft, is_option: bool) -> tuple[str, str]:
    """The option of which a bare word, such as Mahalanobis, is a value."""
    known = list(draft.rules)
    if field.value is None and not field.negated:
        for name, rule in draft.rules.items():
            if choice := rule.choice(field.key):
                return name, choice
            known += rule.choices
    if is_option:
        raise ValueError(f"it needs a value. Write {field.key}=VALUE.")
    raise ValueError(f"unknown option. {suggest(field.key, known)}")


def _apply_rules(draft: Draft) -> None:
    without_effect: dict[str, list[str]] = {}
    for name, rule in draft.rules.items():
        value = draft[name]
        if rule.ours:
            draft.options[rule.ours] = draft.counterpart(name, value)
        elif value == rule.default:
            continue
        elif rule.refused:
            draft.problems.append(f"{name}={value} is not supported. {rule.refused}")
        elif rule.unused:
            without_effect.setdefault(rule.unused, []).append(name)
        else:
            draft.counterpart(name, value)
    for reason, names in without_effect.items():
        verb = "has" if len(names) == 1 else "have"
        draft.notes.append(f"{', '.join(names)} {verb} no effect: {reason}.")


def _out_of_bounds(draft: Draft, recipe: Recipe) -> list[str]:
    """What our method would reject, under the name that the user wrote."""
    theirs = {rule.ours: name for name, rule in recipe.rules.items() if rule.ours}
    direct = {ours: value for ours, value in draft.options.items() if ours in theirs}
    problems = option_problems(direct, KINDS[recipe.kind].load())
    return [f"{theirs.get(ours, ours)}: {text}" for ours, text in problems]
