import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import suite
from suite.cli import app
from suite.datasets.formats import base
from suite.errors import SuiteError
from tests.cli.command import suite_command


def command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("suffix", [".root", ".csv", ".parquet"])
def test_the_output_has_a_row_for_each_input_row_in_order(
    run_folder, events, tmp_path, monkeypatch, suffix
):
    monkeypatch.setattr(base, "_MOST_ROWS", 400)
    events[:1000].to_csv(tmp_path / "1.csv", index=False)
    events[1000:].to_parquet(tmp_path / "2.parquet")
    output, inputs = tmp_path / f"out{suffix}", [tmp_path / "1.csv", tmp_path / "2.parquet"]
    models = [run_folder, "fisher", "gbdt", "--dataset", "rich"]
    command("apply", *models, *inputs, "--keep", "event", "-o", output)
    written = suite.read(output)
    assert list(written) == ["event", "fisher", "gbdt"]
    np.testing.assert_array_equal(written["event"], events["event"])
    for method in ("fisher", "gbdt"):
        expected = suite.Reader(run_folder, method, dataset="rich").score(events)
        np.testing.assert_allclose(written[method], expected, atol=1e-12)


def test_a_new_process_gives_identical_scores(run_folder, events, tmp_path):
    models = [run_folder / "models" / name / "gbdt" for name in ("folded", "classes", "quantity")]
    source = run_folder.parent / "events.parquet"
    done = suite_command("apply", *models, source, "-o", tmp_path / "out.parquet")
    assert "Wrote 3,000 rows of gbdt, gbdt_e, gbdt_mu, gbdt_tau, gbdt_2" in done.stdout
    expected = np.column_stack([suite.Reader(model).score(events) for model in models])
    np.testing.assert_array_equal(pd.read_parquet(tmp_path / "out.parquet"), expected)


def test_an_input_is_never_overwritten_even_by_another_name(run_folder, events, tmp_path):
    events.to_csv(tmp_path / "in.csv")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    before = (tmp_path / "in.csv").read_bytes()
    with pytest.raises(SuiteError, match="one of the inputs"):
        command(
            "apply",
            run_folder / "models/plain/fisher",
            tmp_path / "link.csv",
            "-o",
            tmp_path / "in.csv",
        )
    assert (tmp_path / "in.csv").read_bytes() == before


def test_a_later_file_that_lacks_a_column_is_named_and_nothing_is_written(
    run_folder, events, tmp_path
):
    events.to_csv(tmp_path / "1.csv")
    events.drop(columns="b").to_csv(tmp_path / "2.csv")
    with pytest.raises(SuiteError, match=r"2\.csv: .*no column 'b'"):
        command(
            "apply",
            run_folder / "models/plain/fisher",
            tmp_path / "*.csv",
            "-o",
            tmp_path / "out.root",
        )
    assert len(list(tmp_path.iterdir())) == 2


def test_export_writes_what_can_be_expressed_and_refuses_the_rest(run_folder, events, tmp_path):
    output = tmp_path / "fisher.weights.xml"
    command("export", run_folder, "fisher", "--dataset", "plain", "--to", "tmva", "-o", output)
    expected = suite.Reader(run_folder, "fisher", dataset="plain").score(events)
    np.testing.assert_allclose(suite.Reader(output).score(events), expected, atol=1e-5)
    for model, reason in [("rich/gbdt", "categories|missing"), ("folded/gbdt", "each fold")]:
        with pytest.raises(SuiteError, match=reason):
            command("export", run_folder / "models" / model, "-o", tmp_path / "no.weights.xml")
    assert list(tmp_path.iterdir()) == [output]
