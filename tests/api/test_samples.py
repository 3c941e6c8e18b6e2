import numpy as np
import pytest

import suite
from suite.errors import SuiteError


def test_the_parts_share_no_event_and_each_predicts_the_whole_yield():
    sample = suite.load("rings", events=1000, seed=3)
    parts = sample.split()
    assert [len(part) for part in parts] == [500, 200, 300]
    assert len({*np.concatenate([part.event_id for part in parts])}) == 1000
    assert [part.signal.weight.sum() for part in parts] == pytest.approx([500] * 3)
    assert len(sample.split(train=100)[0]) == 100


def test_own_files_load_and_their_names_stay_text(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("<b>,x,label\n" + "".join(f"{i * i},{i % 7},{i % 2}\n" for i in range(40)))
    sample = suite.load(files=[str(path)], label="label", signal_value=1)
    assert sample[sample["x"] == 0]["<b>"].tolist() == [0, 49, 196, 441, 784, 1225]
    assert list(sample.to_frame()) == ["<b>", "x", "label", "weight", "process"]
    assert "&lt;b&gt;, x" in sample._repr_html_()


def test_a_distortion_starts_from_the_part_and_moves_it():
    sample = suite.load("hww", events=3000)
    test = sample.split()[2]
    distort = sample.distortion(test)
    assert np.array_equal(distort().X, test.X)
    assert distort().weight == pytest.approx(test.weight)
    assert distort(luminosity=1).weight == pytest.approx(1.075 * test.weight)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: suite.load("ring"), "'rings'"),
        (lambda: suite.load("rings", event=5), "'events'"),
        (lambda: suite.load("rings", events=50)["x3"], "no variable 'x3'"),
        (lambda: suite.load("rings", events=50).split(train=60), "there are 50"),
        (lambda: suite.load("rings", events=50).distortion(), "no nuisances"),
    ],
)
def test_a_mistake_gets_its_remedy(call, words):
    with pytest.raises(SuiteError, match=words):
        call()
