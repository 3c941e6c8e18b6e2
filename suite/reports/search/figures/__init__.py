"""The figures of a search. Each takes results and an `ax`, and returns the `ax`.

data = suite.reports.load("runs/hww")["hww"]
figures.nuisance_ranking(data, "bdt", ax=ax)
"""

from suite.reports.search.figures.significance import (
    against_efficiency,
    against_grid,
    against_threshold,
    gains,
    significances,
)
from suite.reports.search.figures.spectra import spectrum
from suite.reports.search.figures.systematics import (
    joint_yields,
    nuisance_map,
    nuisance_ranking,
    two_estimates,
    with_and_without,
)

__all__ = [
    "against_efficiency",
    "against_grid",
    "against_threshold",
    "gains",
    "joint_yields",
    "nuisance_map",
    "nuisance_ranking",
    "significances",
    "spectrum",
    "two_estimates",
    "with_and_without",
]
