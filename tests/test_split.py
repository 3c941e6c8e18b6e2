from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suite.errors import DataError
from suite.split import Role, SplitRule, yield_weights
from tests.toys import toy


def counts(roles):
    return [int((roles == role).sum()) for role in (Role.TRAIN, Role.VALIDATION, Role.TEST)]


def test_default_shares_hold_in_each_class_however_rare():
    sample = toy(events=10_000, signal_fraction=0.002)
    roles = SplitRule().roles(sample)
    assert counts(roles) == [5000, 2000, 3000]
    assert counts(roles[sample.target == 1]) == [10, 4, 6]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ({"train": 200, "test": 400, "validation": 0}, [200, 0, 400]),
        ({"train": 0.8}, [800, 80, 120]),
        ({"test": 300}, [500, 200, 300]),
        ({"train": 0.5, "test": 0.5}, [500, 0, 500]),
    ],
)
def test_parts_are_counts_or_shares_and_the_rest_is_shared(sizes, expected):
    assert counts(SplitRule(**sizes).roles(toy(events=1000))) == expected


def test_asking_for_too_many_events_is_an_error():
    with pytest.raises(DataError, match=r"900 train \+ 300 test events, but there are 1,000"):
        SplitRule(train=900, test=300).roles(toy(events=1000))


def test_smaller_sizes_are_nested_and_keep_the_test_events():
    sample = toy(events=2000)
    small, large = (SplitRule(size=size).roles(sample) for size in (100, 700))
    assert counts(small) == [100, 400, 600]
    assert (large[small == Role.TRAIN] == Role.TRAIN).all()
    np.testing.assert_array_equal(small == Role.TEST, large == Role.TEST)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 2**31), rows_an_event=st.integers(1, 6), folds=st.sampled_from([None, 3])
)
def test_an_event_is_never_split_and_order_does_not_matter(seed, rows_an_event, folds):
    rng = np.random.default_rng(seed)
    ids = rng.integers(-(2**63), 2**63, 600)[np.arange(600) // rows_an_event]
    sample = replace(toy(events=600), event_id=ids)
    rule = SplitRule(seed, fold=folds and 1, folds=folds)
    roles = rule.roles(sample)
    assert len(set(zip(ids, roles, strict=True))) == len(set(ids))
    order = rng.permutation(600)
    np.testing.assert_array_equal(rule.roles(sample.take(order)), roles[order])


def test_folds_use_every_bit_of_the_id_and_survive_a_cut():
    sample = replace(toy(events=100), event_id=np.arange(16_777_217, 16_777_317))
    tested = [SplitRule(fold=fold, folds=2).roles(sample) == Role.TEST for fold in (0, 1)]
    assert [part.sum() for part in tested] == [50, 50]
    assert (tested[0] ^ tested[1]).all()
    kept = sample.features[:, 0] > 0
    after_cut = SplitRule(fold=0, folds=2).roles(sample.take(kept)) == Role.TEST
    np.testing.assert_array_equal(after_cut, tested[0][kept])


def test_separate_test_files_stay_test_and_validation_comes_out_of_training():
    given_role = np.repeat([Role.TRAIN, Role.TEST], [700, 300]).astype(np.int8)
    roles = SplitRule().roles(replace(toy(events=1000), given_role=given_role))
    assert counts(roles) == [500, 200, 300]
    assert (roles[700:] == Role.TEST).all()


@pytest.mark.parametrize("sizes", [{}, {"train": 0.8}, {"test": 500}, {"fold": 0, "folds": 5}])
def test_a_sample_of_the_needed_size_gives_the_training_size(sizes):
    rule = SplitRule(size=1234, **sizes)
    assert counts(rule.roles(toy(events=rule.events_needed())))[0] == 1234


def test_yields_scale_back_to_the_whole_sample():
    sample = toy(events=1000, signal_fraction=0.1)
    rows = np.flatnonzero(SplitRule().roles(sample) == Role.TEST)
    np.testing.assert_allclose(
        np.bincount(sample.target[rows], yield_weights(sample, rows)), [900, 100]
    )


@pytest.mark.parametrize("keys", [{"fold": 0, "folds": 2}, {"test": 0.1}])
def test_separate_test_files_are_never_trained_on_or_overruled(keys):
    sample = replace(toy(events=100), given_role=np.repeat([Role.TRAIN, Role.TEST], 50))
    with pytest.raises(DataError, match="Remove one"):
        SplitRule(**keys).roles(sample)
