"""One method a file, each a scikit-learn estimator that knows nothing of studies or clocks."""
