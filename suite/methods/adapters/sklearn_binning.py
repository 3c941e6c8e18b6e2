"""scikit-learn's boosters, with bin edges from the unweighted events, as LightGBM takes them.

Given any weights, scikit-learn 1.9 bins thirty times slower, which would be most of its time in a
comparison. The weights still enter every gradient.
"""

from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor


class _UnweightedBins:
    def _bin_data(self, X: np.ndarray, sample_weight: Any, is_training_data: bool) -> np.ndarray:
        if is_training_data:  # it fails on a variable that never has a value
            empty = np.isnan(np.fmax.reduce(X, axis=0))
            X = np.where(empty, 0.0, X) if empty.any() else X
        return super()._bin_data(X, None, is_training_data)  # type: ignore[misc]


class Classifier(_UnweightedBins, HistGradientBoostingClassifier):
    pass


class Regressor(_UnweightedBins, HistGradientBoostingRegressor):
    pass
