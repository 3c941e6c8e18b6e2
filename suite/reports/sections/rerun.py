"""The study, the versions and the machines: all that is needed to run it again."""

from collections.abc import Iterator

from suite.reports.blocks import Block, Column, Field, Listing, Table
from suite.reports.results import Results


def blocks(results: Results) -> Iterator[Block]:
    run = results.run
    if run.command:
        yield Listing("Command", run.command)
    if run.study:
        yield Listing("Study", run.study.strip())
    if any(run.methods.values()):
        looks = {c.family: results.looks[c.method, c.device] for c in reversed(run.cells)}
        rows = [
            [Field(name, look=looks.get(name)), Field(text)] for name, text in run.methods.items()
        ]
        yield _table("Methods", ["Method", "What it is"], rows)
    versions: dict[str, dict[str, None]] = {}
    for outcome in results.outcomes:
        for name, version in outcome.result.versions.items() if outcome.result else ():
            versions.setdefault(name, {})[version] = None
    if versions:
        lines = [f"{name} {', '.join(found)}" for name, found in sorted(versions.items())]
        yield Listing("Versions", "\n".join(lines))
    if machines := list(results.machines.values()):
        keys = list(dict.fromkeys(key for machine in machines for key in machine))
        rows = [[Field(str(machine.get(key, ""))) for key in keys] for machine in machines]
        yield _table("Machines" if len(rows) > 1 else "Machine", keys, rows)


def _table(title: str, headings: list[str], rows: list[list[Field]]) -> Table:
    return Table(title, [Column(heading, numeric=False) for heading in headings], {"": rows})
