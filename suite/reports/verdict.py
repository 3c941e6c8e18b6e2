"""What a run found, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from suite.metrics import effective_size
from suite.reports.comparison import FALSE_ALARM_RATE, Comparison
from suite.reports.control import mismodelled_inputs
from suite.reports.entry import Entry
from suite.reports.results import Results
from suite.reports.search.remarks import search_remarks
from suite.reports.spectators import measure_sculpting, usable_spectators
from suite.reports.wording import (
    STATUS_WORDS,
    counted,
    decimals,
    fixed,
    listed,
    seconds,
    with_error,
)

_FEWEST_TESTED = 10


class Remark(NamedTuple):
    topic: str
    text: str


def sentences(results: Results) -> list[str]:
    """A paragraph for each data set, then what concerns them all."""
    each = [f"{name}: {' '.join(r.text for r in remarks(data))}" for name, data in results.items()]
    return each + [remark.text for remark in general_remarks(results)]


def remarks(data: Comparison) -> list[Remark]:
    if not data.ranked:
        return [Remark("Best", "No method has a result."), *_failures(data)]
    parts = best_remarks(data), _ties(data), _optimum(data), _overtraining(data), _sculpting(data)
    search = list(map(Remark._make, search_remarks(data)))
    if search and data.ranked[0].cell.point:  # a scan has many of these, and a section of its own
        return [*search, *best_remarks(data), *_failures(data)]
    return [remark for part in (*parts, search, _control(data), _failures(data)) for remark in part]


def best_remarks(data: Comparison) -> Iterator[Remark]:
    best, fit = data.ranked[0], data.ranked[0].cost("fit_s")
    claim = "is best" if len(data.ranked) > 1 else "is the only method with a result"
    text = f"{best.name} {claim}, with {data.measure_name} {with_error(best.rank_value)}"
    if len({entry.cell.size for entry in data.entries}) > 1 and data.size:
        text += f" at {data.size:,} training events"
    yield Remark("Best", f"{text}, and fits in {seconds(fit.median)}." if fit else f"{text}.")
    value, error = best.rank_value
    if (tested := _fewest_tested(data)) < _FEWEST_TESTED:
        text = (
            f"A class has only {counted(max(round(tested), 1), 'effective test event')}, so "
            "neither the ranking nor its errors can be trusted. Add events, or set `folds`."
        )
        yield Remark("Caution", text)
    elif data.sample.task == "binary" and value - 0.5 <= 3 * error:
        yield Remark("Caution", "No method is clearly better than chance (AUC 0.5).")
    elif data.sample.task == "binary" and value > 0.9995:
        text = "The separation is almost perfect: check that no input gives the label away."
        yield Remark("Caution", text + " Negative weights take the AUC above 1." * (value > 1))
    if constant := [entry.name for entry in data.ranked if entry.constant]:
        yield Remark(
            "Caution", f"The score is constant for {listed(constant)}: nothing was learnt."
        )


def _fewest_tested(data: Comparison) -> float:
    """The effective size of the smallest class among the test events."""
    sample, rows = data.sample, data.events.independent(data.ranked[0].responses().test_rows)
    classes = np.zeros(len(rows)) if sample.task == "regression" else sample.target[rows]
    return min(effective_size(sample.weight[rows[classes == each]]) for each in np.unique(classes))


def _ties(data: Comparison) -> Iterator[Remark]:
    best, *others = data.ranked
    tied = [entry for entry in others if entry.standing == "tie"]
    if not tied:
        if others and others[0].behind:
            lead = with_error(others[0].behind)
            yield Remark(
                "Ties", f"Nothing ties with it: the next, {others[0].name}, is {lead} behind."
            )
        return
    verb = "ties" if len(tied) == 1 else "tie"
    yield Remark("Ties", f"{listed([e.name for e in tied])} {verb} with it within paired errors.")
    yield from _cheapest([best, *tied])


def _cheapest(leaders: list[Entry]) -> Iterator[Remark]:
    best = leaders[0]
    alike = [entry for entry in leaders if entry.machine == best.machine]
    times = {entry: fit.median for entry in alike if (fit := entry.cost("fit_s"))}
    if len(times) < 2 or best not in times:
        return
    cheapest = min(times, key=times.__getitem__)
    among = "these" if len(alike) == len(leaders) else "those timed on the same machine"
    text = f"The cheapest of {among} is {cheapest.name}, which fits in {seconds(times[cheapest])}"
    if cheapest is best:
        text = f"{best.name} is also the cheapest of {among} to fit"
    ratio = times[best] / max(times[cheapest], 1e-9)
    if ratio >= 1.5:
        text += f", {fixed(ratio, 1 if ratio < 10 else 0)} times faster than {best.name}"
    scoring = {entry: score.median for entry in times if (score := entry.cost("score_s"))}
    quickest = min(scoring, key=scoring.__getitem__)
    if scoring[cheapest] > 3 * scoring[quickest] and scoring[cheapest] > times[cheapest]:
        text += (
            f"; but it takes {seconds(scoring[cheapest])} to score, "
            f"against {seconds(scoring[quickest])} for {quickest.name}"
        )
    doubt = " (timings were disturbed)" if any(entry.disturbed for entry in times) else ""
    yield Remark("Cheapest", f"{text}{doubt}.")


def _optimum(data: Comparison) -> Iterator[Remark]:
    if data.optimum:
        limit, behind = data.optimum
        reach = (
            "the best method reaches it within errors"
            if behind.value <= 2 * behind.error
            else f"the best method is {with_error(behind)} short"
        )
        auc = fixed(limit.value, decimals(data.ranked[0].rank_value.error))
        yield Remark("Optimum", f"The true likelihood ratio gives AUC {auc}; {reach}.")


def _overtraining(data: Comparison) -> Iterator[Remark]:
    gaps = {entry.name: entry.gap for entry in data.ranked if entry.overtrained and entry.gap}
    if not gaps:
        yield Remark("Overtraining", "No method is clearly overtrained.")
        return
    worst_first = sorted(gaps.items(), key=lambda item: -item[1].value)
    named = [f"{name} ({fixed(gap.value, decimals(gap.error * 4))})" for name, gap in worst_first]
    text = (
        f"Overtrained, by the gap between training and test {data.measure_name}: {listed(named)}."
    )
    yield Remark("Overtraining", text)


def _sculpting(data: Comparison) -> Iterator[Remark]:
    for spectator in usable_spectators(data):
        found = {entry.name: measure_sculpting(data, entry, spectator) for entry in data.shown()}
        if names := [name for name, sculpting in found.items() if sculpting.is_clear]:
            yield Remark(
                "Sculpting", f"The background's {spectator} is reshaped by {listed(names)}."
            )


def _control(data: Comparison) -> Iterator[Remark]:
    if data.dataset.control is None:
        return
    if names := mismodelled_inputs(data):
        text = (
            f"The control sample and the simulation differ in {listed(names)}. "
            "A method that relies on such an input may do worse on data than it does here."
        )
        yield Remark("Caution", text)
    else:
        yield Remark("Control", "No input clearly differs between data and the simulation.")


def _failures(data: Comparison) -> Iterator[Remark]:
    by_status: dict[str, dict[str, None]] = {}
    for entry in data.entries:
        size = f" at {entry.cell.size:,} events" if entry.cell.size else ""
        part = " in part" if entry.quality else ""
        for outcome in entry.problems:
            by_status.setdefault(outcome.status, {})[f"{entry.name}{size}{part}"] = None
    if by_status:
        parts = [f"{listed(list(names))} ({STATUS_WORDS[s]})" for s, names in by_status.items()]
        yield Remark("Missing", f"No result for {'; '.join(parts)}.")


def general_remarks(results: Results) -> Iterator[Remark]:
    entries = [entry for data in results.values() for entry in data.entries]
    if any(entry.overtrained for entry in entries):
        text = (
            "Every quoted figure comes from test events, so it already pays for any overtraining."
        )
        yield Remark("Overtraining", text)
    yield from _ks_tally(entries)
    if disturbed := sum(entry.disturbed for entry in entries):
        text = (
            f"Other work, or a CPU quota, disturbed {counted(disturbed, 'timing')}. "
            "Time them again on a quiet machine before quoting them."
        )
        yield Remark("Timing", text)
    if len(results.machines) > 1:
        text = (
            f"The cells ran on {len(results.machines)} different machines. "
            "Compare times only within one; each is marked with its machine."
        )
        yield Remark("Timing", text)


def _ks_tally(entries: list[Entry]) -> Iterator[Remark]:
    tests = [(p, entry.name) for entry in entries for o in entry.outcomes for p in o.ks.values()]
    if not tests:
        return
    low = sum(p < FALSE_ALARM_RATE for p, _ in tests)
    text = (
        f"Of {len(tests):,} KS tests of training against test responses, {low:,} "
        f"{'has' if low == 1 else 'have'} p < 0.05; chance alone gives about "
        f"{fixed(FALSE_ALARM_RATE * len(tests), 1 if len(tests) < 200 else 0)}."
    )
    if clear := dict.fromkeys(name for p, name in tests if p < FALSE_ALARM_RATE / len(tests)):
        text += (
            f" The difference is beyond chance for {listed(list(clear))}; "
            "a difference alone disqualifies nothing."
        )
    yield Remark("KS tests", text)
