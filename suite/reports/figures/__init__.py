"""The report's figures. Each takes one data set's results and an `ax`, and returns the `ax`.

data = suite.reports.load("runs/matrix")["gaussians"]
figures.roc(data, log=True, ax=ax)
"""

from suite.reports.figures.boundaries import boundary, scatter
from suite.reports.figures.control import control_response, control_variable
from suite.reports.figures.cost import cost, quality_against_time
from suite.reports.figures.inputs import correlations, variable, variable_ranking
from suite.reports.figures.performance import confusion, ranking, roc
from suite.reports.figures.responses import prediction, residuals, response
from suite.reports.figures.significance import (
    gains,
    significance_against_efficiency,
    significance_against_grid,
    significance_against_threshold,
    significances,
)
from suite.reports.figures.spectators import sculpting
from suite.reports.figures.spectra import spectrum
from suite.reports.figures.systematics import (
    background_errors,
    joint_yields,
    nuisance_map,
    nuisance_ranking,
    significance_with_systematics,
)
from suite.reports.figures.training import importance, learning_curve

__all__ = [
    "background_errors",
    "boundary",
    "confusion",
    "control_response",
    "control_variable",
    "correlations",
    "cost",
    "gains",
    "importance",
    "joint_yields",
    "learning_curve",
    "nuisance_map",
    "nuisance_ranking",
    "prediction",
    "quality_against_time",
    "ranking",
    "residuals",
    "response",
    "roc",
    "scatter",
    "sculpting",
    "significance_against_efficiency",
    "significance_against_grid",
    "significance_against_threshold",
    "significance_with_systematics",
    "significances",
    "spectrum",
    "variable",
    "variable_ranking",
]
