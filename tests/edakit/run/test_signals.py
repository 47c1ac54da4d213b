"""Real processes, killed and interrupted."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals")

CHECKS = 6  # the evaluations by which a resumed run checks its problem
SCRIPT = """
import json, signal, sys, time
import edakit as ek

signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs lack it

def slow(x):
    with open("calls", "a") as log:
        print(*x, file=log)
    time.sleep(PAUSE)
    return sum(x * range(-9, 21))

PAUSE, name, options = json.loads(sys.argv[1])
algorithm = ek.black_box() if name == "default" else ek.PRESETS[name](population=100)
try:
    result = ek.maximize(slow, ek.Binary(30), algorithm, seed=1, noisy=False, **options)
except KeyboardInterrupt as interrupt:
    result = interrupt.result
history = {name: column.tolist() for name, column in result.history.items()}
print(json.dumps([result.stop_reason, result.evaluations, result.best.tolist(), str(history)]))
"""


def start(folder, pause, name, **options):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-c", SCRIPT, json.dumps([pause, name, options])]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes)


def finish(process):
    out, errors = process.communicate(timeout=200)
    assert process.returncode == 0, errors
    assert "Traceback" not in errors
    return json.loads(out)


def calls(folder):
    log = folder / "calls"
    return log.read_text().splitlines() if log.exists() else []


def wait_for_calls(process, folder, count):
    while len(calls(folder)) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


@pytest.mark.parametrize("name", ["default", "ebna-ga"])
def test_a_run_killed_inside_a_generation_resumes_to_the_same_end(tmp_path, name):
    whole = finish(start(tmp_path / "whole", 0, name, evaluations=160))
    folder, options = tmp_path / "killed", {"evaluations": 160, "checkpoint": "run"}
    process = start(folder, 0.02, name, **options)
    wait_for_calls(process, folder, 80)
    process.kill()
    process.communicate()
    before = len(calls(folder))
    assert finish(start(folder, 0.02, name, **options)) == whole
    before += CHECKS
    saved = 160 - (len(calls(folder)) - before)
    assert 0 < saved <= before
    assert calls(folder)[before:] == calls(tmp_path / "whole")[saved:]


@pytest.mark.parametrize("options", [{}, {"workers": 2}])
def test_ctrl_c_keeps_the_result_and_the_checkpoint(tmp_path, options):
    options = {"evaluations": 10**6, "checkpoint": "run", **options}
    process = start(tmp_path, 0.02, "pbil-rs", **options)
    wait_for_calls(process, tmp_path, 30)
    os.killpg(process.pid, signal.SIGINT)
    reason, evaluations, best, _ = finish(process)
    assert reason == "interrupted"
    assert " ".join(map(str, best)) in calls(tmp_path)
    before = len(calls(tmp_path))
    finish(start(tmp_path, 0.02, "pbil-rs", evaluations=evaluations + 5, checkpoint="run"))
    assert len(calls(tmp_path)) == before + CHECKS + 5
