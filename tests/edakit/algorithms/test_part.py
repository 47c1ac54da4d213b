import numpy as np
import pytest

import edakit as ek
from problems.benchmarks import Trap

CITIES = np.exp(2j * np.pi * np.random.default_rng(0).permutation(30) / 30)
SPACE = ek.Mixed({"v": ek.Real(0, 1), "tour": ek.Permutation(30), "kind": list("ab")})


def length(x):
    return abs(CITIES[x["tour"]] - CITIES[np.roll(x["tour"], 1)]).sum()


def test_unused_variables_do_not_keep_a_tour_from_its_optimum():
    result = ek.minimize(length, SPACE, evaluations=5000, seed=1)
    assert result.value == pytest.approx(60 * np.sin(np.pi / 30))


def test_linked_bits_beside_a_number_get_their_own_model():
    trap, space = Trap(40, seed=1), ek.Mixed({"bits": ek.Binary(40), "x": ek.Real(-1, 1)})

    def merit(x):
        return trap.evaluate(x["bits"][None])[0] - (x["x"] - 0.3) ** 2

    assert ek.maximize(merit, space, evaluations=20_000, target=39.999, seed=1).value >= 39.999


def test_a_part_holds_the_other_variables_at_the_known_solution():
    known, calls = {"v": 0.25, "tour": range(30), "kind": "b"}, []
    algorithm = ek.Part(ek.ehbsa(population=10), "tour")
    ek.minimize(
        lambda x: calls.append(x) or length(x), SPACE, algorithm, initial=[known], generations=5
    )
    assert {(x["v"], x["kind"]) for x in calls} == {(0.25, "b")}
    assert len({tuple(x["tour"]) for x in calls}) > 20


@pytest.mark.parametrize("names", [["v", "tour"], ["nothing"], []])
def test_names_of_no_one_kind_are_refused(names):
    with pytest.raises(ValueError, match="one of these groups"):
        ek.minimize(length, SPACE, ek.Part(ek.black_box(), names), evaluations=10)
