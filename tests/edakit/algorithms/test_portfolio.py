import attrs
import numpy as np
import pytest

import edakit as ek


@attrs.frozen
class Counter(ek.Algorithm):
    """Proposes 0, step, 2 * step and so on, and lists what it is shown."""

    step: int
    last: int = 10**6
    top: int = 999

    def begin(self, context):
        return {"generations": [], "adopted": []}

    def propose(self, state, context):
        return np.array([[min(self.step * len(state["generations"]), self.top)]])

    def learn(self, state, population, context):
        state["generations"].append(context.generation)

    def adopt(self, state, population, context):
        state["adopted"] += population.fitness.tolist()

    def finished(self, state, context):
        return len(state["generations"]) >= self.last

    def inspect(self, state, context):
        return state


def search(*members, **options):
    algorithm = ek.Portfolio(members, cache=0)
    return ek.maximize(sum, ek.Categorical([1000]), algorithm, generations=400, **options)


def test_without_progress_the_effort_follows_the_weights():
    result = search(ek.Member(Counter(0), 3), Counter(0), initial=[[5]])
    assert [member.solutions for member in result.model] == pytest.approx([300, 100], abs=1)
    assert [member.model["adopted"] for member in result.model] == [[5], [5]]


def test_effort_moves_to_the_member_that_finds_new_bests():
    idle, busy = search(ek.Member(Counter(0), 3), Counter(1)).model
    assert busy.solutions > 10 * idle.solutions > 0


def test_only_a_follower_adopts_the_bests_of_the_others():
    leader, follower, loner = search(
        ek.Member(Counter(1), follows=True), ek.Member(Counter(0), follows=True), Counter(0)
    ).model
    assert follower.model["adopted"] == list(range(leader.solutions))
    assert leader.model["adopted"] == loner.model["adopted"] == []


def test_each_member_counts_its_own_generations_and_rests_once_finished():
    result = search(Counter(0, last=3), Counter(0, last=50))
    assert result.stop_reason == "converged"
    assert [each.model["generations"] for each in result.model] == [[1, 2, 3], list(range(1, 51))]


def test_the_member_with_the_better_best_gets_more_once_both_have_stalled():
    lower, higher = search(Counter(1, top=3), Counter(2, top=6)).model
    assert higher.solutions == pytest.approx(2 * lower.solutions, rel=0.1)


def test_an_opening_comes_first_and_never_again():
    result = search(ek.Member(Counter(0), 100, follows=True), ek.Member(Counter(1), opening=30))
    assert [each.solutions for each in result.model] == [370, 30]
    assert result.history["best"][29] == result.model[0].model["adopted"][-1] == 29


def test_a_batched_algorithm_still_ends_the_run_when_it_has_finished():
    algorithm = ek.Batched(Counter(1, last=6), 2)
    result = ek.maximize(sum, ek.Categorical([1000]), algorithm, generations=400, noisy=False)
    assert (result.stop_reason, result.evaluations) == ("converged", 6)


def test_a_policy_decides_the_turns():
    class SecondOnly:
        def costs(self, progress, context):
            return [1, 0]

    algorithm = ek.Portfolio([Counter(1), Counter(0)], policy=SecondOnly())
    result = ek.maximize(sum, ek.Categorical([1000]), algorithm, generations=20)
    assert [each.solutions for each in result.model] == [1, 19]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ek.Portfolio([]), "at least one"),
        (lambda: ek.Portfolio(ek.pbil()), "must be a list"),
        (lambda: ek.Portfolio([ek.Pyramid]), "with brackets"),
        (lambda: ek.Portfolio([ek.pbil(guided=True)]), "cannot be guided"),
        (lambda: ek.Member(ek.pbil(), 0), "weight must be"),
        (lambda: ek.Member(ek.pbil(), opening=-1), "opening must be"),
        (lambda: ek.Portfolio([ek.pbil()], policy="fair"), "costs"),
        (lambda: ek.Restarts(ek.Pyramid(), growth=2), "growth needs an EDA"),
        (lambda: ek.Restarts(ek.pbil(guided=True)), "cannot be guided"),
        (lambda: ek.Batched(ek.pbil(guided=True), 4), "cannot be guided"),
        (lambda: ek.black_box(batch=0), "batch must be"),
        (lambda: ek.black_box(cache=-1), "cache must be"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises((TypeError, ValueError), match=message):
        make()
