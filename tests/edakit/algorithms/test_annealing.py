import math

import numpy as np
import pytest

import edakit as ek
from edakit.algorithms.annealing.algorithm import GuidedAnnealing
from edakit.algorithms.annealing.trials import TACTICS
from edakit.compiled import streams
from edakit.models.permutation import effects
from edakit.models.permutation.moves import draw_place, make_move

ITEMS = 30
SPACE = ek.Permutation(ITEMS)
HIDDEN = np.random.default_rng(0).permutation(ITEMS)


def tour(orders):
    steps = np.abs(HIDDEN[orders] - HIDDEN[np.roll(orders, 1, axis=1)])
    return np.minimum(steps, ITEMS - steps).sum(axis=1) - ITEMS


def ranking(orders):
    return np.triu(HIDDEN[orders][:, :, None] > HIDDEN[orders][:, None]).sum(axis=(1, 2))


def assignment(orders):
    return (orders != HIDDEN).sum(axis=1)


def search(cost, space=SPACE, batch=None, **options):
    options = {"evaluations": 6000, "seed": 1, "vectorized": True, **options}
    return ek.minimize(
        cost,
        space,
        ek.black_box(batch=batch),
        **options,
    )


@pytest.mark.parametrize("tactic", TACTICS)
def test_a_moves_terms_are_the_difference_of_two_orders_features(tactic):
    (move, model), rng, items = TACTICS[tactic], np.random.default_rng(0), 7
    weights = rng.normal(size=(items, items))
    if model != effects.POSITIONS:
        np.fill_diagonal(weights, 0)
    upper = np.triu(weights)
    value = {
        effects.POSITIONS: lambda x: weights[x, range(items)].sum(),
        effects.PRECEDENCES: lambda x: np.tril(upper[np.ix_(x, x)]).sum(),
        effects.EDGES: lambda x: (upper + upper.T)[np.roll(x, 1), x].sum(),
        effects.ARCS: lambda x: weights[np.roll(x, 1), x].sum(),
    }[model]
    for stream in streams(rng, 200):
        order, terms = rng.permutation(items), (np.zeros(20, int), np.zeros(20))
        place, before = draw_place(move, items, 0.5, stream), value(order)
        count = effects.list_terms(order, move, place, model, terms)
        make_move(order, move, place)
        predicted = weights.ravel()[terms[0][:count]] @ terms[1][:count]
        assert predicted == pytest.approx(value(order) - before)


@pytest.mark.parametrize(
    ("cost", "suits"), [(tour, "edges"), (ranking, "precedences"), (assignment, "positions")]
)
def test_it_learns_the_model_that_suits_and_comes_near_the_optimum(cost, suits):
    shares = [search(cost, evaluations=None, generations=100, seed=s).model for s in range(8)]
    totals = {tactic: sum(each[tactic] for each in shares) for tactic in TACTICS}
    assert max(totals, key=totals.get).endswith(suits)
    assert search(cost, evaluations=20_000, target=0).value == 0


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_the_scale_of_the_values_makes_no_difference(scale):
    scaled = search(lambda orders: tour(orders) * scale, evaluations=600)
    assert scaled.best.tolist() == search(tour, evaluations=600).best.tolist()


@pytest.mark.parametrize("bad", [1e12, math.inf, math.nan])
def test_penalties_and_failures_do_not_mislead_it(bad):
    def cost(orders):
        is_bad = (orders @ np.arange(ITEMS) ** 3 % 7 == 0) & (tour(orders) > 0)
        return np.where(is_bad, bad, tour(orders))

    assert search(cost, evaluations=15_000, target=0).value == 0


def test_it_finds_a_rare_feasible_order_and_the_best_on_the_edge():
    def violation(orders):
        return np.abs(HIDDEN[orders[:, :6]] - np.arange(6)[::-1]).sum(axis=1)

    result = search(ranking, violation=violation, evaluations=10_000)
    assert (result.feasible, result.value) == (True, 15)


@pytest.mark.parametrize("items", [1, 2, 3, 6])
def test_a_small_space_is_exhausted(items):
    result = search(lambda orders: orders @ range(items), ek.Permutation(items), evaluations=None)
    assert (result.stop_reason, result.evaluations) == ("exhausted", math.factorial(items))


@pytest.mark.parametrize("batch", [1, 5, 300])
def test_every_generation_has_a_batch_of_new_orders(batch):
    options = {"batch": batch, "evaluations": None, "generations": 60, "noisy": False}
    result = search(lambda orders: orders @ range(9), ek.Permutation(9), **options)
    assert result.history["evaluations"].tolist() == [batch * g for g in range(1, 61)]


def test_on_a_plateau_it_settles():
    assert search(lambda orders: np.zeros(len(orders)), evaluations=None).stop_reason == "settled"


def test_it_improves_on_a_known_order_of_many_items():
    known = np.arange(1100)
    known[300:700] = known[300:700][::-1].copy()
    known[[5, 900]] = known[[900, 5]]

    def cost(orders):
        return np.abs(orders - np.arange(1100)).sum(axis=1)

    result = search(cost, ek.Permutation(1100), initial=[known], evaluations=2000)
    assert result.value < 0.9 * cost(known[None])[0]


def test_under_noise_the_answer_is_truly_good():
    rng = np.random.default_rng(0)
    result = search(lambda orders: ranking(orders) + rng.normal(0, 5, len(orders)), noisy=True)
    assert ranking(result.best[None])[0] < 25  # a random order has 217


def test_it_converges_with_many_trials_out():
    run = GuidedAnnealing().start(SPACE, "min", seed=1, evaluations=2000)
    rng, out = np.random.default_rng(0), [run.suggest() for _ in range(40)]
    for _ in range(2000):
        trial = out.pop(rng.integers(len(out)))
        run.report(trial, ranking(np.array([trial.solution]))[0])
        out.append(run.suggest())
    assert run.result.value <= 3  # a random order has 217


def test_it_refuses_other_spaces():
    with pytest.raises(TypeError, match="needs a Permutation"):
        ek.maximize(sum, ek.Binary(5), GuidedAnnealing())
