"""Evaluations that crash their process, or never end."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import edakit as ek
from edakit.study import Bisection, Case, Study

BITS, ALGORITHM = ek.Binary(12), ek.pbil(population=12)
OPTIONS = {"evaluations": 24, "seed": 1}


def spoiled(how):
    """A function that meets its fate on one of the run's solutions, and that solution."""
    fatal = ALGORITHM.start(BITS, "max", 1).ask()[7]

    def function(x):
        is_fatal = (x == fatal).all(axis=-1)
        if is_fatal.any() and how != "nan":
            os._exit(11) if how == "crash" else time.sleep(600)
        return np.where(is_fatal, np.nan, x.sum(axis=-1))

    return function, fatal


@pytest.mark.parametrize(
    ("how", "options"),
    [
        ("crash", {"workers": 2}),
        ("crash", {"workers": 1, "vectorized": True}),
        ("hang", {"timeout": 2}),
        ("hang", {"timeout": 2, "workers": 2, "vectorized": True}),
    ],
)
def test_a_lost_evaluation_counts_as_one_that_gave_nan(how, options):
    lost = ek.maximize(spoiled(how)[0], BITS, ALGORITHM, errors="count", **options, **OPTIONS)
    failed = ek.maximize(spoiled("nan")[0], BITS, ALGORITHM, **OPTIONS)
    assert lost.failures == failed.failures == 1
    np.testing.assert_equal(lost.history, failed.history)


@pytest.mark.parametrize(
    ("how", "options", "cause"),
    [
        ("crash", {"workers": 2}, "crashed its process.*exit code 11"),
        ("crash", {"workers": 1, "asynchronous": True}, "crashed its process"),
        ("hang", {"timeout": 2}, "passed the timeout of 2 s"),
    ],
)
def test_otherwise_the_error_names_it_and_the_run_can_go_on(tmp_path, how, options, cause):
    (function, fatal), options = spoiled(how), OPTIONS | options | {"checkpoint": tmp_path / "run"}
    with pytest.raises(ek.ObjectiveError, match=cause) as caught:
        ek.maximize(function, BITS, ALGORITHM, **options)
    np.testing.assert_equal(caught.value.solution, fatal)
    assert caught.value.result.value == caught.value.result.best.sum()
    resumed = ek.maximize(function, BITS, ALGORITHM, errors="count", **options)
    assert (resumed.evaluations, resumed.failures) == (24, 1)


def test_an_executor_that_breaks_gives_the_result_so_far():
    with (
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
        pytest.raises(ek.ObjectiveError, match="broke the executor") as caught,
    ):
        ek.maximize(spoiled("crash")[0], BITS, ALGORITHM, executor=pool, errors="count", **OPTIONS)
    assert caught.value.result.evaluations > 0


def test_a_task_that_dask_gives_up_on_has_failed():
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    settings["scheduler_kwargs"] = {"allowed_failures": 0}
    with distributed.LocalCluster(n_workers=1, **settings) as cluster, cluster.get_client() as own:
        options = {"executor": own, "errors": "count", **OPTIONS}
        result = ek.maximize(spoiled("crash")[0], BITS, ALGORITHM, **options)
    assert result.evaluations == 24
    assert 1 <= result.failures < 12  # Dask also blames the tasks that were queued on that worker


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_hung_evaluation_does_not_outlast_the_runs_time(asynchronous):
    fatal, release = spoiled("hang")[1], threading.Event()

    def function(x):
        return release.wait() if (x == fatal).all() else x.sum()

    with ThreadPoolExecutor(2) as pool:
        options = {"executor": pool, "asynchronous": asynchronous, "seconds": 0.5, "seed": 1}
        try:
            result = ek.maximize(function, BITS, ALGORITHM, **options)
        finally:
            release.set()
    assert (result.stop_reason, result.failures) == ("seconds", 0)
    assert result.value == result.best.sum()


def test_a_run_whose_first_evaluation_hangs_ends_with_no_best(monkeypatch):
    monkeypatch.setattr("edakit.run.evaluating.evaluator.FIRST_OVERTIME_SECONDS", 0.1)
    result = ek.maximize(lambda _: time.sleep(600), BITS, workers=1, seconds=0.1)
    assert (result.stop_reason, result.best) == ("seconds", None)


def test_a_function_that_cannot_be_loaded_is_no_failed_evaluation():
    class Fatal:
        def __call__(self, x):
            return 0

        def __reduce__(self):
            return os._exit, (3,)

    with pytest.raises(RuntimeError, match="could not load the function"):
        ek.maximize(Fatal(), BITS, workers=1, errors="count", **OPTIONS)


def test_a_timeout_that_cannot_be_kept_is_refused():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="cannot stop a task"):
        ek.maximize(sum, BITS, executor=pool, timeout=5)
    for timeout in (0, -1, "5"):
        with pytest.raises(ValueError, match="timeout must be a number"):
            ek.maximize(sum, BITS, timeout=timeout)


@pytest.mark.parametrize(("how", "timeout", "workers"), [("crash", None, 2), ("hang", 2, 1)])
def test_a_study_counts_a_lost_evaluation(how, timeout, workers):
    problems = {"spoiled": ek.FunctionProblem(spoiled(how)[0], BITS, "max")}
    study = Study(problems, {"pbil": ALGORITHM}, [1], 24, errors="count", timeout=timeout)
    (row,) = study.run(workers=workers).rows
    assert (row["evaluations"], row["failures"]) == (24, 1)


def test_a_bisection_takes_a_timeout():
    case = Case("hung", ek.FunctionProblem(lambda _: time.sleep(600), BITS, "max"), target=12)
    with pytest.raises(ek.ObjectiveError, match="passed the timeout"):
        Bisection([case], ["umda"], timeout=0.1).run(workers=1)


JOBLIB = """
import multiprocessing, sys
def search():
    import edakit as ek
    assert ek.maximize(sum, ek.Binary(5), ek.pbil(), evaluations=4, workers=1).evaluations == 4
if sys.argv[1] == "before":
    search()
import joblib, numpy as np
own = multiprocessing.get_context("loky")
search()
assert multiprocessing.get_context("loky") is own and "joblib" in type(own).__module__
large = np.ones(300_000)  # which joblib shares through a file that it tracks
print(joblib.Parallel(n_jobs=2)(joblib.delayed(len)(large) for _ in range(2)))
"""


@pytest.mark.parametrize("order", ["before", "after"])
def test_joblib_is_left_as_it_was(order):
    pytest.importorskip("joblib")
    done = subprocess.run([sys.executable, "-c", JOBLIB, order], capture_output=True, text=True)
    assert done.stdout == "[300000, 300000]\n", done.stderr
    assert "Traceback" not in done.stderr
