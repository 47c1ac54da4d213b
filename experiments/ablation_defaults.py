"""What each member and each learned model adds to the black-box defaults.

    python experiments/ablation_defaults.py [--spaces labels numbers orders mixed]

A cell is the evaluations that a default needs without the part, over those that it needs with it,
to reach the final values of the two runs. It is a geometric mean, and a miss counts as two budgets.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
import ioh
import numpy as np
import permutation_problems
from black_box_problems import generated, pbo
from mixtures_problems import PROBLEMS, SYNTHETIC
from practical_problems import HELD_OUT, TUNING

import edakit as ek
from edakit.algorithms.pairwise.couplings import Couplings
from edakit.models.permutation.effects import new_tables

Job = dict[str, Any]  # the arguments of a search
Change = Callable[[Any], Job]  # from the default, the arguments that switch a part off


def practical(name: str, seed: int) -> Job:
    task = (TUNING | HELD_OUT)[name](seed)
    limits = {"target": task.target, "evaluations": task.budget}
    return {"problem": ek.FunctionProblem(task.function, task.space, "min"), **limits}


def bits(make: Callable[[int], Any], seed: int) -> Job:
    case = make(seed)
    problem = ek.FunctionProblem(case.function, case.space, "max")
    return {"problem": problem, "target": case.optimum, "evaluations": 50_000}


def bbob(number: int, seed: int) -> Job:
    function = ioh.get_problem(number, seed, 5)
    problem = ek.FunctionProblem(function, ek.Real(-5, 5, 5), "min")
    return {"problem": problem, "target": function.optimum.y + 1e-8, "evaluations": 10_000}


def order(instance: Any, seed: int) -> Job:
    space = ek.Permutation(len(instance.first))
    return {
        "problem": ek.FunctionProblem(instance.costs, space, "min", True),
        "evaluations": 10_000,
    }


def settings(name: str, evaluations: int, seed: int) -> Job:
    case = PROBLEMS[name](np.random.default_rng(seed))
    problem = ek.FunctionProblem(case.loss, ek.Mixed(case.variables), "min")
    return {"problem": problem, "target": 1e-8, "evaluations": evaluations}


def branches(variables: int, seed: int) -> Job:
    """Each label has an optimum of its own, and the best label is the worst far from that."""
    centres = np.random.default_rng(seed).uniform(-1.5, 1.5, (4, variables))

    def loss(x: dict[str, Any]) -> float:
        distance = ((x["place"] - centres[x["branch"]]) ** 2).sum()
        return float(1 + distance if x["branch"] else 30 * distance)

    space = ek.Mixed({"branch": [0, 1, 2, 3], "place": ek.Real(-2, 2, variables)})
    return {
        "problem": ek.FunctionProblem(loss, space, "min"),
        "target": 0.01,
        "evaluations": 20_000,
    }


def practical_on(kind: type) -> list[Callable[[int], Job]]:
    return [partial(practical, name) for name in TUNING if isinstance(TUNING[name](1).space, kind)]


def families(space: str) -> dict[str, list[Callable[[int], Job]]]:
    if space == "labels":
        linked = [("HIFF", 64), ("ShiftedTrap", 60), ("OverlappingTrap", 60)]
        frustrated = [("SpinGlass", 100), ("MaxSAT", 100), ("Colouring", 60)]
        return {
            "PBO": [partial(bits, partial(pbo, number)) for number in (2, 7, 9, 10, 19, 22, 23)],
            "linked": [partial(bits, partial(generated, *each)) for each in linked],
            "frustrated": [partial(bits, partial(generated, *each)) for each in frustrated],
            "practical": practical_on(ek.LabelSpace),
        }
    if space == "numbers":
        return {
            "separable": [partial(bbob, number) for number in range(1, 6)],
            "one optimum": [partial(bbob, number) for number in range(6, 15)],
            "many optima": [partial(bbob, number) for number in range(15, 25)],
            "practical": practical_on(ek.Real),
        }
    if space == "orders":
        instances = permutation_problems.generate().values()
        generic = [partial(order, each) for each in instances]
        return {"generated": generic, "practical": practical_on(ek.Permutation)}
    names = ["six_settings", "conditional", "irrelevant", "failures", "ripples", "shifting"]
    return {
        "synthetic, 50": [partial(settings, each.__name__, 50) for each in SYNTHETIC],
        "synthetic, 5,000": [partial(settings, name, 5000) for name in names],
        "branches": [partial(branches, variables) for variables in (2, 4, 8)],
        "order and speeds": practical_on(ek.Mixed),
        "unit commitment": [partial(practical, "unit commitment")],
    }


def without(*places: int) -> Change:
    def change(default: ek.Portfolio) -> Job:
        gone = [default.members[place] for place in places]
        kept = [each for each in default.members if all(each is not other for other in gone)]
        return {"algorithm": attrs.evolve(default, members=kept)}

    return change


def with_model(place: int, model: Any) -> Change:
    def change(default: ek.Portfolio) -> Job:
        members = list(default.members)
        algorithm = attrs.evolve(members[place].algorithm, model=model)
        members[place] = attrs.evolve(members[place], algorithm=algorithm)
        return {"algorithm": attrs.evolve(default, members=members)}

    return change


def without_parts(default: ek.Portfolio) -> Job:
    return without(*range(1, len(default.members) - 1))(default)


class RandomLinkage(ek.LinkageTree):
    def learn(self, selected: Any, rng: np.random.Generator) -> Any:
        return super().learn(rng.permuted(selected, axis=0), rng)


def forget_pairs(run: ek.Run) -> None:
    annealer = run.search.members[1].state
    annealer.model = Couplings.blank(annealer.model.solution, run.context.label_space)


def forget_effects(run: ek.Run) -> None:
    if walk := run.search.walk:
        walk.tables = new_tables(len(walk.order))


CHANGES: dict[str, dict[str, Change]] = {
    "labels": {
        "the pyramid": without(0),
        "its linkage learning": with_model(0, RandomLinkage()),
        "annealing": without(1),
        "its model of pairs": lambda _: {"callbacks": forget_pairs},
        "PBIL": without(2),
        "guided mutation": without(3),
        "its probabilities": with_model(3, ek.GuidedMutation(learning_rate=1e-12)),
    },
    "numbers": {
        "the coordinate search": without(1),
        "quasi-Newton": without(2),
        "CMA-ES": without(3),
    },
    "orders": {"the models of moves": lambda _: {"callbacks": forget_effects}},
    "mixed": {
        "the surrogate": without(0),
        "the parts": without_parts,
        "the joint model": without(-1),
    },
}


def needed(result: ek.Result, value: float, job: Job) -> float:
    sign = 1 if job["problem"].direction == "max" else -1
    if "target" in job:
        value = sign * min(sign * value, sign * job["target"])
    is_reached = sign * result.improvements["best"] >= sign * value - 1e-12 * abs(value)
    hits = result.improvements["evaluations"][is_reached]
    return float(hits[0]) if len(hits) else 2.0 * job["evaluations"]


def log_ratios(job: Job, changes: dict[str, Change], seed: int) -> list[float]:
    default = ek.black_box().suited_to(job["problem"].space, False)
    default = default.otherwise if isinstance(default, ek.IfConstrained) else default
    whole, *others = (
        ek.optimize(**job, **{"algorithm": default, **changed}, seed=seed, noisy=False)
        for changed in [{}, *(change(default) for change in changes.values())]
    )
    return [
        np.mean([np.log(needed(other, end, job) / needed(whole, end, job)) for end in ends])
        for other in others
        for ends in [(whole.value, other.value)]
    ]


def cell(logs: Any) -> str:
    mean, error = logs.mean(), logs.std() / np.sqrt(max(len(logs) - 1, 1))
    return f"**{np.exp(mean):.2f}**" if abs(mean) > 2 * error else f"{np.exp(mean):.2f}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spaces", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args(arguments)
    seeds, cut = ([1], {"evaluations": 20}) if options.quick else (range(1, options.seeds + 1), {})
    for space in options.spaces:
        columns = {
            name: [log_ratios(make(s) | cut, CHANGES[space], s) for make in makers for s in seeds]
            for name, makers in families(space).items()
        }
        print(f"\n| {space}, without |", " | ".join(columns), "|")
        print("| --- " + "| ---: " * len(columns) + "|")
        for row, part in enumerate(CHANGES[space]):
            cells = (cell(np.array(column)[:, row]) for column in columns.values())
            print(f"| {part} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
