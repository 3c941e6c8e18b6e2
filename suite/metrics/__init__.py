"""Weighted statistics of classifiers' and regressors' scores. Negative weights keep their sign."""

from suite.metrics.estimate import Estimate, effective_size
from suite.metrics.inputs import UndefinedError
from suite.metrics.kolmogorov import KsResult, ks_test
from suite.metrics.multiclass import accuracy, confusion_matrix, f1, log_loss
from suite.metrics.ranking import higher_is_better, quality
from suite.metrics.regression import rmse
from suite.metrics.roc import Roc, roc_auc
from suite.metrics.shapes import sculpting, separation

__all__ = [
    "Estimate",
    "KsResult",
    "Roc",
    "UndefinedError",
    "accuracy",
    "confusion_matrix",
    "effective_size",
    "f1",
    "higher_is_better",
    "ks_test",
    "log_loss",
    "quality",
    "rmse",
    "roc_auc",
    "sculpting",
    "separation",
]
