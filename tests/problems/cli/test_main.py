import io
import sys

import pytest

from problems.cli import main


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lern"], "lern"),
        (["learn", "--example", "--seed", "x"], "--seed"),
        (["learn", "--example", "--seconds", "0"], "seconds must be a number, above 0"),
        (["learn", "--example", "--algorithm", "best"], "choose from pbil, "),
        (["learn", "absent.csv"], "absent.csv: No such file"),
    ],
)
def test_a_mistake_is_one_line(arguments, cause, capsys):
    assert main(arguments) != 0
    printed = capsys.readouterr()
    assert printed.out == ""
    assert cause in printed.err.splitlines()[-1]


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, monkeypatch):
    (table := tmp_path / "table.csv").write_text("中,b\n" + "x,x\ny,y\n" * 20, "utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii"))
    assert main(["learn", str(table), "--algorithm", "pbil", "--generations", "1"]) == 0
    assert rb"\u4e2d" in written.getvalue()
