"""What a search adds to the verdict and to results.csv."""

from collections.abc import Iterator
from typing import Any

from suite.cell import Cell
from suite.reports.comparison import Comparison
from suite.reports.measures import Value
from suite.reports.search.analysis import HAND, Search, Systematics, WorkingPoint, search_in
from suite.reports.wording import listed, number, with_error

_MEASURED = (
    "significance",
    "signal_yield",
    "background_yield",
    "gain_over_cuts",
    "gain_over_hand_cuts",
    "significance_with_systematics",
    "background_sigma_joint",
    "background_sigma_one_at_a_time",
)
_PLAIN = ("threshold", "train_significance", "signal_sigma_joint", "non_linear")
_TEXTS = ("significance_figure", "largest_nuisance", "systematics_status", "systematics_reason")


def search_remarks(data: Comparison) -> Iterator[tuple[str, str]]:
    """(topic, text)."""
    search = search_in(data)
    if search is None or not search.is_worth_quoting:
        return
    yield "Significance", _significance_sentence(search)
    if any(entry.cell.systematics for entry in data.ranked) and search.points:
        yield "Systematics", " ".join(_systematics_sentences(search))


def _significance_sentence(search: Search) -> str:
    if not search.points:
        return f"No method has a working point. {next(iter(search.missing.values()))}"
    best, tied = search.nominal.ranked[0], [point.name for point in search.nominal.tied]
    text = (
        f"{best.name} has the highest {search.figure_name}, {with_error(best.significance)} "
        f"(S = {number(best.signal.value)}, B = {number(best.background.value)})"
    )
    over = [
        f"{with_error(gain, 2)} times that of the {kind}"
        for kind, gain in reversed(best.gain.items())
        if search.baselines[kind] is not best
    ]
    text += f": {' and '.join(over)}." if over else "."
    if tied:
        text += f" {listed(tied)} {'ties' if len(tied) == 1 else 'tie'} with it."
    if not best.is_reliable:
        text += " Too little background is left to trust this."
    if unmeasured := [process.name for process in best.processes if process.is_unmeasured]:
        text += (
            f" B may be too low: no test event of {listed(unmeasured)} is left, though a single "
            "one would matter."
        )
    if search.doubt:
        text += f" This takes the weights as expected yields, though {search.doubt}."
    return text


def winner_sentence(search: Search) -> str:
    """Among the methods whose systematics were evaluated."""
    after, tied = search.varied.ranked[0], search.varied.tied
    before = next(point for point in search.nominal.ranked if point.systematics)
    assert after.with_systematics and before.with_systematics
    lead = f"{after.name} leads with {with_error(after.with_systematics)}"
    if after is before:
        text = f"The winner stays: with systematics, {lead}"
    elif before in tied:
        text = f"The winner does not clearly change: with systematics, {lead}"
    else:
        behind = f"{before.name} falls to {with_error(before.with_systematics)}"
        text = f"The winner changes: with systematics, {lead}, and {behind}"
    names = [point.name for point in sorted(tied, key=lambda point: point is not before)]
    text += (
        f"; {listed(names)} {'ties' if len(names) == 1 else 'tie'} with {after.name}."
        if names
        else "."
    )
    is_blind = not (search.figure.endswith("with_sigma") and search.settings.background_uncertainty)
    if is_blind and after is not before:
        text += (
            " The thresholds were chosen without systematics, which can favour a tighter selection."
        )
    return text


def _systematics_sentences(search: Search) -> Iterator[str]:
    varied = {point: point.systematics for point in search.varied.ranked if point.systematics}
    if varied:
        best = next(point for point in search.nominal.ranked if point in varied)
        if len(varied) > 1:
            yield winner_sentence(search)
        elif best.with_systematics:
            yield f"With systematics, {best.name} has {with_error(best.with_systematics)}."
        yield _sigma_sentence(best.name, varied[best])
        if names := [point.name for point, each in varied.items() if each.background.is_non_linear]:
            yield f"The response is non-linear beyond Monte Carlo noise for {listed(names)}."
    if left := [*(point.name for point in search.points if point.unevaluated), *search.missing]:
        yield f"Systematics were not evaluated for {listed(left)}."


def _sigma_sentence(name: str, found: Systematics) -> str:
    background = found.background
    if not background.joint.value:
        return f"No nuisance changes the background of {name}."
    joint, alone = (found.relative(m).value for m in (background.joint, background.one_at_a_time))
    return (
        f"The background of {name} is uncertain by {joint:.1%} jointly and {alone:.1%} one "
        f"nuisance at a time; {_largest(found)} matters most."
    )


def _largest(found: Systematics) -> str:
    return list(found.nuisances)[found.background.ranking[0].nuisance]


def search_columns(data: Comparison, cell: Cell) -> dict[str, Any]:
    """Filled for the cells that the report compares. Folds share all but their threshold."""
    search = search_in(data)
    found: dict[str, Any] = {}
    for point in search.points if search else ():
        if search and cell in point.cells:
            found = _values(search, point) | {
                "threshold": point.thresholds[point.cells.index(cell)]
            }
    if search and not found and cell.systematics and cell.method in search.missing:
        found = {"systematics_status": "skipped", "systematics_reason": search.missing[cell.method]}
    row: dict[str, Any] = {}
    for name in _MEASURED:
        row[name], row[f"{name}_error"] = (
            map(float, found[name]) if found.get(name) else (None, None)
        )
    return row | {n: found.get(n) for n in _PLAIN} | {n: found.get(n, "") for n in _TEXTS}


def _values(search: Search, point: WorkingPoint) -> dict[str, Any]:
    values: dict[str, Value | float | str | None] = {
        "significance": point.significance,
        "significance_figure": search.figure,
        "train_significance": point.trained and point.trained.value,
        "signal_yield": point.signal,
        "background_yield": point.background,
        "gain_over_cuts": point.gain.get(search.baseline or ""),
        "gain_over_hand_cuts": point.gain.get(HAND),
        "significance_with_systematics": point.with_systematics,
    }
    if point.unevaluated:
        values["systematics_status"], values["systematics_reason"] = point.unevaluated
    if found := point.systematics:
        signal = found.signal
        values |= {
            "background_sigma_joint": found.relative(found.background.joint),
            "background_sigma_one_at_a_time": found.relative(found.background.one_at_a_time),
            "signal_sigma_joint": signal.joint.value / signal.nominal if signal.nominal else None,
            "non_linear": bool(found.background.is_non_linear),
            "largest_nuisance": _largest(found) if found.background.joint.value else "",
            "systematics_status": "ok",
        }
    return values
