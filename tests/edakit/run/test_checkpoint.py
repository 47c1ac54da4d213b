import json

import numpy as np
import pytest

import edakit as ek

BITS = ek.Binary(20)
SMALL = ek.pbil_rs(population=50)


def weighted(weights):
    return lambda x: x @ weights


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def search(path, function=None, space=BITS, algorithm=SMALL, **options):
    options = {"evaluations": 200, "seed": 1, "checkpoint": path, **options}
    return ek.maximize(function or weighted(np.arange(20)), space, algorithm, **options)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"function": weighted(-np.arange(20))}, "another problem: .*weights differs"),
        ({"function": lambda x: 0}, "another problem: problem.function"),
        ({"space": ek.Binary(21)}, "another problem: space.sizes differs"),
        ({"violation": sum}, "another problem"),
        ({"algorithm": ek.pbil_rs(population=60)}, "other settings: algorithm.population differs"),
        ({"algorithm": ek.ssga()}, "other settings: algorithm.type differs"),
        ({"seed": 2}, "has seed 1, not 2"),
    ],
)
def test_a_checkpoint_of_something_else_is_refused_untouched(path, change, cause):
    search(path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=cause):
        search(path, **change)
    assert path.read_bytes() == before


def flip_a_bit(data):
    place = data.index(b'"seed": 1') + 8
    return data[:place] + b"3" + data[place + 1 :]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda _: b"a,b\n", lambda data: data[:-99], flip_a_bit]
)
def test_a_damaged_checkpoint_is_refused_untouched(path, damage):
    search(path)
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(ValueError, match="is damaged, or is no checkpoint"):
        search(path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 99}, "format version 99"),
        ({"state": {"record": ["os:system", {}]}}, "cannot be resumed"),
    ],
)
def test_unknown_contents_are_refused(path, change, cause):
    search(path)
    with np.load(path, allow_pickle=False) as stored:
        manifest = json.loads(stored["manifest"].tobytes()) | change
    with path.open("wb") as file:
        np.savez(file, manifest=np.frombuffer(json.dumps(manifest).encode(), np.uint8))
    with pytest.raises(ValueError, match=cause):
        search(path)


def test_an_unseeded_run_resumes_with_its_own_seed(path):
    first = search(path, seed=None)
    resumed = search(path, seed=None, evaluations=400)
    whole = search(None, seed=first.seed, evaluations=400)
    assert resumed.seed == first.seed
    np.testing.assert_equal(resumed.history, whole.history)


def test_seconds_add_up_over_resumes(path):
    first = search(path, evaluations=None, seconds=0.05)
    assert search(path, evaluations=None, seconds=0.05).evaluations == first.evaluations


def test_a_mended_objective_resumes_where_it_raised(path):
    with pytest.raises(ek.ObjectiveError) as caught:
        search(path, lambda x: 1 // 0 if x[:5].all() else x.sum())
    calls = []
    mended = ek.Checkpoint(path, edited=True)
    resumed = search(mended, lambda x: calls.append(x) or x.sum())
    assert len(calls) - resumed.checks == 200 - caught.value.result.evaluations < 200
    np.testing.assert_equal(resumed.history, search(None, sum).history)


def test_state_that_cannot_be_saved_is_refused_before_any_evaluation(path):
    class Odd(ek.ProbabilityVector):
        def start(self, space, prior):
            return object()

    with pytest.raises(TypeError, match="a checkpoint cannot hold"):
        search(path, lambda x: pytest.fail("evaluated"), algorithm=ek.EDA(Odd()))


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="there is no folder"):
        search(tmp_path / "absent" / "run")
