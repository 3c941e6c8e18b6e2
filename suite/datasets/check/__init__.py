"""The data check: what an analyst should know before anything trains, each with its remedy.

Variables are screened on a random excerpt with the same number of rows from each class, so the
check stays quick on any sample. A claim about every row is then confirmed on every row.
"""

from dataclasses import replace

from suite.datasets.check.duplicates import check_duplicates, copy_ids
from suite.datasets.check.excerpt import Excerpt
from suite.datasets.check.leaks import check_leaks
from suite.datasets.check.variables import check_variables
from suite.datasets.check.weights import check_weights
from suite.sample import Dataset, Finding

_ORDER = {"error": 0, "warning": 1, "note": 2}


def check_dataset(dataset: Dataset) -> Dataset:
    """The data set with its duplicates marked for the split, and all findings, errors first."""
    sample = dataset.sample
    if len(sample) == 0:
        empty = Finding("error", "There are no events.", "Check the files and loosen the cut.")
        return replace(dataset, findings=(empty, *dataset.findings))
    excerpt = Excerpt.of(sample)
    sample = replace(sample, copy_id=copy_ids(sample, excerpt))
    findings = [
        *dataset.findings,
        *check_weights(sample, excerpt),
        *check_variables(sample, excerpt),
        *check_leaks(sample, excerpt, from_files=bool(dataset.inputs)),
        *check_duplicates(sample),
    ]
    findings.sort(key=lambda finding: _ORDER[finding.level])
    return replace(dataset, sample=sample, findings=tuple(findings))
