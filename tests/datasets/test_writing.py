import numpy as np
import pandas as pd
import pytest
import uproot

from suite.api.generating import write_generated
from suite.datasets.writing import write_table
from tests.toys import toy


def read_back(path):
    if path.suffix == ".root":
        with path.open("rb") as file, uproot.open(file) as root_file:
            assert root_file.classnames() == {"Events;1": "TTree"}
            return pd.DataFrame(root_file["Events"].arrays(library="np"))
    return pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)


@pytest.mark.parametrize("suffix", [".root", ".csv", ".parquet"])
def test_a_generated_sample_comes_back_exactly(tmp_path, suffix):
    path = tmp_path / f"rings{suffix}"
    write_generated("rings", {"events": 300, "weight_spread": 1}, path)
    table, sample = read_back(path), toy("rings", events=300, weight_spread=1)
    np.testing.assert_array_equal(table[["x1", "x2"]].astype(np.float32), sample.features)
    np.testing.assert_array_equal(table["label"], sample.target)
    np.testing.assert_allclose(table["weight"], sample.weight, rtol=1e-14)


@pytest.mark.parametrize("suffix", [".root", ".csv", ".parquet"])
def test_chunks_and_text_columns_keep_their_order(tmp_path, suffix):
    chunks = [
        {"n": np.array([n]), "process": np.array([name])} for n, name in enumerate(["w", "tt"])
    ]
    write_table(tmp_path / f"a{suffix}", chunks)
    assert read_back(tmp_path / f"a{suffix}").to_numpy().tolist() == [[0, "w"], [1, "tt"]]


def test_a_failure_half_way_leaves_the_old_file(tmp_path):
    def chunks():
        yield {"x": np.zeros(3)}
        raise KeyboardInterrupt

    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_table(tmp_path / "a.csv", chunks())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
