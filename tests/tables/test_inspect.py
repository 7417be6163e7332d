import json

import pytest

from fewer.cli import main


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("[red]age;seen;site\n50,5;13.01.2024;\x1b[2J\n-1;14.01.2024;\x1b[2J\n")
    return str(path)


def test_json(table, capsys):
    assert main(["inspect", table, "--missing", "-1", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    age, seen, _ = summary["columns"]
    assert (summary["rows"], age["empty"], age["low"], seen["high"]) == (2, 1, 50.5, "2024-01-14")
    assert list(summary["excluded"]) == ["site"]


def test_names_and_cells_stay_text_in_a_terminal(table, capsys):
    assert main(["inspect", table]) == 0
    shown = capsys.readouterr().out
    assert "[red]age" in shown and "decimal comma" in shown
    assert "\x1b" not in shown


def test_a_mistake_exits_with_2(table, capsys):
    assert main(["inspect", table, "--target", "sean"]) == 2
    assert "Did you mean 'seen'" in capsys.readouterr().err
