"""Estimators that fail in each of the ways that the runner must survive."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Misbehaving(ClassifierMixin, BaseEstimator):
    def __init__(self, how="well", marker=""):
        self.how = how
        self.marker = marker

    def fit(self, X, y, sample_weight=None):
        self.classes_ = np.unique(y)
        is_warm_up = len(X) <= 300
        if self.how == "raise":
            raise RuntimeError("on purpose")
        if self.how == "crash":
            os.abort()
        if self.how == "exit":
            os._exit(0)
        if self.how == "chatter":
            print("x" * 200_000)
        if self.how == "hoard" and not is_warm_up:
            np.ones(50_000_000).sum()
        if self.how == "ask too much":
            np.ones(10**15)
        if self.how == "import late" and not is_warm_up and "slow_module" not in sys.modules:
            time.sleep(1)
            sys.modules["slow_module"] = sys
        if self.how == "hang" or (self.how == "hang once" and not Path(self.marker).exists()):
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
            if self.marker:
                Path(self.marker).touch()
            time.sleep(120)
        return self

    def decision_function(self, X):
        return X[:, -1] * (np.nan if self.how == "answer nan" else 1)
