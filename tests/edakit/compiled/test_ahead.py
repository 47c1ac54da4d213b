"""The lists of kernels, and the process that compiles from them."""

import contextlib
import inspect
import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from numba import types

import edakit
import problems.bayesnet.classifier
import problems.knapsack  # noqa: F401
from edakit.compiled import ahead
from problems.cli import main

ADVICE = "run experiments/record_kernels.py"

# A job of two kernels, on a list of its own. The first waits, as if it were slow to compile.
JOB = """
import json, os, sys, time
import numpy as np, psutil
from edakit.compiled import ahead, disk, random
from edakit.parallel import compiling, threads

threads.cores = lambda: 2
compiling.MAX_IDLE_SECONDS = 100
calls = [json.dumps([f"edakit.compiled.random:{name}", None, [kind]])
         for name, kind in [("mix", "uint64"), ("uniform", "uint64 1 C")]]
real_jobs, ahead._jobs = ahead._jobs, lambda _: [calls]

def first():
    random.mix(np.uint64(1))
    return psutil.Process().children()

def second():
    assert 0 <= random.uniform(np.ones(1, np.uint64)) < 1
    return len(random.uniform.stats.cache_hits)
"""


def start(folder, script, **variables):
    (folder / "script.py").write_text(JOB + script)
    environment = os.environ | {
        "OMP_NUM_THREADS": "",
        "PYTHONPATH": str(Path(edakit.__file__).parents[1]),
        "NUMBA_CACHE_DIR": str(folder / "cache"),
        "NUMBA_NUM_THREADS": "2",
    }
    command, pipe = [sys.executable, "script.py"], subprocess.PIPE
    return subprocess.Popen(
        command, cwd=folder, env=environment | variables, stdin=pipe, stdout=pipe, text=True
    )


def printed(folder, script, **variables):
    return start(folder, script, **variables).communicate(timeout=100)[0].split()


def test_the_helper_compiles_a_later_kernel_and_does_not_run_the_script(tmp_path):
    script = """
with open("runs", "a") as runs: runs.write("once")
(helper,) = first()
while helper.is_running(): time.sleep(0.05)
print(second())
"""
    assert printed(tmp_path, script) == ["1"]
    assert (tmp_path / "runs").read_text() == "once"


def test_a_helper_that_dies_costs_only_time(tmp_path):
    assert printed(tmp_path, "(helper,) = first(); helper.kill(); print(second())") == ["0"]


@pytest.mark.parametrize("is_killed", [False, True])
def test_the_helper_ends_with_its_parent(tmp_path, is_killed):
    # The stand-in never ends by itself, and does not read what it is sent.
    script = """
popen = compiling.subprocess.Popen
stuck = "import sys, time; sys.stdin = iter(lambda: time.sleep(100), 0); "
compiling.subprocess.Popen = lambda words, **rest: popen([*words[:2], stuck + words[2]], **rest)
(helper,) = first()
while not disk.on_miss[0].__self__.current: time.sleep(0.05)
print(helper.pid, flush=True)
input()
"""
    with start(tmp_path, script) as parent:
        helper = psutil.Process(int(parent.stdout.readline()))
        parent.kill() if is_killed else parent.communicate("\n")
    with contextlib.suppress(psutil.TimeoutExpired):
        helper.wait(5)
    assert not helper.is_running() or helper.status() == psutil.STATUS_ZOMBIE


def test_no_helper_starts_where_the_cores_are_not_ours_or_python_is_embedded(tmp_path):
    script = """
import multiprocessing, numba
print(compiling._may_start(), *threads.thread_map(lambda _: compiling._may_start(), [1, 2]))
for owner, name, value in [
    (multiprocessing.current_process(), "name", "LokyProcess-1"),
    (numba.config, "NUMBA_NUM_THREADS", 1),
    (threads, "cores", lambda: 1),
    (sys, "executable", "uwsgi"),
]:
    old = getattr(owner, name)
    setattr(owner, name, value)
    print(compiling._may_start())
    setattr(owner, name, old)
with threads.using_threads(1):
    print(bool(first()))
"""
    assert printed(tmp_path, script) == ["True"] * 3 + ["False"] * 5


def test_the_likeliest_and_latest_call_is_taken_first(monkeypatch):
    lists = {"general": ["az", "yz"], "particular": ["abcd", "aebc", "ba"]}
    monkeypatch.setattr(ahead, "_lists", list(lists))
    monkeypatch.setattr(ahead, "_jobs", lists.get)
    assert list(map(ahead.calls_after, "ayx")) == [list("debc"), ["z"], []]


def test_the_lists_name_kernels_and_tuples_as_they_are_now():
    def check(kind):
        for member in kind if isinstance(kind, types.BaseTuple) else ():
            check(member)
        if isinstance(kind, types.BaseNamedTuple):
            assert len(kind.fields) == len(kind), ADVICE

    assert len(ahead.listed_calls()) > 50
    for call in ahead.listed_calls():
        compiled, arguments = ahead.resolve_call(call)
        assert len(inspect.signature(compiled.py_func).parameters) == len(arguments), ADVICE
        assert ahead.describe_call(compiled._cache, arguments) == call, ADVICE
        check(types.Tuple(arguments))


def test_a_kernels_key_does_not_depend_on_what_else_is_imported(tmp_path):
    """Or else one process could not use what another has compiled."""
    script = """
import problems.bayesnet.classifier, problems.knapsack
if os.environ["EVERYTHING"]:
    import importlib, pkgutil, edakit, problems
    for package in (edakit, problems):
        for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
            if not module.name.endswith("__main__"):
                importlib.import_module(module.name)
ahead._jobs = real_jobs
for call in sorted(ahead.listed_calls()):
    print(json.loads(call)[0], ahead.resolve_call(call)[0]._cache.key)
"""
    few, everything = (printed(tmp_path, script, EVERYTHING=flag) for flag in ("", "yes"))
    assert few == everything
    assert few
    assert "None" not in few


def test_the_command_fills_the_cache_or_says_why_it_cannot(tmp_path, monkeypatch, capsys):
    call = json.dumps(["edakit.compiled.random:mix", "edakit.compiled", ["uint64"]])
    monkeypatch.setattr(ahead, "_jobs", lambda _: [[call]])
    monkeypatch.setattr(ahead, "resolve_name", lambda _: edakit.compiled.mix.py_func)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert main(["compile"]) == 0
    (file,) = tmp_path.rglob("*.nbc")
    monkeypatch.setattr("numba.config.CACHE_DIR", str(file))
    assert main(["compile"]) == 1
    assert "NUMBA_CACHE_DIR" in capsys.readouterr().err
