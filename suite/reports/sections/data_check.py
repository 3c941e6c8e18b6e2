"""What the data check found, the processes, and the cut flow."""

from collections.abc import Iterator

import numpy as np

from suite.metrics import effective_size
from suite.reports.blocks import Badge, Block, Column, Field, Notes, Table
from suite.reports.comparison import Comparison
from suite.reports.wording import number
from suite.sample import CutStep, Sample

_LEVELS = ("error", "warning", "note")


def blocks(data: Comparison) -> Iterator[Block]:
    findings = sorted(data.dataset.findings, key=lambda finding: _LEVELS.index(finding.level))
    if findings:
        items = [(Badge(f.level, f.level), f"{f.problem} {f.remedy}".strip()) for f in findings]
        yield Notes("The data check", items)
    yield _processes(data.sample)
    steps = data.dataset.cut_flow
    if len(steps) > len({step.process for step in steps}):
        yield _cut_flow(steps)


def _processes(sample: Sample) -> Table:
    classes = sample.class_names if sample.task != "regression" else ("",)
    label = sample.target if sample.task != "regression" else np.zeros(len(sample), np.int8)
    class_yields = np.bincount(label, sample.weight, len(classes))
    # As in training: each class gets the same total, and the mean weight is 1.
    per_class = np.count_nonzero(sample.weight) / np.count_nonzero(class_yields)
    group = sample.process.astype(np.int64) * len(classes) + label
    rows = []
    for found in np.flatnonzero(np.bincount(group)):
        process, number_of_class = divmod(int(found), len(classes))
        weight = sample.weight[group == found]
        total, size, negative = float(weight.sum()), effective_size(weight), np.mean(weight < 0)
        scale = per_class / class_yields[number_of_class]
        rows.append(
            [
                Field(sample.process_names[process]),
                Field(classes[number_of_class]),
                Field(f"{len(weight):,}", len(weight)),
                Field(number(total), total),
                Field(number(size), size),
                Field(f"{negative:.1%}" if negative else "0", float(negative)),
                Field(f"× {number(scale)}", scale),
            ]
        )
    columns = [
        Column("Process", numeric=False),
        Column("Class", numeric=False),
        *map(Column, ["Rows", "Yield", "Effective size", "Negative share", "Training scale"]),
    ]
    how = (
        "The yield is the sum of weights; the effective size, (Σw)²/Σw², is the rows' worth "
        "statistically; the training scale multiplies the weights so that the classes are balanced."
    )
    return Table("Processes", columns, {"": rows}, how)


def _cut_flow(steps: tuple[CutStep, ...]) -> Table:
    groups: dict[str, list[list[Field]]] = {}
    first: dict[str, float] = {}
    for step in steps:
        total = first.setdefault(step.process, step.sum_of_weights)
        kept = step.sum_of_weights / total if total else None
        groups.setdefault(step.process, []).append(
            [
                Field(step.step),
                Field(f"{step.rows:,}", step.rows),
                Field(number(step.sum_of_weights), step.sum_of_weights),
                Field("–" if kept is None else f"{number(100 * kept)}%", kept),
            ]
        )
    columns = [Column("Step", numeric=False), Column("Rows"), Column("Yield"), Column("Yield kept")]
    return Table(
        "Cut flow", columns, groups, "Each line is what is left after all the steps so far."
    )
