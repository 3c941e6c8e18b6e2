"""Comparing two runs, cell by cell, and reaching one answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from suite.errors import StudyError, suggest
from suite.gate.costs import Margins, compare_costs
from suite.gate.differences import Difference
from suite.gate.physics import compare_physics
from suite.gate.records import Record, is_unfinished, read_records, table_path
from suite.plan.exclusions import matches


class Answer(IntEnum):
    """The value is the command's exit status."""

    PASSED = 0
    PHYSICS_WORSE = 3
    COST_WORSE = 4
    CELL_BROKEN = 5
    NOTHING_COMPARED = 6


# Where several hold, the first decides the exit status.
_FAILURES = {
    "status": (Answer.CELL_BROKEN, "A cell broke or is missing"),
    "physics": (Answer.PHYSICS_WORSE, "Physics got worse"),
    "time": (Answer.COST_WORSE, "Time got worse"),
    "memory": (Answer.COST_WORSE, "Memory got worse"),
}


@dataclass(frozen=True)
class Check:
    """Every difference found, and why none could be, if so."""

    differences: Sequence[Difference]
    why_nothing: str = ""

    def failures(self) -> Iterator[tuple[Answer, str, list[Difference]]]:
        for aspect, (answer, heading) in _FAILURES.items():
            if found := [d for d in self.found("worse") if d.aspect == aspect]:
                yield answer, heading, found

    def found(self, finding: str) -> list[Difference]:
        return [each for each in self.differences if each.finding == finding]

    @property
    def answer(self) -> Answer:
        if self.why_nothing:
            return Answer.NOTHING_COMPARED
        return next((answer for answer, *_ in self.failures()), Answer.PASSED)

    @property
    def headline(self) -> str:
        if self.why_nothing:
            return f"Failed. Nothing was compared: {self.why_nothing}"
        if headings := [heading for _, heading, _ in self.failures()]:
            return f"Failed. {'. '.join(headings)}."
        compared = [d for d in self.differences if d.finding != "not compared"]
        n_cells = sum(each.aspect == "physics" for each in compared)
        aspects = ", ".join(dict.fromkeys(each.aspect for each in compared))
        doubts = len(self.found("inconclusive"))
        return f"Passed. Nothing got worse; compared {n_cells} on {aspects}." + (
            f" Inconclusive: {doubts}." if doubts else ""
        )

    def sections(self) -> dict[str, list[Difference]]:
        """What a reader should see, the most serious first."""
        others = {"Inconclusive": self.found("inconclusive"), "Better": self.found("better")}
        shown = {heading: found for _, heading, found in self.failures()} | others
        return {heading: found for heading, found in shown.items() if found}

    def gaps(self) -> list[str]:
        """A sentence for each reason that something was not compared."""
        reasons = [(each.aspect, each.detail) for each in self.found("not compared")]
        return [f"Not compared, {aspect}: {why}" for aspect, why in dict.fromkeys(reasons)]


def check(folder: Path, baseline: Path, only: Sequence[str], margins: Margins | None) -> Check:
    """`only` holds patterns of "dataset/method" or of either; without `margins`, physics alone."""
    if is_unfinished(folder):
        return Check([], f"the last run in {folder} did not finish. Run the study again.")
    now = read_records(folder)
    if not table_path(baseline).is_file():
        return Check([], f"there is no baseline at {baseline}. Copy a run's results.csv there.")
    was = read_records(baseline)
    methods = [records[0].text("method") for records in now.values()]
    if margins and margins.reference and margins.reference not in methods:
        hint = suggest(margins.reference, methods)
        raise StudyError(f"The reference {margins.reference!r} is not in {folder}. {hint}")
    everything = was | now
    names = [name for name, records in everything.items() if _is_chosen(records[0], only)]
    if only and not names:
        return Check([], f"no cell matches --only {' '.join(only)}. Try a name with *.")
    if not any(name in now and any(r.is_ok for r in was.get(name, [])) for name in names) and (
        not only or not any(name in was for name in names)
    ):
        return Check([], "the run and the baseline have no finished cell in common.")
    references = [_references(side, margins.reference if margins else None) for side in (was, now)]
    differences: list[Difference] = []
    for name in names:
        before, after = ([r for r in side.get(name, []) if r.is_ok] for side in (was, now))
        differences += _compare_status(name, before, now.get(name, []))
        if after:
            differences.append(compare_physics(name, before, after))
        if after and margins:
            old, new = (side.get(after[0].place, []) for side in references)
            differences += compare_costs(name, (before, after), (old, new), margins)
    if all(each.finding == "not compared" for each in differences):
        return Check(differences, "no cell has a figure in both the run and the baseline.")
    return Check(differences)


def _is_chosen(record: Record, patterns: Sequence[str]) -> bool:
    dataset, method = record.text("dataset"), record.text("method")
    names = (dataset, method, f"{dataset}/{method}")
    return not patterns or any(matches(pattern, name) for pattern in patterns for name in names)


def _references(
    side: dict[str, list[Record]], method: str | None
) -> dict[tuple[str, str, int], list[Record]]:
    chosen = (records for records in side.values() if records[0].text("method") == method)
    return {records[0].place: [r for r in records if r.is_ok] for records in chosen}


def _compare_status(name: str, finished: list[Record], after: list[Record]) -> Iterator[Difference]:
    """A cell that the baseline could not run either may be skipped or hit a limit, but not fail."""
    excused = ("ok",) if finished else ("ok", "skipped", "timeout", "out_of_memory")
    for status, record in {record.text("status"): record for record in after}.items():
        if status not in excused:
            was = "ok" if finished else "absent"
            yield Difference(name, "status", "status", "worse", was, status, record.text("reason"))
    # A machine with other cores runs other thread counts, unless the study compares several.
    axes = ["fold", "threads"] if len({r.count("threads") for r in finished}) > 1 else ["fold"]
    wanted, present = ({tuple(map(r.count, axes)) for r in side} for side in (finished, after))
    if wanted - present:
        detail = "It is in the baseline, but not in this run."
        yield Difference(name, "status", "status", "worse", "ok", "missing", detail)
