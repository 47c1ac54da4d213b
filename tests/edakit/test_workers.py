"""Evaluation by real threads, processes and a Dask cluster."""

import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import edakit as ek
from edakit.parallel import Workers

BITS = ek.Binary(30)
OPTIONS = {"evaluations": 400, "seed": 1}


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **settings) as cluster, cluster.get_client() as own:
        yield own


@pytest.fixture(params=["workers", "threads", "spawned", "dask"])
def where(request):
    if request.param == "workers":
        yield {"workers": 2}
    elif request.param == "dask":
        yield {"executor": request.getfixturevalue("client")}
    else:
        spawn = multiprocessing.get_context("spawn")
        is_threads = request.param == "threads"
        with ThreadPoolExecutor(3) if is_threads else ProcessPoolExecutor(2, spawn) as executor:
            yield {"executor": executor}


def test_the_result_does_not_depend_on_who_evaluates(where):
    weights = np.arange(30) - 10
    far, near = (
        ek.maximize(lambda x: x @ weights, BITS, **OPTIONS, **each) for each in (where, {})
    )
    np.testing.assert_equal((far.best, far.history), (near.best, near.history))


def test_an_exception_in_a_worker_surfaces_with_its_solution(client):
    class Unpicklable(Exception):
        def __init__(self, first, second):
            super().__init__(first)

    def fragile(x):
        if x[:2].all():
            raise Unpicklable("two ones", None)
        return x.sum()

    with pytest.raises(ek.ObjectiveError, match="Unpicklable: two ones") as caught:
        ek.maximize(fragile, BITS, executor=client, **OPTIONS)
    assert caught.value.solution[:2].all()
    assert "in fragile" in caught.value.__notes__[0]


def test_the_functions_data_travels_once_a_worker(client):
    class Watched:
        """Passes tasks on, and counts those that carry the function."""

        _max_workers = 2
        tasks = loaded = 0

        def submit(self, call, token, payload, item):
            self.tasks += 1
            self.loaded += payload is not None
            return client.get_executor(pure=False).submit(call, token, payload, item)

    data, executor = np.arange(100_000), Watched()
    with Workers(lambda item: data[item], executor) as workers:
        assert dict(workers.map(range(100))) == {item: item for item in range(100)}
    assert executor.tasks > 100
    assert executor.loaded <= 4


def test_a_dask_worker_killed_part_way_changes_nothing(client):
    def slow(x):
        time.sleep(0.003)
        return x.sum()

    victim = next(iter(client.run(os.getpid).values()))

    def kill(run):
        if run.context.generation == 2:  # a little later, so that it dies with work in hand
            threading.Timer(0.04, os.kill, (victim, signal.SIGKILL)).start()

    algorithm = ek.pbil_rs(population=40)
    result = ek.maximize(slow, BITS, algorithm, executor=client, callbacks=[kill], **OPTIONS)
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()
    np.testing.assert_equal(result.history, ek.maximize(sum, BITS, algorithm, **OPTIONS).history)


def test_workers_and_executor_exclude_each_other():
    with ThreadPoolExecutor() as executor, pytest.raises(ValueError, match="not both"):
        ek.maximize(sum, BITS, workers=2, executor=executor)


def test_workers_see_what_the_script_set_in_its_own_module(tmp_path, monkeypatch):
    (tmp_path / "simulation.py").write_text("SIGN = 1\ndef score(x): return SIGN * x.sum()")
    monkeypatch.syspath_prepend(tmp_path)
    simulation = importlib.import_module("simulation")
    simulation.SIGN = -1
    result = ek.maximize(simulation.score, BITS, workers=1, **OPTIONS)
    assert result.value == simulation.score(result.best) <= 0


ORPHAN = """
import time
from edakit.parallel import Workers

def stall(_):
    print("busy", flush=True)
    time.sleep(600)

with Workers(stall, workers=1) as pool:
    list(pool.map([1]))
"""


def test_a_busy_worker_ends_with_its_killed_parent():
    with subprocess.Popen([sys.executable, "-c", ORPHAN], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"busy\n"
        parent.kill()
        # The pipe closes only when the worker, which shares it, has gone.
        assert parent.communicate(timeout=300)[0] == b""
