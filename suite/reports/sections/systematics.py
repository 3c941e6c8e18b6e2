"""The section on what the nuisances do to each method's frozen selection."""

from collections.abc import Iterator
from functools import partial

from suite.metrics.significance import FIGURES
from suite.reports import figures
from suite.reports.blocks import Badge, Block, Column, Field, Figure, Notes, Panel, Table
from suite.reports.comparison import Comparison
from suite.reports.figures.method_rows import MOST_ROWS
from suite.reports.figures.systematics import MOST_COLUMNS, MOST_NUISANCES
from suite.reports.search import fields
from suite.reports.search.analysis import Search, Systematics, WorkingPoint, search_in
from suite.reports.search.remarks import winner_sentence
from suite.reports.sections.panels import for_each_method, with_rows
from suite.reports.wording import STATUS_WORDS, listed

_PARTS = {
    "linear": "The one-at-a-time variance, without its noise",
    "correlations": "From the declared correlations between nuisances",
    "curvature": "From each nuisance's own non-linearity",
    "interactions": "The effect of one nuisance depends on another",
}

Varied = dict[WorkingPoint, Systematics]


def blocks(data: Comparison) -> Iterator[Block]:
    search = search_in(data)
    if search is None or not any(entry.cell.systematics for entry in data.ranked):
        return
    varied = {point: point.systematics for point in search.varied.ranked if point.systematics}
    winner = [(Badge("winner"), winner_sentence(search))] if len(varied) > 1 else []
    if notes := [*winner, *_unevaluated(search)]:
        yield Notes("With models and thresholds frozen", notes)
    if not varied:
        return
    yield _summary(search, varied)
    size = with_rows(270, round(1.3 * min(len(varied), MOST_ROWS)))
    yield Figure(
        "The error of the background, and its price",
        "The two estimates agree where the yield responds linearly to independent nuisances. The "
        "thresholds were not chosen again for these errors: for that, set significance.figure to "
        "asimov_with_sigma and give significance.background_uncertainty, which retrains nothing.",
        [
            Panel("two estimates", partial(figures.background_errors, data), size),
            Panel("with and without", partial(figures.significance_with_systematics, data), size),
        ],
    )
    yield from _nuisances(data, search, varied)
    yield _parts(varied)
    yield Figure(
        "The background at the joint points",
        "The histogram has all nuisances drawn at once; the curve is the Gaussian that shifting "
        "them one at a time implies.",
        for_each_method(
            data, figures.joint_yields, "joint", [p.entry for p in varied][: data.most_panels]
        ),
    )


def _unevaluated(search: Search) -> Iterator[tuple[Badge, str]]:
    by_cause: dict[tuple[str, str], list[str]] = {}
    for point in search.points:
        if point.unevaluated:
            by_cause.setdefault(point.unevaluated, []).append(point.name)
    if search.missing:
        by_cause["skipped", "There is no working point to freeze."] = list(search.missing)
    for (status, reason), names in by_cause.items():
        badge = Badge(
            "not evaluated", "error" if status == "error" else "warning", STATUS_WORDS[status]
        )
        yield badge, f"{listed(names, 40)}: {reason}"


def _summary(search: Search, varied: Varied) -> Table:
    first = next(iter(varied.values()))
    columns = [
        Column("Method", numeric=False),
        Column(
            "With systematics",
            f"{FIGURES[search.figure_with_sigma]}, for the joint σ less its noise",
        ),
        Column("Without", search.figure_name),
        Column("σ(B) jointly", "The spread of B over the joint points"),
        Column("σ(B) one at a time", "Each nuisance at ±1σ, added in quadrature"),
        Column("σ(S) jointly", "It does not enter the significance of a discovery"),
        Column("Largest effect on B", numeric=False),
        Column("Flags", numeric=False),
    ]
    rows = [
        [
            fields.method(point),
            fields.measured(point.with_systematics),
            fields.measured(point.significance),
            fields.percent(found.relative(found.background.joint)),
            fields.percent(found.relative(found.background.one_at_a_time)),
            _signal_sigma(found),
            Field(
                list(found.nuisances)[found.background.ranking[0].nuisance]
                * bool(found.background.joint.value)
            ),
            Field(badges=fields.standing(point, search.varied)),
        ]
        for point, found in varied.items()
    ]
    how = (
        f"The same test events are distorted by each nuisance alone, and at "
        f"{len(first.joint_background):,} points where all vary at once. Errors are from the "
        "number of simulated events."
    )
    return Table("Significance with systematics", columns, {"": rows}, how)


def _signal_sigma(found: Systematics) -> Field:
    (value, error), nominal = found.signal.joint, found.signal.nominal
    return fields.percent((value / nominal, error / nominal)) if nominal else Field("–")


def _nuisances(data: Comparison, search: Search, varied: Varied) -> Iterator[Block]:
    nuisances = next(iter(varied.values())).nuisances
    n_rows = min(len(nuisances), MOST_NUISANCES)
    note = f"These are the {n_rows} largest of {len(nuisances)}." * (n_rows < len(nuisances))
    size = with_rows(max(29 * min(len(varied), MOST_COLUMNS), 150), n_rows)
    yield Figure(
        "Which nuisances matter",
        "Each number is half the change of the yield from −1σ to +1σ, in per cent.",
        [
            Panel("nuisances on B", partial(figures.nuisance_map, data), size),
            Panel("nuisances on S", partial(figures.nuisance_map, data, signal=True), size),
        ],
        note,
    )
    leaders = [
        search.varied.ranked[0],
        search.nominal.ranked[0],
        *reversed(search.baselines.values()),
    ]
    entries = [point.entry for point in dict.fromkeys([*leaders, *varied]) if point in varied]
    yield Figure(
        "The nuisances, ranked",
        "Bars of unequal length are a non-linear response, unless the difference is within the "
        "thin line, which is the error from the number of simulated events.",
        for_each_method(
            data, figures.nuisance_ranking, "nuisances", entries[:3], with_rows(170, n_rows)
        ),
        note,
    )
    rows = [[Field(name), Field(description)] for name, description in nuisances.items()]
    columns = [
        Column("Nuisance", numeric=False),
        Column("At one standard deviation", numeric=False),
    ]
    yield Table("What each nuisance does", columns, {"": rows})


def _parts(varied: Varied) -> Table:
    columns = [
        Column("Method", numeric=False),
        *(Column(name.capitalize(), hint) for name, hint in _PARTS.items()),
        Column("Monte Carlo noise", "Single events that cross the threshold"),
        Column("Mean shift of B", "The mean over the joint points, against the nominal B"),
        Column("Response", numeric=False),
    ]
    rows = []
    for point, found in varied.items():
        background = found.background
        variance = background.joint.value**2 or 1.0
        parts = (getattr(background, name) for name in _PARTS)
        badge = Badge("linear within errors", "good")
        if background.is_non_linear:
            badge = Badge(
                "non-linear", "warning", "Curvature plus interactions exceed twice their error"
            )
        noise = 100 * background.noise / variance
        rows.append(
            [
                fields.method(point),
                *(fields.percent((value / variance, error / variance)) for value, error in parts),
                Field(f"{round(noise, 1) + 0.0:.1f}%".replace("-", "−"), noise),
                fields.percent(found.relative(background.mean_shift), "+"),
                Field(badges=[badge]),
            ]
        )
    how = (
        "The first five columns are shares of the joint variance of B, and add up to 100%. Noise "
        "differs between independent sub-samples of the events, and real non-linearity does not."
    )
    return Table("Why the two estimates differ", columns, {"": rows}, how)
