"""Checkpoints as each format version wrote them. Never write these files again."""

import json
import math
import operator
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import edakit as ek
from problems.bayesnet import StructureLearning, k2_ga
from problems.benchmarks import Trap
from problems.knapsack import Knapsack

TABLE = {
    name: [str(row * row // step % 3) for row in range(60)] for step, name in enumerate("abcd", 1)
}
WEIGHTS = [[(item * step) ** 2 % 997 for item in range(1, 201)] for step in range(3, 14)]
KNAPSACK = Knapsack([sum(column) for column in zip(*WEIGHTS, strict=True)], WEIGHTS, [20_000] * 11)
RUNS = {
    "pbil-rs": (Trap(20), ek.pbil_rs(population=20), 50),
    "ebna": (Trap(20), ek.ebna_ga(population=20), 50),
    "ssga": (Trap(20), ek.ssga(population=20), 50),
    "structure": (StructureLearning(TABLE, "bic", exact=False), None, 30),
    "k2-ga": (StructureLearning(TABLE, "bic"), k2_ga(), 30),
    "knapsack": (KNAPSACK, None, 20),
}


@pytest.mark.parametrize("name", RUNS)
def test_version_1_resumes(name, tmp_path):
    problem, algorithm, saved = RUNS[name]
    path = shutil.copy(Path(__file__).parent / "stored" / f"{name}-1.checkpoint", tmp_path)
    stored = ek.optimize(problem, algorithm, evaluations=1, checkpoint=path)
    assert (stored.seed, stored.evaluations) == (7, saved)
    longer = ek.optimize(problem, algorithm, evaluations=saved + 100, checkpoint=path)
    assert longer.evaluations == saved + 100
    whole = ek.optimize(problem, algorithm, evaluations=saved + 100, seed=7)
    np.testing.assert_allclose(longer.history["mean"], whole.history["mean"])
    np.testing.assert_equal(longer.solution, whole.solution)


def test_the_former_default_on_bits_keeps_all_that_it_had_found(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored" / "black-box-1.checkpoint", tmp_path)
    with np.load(path) as file:
        history, best, keys, outcomes = (file[f"array{number}"] for number in (33, 38, 39, 40))
        batch, is_waiting = file["array34"], file["array36"]
    stored = ek.optimize(Trap(20), evaluations=1, checkpoint=path)
    assert (stored.seed, stored.evaluations, stored.value) == (7, 500, 17)
    np.testing.assert_equal(stored.solution, best)

    runs = []
    longer = ek.optimize(Trap(20), evaluations=900, checkpoint=path, callbacks=runs.append)
    np.testing.assert_equal(longer.history["mean"][:15], history[:15, 3])
    cache = runs[-1].context.cache
    np.testing.assert_equal(cache.keys[:512], keys[:512])
    np.testing.assert_equal(cache.outcomes[:480], outcomes[:480])
    np.testing.assert_equal(cache.outcomes[480:512, 0], Trap(20).evaluate(batch))
    assert is_waiting.sum() == 12
    assert 900 <= cache.count < 900 + 32  # nothing was evaluated twice
    assert ek.optimize(Trap(20), target=20, checkpoint=path).value == 20


def test_a_run_of_the_former_default_refuses_a_named_algorithm(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored" / "black-box-1.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="other settings"):
        ek.optimize(Trap(20), ek.pbil(), evaluations=600, checkpoint=path)


def test_a_small_table_of_version_1_ends_with_a_proof(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored" / "structure-1.checkpoint", tmp_path)
    result = ek.optimize(StructureLearning(TABLE, "bic"), checkpoint=path)
    assert (result.seed, result.stop_reason) == (7, "solved")
    assert result.evaluations > 30


def test_version_1_of_another_problem_is_refused(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored" / "black-box-1.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="another problem"):
        ek.optimize(Trap(20, seed=99), evaluations=600, checkpoint=path)


def test_a_changed_default_is_refused_with_the_options_that_resume_the_run(tmp_path):
    path = shutil.copy(Path(__file__).parent / "stored" / "structure-1.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="--bins 4 --keep-missing --score bic"):
        ek.optimize(StructureLearning(TABLE), checkpoint=path)


STORED = Path(__file__).parent / "stored"
RESULTS_2 = json.loads((STORED / "results-2.json").read_bytes())
DISTANCE = ek.FunctionProblem(partial(math.dist, (1, 2, 3)), ek.Real(-5, 5, 3), "min")
COST = ek.FunctionProblem(partial(operator.matmul, np.arange(8.0) ** 2), ek.Permutation(8), "min")
RUNS_2 = {
    "bits": Trap(20),
    "numbers": DISTANCE,
    "permutations": COST,
    "knapsack": KNAPSACK,
    "structure": StructureLearning(TABLE, exact=False),
}


def assert_is_as_saved(result, name):
    saved = RESULTS_2[name]
    assert (result.seed, result.evaluations) == (7, saved["evaluations"])
    assert (result.value, result.solution.tolist()) == (saved["value"], saved["solution"])
    np.testing.assert_equal(result.history["mean"], saved["means"])


@pytest.mark.parametrize("name", RUNS_2)
def test_version_2_opens_whole_and_resumes(name, tmp_path):
    problem, path = RUNS_2[name], shutil.copy(STORED / f"{name}-2.checkpoint", tmp_path)
    stored = ek.optimize(problem, evaluations=1, checkpoint=path)
    assert_is_as_saved(stored, name)
    for more in (20, 40):  # the second time from today's version
        longer = ek.optimize(problem, evaluations=stored.evaluations + more, checkpoint=path)
        assert longer.evaluations == stored.evaluations + more
    ended = stored.history["mean"][:-1]
    np.testing.assert_equal(longer.history["mean"][: len(ended)], ended)
    np.testing.assert_equal(
        longer.improvements["best"][: len(stored.improvements["best"])], stored.improvements["best"]
    )


def test_version_2_of_a_preset_opens_whole_and_resumes(tmp_path):
    path = shutil.copy(STORED / "cma-es-2.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="resumes with accelerated=True"):
        ek.optimize(DISTANCE, ek.cma_es(), checkpoint=path)
    resume = partial(ek.optimize, DISTANCE, ek.cma_es(accelerated=True), checkpoint=path)
    assert_is_as_saved(resume(evaluations=1), "cma-es")
    assert resume(evaluations=900).value < 1e-3


def test_version_2_keeps_its_pending_trials(tmp_path):
    path = shutil.copy(STORED / "trials-2.checkpoint", tmp_path)
    space = ek.Mixed({"heat": ek.Real(20, 90), "hours": range(1, 9), "metal": ["Pd", "Ni"]})
    reopen = partial(ek.black_box().start, space, "max", evaluations=60, checkpoint=path)
    run = reopen()
    assert_is_as_saved(run.result, "trials")
    first, second = run.pending
    assert [[each.number, each.solution] for each in run.pending] == RESULTS_2["trials"]["pending"]
    run.report(second, 99)
    third = run.suggest()
    assert (reopen().pending, reopen().result.best) == ([first, third], second.solution)


def test_version_2_of_another_problem_is_refused(tmp_path):
    path = shutil.copy(STORED / "bits-2.checkpoint", tmp_path)
    with pytest.raises(ValueError, match="another problem"):
        ek.optimize(Trap(20, seed=99), evaluations=600, checkpoint=path)
