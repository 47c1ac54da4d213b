"""edakit leaves the process as it found it, and other code's doings leave edakit whole."""

import gc
import os
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest
from numba.core import event
from threadpoolctl import threadpool_info

import edakit
from edakit.compiled import clock, inner, kernel, watching
from edakit.parallel import one_blas_thread, thread_count, threads, using_threads
from edakit.storage.description import fingerprint


def printed(folder, script, **variables):
    (folder / "script.py").write_text(script)
    environment = os.environ | {"PYTHONPATH": str(Path(edakit.__file__).parents[1])} | variables
    command = [sys.executable, "script.py"]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).splitlines()


@pytest.mark.parametrize("compiled", [numba.njit, kernel])
def test_a_users_compiling_stops_neither_the_clock_nor_the_collector(compiled):
    seen = []

    class Reader(event.Listener):
        def on_start(self, _):
            seen.append((clock(), gc.isenabled()))

        on_end = on_start

    with event.install_listener("numba:llvm_lock", Reader()):
        compiled(lambda number: number + 1)(1)
    assert seen[-1][0] > seen[0][0]
    assert all(is_collecting for _, is_collecting in seen)


@pytest.mark.parametrize("strike", range(3))
def test_the_clock_runs_on_wherever_ctrl_c_strikes(monkeypatch, strike):
    calls = iter(range(100))

    def tick(*_):
        if (call := next(calls)) == strike:
            raise KeyboardInterrupt
        return float(call)

    monkeypatch.setattr(watching, "time", SimpleNamespace(perf_counter=tick))
    monkeypatch.setattr(watching, "_watch", watching._Stopwatch())
    with pytest.raises(KeyboardInterrupt):
        watching.off_the_clock(tick, ())
    assert clock() < clock()


def test_helpers_and_their_implementations_travel_to_workers(tmp_path):
    shapes = """
from typing import NamedTuple
from edakit.compiled import generic, implements, inner
class Square(NamedTuple):
    side: float
@inner
def squared(number): return number * number
@generic
def area(shape): return -1.0
@implements(area, Square)
def _(shape): return squared(shape.side)
"""
    (tmp_path / "shapes.py").write_text(shapes)
    script = """
import shapes
from edakit.compiled import inner, kernel
from edakit.parallel import Workers
@inner
def doubled(number): return 2 * number
@kernel
def cost(shape): return doubled(shapes.area(shape))
if __name__ == "__main__":
    with Workers(lambda side: cost(shapes.Square(side)), workers=1) as workers:
        print(*workers.map([3.0]))
"""
    assert printed(tmp_path, script) == ["(0, 18.0)"]


def test_marking_a_helper_leaves_the_fingerprint_of_saved_work_as_it_was():
    def helper(number):
        return number

    before = fingerprint(helper)
    assert fingerprint(inner(helper)) == before


def test_without_the_compiler_every_job_gets_one_message(tmp_path):
    script = """
import edakit as ek
from edakit.compiled import compile_all
from problems.bayesnet import learn
for job in [
    lambda: ek.maximize(sum, ek.Binary(20), evaluations=500, seed=1),
    lambda: ek.maximize(lambda order: order[0], ek.Permutation(9), evaluations=500, seed=1),
    lambda: learn({"a": list("xy") * 20, "b": list("xy") * 20}, seed=1),
    compile_all,
]:
    try: job()
    except ValueError as error: print(error)
"""
    messages = printed(tmp_path, script, NUMBA_DISABLE_JIT="1")
    assert messages == messages[:1] * 4
    assert "NUMBA_DISABLE_JIT" in messages[0]


def test_fits_that_overlap_give_the_blas_threads_back():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    entered, may_leave = threading.Event(), threading.Event()

    def fit():
        with one_blas_thread():
            entered.set()
            may_leave.wait()

    threads._libraries()
    before = counts()
    with one_blas_thread():
        (other := threading.Thread(target=fit, daemon=True)).start()
        entered.wait()
        meanwhile = counts()
    may_leave.set()
    other.join()
    assert (meanwhile, counts()) == ({1}, before)


@pytest.mark.parametrize(
    ("share", "count"), [("2", 2), ("3,1", 3), (" 1", 1), ("64", 8), ("0", 8), ("", 8), ("x", 8)]
)
def test_a_worker_keeps_to_its_share_of_the_cores_unless_told(monkeypatch, share, count):
    monkeypatch.setattr(threads, "cores", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", share)
    assert thread_count() == count
    with using_threads(5):
        assert thread_count() == 5


def test_importing_and_searching_change_no_setting_of_the_process(tmp_path):
    script = """
import gc, os, random, signal, sys, warnings
import numba, numpy as np, scipy.optimize, scipy.sparse, scipy.special, scipy.stats, threadpoolctl
def settings():
    return dict(
        collector=(gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        environment=dict(os.environ),
        generators=(random.getstate(), str(np.random.get_state())),
        listeners=sum(map(len, numba.core.event._registered.values())),
        numba={name: value for name, value in vars(numba.config).items() if name.isupper()},
        numpy=(np.geterr(), np.get_printoptions()),
        python=(sys.getrecursionlimit(), sys.excepthook, list(sys.path)),
        signals=[signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        threads=threadpoolctl.threadpool_info(),
        warnings=list(warnings.filters),
    )
before = settings()
import edakit as ek
ek.minimize(sum, ek.Real(0, 1, size=2), evaluations=30, seed=1)
ek.minimize(lambda order: order[0], ek.Permutation(5), ek.ehbsa(), generations=2, seed=1)
print([name for name, setting in settings().items() if setting != before[name]])
"""
    assert printed(tmp_path, script) == ["[]"]
