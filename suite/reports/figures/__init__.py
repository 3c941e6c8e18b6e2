"""The report's figures. Each takes one data set's results and an `ax`, and returns the `ax`.

data = suite.reports.load("runs/matrix")["gaussians"]
figures.roc(data, log=True, ax=ax)
"""

from suite.reports.figures.control import control_response, control_variable
from suite.reports.figures.cost import cost, quality_against_time
from suite.reports.figures.inputs import correlations, variable, variable_ranking
from suite.reports.figures.performance import confusion, ranking, roc
from suite.reports.figures.responses import prediction, residuals, response
from suite.reports.figures.spectators import sculpting
from suite.reports.figures.training import importance, learning_curve

__all__ = [
    "confusion",
    "control_response",
    "control_variable",
    "correlations",
    "cost",
    "importance",
    "learning_curve",
    "prediction",
    "quality_against_time",
    "ranking",
    "residuals",
    "response",
    "roc",
    "sculpting",
    "variable",
    "variable_ranking",
]
