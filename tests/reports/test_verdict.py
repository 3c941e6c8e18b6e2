from dataclasses import replace

import numpy as np
import pytest

from suite.reports import load
from suite.reports.comparison import tie_limit
from suite.reports.verdict import sentences
from suite.split import Role, SplitRule
from tests.reports.stores import HandMadeRun, blurred, gaussians, memorising


def verdict(folder):
    return " ".join(sentences(load(folder)))


def test_it_names_the_best_its_ties_and_the_cheapest_of_those(tmp_path):
    run = HandMadeRun(tmp_path)
    run.add("poor", blurred(2), fit_s=0.01)
    run.add("exact", blurred(0), fit_s=10)
    run.add("twin", blurred(0), fit_s=1)
    text = verdict(tmp_path)
    assert "exact is best" in text
    assert " twin ties with it" in text
    assert "cheapest of these is twin" in text
    assert "poor" not in text


def test_pairing_resolves_what_separate_errors_cannot(tmp_path):
    run = HandMadeRun(tmp_path, gaussians(20_000))
    run.add("exact", blurred(0))
    run.add("close", blurred(0.25))
    best, close = load(tmp_path)["toy"].ranked
    assert close.behind.value < 2 * np.hypot(best.rank_value.error, close.rank_value.error)
    assert close.standing == "behind"


def test_equal_methods_are_seldom_denied_a_tie_however_many_there_are():
    draws = np.random.default_rng(0).normal(size=(20_000, 16))
    behind = (draws.max(axis=1) - draws[:, 0]) / np.sqrt(2)
    assert np.mean(behind > tie_limit(16)) < 0.05 < np.mean(behind > tie_limit(2))


def test_an_overtrained_method_is_named_and_can_still_be_best(tmp_path):
    run = HandMadeRun(tmp_path)
    run.add("forest", memorising)
    run.add("linear", blurred(1))
    forest, linear = load(tmp_path)["toy"].ranked
    assert (forest.standing, forest.overtrained, linear.overtrained) == ("best", True, False)
    assert forest.gap.value == pytest.approx(1 - forest.rank_value.value)
    assert forest.ks("signal") < 1e-6
    assert "test AUC: forest (0.2" in verdict(tmp_path)


def test_rows_of_one_event_count_as_one(tmp_path):
    sample = gaussians(1000)
    entries = []
    for copies in (1, 5):
        run = HandMadeRun(tmp_path / str(copies), sample.take(np.repeat(np.arange(1000), copies)))
        run.add("exact", blurred(0))
        entries += load(run.store.folder)["toy"].ranked
    assert entries[1].rank_value == pytest.approx(entries[0].rank_value)
    assert entries[1].ks("signal") == pytest.approx(entries[0].ks("signal"))


def test_repeats_cannot_shrink_the_error_below_the_whole_samples(tmp_path):
    run = HandMadeRun(tmp_path)
    for repeat in range(9):
        run.add("exact", blurred(0), fit_s=2.0**repeat, repeat=repeat)
    (entry,) = load(tmp_path)["toy"].ranked
    single = entry.outcomes[0].quality["auc"].error
    assert np.sqrt(0.3) * single < entry.rank_value.error < 0.75 * single
    assert entry.cost("fit_s") == (16, 1, 256)


def test_folds_are_pooled_and_one_without_signal_gives_its_reason(tmp_path):
    sample = gaussians()
    fold_id = np.where(sample.target == 1, 1 + np.arange(2000) // 2 % 2, np.arange(2000) % 3)
    run = HandMadeRun(tmp_path, replace(sample, fold_id=fold_id))
    for fold in range(3):
        run.add("forest", memorising, split=SplitRule(fold=fold, folds=3))
    (entry,) = load(tmp_path)["toy"].ranked
    assert np.array_equal(entry.responses().test, sample.features[:, 0])
    assert entry.rank_value.value == pytest.approx(0.76, abs=0.03)
    assert "no signal" in entry.outcomes[0].reason


def test_times_from_other_machines_are_kept_apart(tmp_path):
    run = HandMadeRun(tmp_path)
    run.add("here", blurred(0), fit_s=10)
    run.add("there", blurred(0), fit_s=1, machine={"id": "two"})
    assert "cheapest" not in verdict(tmp_path)
    assert "2 different machines" in verdict(tmp_path)


def test_a_method_that_learnt_nothing_is_called_out(tmp_path):
    HandMadeRun(tmp_path).add("flat", lambda sample, role: np.zeros(len(sample)))
    assert "constant for flat" in verdict(tmp_path)
    assert "better than chance" in verdict(tmp_path)


def test_sculpting_is_named(tmp_path):
    sample = gaussians(4000)
    run = HandMadeRun(tmp_path, replace(sample, spectators={"mass": sample.features[:, 1]}))
    run.add("blind", blurred(0))
    run.add("peeking", lambda s, role: s.features[:, 0] - abs(s.features[:, 1]))
    assert "mass is reshaped by peeking." in verdict(tmp_path)


def test_the_verdict_is_on_the_largest_size(tmp_path):
    run = HandMadeRun(tmp_path)
    for size, (early, late) in {100: (0, 3), 800: (3, 0)}.items():
        run.add("early", blurred(early), split=SplitRule(size=size))
        run.add("late", blurred(late), split=SplitRule(size=size))
    assert "late is best" in verdict(tmp_path)
    assert "at 800 training events" in verdict(tmp_path)


def test_lower_is_better_for_regression(tmp_path):
    sample = gaussians()
    run = HandMadeRun(
        tmp_path, replace(sample, task="regression", target=sample.features[:, 0], class_names=())
    )
    run.add("rough", blurred(1))
    run.add("fine", blurred(0.5))
    assert "fine is best, with RMSE 0." in verdict(tmp_path)


def test_a_perfect_auc_on_a_handful_of_events_is_not_trusted(tmp_path):
    HandMadeRun(tmp_path, gaussians(20)).add("lucky", lambda sample, role: sample.target * 1.0)
    assert "only 3 effective test events" in verdict(tmp_path)
    assert "almost perfect" not in verdict(tmp_path)


def test_overtraining_is_named_when_the_auc_leaves_no_room_for_a_large_gap(tmp_path):
    def sharp(sample, role):
        noise = np.random.default_rng(0).normal(0, 0.28, len(sample))
        return sample.target + noise * (role != Role.TRAIN)

    HandMadeRun(tmp_path, gaussians(8000)).add("forest", sharp)
    (forest,) = load(tmp_path)["toy"].ranked
    assert forest.gap.value < 0.01
    assert forest.overtrained


@pytest.mark.parametrize(("shift", "said"), [(0, "No input clearly"), (0.4, "differ in b.")])
def test_an_input_that_the_control_sample_contradicts_is_named(tmp_path, shift, said):
    sample = gaussians(4000, names=("a", "b"))
    control = sample.take(np.flatnonzero(sample.target == 0)[:1000])
    control.features[:, 1] += shift
    HandMadeRun(tmp_path, sample, control=control).add("exact", blurred(0))
    assert said in verdict(tmp_path)


def test_both_classes_are_tested_when_each_numbers_its_events_from_zero(tmp_path):
    sample = gaussians(2000)
    sample = sample.take(np.argsort(sample.target, kind="stable"))
    ids = np.concatenate([np.arange(count) for count in np.bincount(sample.target)])
    HandMadeRun(tmp_path, replace(sample, event_id=ids)).add("forest", memorising)
    (forest,) = load(tmp_path)["toy"].ranked
    assert max(forest.ks("signal"), forest.ks("background")) < 1e-6
