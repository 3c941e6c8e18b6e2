"""Runs whose scores are written directly, so that a test knows what the report should say."""

from dataclasses import replace

import numpy as np

from suite.cell import Cell
from suite.fingerprint import digest
from suite.result import Measurements, Result, Scores
from suite.sample import Dataset, Sample
from suite.split import Role, SplitRule
from suite.store import Run, Store


def gaussians(n=2000, names=("x", "noise"), **changes):
    """The first variable is shifted by 1 for signal, so its AUC is 0.760; the rest are noise."""
    target = (np.arange(n) % 2).astype(np.int32)
    features = np.random.default_rng(0).normal(size=(n, len(names)))
    features[:, 0] += target
    process, classes = target.astype(np.int16), ("background", "signal")
    return replace(
        Sample(features, names, target, np.ones(n), np.arange(n), process, classes), **changes
    )


def blurred(width):
    """A method that sees the first variable through noise."""

    def score(sample, role):
        return sample.features[:, 0] + np.random.default_rng(1).normal(0, width, len(sample))

    return score


def memorising(sample, role):
    return sample.features[:, 0] + 10 * (role == Role.TRAIN) * (sample.target - 0.5)


class HandMadeRun:
    def __init__(self, folder, sample=None, name="toy", **dataset):
        self.store, self.cells = Store(folder), []
        self.use(name, gaussians() if sample is None else sample, **dataset)

    def use(self, name, sample, **dataset):
        self.name, self.dataset = name, Dataset(sample, **dataset)
        self.store.write_dataset(digest(name), self.dataset)

    def add(
        self, method, score=None, fit_s=1.0, waited=0.0, split=None, repeat=0, status="ok", **result
    ):
        split, sample, control = (
            split or SplitRule(seed=repeat),
            self.dataset.sample,
            self.dataset.control,
        )
        cell = Cell(
            self.name,
            method,
            method.split("[")[0],
            "fisher",
            {},
            split,
            "cpu",
            1,
            repeat,
            60.0,
            None,
            "",
            data=digest(self.name),
            key=digest(len(self.cells)),
        )
        self.cells.append(cell)
        self.store.write_run(Run("by-hand", study="methods = []", cells=self.cells))
        if status is None:
            return cell
        folder = self.store.cell_folder(cell)
        folder.mkdir(parents=True)
        if status == "ok":
            role = split.roles(sample)
            observed = control and score(control, np.full(len(control), Role.TEST))
            self.store.write_scores(folder, Scores(role, score(sample, role), observed))
            counts = [int(np.sum(role == part)) for part in (Role.TRAIN, Role.TEST)]
            result["measurements"] = Measurements(
                fit_s, 0.01, fit_s, 5.0, "kernel", 10, 1, waited, "cpu", *counts
            )
        self.store.write_result(folder, Result(status, **{"machine": {"id": "one"}} | result))
        return cell
