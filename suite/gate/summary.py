"""A check's differences, as a page and as Markdown for a pull request."""

import re
from pathlib import Path

from suite.atomic import replacing
from suite.gate.checking import Answer, Check
from suite.gate.differences import Difference
from suite.reports.blocks import Badge, Column, Field, Table
from suite.reports.templating import template

PAGE_FILE, SUMMARY_FILE = "check.html", "check.md"
_HEADINGS = ("Cell", "Quantity", "Baseline", "Now", "Detail")
_TONES = {"worse": "error", "inconclusive": "warning", "better": "good"}
_MOST_SUMMARY_ROWS = 50


def write_summaries(check: Check, folder: Path) -> None:
    for name, text in ((PAGE_FILE, _page(check)), (SUMMARY_FILE, _markdown(check))):
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")


def _texts(difference: Difference) -> list[str]:
    d = difference
    return [d.cell, d.quantity, d.before, d.after, d.detail]


def _page(check: Check) -> str:
    def row(difference: Difference) -> list[Field]:
        badge = Badge(difference.finding, _TONES.get(difference.finding, "note"))
        cell, *others = map(Field, _texts(difference))
        return [cell, Field(badges=[badge]), *others]

    columns = [Column(title, numeric=title in ("Baseline", "Now")) for title in _HEADINGS]
    columns.insert(1, Column("Finding", numeric=False))
    sections = check.sections() | {"Unchanged": check.found("same")}
    return template("check.html").render(
        headline=check.headline,
        passed=check.answer == Answer.PASSED,
        gaps=check.gaps(),
        tables=[
            Table(heading, columns, {"": list(map(row, found))})
            for heading, found in sections.items()
            if found
        ],
    )


def _markdown(check: Check) -> str:
    def line(texts: list[str]) -> str:
        return f"| {' | '.join(texts)} |"

    lines = [f"## {_escaped(check.headline)}", ""]
    for heading, found in check.sections().items():
        lines += [f"### {heading}", "", line([*_HEADINGS]), line(["---"] * len(_HEADINGS))]
        lines += [line([*map(_escaped, _texts(each))]) for each in found[:_MOST_SUMMARY_ROWS]]
        more = len(found) - _MOST_SUMMARY_ROWS
        lines += ["", f"And {more} more, in {PAGE_FILE}.", ""] if more > 0 else [""]
    return "\n".join([*lines, *(f"- {_escaped(gap)}" for gap in check.gaps()), ""])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~@#!]", r"\\\g<0>", " ".join(text.split()))
