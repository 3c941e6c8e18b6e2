"""A large study in a few lines, for the terminal: who leads on each data set, and what to doubt."""

from suite.reports.comparison import Comparison
from suite.reports.results import Results
from suite.reports.verdict import best_remarks, general_remarks
from suite.reports.wording import listed, seconds, with_error


def leaders(results: Results) -> list[dict[str, str]]:
    """A row for each data set, by the headings of its columns."""
    return [{"data set": name} | _leaders_of(data) for name, data in results.items()]


def _leaders_of(data: Comparison) -> dict[str, str]:
    if not data.ranked:
        return {"best": "no result"}
    best = data.ranked[0]
    row = {
        "best": best.name,
        "quality": f"{data.measure_name} {with_error(best.rank_value)}",
        "ties": str(sum(entry.standing == "tie" for entry in data.ranked)),
    }
    alike = (entry for entry in data.ranked if entry.machine == best.machine)
    times = {entry.name: fit.median for entry in alike if (fit := entry.cost("fit_s"))}
    if times:
        fastest = min(times, key=times.__getitem__)
        row["fastest to fit"] = f"{fastest}, {seconds(times[fastest])}"
    return row


def cautions(results: Results) -> list[str]:
    """Each caution once, with the data sets that it concerns; then what concerns them all."""
    concerned: dict[str, list[str]] = {}
    for name, data in results.items():
        for remark in best_remarks(data) if data.ranked else ():
            if remark.topic == "Caution":
                concerned.setdefault(remark.text, []).append(name)
    each = [f"{listed(names)}: {text}" for text, names in concerned.items()]
    return each + [remark.text for remark in general_remarks(results)]
