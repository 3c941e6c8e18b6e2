import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import suite


def column_method(column):
    class OneColumn:
        def fit(self, X, y, sample_weight=None):
            return self

        def decision_function(self, X):
            return X[:, column]

    return OneColumn


def test_classes_estimators_and_bookings_of_this_process_join_a_study(tmp_path):
    quadratic = make_pipeline(PolynomialFeatures(), LogisticRegression())
    methods = [column_method(3), LogisticRegression, quadratic, suite.book("mahalanobis")]
    study = {"datasets": {"gaussians": {"events": 2000}}, "methods": methods}
    results = suite.run(study, tmp_path, threads=1, quiet=True).set_index("method")
    assert results.index.tolist() == ["OneColumn", "LogisticRegression", "Pipeline", "fisher"]
    assert (results["auc"] > 0.8).all()

    redefined = suite.run(study | {"methods": [column_method(0)]}, tmp_path, threads=1, quiet=True)
    assert redefined["auc"][0] < 0.7


def test_the_report_shows_no_rows_of_a_table_in_memory(tmp_path):
    x = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"x": x, "secret": 987654321, "label": x > 0.3 * x[::-1]})
    table = {"files": [frame], "label": "label", "variables": ["x"]}
    suite.run({"datasets": {"mine": table}, "methods": ["fisher"]}, tmp_path, quiet=True)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "DataFrame of 400 rows" in page
    assert "987654321" not in page
