"""The section on the significance over a data set's grid, such as a scan of the signal's mass."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import LARGE, Block, Column, Field, Figure, Panel, Table
from suite.reports.comparison import Comparison
from suite.reports.results import Results
from suite.reports.search import fields
from suite.reports.search.analysis import Search, search_in
from suite.reports.wording import with_error


def blocks(results: Results) -> Iterator[Block]:
    sweeps: dict[str, dict[Comparison, Search]] = {}
    for data in results.values():
        cell = data.entries[0].cell
        search = search_in(data) if cell.point else None
        if search and search.points and search.is_worth_quoting:
            sweeps.setdefault(cell.sweep, {})[data] = search
    for name, sweep in sweeps.items():
        if len(sweep) < 2:
            continue
        draw = partial(figures.significance_against_grid, results, name)
        panels = [Panel(f"{name} significance", draw, LARGE)]
        if any(search.baselines for search in sweep.values()):
            panels.append(Panel(f"{name} gain", partial(draw, gain=True), LARGE))
        how = (
            "At each point every method is trained anew and gets its own working point. These are "
            "the results on test events, without systematics; a gain has its paired error."
        )
        yield Figure(name, how, panels, results.run.datasets.get(next(iter(sweep)).name, ""))
        yield _table(sweep)


def _table(sweep: dict[Comparison, Search]) -> Table:
    points = [data.entries[0].cell.point for data in sweep]
    labels = (", ".join(f"{key} = {value}" for key, value in point.items()) for point in points)
    by_method: dict[str, list[Field]] = {}
    for column, search in enumerate(sweep.values(), start=1):
        for point in search.points:
            row = by_method.setdefault(
                point.name, [fields.method(point), *[Field("–")] * len(sweep)]
            )
            gain = point.gain.get(search.baseline or "")
            row[column] = Field(
                with_error(point.significance),
                point.significance.value,
                f"× {fields.gain(gain).text}" if gain else "",
                badges=[] if point.is_reliable else fields.standing(point, search.nominal),
            )
    first = next(iter(sweep.values()))
    below = f", and below it the gain over {first.baseline}" if first.baseline else ""
    columns = [Column("Method", numeric=False), *map(Column, labels)]
    return Table("", columns, {"": list(by_method.values())}, f"{first.figure_name}{below}.")
