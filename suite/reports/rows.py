"""The columns of results.csv: one row for each cell."""

import json
from typing import Any

from suite.reports.entry import Entry
from suite.reports.measures import MEASURES, Value
from suite.reports.outcome import Outcome
from suite.reports.results import Results
from suite.reports.search.remarks import search_columns

_COSTS = ("fit_s", "score_s", "peak_mb")
_OTHER_MEASUREMENTS = (
    "cpu_s",
    "gpu_peak_mb",
    "model_bytes",
    "train_events",
    "test_events",
    "disturbed",
)
_OTHER_MEASURES = [key for keys in MEASURES.values() for key in keys if key != "auc"]


def cell_rows(results: Results) -> list[dict[str, Any]]:
    entries = {
        o: entry for data in results.values() for entry in data.entries for o in entry.outcomes
    }
    return [
        _row(o, entries[o]) | search_columns(results[o.cell.dataset], o.cell)
        for o in results.outcomes
    ]


def _row(outcome: Outcome, entry: Entry) -> dict[str, Any]:
    cell, result, store = outcome.cell, outcome.result, entry.store
    measured = result.measurements if result else None
    model = store.model_path(cell) if outcome.status == "ok" else None
    row = {
        "dataset": cell.dataset,
        "method": cell.method,
        "device": cell.device,
        "status": outcome.status,
        **_with_error("auc", outcome.quality.get("auc")),
        **{key: getattr(measured, key, None) for key in _COSTS},
        "model": model.relative_to(store.folder).as_posix() if model else "",
        "size": cell.size,
        "threads": measured.threads if measured else cell.threads,
        "repeat": cell.repeat,
        "fold": cell.fold,
        "reason": outcome.reason,
    }
    for key in _OTHER_MEASURES:
        row |= _with_error(key, outcome.quality.get(key))
    return row | {
        "separation": outcome.separation,
        "train_quality": outcome.train_quality,
        **_with_error("train_gap", outcome.gap),
        "ks_signal_p": outcome.ks.get("signal"),
        "ks_background_p": outcome.ks.get("background"),
        **_with_error("behind_best", entry.behind),
        "standing": entry.standing,
        "constant_score": outcome.constant if outcome.status == "ok" else None,
        "negative_weights": result.negative_weights if result and measured else "",
        **{key: getattr(measured, key, None) for key in _OTHER_MEASUREMENTS},
        "trained_on": measured.device if measured else "",
        "machine": outcome.machine,
        "notes": " ".join(result.notes) if result else "",
        "task": entry.events.sample.task if entry.events else "",
        "family": cell.family,
        "kind": cell.kind,
        "options": json.dumps(cell.options, ensure_ascii=False),
        "events": outcome.test_digest,
        "key": cell.key,
    }


def _with_error(key: str, found: Value | None) -> dict[str, float | None]:
    return {key: found and found.value, f"{key}_error": found and found.error}
