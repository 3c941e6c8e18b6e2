"""The one figure of merit by which methods are ranked on each task."""

from numpy.typing import ArrayLike

from suite.metrics.multiclass import log_loss
from suite.metrics.regression import rmse
from suite.metrics.roc import roc_auc
from suite.sample import Task


def quality(
    task: Task, target: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None
) -> float:
    """AUC for two classes, log loss for more, and RMSE for regression."""
    if task == "binary":
        return roc_auc(target, score, weight)
    return (log_loss if task == "multiclass" else rmse)(target, score, weight).value


def higher_is_better(task: Task) -> bool:
    return task == "binary"
