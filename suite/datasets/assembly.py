"""From raw columns to a data set: classes, processes, their scales, and the cut flow."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from suite.datasets.collection import ALL_ROWS, HAS_TARGET, NONZERO_WEIGHT, Collector, Tally
from suite.datasets.recipe import CANNOT_LOAD, Part, Piece, Recipe
from suite.datasets.selection import some_of
from suite.errors import DataError, list_problems
from suite.sample import CutStep, Dataset, Finding, Sample, Task

_TWO_CLASSES = ("background", "signal")
_BAD_VALUES = {
    "infinite": ("is infinite", "They count as missing values. Check how the column was made."),
    "undefined": (
        "is undefined, like a logarithm of 0 or a division by 0,",
        "They count as missing values. Guard the formula, as in x > 0 ? log(x) : -10, or cut them.",
    ),
    "unlabelled": ("gives no label", "Those rows are left out. Label them, if they belong."),
}


def assemble(recipe: Recipe, pieces: Iterable[Piece]) -> Dataset:
    """The data set made of `recipe.read()`, whose columns the caller may have changed."""
    vocabularies: dict[str, dict[str, int]] = {}
    simulated = Collector(recipe, recipe.parts, vocabularies)
    measured = Collector(recipe, [recipe.control], vocabularies) if recipe.control else None
    for piece in pieces:
        (measured if measured and piece.part is recipe.control else simulated).add(piece)
    return Assembly(recipe, simulated).dataset(measured)


class Assembly:
    """Keeps each part's scale, and the process of each of its label codes (−1 for none)."""

    def __init__(self, recipe: Recipe, collected: Collector):
        self.recipe, self.collected = recipe, collected
        self.findings = list(recipe.findings)
        self.problems: list[str] = []
        self.flow: list[CutStep] = []
        self.process_names: list[str] = []
        self.scales: dict[Part, float] = {}
        self.process_of_code: dict[Part, np.ndarray] = {}
        self.populated: set[str | None] = set()
        # By class, a sentence on each process that has no rows left.
        self.losses: dict[str | None, list[str]] = {}

    def dataset(self, measured: Collector | None) -> Dataset:
        for collected in filter(None, (self.collected, measured)):
            self._report_faults(collected)
        sample = self._sample()
        categories = {
            name: _put_in_order(sample, name, codes)
            for name, codes in self.collected.vocabularies.items()
        }
        of_variables, of_spectators = (
            {name: texts for name, (texts, _) in categories.items() if name in names}
            for names in (sample.names, sample.spectators)
        )
        sample = replace(sample, categories=of_variables, spectator_categories=of_spectators)
        control = self._control(measured, sample) if measured else None
        for each in filter(None, (sample, control)):
            for name, (_, new_codes) in categories.items():
                _recode(_values_of(each, name), new_codes)
        variables = tuple(
            replace(variable, categories=sample.categories.get(variable.name))
            for variable in self.recipe.inputs.variables
        )
        inputs = replace(self.recipe.inputs, variables=variables).to_json()
        return Dataset(sample, control, tuple(self.flow), tuple(self.findings), inputs)

    def _sample(self) -> Sample:
        collected = self.collected
        arrays: dict[str, Any] = {
            key: growing.finish() for key, growing in collected.arrays.items()
        }
        n_rows = collected.features.used
        if collected.labels and not collected.labels.codes:
            raise DataError(
                f"No row has a value for the label {collected.labels.formula}. Check it."
            )
        if n_rows == 0:
            losses = [
                _loss(part.name or "the files", tally.flow, None)
                for part, tally in collected.tallies.items()
            ]
            raise DataError(
                f"No events are selected. {' '.join(losses)} Check the files and loosen the cut."
            )
        class_of_code = self._classes_of_labels()
        task, class_names = self._task(class_of_code)
        codes = arrays.pop("target", None)
        target = codes if codes is not None else np.empty(n_rows, np.int32)
        process = np.empty(n_rows, np.int16)
        for part, tally in collected.tallies.items():
            rows = slice(tally.start, tally.stop)
            scale = self.scales[part] = self._scale(part, tally)
            if scale != 1:
                arrays["weight"][rows] *= scale
            by_code = class_of_code or [part.declared.class_name]
            code = target[rows] if class_of_code else 0
            process[rows] = self._add_processes(part, by_code, task, scale)[code]
            if task != "regression":
                index = [class_names.index(name) if name in class_names else 0 for name in by_code]
                target[rows] = np.array(index, np.int32)[code]
        self._report_losses(class_names)
        if self.problems:
            raise DataError(list_problems(CANNOT_LOAD, self.problems))
        return Sample(
            features=collected.features.finish(),
            names=self.recipe.inputs.names,
            target=target,
            process=process,
            process_names=tuple(self.process_names),
            task=task,
            class_names=class_names,
            spectators={name: growing.finish() for name, growing in collected.spectators.items()},
            **arrays,
        )

    def _add_processes(
        self, part: Part, class_of_code: list[str | None], task: Task, scale: float
    ) -> np.ndarray:
        """Enter a part's processes with their cut flows. Gives the process of each label code."""
        tally = self.collected.tallies[part]
        process_of_code = self.process_of_code[part] = np.full(len(class_of_code), -1, np.int16)
        for name, class_name, codes in _processes(part, tally, class_of_code, task):
            self._add_flow(name, tally, codes, scale)
            if self.flow[-1].rows:
                process_of_code[codes] = len(self.process_names)
                self.process_names.append(name)
                self.populated.add(class_name)
            else:
                self.losses.setdefault(class_name, []).append(_loss(name, tally.flow, codes))
        return process_of_code

    def _classes_of_labels(self) -> list[str | None]:
        labels = self.collected.labels
        if labels is None:
            return []
        kept = np.zeros(len(labels.codes), bool)
        for tally in self.collected.tallies.values():
            for code, (rows, _) in list(tally.flow.values())[-1].items():
                kept[code] |= rows > 0
        classes = labels.classes(kept)
        if labels.merged:
            problem = f"These labels are taken for the same: {some_of(sorted(labels.merged))}."
            self.findings.append(Finding("warning", problem, "If they differ, rename one."))
        if labels.signal_keys:
            background, signal = (
                labels.listing([key for key, code in labels.codes.items() if classes[code] == name])
                for name in _TWO_CLASSES
            )
            problem = f"Signal is where {labels.formula} is {signal}; background is {background}."
            self.findings.append(Finding("note", problem))
        return classes

    def _task(self, class_of_code: list[str | None]) -> tuple[Task, tuple[str, ...]]:
        if self.recipe.target:
            task: Task = "regression"
            names: tuple[str, ...] = ()
        else:
            stated = class_of_code or [part.declared.class_name for part in self.recipe.parts]
            names = tuple(sorted({name for name in stated if name}, key=_natural_order))
            task = "binary" if set(names) <= set(_TWO_CLASSES) else "multiclass"
        if task == "multiclass" and len(names) < 3:
            self.problems.append(
                f"The classes are {' and '.join(names)}. Call two classes signal and background."
            )
        if task != "binary" and any(len(part.weights) > 1 for part in self.recipe.parts):
            self.problems.append(
                "`signal_weight` and `background_weight` need two classes. Use `weight`."
            )
        return task, _TWO_CLASSES if task == "binary" else names

    def _scale(self, part: Part, tally: Tally) -> float:
        """σL is shared among all generated events, and a stated yield among those selected."""
        declared, steps = part.declared, list(tally.flow.values())
        if declared.cross_section:
            wanted = declared.cross_section * (self.recipe.declaration.luminosity or 1)
            total = declared.sum_of_weights or sum(weight for _, weight in steps[0].values())
        elif declared.expected:
            wanted, total = declared.expected, sum(weight for _, weight in steps[-1].values())
        else:
            return declared.scale
        if total > 0:
            return declared.scale * wanted / total
        if tally.stop > tally.start:
            self.problems.append(
                f"The weights of {part.name} sum to {total:g}, so it cannot be scaled to a yield. "
                "Check its weight formula."
            )
        return 1.0

    def _add_flow(self, name: str, tally: Tally, codes: list[int], scale: float) -> None:
        before = None
        for step, totals in tally.flow.items():
            rows, weight = sum((totals[code] for code in codes), np.zeros(2))
            if step not in (NONZERO_WEIGHT, HAS_TARGET) or rows != before:
                self.flow.append(CutStep(name, step, int(rows), float(weight * scale)))
            before = rows

    def _report_losses(self, class_names: Iterable[str]) -> None:
        for name in class_names:
            if name not in self.populated:
                account = " ".join(self.losses.get(name, ["No row has its label."]))
                self.problems.append(
                    f"The class {name} has no events. {account} "
                    "Check the files, the label and the cut."
                )
        for losses in self.losses.values():
            self.findings += [
                Finding("warning", each, "Check its files and cut.") for each in losses
            ]

    def _report_faults(self, collected: Collector) -> None:
        places: dict[tuple[str, str], list[str]] = {}
        for file, faults in collected.faults.items():
            for key, count in (+faults).items():
                places.setdefault(key, []).append(f"{count:,} row{'s' * (count > 1)} of {file}")
        for (name, cause), counts in places.items():
            if cause == "unweighable":
                self.problems.append(
                    f"The weight is missing or infinite in {some_of(counts)}. Cut those rows, "
                    "as with isfinite(w), or give them a weight, as with Alt$(w, 1)."
                )
            else:
                state, remedy = _BAD_VALUES[cause]
                self.findings.append(
                    Finding("warning", f"{name} {state} in {some_of(counts)}.", remedy)
                )

    def _control(self, measured: Collector, sample: Sample) -> Sample | None:
        ((part, tally),) = measured.tallies.items()
        n_rows = measured.features.used
        self._add_flow(part.name, tally, [0], 1.0)
        if n_rows == 0:
            problem = f"The control sample is empty. {_loss(part.name, tally.flow, None)}"
            self.findings.append(Finding("warning", problem, "Check its files and the cut."))
            return None
        return replace(
            sample,
            features=measured.features.finish(),
            target=np.zeros(n_rows, sample.target.dtype),
            weight=measured.arrays["weight"].finish(),
            event_id=measured.arrays["event_id"].finish(),
            process=np.zeros(n_rows, np.int16),
            process_names=(part.name,),
            spectators={name: growing.finish() for name, growing in measured.spectators.items()},
            spectator_categories={
                name: texts
                for name, texts in sample.spectator_categories.items()
                if name in measured.spectators
            },
            given_role=None,
            fold_id=None,
        )


