"""Whether a cell's quality fell by more than statistics allows. This holds on any machine."""

import math
from statistics import fmean

from suite.gate.differences import Difference, Finding
from suite.gate.records import Record

# Column -> name, and whether higher is better. A cell is judged by the first that it has.
_MEASURES = {"auc": ("AUC", True), "log_loss": ("log loss", False), "rmse": ("RMSE", False)}
# Among 100 cells, chance passes this in one comparison out of 40.
_SIGMAS_ON_OTHER_EVENTS = 3.5
# On the same events the sample's error cancels, and only rounding, amplified by training, is left.
_SIGMAS_ON_THE_SAME_EVENTS, _MOST_ON_THE_SAME_EVENTS = 2.0, 0.01


def _error(record: Record, column: str) -> float:
    error = record.number(f"{column}_error")
    return 0.0 if math.isnan(error) else error


def compare_physics(name: str, before: list[Record], after: list[Record]) -> Difference:
    """Both lists hold finished cells. Only the repeats and folds that both have are compared."""
    old, new = ({record.split: record for record in side} for side in (before, after))
    pairs = [(old[split], new[split]) for split in old if split in new]
    column = next((key for key in _MEASURES if any(a.text(key) for a, _ in pairs)), None)
    if column is None:
        return Difference(name, "physics", "quality", "not compared", detail="It has no baseline.")
    label, higher_is_better = _MEASURES[column]
    pairs = [pair for pair in pairs if pair[0].text(column)]
    was, now = (fmean(pair[side].number(column) for pair in pairs) for side in (0, 1))
    if math.isnan(now):
        return Difference(name, "physics", label, "worse", f"{was:.4f}", "undefined")
    # Folds test different events; repeats test much the same ones, so they shrink no error.
    n_folds = len({record.count("fold") for record, _ in pairs})
    errors = [fmean(_error(pair[side], column) for pair in pairs) / n_folds**0.5 for side in (0, 1)]
    if all(a.text("events") == b.text("events") != "" for a, b in pairs):
        most = _MOST_ON_THE_SAME_EVENTS * (1 if column == "auc" else abs(was))
        allowed, events = min(_SIGMAS_ON_THE_SAME_EVENTS * errors[0], most), "the same"
    else:
        allowed, events = _SIGMAS_ON_OTHER_EVENTS * math.hypot(*errors), "other"
    loss = was - now if higher_is_better else now - was
    finding: Finding = "same" if abs(loss) <= allowed + 1e-9 else "worse" if loss > 0 else "better"
    detail = f"Changed by {now - was:+.4f}; on {events} test events {allowed:.4f} is allowed."
    return Difference(name, "physics", label, finding, f"{was:.4f}", f"{now:.4f}", detail)
