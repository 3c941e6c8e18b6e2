"""Background efficiency against each spectator."""

from collections.abc import Iterator
from functools import partial

from suite.reports import figures
from suite.reports.blocks import Badge, Block, Column, Field, Figure, Panel, Table
from suite.reports.comparison import Comparison
from suite.reports.sections.panels import methods_note
from suite.reports.spectators import TIGHT_CUT, measure_sculpting, usable_spectators
from suite.reports.wording import with_error


def blocks(data: Comparison) -> Iterator[Block]:
    spectators = usable_spectators(data)
    if not spectators:
        return
    rows = []
    for entry in data.ranked:
        row = [
            Field(entry.name, look=entry.look),
            Field(with_error(entry.rank_value), entry.rank_value.value),
        ]
        for spectator in spectators:
            found = measure_sculpting(data, entry, spectator)
            test = f"χ²/ndf {found.chi2:.0f}/{len(found.centre) - 1}"
            badges = [Badge("sculpts", "warning")] if found.is_clear else []
            row.append(Field(f"{found.size:.2f}", found.size, test, badges=badges))
        rows.append(row)
    yield Table(
        "Sculpting by each method",
        [Column("Method", numeric=False), Column("AUC"), *map(Column, spectators)],
        {"": rows},
        f"For the cut that keeps {TIGHT_CUT:.0%} of the background, this is the RMS variation of "
        "that efficiency with the spectator, as a share of its mean: 0 leaves the shape as it was.",
    )
    most = max(data.most_panels * 2 // len(spectators), 2)
    for spectator in spectators:
        yield Figure(
            f"Background efficiency against {spectator}",
            "Points on the dashed lines mean that a cut keeps the background's shape; a bump "
            "means that the cut would carve a false peak there.",
            [
                Panel(
                    f"sculpting {e.name} {spectator}",
                    partial(figures.sculpting, data, e, spectator),
                )
                for e in data.shown(most)
            ],
            methods_note(data, most),
        )
