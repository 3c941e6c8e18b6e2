from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from suite.datasets.check import check_dataset
from suite.split import Role, SplitRule
from tests.datasets.making import gaussians, load, said

N = 3000
LABEL = np.arange(N) // (N // 2)


def noise(seed):
    return np.random.default_rng(seed).normal(size=N)


def found_in(dataset):
    return list(check_dataset(replace(dataset, findings=())).findings)


def check(keys=None, **columns):
    events = {"a": noise(1) + LABEL, "b": noise(2), "label": LABEL, **columns}
    return found_in(load(files=events, **keys or {}))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n", [400, 20_000])
def test_ordinary_data_raises_no_alarm(n, seed):
    rng, label = np.random.default_rng(seed), np.arange(n) % 2
    pt = rng.lognormal(3, 1, n)
    events = {
        "label": label,
        "weight": rng.lognormal(0, 0.3, n) * rng.choice([1, -1], n, p=[0.97, 0.03]),
        "good": rng.normal(2 * label),
        "pt": pt,
        "pt_in_mev": 1000 * pt * rng.normal(1, 0.01, n),
        "far": 1e9 + rng.normal(size=n),
        "njet": rng.poisson(2 + label),
        "charge": rng.choice([-1, 1], n),
        "pdg": rng.choice([-13, -11, 11, 13], n),
        "ht": np.where(rng.random(n) < 0.4, 0, 30 + rng.exponential(50, n)),
        "capped": np.minimum(rng.exponential(60, n), 100),
        "sometimes": np.where(rng.random(n) < 0.6, np.nan, rng.normal(size=n)),
        **{f"narrow{i}": rng.normal(0, 0.001, n) for i in range(25)},
    }
    assert found_in(load(files=events, weight="weight")) == []


def test_coarse_variables_repeat_by_chance_and_that_is_no_alarm():
    assert check(a=np.round(noise(1), 1), b=noise(2) > 0) == []


def test_constant_variables_are_named():
    findings = check(
        {"cut": "njet == 0"}, njet=noise(3) > 1, tag=LABEL * (noise(4) > 0), gone=noise(5) * np.nan
    )
    for text in (
        "njet is constant.",
        "tag is constant in the background",
        "gone is missing in every event",
    ):
        assert text in said(findings, "warning")
    assert "a, b are constant" in said(check(a=np.ones(N), b=np.ones(N)), "error")


def test_a_rare_flag_is_not_constant():
    n = 300_000
    events = gaussians(n, label=np.arange(n) % 2, rare=np.arange(n) < 2, rarer=np.arange(n) > n - 3)
    assert found_in(load(files=events)) == []


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_a_dependent_variable_is_named_with_its_sources(unit):
    findings = check(c=noise(3), total=np.float32(unit * (noise(2) + noise(3))))
    assert [each.problem for each in findings] == ["total is a linear function of b, c."]


@pytest.mark.parametrize("code", [-999, -1, 9999])
def test_an_undeclared_spike_is_pointed_out(code):
    mjj = np.where(noise(3) < 0.25, code, 300 * np.exp(noise(4) / 2))
    assert f"in mjj. If it stands for a missing value, declare it: sentinels = [{code}]" in said(
        check(mjj=mjj)
    )
    assert check({"sentinels": code}, mjj=mjj) == []


@pytest.mark.parametrize(
    "leak",
    [
        np.arange(N),
        np.where(
            LABEL, 125 + np.clip(noise(3), -4, 4), 125 + np.sign(noise(4)) * (5 + noise(5) ** 2)
        ),
        np.where(LABEL, noise(3), np.nan),
    ],
    ids=["a row number", "a mass with sidebands", "missing in one class"],
)
def test_a_near_perfect_separator_is_pointed_out(leak):
    assert "leak: separates the classes almost perfectly" in said(check(leak=leak), "warning")


def test_two_counts_that_settle_the_class_are_pointed_out():
    home, away = np.random.default_rng(0).poisson(1.5, (2, N))
    assert "home, away: together" in said(check(home=home, away=away, label=np.sign(home - away)))