def _processes(
    part: Part, tally: Tally, class_of_code: list[str | None], task: Task
) -> Iterator[tuple[str, str | None, list[int]]]:
    """The name, class and label codes of each process in a part. A process has one class."""
    if part.declared.class_name or task == "regression":
        yield part.name or "events", part.declared.class_name, [0]
        return
    members: dict[str, list[int]] = {}
    for code in tally.flow[ALL_ROWS]:
        if class_name := class_of_code[code]:
            members.setdefault(class_name, []).append(code)
    for class_name in sorted(members, key=_natural_order, reverse=task == "binary"):
        own_name = part.name if len(members) == 1 else f"{part.name} ({class_name})"
        yield own_name if part.name else class_name, class_name, members[class_name]


def _loss(name: str, flow: Mapping[str, Mapping[int, np.ndarray]], codes: list[int] | None) -> str:
    """A sentence on where the last rows of a process were lost."""
    before = 0
    for step, totals in flow.items():
        rows = int(
            sum(total[0] for code, total in totals.items() if codes is None or code in codes)
        )
        if rows == 0 and before:
            return f"Of {name}, none of the {before:,} rows left passes {step}."
        before = rows
    return f"There are no rows in {name}."


def _natural_order(text: str) -> tuple[float, str, str]:
    """Numbers by their value, before words; and "bin2" before "bin10"."""
    is_number = text.lstrip("-").replace(".", "", 1).isdecimal() and text.count("-") < 2
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)
    return float(text) if is_number else np.inf, padded, text


def _values_of(sample: Sample, name: str) -> np.ndarray:
    if name in sample.names:
        return sample.features[:, sample.names.index(name)]
    return sample.spectators.get(name, np.empty(0))


def _put_in_order(
    sample: Sample, name: str, codes: Mapping[str, int]
) -> tuple[tuple[str, ...], np.ndarray]:
    """The categories that the sample has, sorted, and the new code for each old one."""
    values = _values_of(sample, name)
    seen = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=len(codes))
    texts = tuple(sorted((text for text, code in codes.items() if seen[code]), key=_natural_order))
    new_codes = np.full(len(codes), np.nan)
    new_codes[[codes[text] for text in texts]] = np.arange(len(texts))
    return texts, new_codes


def _recode(values: np.ndarray, new_codes: np.ndarray) -> None:
    known = ~np.isnan(values)
    values[known] = new_codes[values[known].astype(np.intp)]
