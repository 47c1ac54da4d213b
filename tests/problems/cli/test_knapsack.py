import json
import signal
import subprocess
import sys
import time

import pytest

from problems.cli import main

TABLE = "name,profit,weight\ntent,10,0.1\nstove,20,0.2\nrope,25,0.25\nanvil,99,40\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "items.csv").write_text(TABLE)
    return tmp_path / "items.csv"


@pytest.fixture
def answer(capsys):
    def answer(*arguments):
        assert main(["knapsack", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return answer


def test_a_table_gives_the_chosen_names_and_the_bound(table, capsys):
    assert main(["knapsack", str(table), "--capacity", "weight=0.3"]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "value 30 (proven optimal)",
        "LP bound 30, gap 0.000%",
        "weight: 0.3 of 0.3",
        "2 of 4 items:",
        "  tent",
        "  stove",
    ]


@pytest.mark.parametrize("how", [[], ["--exact"], ["--algorithm", "umda", "--generations", "2"]])
def test_json_has_the_same_fields_however_it_was_solved(table, answer, how):
    found = answer(table, "--capacity", "weight=0.3", *how)
    assert (found["value"], found["items"], found["names"]) == (30, [0, 1], ["tent", "stove"])
    assert found["proven"] == ("--algorithm" not in how)
    assert {"seed", "evaluations", "seconds", "bound", "gap", "feasible"} <= found.keys()


def test_the_reported_seed_repeats_a_random_instance(answer):
    first = answer("--random", 30)
    assert answer("--random", 30, "--seed", first["seed"], "--exact")["value"] == first["value"]


def test_nothing_feasible_is_said(answer):
    found = answer("--random", 200, "--algorithm", "pbil", "--generations", 1, "--seed", 1)
    assert (found["feasible"], found["gap"]) == (False, None)


def test_ebna_ga_on_a_benchmark(shared, answer):
    file = shared / "knapsack" / "mknap1.txt"
    found = answer(file, "--index", 4, "--algorithm", "ebna-ga", "--generations", 20, "--seed", 1)
    assert found["feasible"]
    assert 12000 <= found["value"] <= 12400


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give either a file"),
        (["a.txt", "--random", "5"], "give either a file"),
        (["absent.txt"], "No such file"),
        (["a.csv", "--capacity", "5"], "COLUMN=AMOUNT"),
        (["a.csv", "--capacity", "cost=1,500"], "ambiguous"),
        (["--random", "5", "--exact", "--algorithm", "pbil"], "takes no --algorithm"),
    ],
)
def test_a_mistake_is_one_line(capsys, arguments, message):
    assert main(["knapsack", *arguments]) != 0
    output = capsys.readouterr()
    assert not output.out
    assert message in output.err.splitlines()[-1]


def test_ctrl_c_during_an_exact_solve_prints_the_best_so_far():
    command = ["knapsack", "--random", "400", "--constraints", "30", "--exact", "--json"]
    with subprocess.Popen(
        [sys.executable, "-m", "problems.cli", *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stderr.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            found = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert (process.returncode, found["proven"], found["stop_reason"]) == (
        130,
        False,
        "interrupted",
    )