def test_leaking_weights_and_targets_are_pointed_out():
    weight = np.exp(noise(3) / 3) * np.where(LABEL, 1e-3, 1)
    findings = check({"weight": "weight"}, weight=weight, sneaky=np.log(weight))
    assert "sneaky: the event weight in another form" in said(findings, "warning")
    assert "weights alone tell the classes apart" in said(findings, "note")
    assert "b: the target in another form" in said(check({"target": "t"}, t=np.exp(noise(2))))


def test_a_class_needs_a_positive_total_and_enough_events():
    keys = {"weight": "w"}
    assert "the background sum to 0" in said(
        check(keys, w=np.where(LABEL, 1, (-1) ** np.arange(N))), "error"
    )
    assert "few effective events in the background" in said(
        check(keys, w=np.where(np.arange(N), 1, 1e4))
    )
    assert check(keys, w=np.full(N, 1e-200)) == []
    assert "too few events" in said(check({"event_id": "k"}, k=np.arange(N) % 2), "error")
    dataset = load(files=gaussians(label=np.arange(400) % 2))
    one_class = replace(dataset, sample=dataset.sample.take(slice(0, None, 2)))
    assert "no events in the signal" in said(found_in(one_class), "error")


def test_a_process_of_a_few_heavy_events_is_pointed_out():
    processes = {"qcd": {"class": "background", "files": gaussians(4, seed=1), "yield": 100}}
    dataset = load(signal=gaussians(), background=gaussians(seed=2), processes=processes)
    assert "qcd is 20% of its class's yield, but only 4.0" in said(found_in(dataset))


def test_duplicates_are_found_wherever_they_would_cross_the_split():
    events = gaussians(label=np.arange(400) % 2, k=np.arange(400))
    assert "400 rows are duplicates" in said(found_in(load(files=[events, dict(events)])))
    assert found_in(load(files=[events, dict(events)], event_id="k")) == []
    assert "400 rows are the same" in said(found_in(load(files=events, test_files=events)), "error")
    assert "400 rows appear in two classes" in said(
        found_in(load(signal=events, background=events))
    )


@pytest.mark.parametrize(
    "rule", [SplitRule(), SplitRule(size=300), SplitRule(fold=1, folds=3)], ids=str
)
@pytest.mark.parametrize("keys", [{}, {"event_id": "k"}])
def test_no_duplicate_trains_while_its_twin_is_held_out(rule, keys):
    events = pd.DataFrame(gaussians(500, label=np.arange(500) % 2))
    thrice = pd.concat([events] * 3).sample(frac=1, random_state=0)
    thrice = thrice.assign(k=np.arange(1500) // 2)
    sample = check_dataset(load(files=thrice, variables=["a", "b"], **keys)).sample
    roles, a = rule.roles(sample), sample.features[:, 0]
    assert np.count_nonzero(roles == Role.TRAIN) > 150
    assert not set(a[roles == Role.TRAIN]) & set(a[roles == Role.TEST])
    if keys:
        pairs = roles.reshape(-1, 2)
        assert not np.any((pairs == Role.TRAIN).any(axis=1) & (pairs == Role.TEST).any(axis=1))


def test_training_files_lose_the_rows_that_the_test_files_repeat():
    events = pd.DataFrame(gaussians(1000, label=np.arange(1000) % 2))
    dataset = check_dataset(load(files=events[:600], test_files=events[500:]))
    assert "100 rows are the same" in said(dataset.findings, "warning")
    roles = SplitRule().roles(dataset.sample)
    assert np.flatnonzero(roles == Role.UNUSED).tolist() == list(range(500, 600))


def test_a_fold_formula_that_splits_events_is_an_error():
    event = np.arange(N) // 3
    assert "`fold` differs within an event" in said(check({"fold": "Entry$"}, event=event), "error")
    assert check({"fold": "event + 1"}, event=event) == []


def test_candidates_without_an_event_id_are_pointed_out():
    event = np.arange(N) // 5
    columns = {name: noise(i)[event] + 0.02 * noise(i + 3) for i, name in enumerate("abc")}
    assert "very like the row before" in said(check(**columns), "warning")
    assert check(**columns, event=event) == []
    assert check(a=np.sort(noise(1)).reshape(-1, 2).T.ravel(), c=noise(3)) == []
