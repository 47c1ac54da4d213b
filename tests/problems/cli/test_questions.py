import csv
import json

import numpy as np
import pytest

from problems.bayesnet import Network
from problems.cli import main


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pay = np.tile(["<=50K", ">50K"], 200)
    noise = np.random.default_rng(1).normal(size=400)
    data = {"pay": pay, "size": (10 + 20 * (pay == ">50K") + noise).round(1)}
    path = tmp_path_factory.mktemp("questions") / "net.json"
    Network.fit(data, [[], [0]], score="bic").save(path)
    return str(path)


def asked(capsys, *arguments):
    assert main(["query", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_query_gives_pythons_numbers(path, capsys):
    network = Network.read(path)
    found = asked(capsys, path, "pay", "--given", "size=20.1")
    assert found == {"probabilities": network.query("pay", {"size": 20.1}), "error": 0}
    found = asked(capsys, path, "--given", "pay=<=50K")
    assert found["size"]["mean"] == network.query("size", {"pay": "<=50K"}).mean
    (only,) = asked(capsys, path, "size", "--influences")["influences"]
    assert (only["variable"], only["high_when"]) == ("pay", ">50K")
    for flags in ([], ["size", "--influences"]):
        assert main(["query", path, *flags]) == 0
        assert ">50K" in capsys.readouterr().out


def test_an_intervention_gives_its_range(path, capsys):
    with pytest.warns(UserWarning, match="leaves open"):
        found = asked(capsys, path, "size", "--do", "pay=>50K")
    assert found["range"] == pytest.approx([20, 30], abs=0.5)
    assert found["open_edges"] == [["pay", "size"]]


def test_impute_and_predict_keep_the_rest_of_the_file(path, tmp_path):
    table, out = tmp_path / "rows.csv", tmp_path / "out.csv"
    table.write_text("id;pay;size\n007;NA;29,50\n008;<=50K;\n009;>50K;-99\n010;;9,1\n")
    assert main(["impute", path, str(table), "--out", str(out), "--missing", "-99"]) == 0
    header, *rows = csv.reader(out.read_text().splitlines(), delimiter=";")
    assert (header, rows[0], rows[3]) == (
        ["id", "pay", "size"],
        ["007", ">50K", "29,50"],
        ["010", "<=50K", "9,1"],
    )
    assert [float(row[2].replace(",", ".")) for row in rows[1:3]] == pytest.approx(
        [10, 30], abs=0.25
    )
    assert "." not in out.read_text()

    assert main(["predict", path, str(table), "--target", "pay", "--out", str(out)]) == 0
    header, *rows = csv.reader(out.read_text().splitlines(), delimiter=";")
    assert header == ["id", "pay", "size", "pay predicted", "P(pay=<=50K)", "P(pay=>50K)"]
    assert rows[0][:4] == ["007", "NA", "29,50", ">50K"]
    assert rows[1][4:] == ["0,5", "0,5"]
    assert main(["predict", path, str(table), "--target", "size", "--out", str(out)]) == 0
    first = next(csv.DictReader(out.read_text().splitlines(), delimiter=";"))
    assert float(first["size sd"].replace(",", ".")) == pytest.approx(10, 0.05)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["query", "pay", "--given", "size"], "NAME=VALUE"),
        (["query", "pay", "--given", "size=big"], "give it a number"),
        (["query", "pay", "--given", "size=1", "--given", "size=2"], "two values"),
        (["query", "Pay"], "did you mean 'pay'"),
        (["query", "--influences"], "needs a VARIABLE"),
        (["impute", "absent.csv", "--out", "out.png"], "cannot write"),
    ],
)
def test_a_mistake_is_named(path, arguments, cause, capsys):
    assert main([arguments[0], path, *arguments[1:]]) == 1
    assert cause in capsys.readouterr().err


def test_the_table_is_not_overwritten(path, tmp_path, capsys):
    (table := tmp_path / "rows.csv").write_text("pay,size\n,1\n")
    assert main(["impute", path, str(table), "--out", str(table)]) == 1
    assert "an input of this run" in capsys.readouterr().err


def test_the_joint_answer_and_the_likeliest_case_take_soft_evidence(path, capsys):
    soft = ["--soft", "pay=<=50K:1, >50K:3e0"]
    low, high = asked(capsys, path, "pay", "size", *soft)["cases"]
    assert (low["labels"], low["probability"]) == (["<=50K"], pytest.approx(0.25))
    assert high["estimates"]["size"]["mean"] == pytest.approx(30, abs=0.3)
    case = asked(capsys, path, "--likeliest", "--soft", "size=value:12,sd:5")
    assert case == {"pay": "<=50K", "size": pytest.approx(10, abs=0.3)}
    for flags in (["pay", "size"], ["--likeliest"]):
        assert main(["query", path, *flags, *soft]) == 0
        assert ">50K" in capsys.readouterr().out
    assert main(["query", path, "--soft", "pay=>50K"]) != 0
    assert "--soft takes" in capsys.readouterr().err


def test_a_sample_follows_evidence(path, tmp_path):
    out = tmp_path / "out.csv"
    assert main(["sample", path, "--given", "size=30", "--seed", "1", "--out", str(out)]) == 0
    assert set(out.read_text().splitlines()[1:]) == {">50K,30"}


def test_several_imputations_are_numbered_in_one_file(path, tmp_path):
    table, out = tmp_path / "rows.csv", tmp_path / "out.csv"
    Network.read(path).sample(60, seed=1).write(table)
    table.write_text(table.read_text() + ">50K,\n")
    assert main(["impute", path, str(table), "--times", "3", "--out", str(out)]) == 0
    header, *rows = csv.reader(out.read_text().splitlines())
    assert header == ["pay", "size", "imputation"]
    assert [row[2] for row in rows] == [*"1" * 61, *"2" * 61, *"3" * 61]
    assert [row[:2] for row in rows[:60]] == [row[:2] for row in rows[122:182]]
    sizes = {float(row[1]) for row in rows[60::61]}
    assert len(sizes) > 1
    assert all(25 < size < 35 for size in sizes)
