"""Whether a cell got slower or larger. Noise must never raise an alarm, so doubt is an answer."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from suite.gate.differences import Aspect, Difference, Finding
from suite.gate.records import Record

_QUANTITIES: dict[str, tuple[Aspect, str, str]] = {
    "fit_s": ("time", "fit time", "s"),
    "score_s": ("time", "scoring time", "s"),
    "peak_mb": ("memory", "peak memory", "MB"),
}
ENOUGH_REPEATS = 3
# With fewer repeats than that, the scatter is unknown, and a time must clear the margin this often.
_MARGINS_WITHOUT_REPEATS = 2.5


@dataclass(frozen=True)
class Margins:
    """A cost is worse only if it grew by both the relative margin and the absolute one.

    Attributes:
        reference: A method that did not change. Times are then taken as ratios to its own in the
            same run, which lets two machines be compared.
    """

    relative: float
    seconds: float
    megabytes: float
    reference: str | None


def compare_costs(
    name: str,
    sides: tuple[list[Record], list[Record]],
    references: tuple[list[Record], list[Record]],
    margins: Margins,
) -> Iterator[Difference]:
    """`sides` are one method's finished cells before and after; `references`, the reference's."""
    old, new, old_reference, new_reference = map(_by_threads, (*sides, *references))
    for threads, before in old.items():
        cell = name + f", {threads} threads" * (len(old) > 1)
        after = new.get(threads, [])
        for column, (aspect, label, unit) in _QUANTITIES.items():
            pace, why_not = 1.0, ""
            if aspect == "time" and margins.reference:
                pace = _median(old_reference[threads], "fit_s") / _median(
                    new_reference[threads], "fit_s"
                )
                why_not = f"{margins.reference} was not timed beside it." * math.isnan(pace)
            elif len({record.text("machine") for record in before + after}) > 1:
                why_not = "The figures come from different machines."
            if not after:
                why_not = "The numbers of threads differ."
            was = [record.number(column) for record in before]
            now = [record.number(column) * pace for record in after]
            if why_not or any(map(math.isnan, was + now)):
                yield Difference(
                    cell, aspect, label, "not compared", detail=why_not or "No figure."
                )
                continue
            timed = before + after + (old_reference[threads] + new_reference[threads])
            finding, detail = _judge(aspect, was, now, timed, margins)
            if aspect == "time" and margins.reference:
                detail += f" At the baseline's pace, by the fit time of {margins.reference}."
            was_text, now_text = (f"{median(side):.3g} {unit}" for side in (was, now))
            yield Difference(cell, aspect, label, finding, was_text, now_text, detail)


def _by_threads(records: list[Record]) -> dict[int, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[record.count("threads")].append(record)
    return groups


def _median(records: list[Record], column: str) -> float:
    return median(record.number(column) for record in records) if records else math.nan


def _judge(
    aspect: Aspect, was: list[float], now: list[float], timed: list[Record], margins: Margins
) -> tuple[Finding, str]:
    absolute = margins.seconds if aspect == "time" else margins.megabytes
    low, high = sorted([was, now], key=median)
    ratio = f"{median(now) / median(was):.2f} times the baseline." if median(was) else ""

    def exceeds(relative: float) -> bool:
        return median(high) - median(low) > max(absolute, relative * median(low))

    if not exceeds(margins.relative):
        return "same", ratio
    doubt = "The repeats overlap." if min(high) <= max(low) else ""
    if aspect == "time":
        if any(record.text("disturbed").lower() == "true" for record in timed):
            doubt = "Other work disturbed a timing."
        elif min(len(was), len(now)) < ENOUGH_REPEATS:
            is_clear = exceeds(margins.relative * _MARGINS_WITHOUT_REPEATS)
            doubt = doubt if is_clear else f"It takes {ENOUGH_REPEATS} repeats to tell."
    if high is was:
        return "same" if doubt else "better", ratio
    return "inconclusive" if doubt else "worse", f"{ratio} {doubt}".strip()
