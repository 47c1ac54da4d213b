"""Whatever ends a command from outside, its answer is kept."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import edakit as ek
from problems.bayesnet import Network
from problems.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals and a shell")

EDAKIT = [sys.executable, "-m", "problems.cli"]
LEARN = "learn table.csv --algorithm pbil-rs --threads 1 --seed 1 --json --out net.json"
KNAPSACK = "knapsack --random 30 --algorithm pbil-rs --threads 1 --seed 1 --json"
ENDLESS = "--seconds 300 --checkpoint saved/run"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(sys.modules["problems"].__path__[0]).parent))
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text("a,b\n" + "x,x\ny,y\n" * 20)
    Path("saved").mkdir()


def start(command):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*EDAKIT, *command.split()], start_new_session=True, **pipes)


def wait_until(process, is_ready):
    while not is_ready():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


def in_third_generation(monkeypatch, action):
    close = ek.Run.close

    def closing(run):
        close(run)
        if run.context.generation == 3:
            action()

    monkeypatch.setattr(ek.Run, "close", closing)


def check_answer(command, printed, stop_reason):
    answer = json.loads(printed)
    assert (answer["stop_reason"], answer["evaluations"] > 0) == (stop_reason, True)
    if command == LEARN:
        assert Network.read("net.json").edges == list(map(tuple, answer["edges"])) != []


@pytest.mark.parametrize("command", [LEARN, KNAPSACK])
def test_sigterm_keeps_the_best_so_far_even_if_it_comes_twice(command, monkeypatch, capsys):
    def terminate():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)

    def unhandled(*_):
        pytest.fail("the command did not handle SIGTERM")

    in_third_generation(monkeypatch, terminate)
    previous = signal.signal(signal.SIGTERM, unhandled)
    try:
        assert main(f"{command} {ENDLESS}".split()) == 143
        assert signal.getsignal(signal.SIGTERM) is unhandled
    finally:
        signal.signal(signal.SIGTERM, previous)
    check_answer(command, capsys.readouterr().out, "interrupted")


def test_sigterm_to_a_whole_study_keeps_its_runs():
    flags = "--sizes 20 --instances 1 --runs 5000 --algorithms pbil --evaluations 500 --workers 2"
    with start(f"study knapsack --out study {flags}") as process:
        try:
            wait_until(process, lambda: list(Path("study/runs").glob("*.npz")))
            os.killpg(process.pid, signal.SIGTERM)
            notices = process.communicate(timeout=100)[1]
        finally:
            process.kill()
    assert process.returncode == 143
    assert "the same command resumes" in notices
    assert "Traceback" not in notices


@pytest.mark.parametrize("command", [LEARN, KNAPSACK])
def test_a_checkpoint_that_cannot_be_written_does_not_cost_the_answer(command, monkeypatch, capsys):
    def block():
        Path("saved").rename("moved")
        Path("saved").touch()

    in_third_generation(monkeypatch, block)
    assert main(f"{command} --generations 5 --checkpoint saved/run".split()) == 1
    printed = capsys.readouterr()
    check_answer(command, printed.out, "error")
    assert "saved/run could not be written" in printed.err.splitlines()[-1]


@pytest.mark.parametrize(("closing", "status"), [(">&-", 0), (">&- 2>&-", 0), ("2>&1", 1)])
def test_out_is_written_though_nobody_reads(closing, status):
    reader, writer = os.pipe()
    os.close(reader)
    command = ["sh", "-c", f'exec "$@" {closing}', "sh", *EDAKIT, *LEARN.split(), "--generations=2"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, timeout=200)
    os.close(writer)
    assert done.returncode == status, done.stderr
    assert Network.read("net.json").edges
