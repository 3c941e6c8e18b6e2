from suite.cli.tables import print_summary
from suite.reports import publish
from tests.reports.stores import HandMadeRun, blurred, gaussians


def printed(run, capsys, monkeypatch):
    monkeypatch.setattr("suite.reports.page.render", lambda results: "")  # the slowest part
    print_summary(publish(run.store))
    first = capsys.readouterr().out
    print_summary(publish(run.store))  # with nothing new, from what was kept
    assert capsys.readouterr().out == first
    return first.splitlines()


def test_many_data_sets_get_a_line_each(tmp_path, capsys, monkeypatch):
    run = HandMadeRun(tmp_path)
    for index in range(9):
        run.use(f"set{index}", gaussians(400))
        run.add("exact", blurred(0), fit_s=2)
        run.add("poor", blurred(5), fit_s=1)
    lines = printed(run, capsys, monkeypatch)
    (line,) = (line for line in lines if "set3" in line)
    assert line.split()[:3] == ["set3", "exact", "AUC"]
    assert "poor, 1" in line
    assert len(lines) < 20


def test_skipped_cells_share_a_line(tmp_path, capsys, monkeypatch):
    run = HandMadeRun(tmp_path)
    run.add("exact", blurred(0))
    for method in "abc":
        run.add(method, status="skipped")
    lines = printed(run, capsys, monkeypatch)
    assert any(line.startswith("Skipped in toy / a and 2 more") for line in lines)
    assert not any(line.split()[1:2] == ["skipped"] for line in lines)
