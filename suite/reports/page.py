"""The report's one HTML file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from suite.reports import sections
from suite.reports.blocks import Block
from suite.reports.comparison import Comparison
from suite.reports.results import Results
from suite.reports.svg import report_style
from suite.reports.templating import template
from suite.reports.verdict import general_remarks, remarks
from suite.reports.wording import counted

# With more data sets than this, their chapters start folded, and a sweep gets only one,
# as it does in a study that turns diagnostics off.
_MOST_OPEN_CHAPTERS = 8


@dataclass(frozen=True)
class Chapter:
    title: str
    description: str
    sections: dict[str, list[Block]]


def render(results: Results) -> str:
    methods = {cell.method for cell in results.run.cells}
    counts = [(len(results), "data set"), (len(methods), "method"), (len(results.outcomes), "cell")]
    with report_style():
        return template("page.html").render(
            title=results.run.title or results.run.name,
            description=results.run.description,
            counts=[counted(*count) for count in counts],
            verdicts={name: remarks(data) for name, data in results.items()},
            general=list(general_remarks(results)),
            opening=_filled(sections.OPENING, results),
            chapters=[_chapter(results, data) for data in _with_chapters(results)],
            closing=_filled(sections.CLOSING, results),
            folded=len(results) > _MOST_OPEN_CHAPTERS,
        )


def _with_chapters(results: Results) -> list[Comparison]:
    started = [data for data in results.values() if data.has_data]
    if len(started) <= _MOST_OPEN_CHAPTERS and all(o.cell.diagnostics for o in results.outcomes):
        return started
    first: dict[str, Comparison] = {}
    for data in started:
        first.setdefault(data.entries[0].cell.sweep or data.name, data)
    return list(first.values())


def _chapter(results: Results, data: Comparison) -> Chapter:
    facts = [counted(len(data.sample), "row"), counted(len(data.sample.names), "variable")]
    if data.ranked and (measured := data.ranked[0].results[0].measurements):
        folds = data.ranked[0].cell.split.folds
        each = f"in each of {folds} folds, " if folds else ""
        facts.append(f"{each}{measured.train_events:,} train and {measured.test_events:,} test")
    description = f"{results.run.datasets.get(data.name, '')} {'; '.join(facts)}."
    return Chapter(data.name, description.strip(), _filled(sections.FOR_EACH_DATA_SET, data))


def _filled(
    listed: Mapping[str, Callable[[Any], Iterable[Block]]], subject: Any
) -> dict[str, list[Block]]:
    found = {title: list(section(subject)) for title, section in listed.items()}
    return {title: blocks for title, blocks in found.items() if blocks}
