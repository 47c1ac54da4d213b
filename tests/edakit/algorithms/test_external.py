import gc
import threading

import numpy as np
import pytest
from scipy import optimize

import edakit as ek

BOX = ek.Real(-2, 2, 3)


def powell(loss, space, rng):
    optimize.minimize(loss, space.random(1, rng)[0], method="Powell")


def test_the_optimiser_takes_its_own_steps_whatever_the_direction():
    theirs, ours = [], []
    powell(lambda x: theirs.append(x.copy()) or optimize.rosen(x), BOX, np.random.default_rng(1))
    wide = ek.Real(-1e9, 1e9, 3)
    algorithm = ek.External(lambda loss, _, rng: powell(loss, BOX, rng))
    result = ek.maximize(
        lambda x: ours.append(x) or -optimize.rosen(x), wide, algorithm, seed=1, noisy=False
    )
    np.testing.assert_equal(ours, theirs)
    assert result.stop_reason == "converged"


def test_a_limit_ends_an_endless_optimiser_and_its_thread():
    threads = []

    def endless(loss, space, rng):
        threads.append(threading.current_thread())
        while True:
            loss(space.random(7, rng))

    result = ek.minimize(optimize.rosen, BOX, ek.External(endless), evaluations=70, noisy=False)
    assert (result.evaluations, result.generations) == (70, 10)
    gc.collect()
    threads[0].join(30)
    assert not threads[0].is_alive()


def test_it_can_be_restarted_in_a_portfolio_whose_trials_come_back_in_any_order():
    algorithm = ek.Portfolio([ek.Restarts(ek.External(powell)), ek.emna(population=20)])
    options = {"evaluations": 20_000, "target": 1e-8, "asynchronous": True}
    assert ek.minimize(optimize.rosen, BOX, algorithm, **options).stop_reason == "target"


@pytest.mark.parametrize(
    ("optimiser", "error", "message"),
    [
        (lambda loss, space, rng: loss([0, 0, 0]) / 0, ZeroDivisionError, "by zero"),
        (lambda loss, space, rng: None, ValueError, "without calling"),
        (lambda loss, space, rng: loss([0, 0]), ValueError, "3 columns"),
        (lambda loss, space, rng: loss([0, np.nan, 0]), ValueError, "the optimiser gave nan"),
    ],
)
def test_its_mistakes_reach_the_caller(optimiser, error, message):
    with pytest.raises(error, match=message):
        ek.minimize(optimize.rosen, BOX, ek.External(optimiser), evaluations=10)
