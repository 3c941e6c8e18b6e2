"""Making text categories and missing values usable by any method, from training events alone."""

import numpy as np

from suite.methods.stored import stored

_PRIOR_EVENTS = 20.0
_ENCODING_FOLDS = 5
_LEAST_FLAGGED_SHARE = 0.01


@stored
class CategoryEncoder:
    """Replaces a category's code by its mean target (its purity), shrunk towards the overall mean.

    Attributes:
        tables: For each of `columns`, a row for each code and a last one for unknown codes. With
            more than two classes a table has several columns; the extra ones are appended.
    """

    columns: list[int]
    tables: list[np.ndarray]

    def apply(self, X: np.ndarray) -> np.ndarray:
        encoded = [
            table[_codes(X[:, column], len(table) - 1)]
            for column, table in zip(self.columns, self.tables, strict=True)
        ]
        return _with_columns(X, self.columns, encoded)


def encode_categories(
    X: np.ndarray, target: np.ndarray, weight: np.ndarray, columns: list[int], seed: int
) -> tuple[CategoryEncoder, np.ndarray]:
    """The encoder, and the training events encoded out of fold.

    An event must not see its own target, or a rare category would give its label away.
    `target` has one column for each quantity to be averaged.
    """
    fold = np.random.default_rng(seed).integers(_ENCODING_FOLDS, size=len(X))
    weight = np.abs(weight)
    prior = np.average(target, axis=0, weights=weight)
    tables, encoded = [], []
    for column in columns:
        n_known = int(np.nanmax(X[:, column], initial=0)) + 1
        codes = _codes(X[:, column], n_known)
        cells, shape = fold * (n_known + 1) + codes, (_ENCODING_FOLDS, n_known + 1, -1)
        n_cells = _ENCODING_FOLDS * (n_known + 1)
        totals = np.bincount(cells, weight, n_cells).reshape(shape)
        sums = np.column_stack([np.bincount(cells, weight * t, n_cells) for t in target.T])
        sums = sums.reshape(shape)
        all_sums, all_totals = sums.sum(0) + _PRIOR_EVENTS * prior, totals.sum(0) + _PRIOR_EVENTS
        tables.append(all_sums / all_totals)
        encoded.append(((all_sums - sums) / (all_totals - totals))[fold, codes])
    return CategoryEncoder(columns, tables), _with_columns(X, columns, encoded)


def _codes(values: np.ndarray, n_known: int) -> np.ndarray:
    return np.where((values >= 0) & (values < n_known), values, n_known).astype(np.intp)


def _with_columns(X: np.ndarray, columns: list[int], encoded: list[np.ndarray]) -> np.ndarray:
    widened = np.hstack([X, *(values[:, 1:] for values in encoded)], dtype=X.dtype)
    for column, values in zip(columns, encoded, strict=True):
        widened[:, column] = values[:, 0]
    return widened


@stored
class Imputer:
    """Fills each missing value with the training median.

    That a value is missing often says something (there was no second jet), so a 0/1 column is
    appended for each of the `flagged` variables.
    """

    medians: np.ndarray
    flagged: list[int]

    def apply(self, X: np.ndarray) -> np.ndarray:
        if not self.flagged and not has_missing(X):
            return X
        missing = np.isnan(X)
        filled = np.where(missing, self.medians.astype(X.dtype), X)
        return np.hstack([filled, missing[:, self.flagged]], dtype=X.dtype)


def fit_imputer(X: np.ndarray, any_missing: bool) -> Imputer:
    if not any_missing:
        # A few thousand events fix a median well enough, and keep it out of a quick method's time.
        some = X[:: max(1, len(X) // 2000)].T.copy()
        some.sort()
        return Imputer(some[:, some.shape[1] // 2].astype(np.float64), [])
    medians = np.zeros(X.shape[1])
    first_with_pattern: dict[bytes, int] = {}
    for column, values in enumerate(X.T):
        missing = np.isnan(values)
        if not missing.all():
            medians[column] = np.median(values[~missing])
            if missing.mean() >= _LEAST_FLAGGED_SHARE:
                first_with_pattern.setdefault(np.packbits(missing).tobytes(), column)
    return Imputer(medians, list(first_with_pattern.values()))


def has_missing(X: np.ndarray) -> bool:
    return bool(np.isnan(X.min()))
