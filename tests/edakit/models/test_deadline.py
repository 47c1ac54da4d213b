"""A slow update gives way to the time limit, and a resumed run makes up for it."""

import itertools

import numpy as np
import pytest

import edakit as ek
from edakit.dag import greedy
from edakit.dag.gaussian import GaussianScorer

BITS, REALS = ek.Binary(12), ek.Real(0, 1, 6)
SLOW = [(ek.egna, REALS), (ek.emna, REALS), (ek.hboa, BITS), (ek.ecga, BITS), (ek.boa, BITS)]


def linked(rows):
    return -abs(np.diff(rows.astype(float))).sum(axis=1)


@pytest.mark.parametrize(("preset", "space"), SLOW)
def test_an_update_is_given_up_and_made_on_resuming(tmp_path, monkeypatch, preset, space):
    def run(**options):
        algorithm = preset(population=300)
        return ek.maximize(linked, space, algorithm, vectorized=True, seed=1, **options)

    monkeypatch.setattr(greedy, "SCORES_PER_CALL", 1)
    with monkeypatch.context() as late:
        late.setattr("edakit.models.deadline.clock", lambda: 1e300)
        cut = run(generations=1, seconds=1e6, checkpoint=tmp_path / "run")
    assert not getattr(cut.model, "arcs", None)
    assert getattr(cut.model, "correlations", None) is None
    whole, resumed = run(generations=3), run(generations=3, checkpoint=tmp_path / "run")
    np.testing.assert_array_equal(resumed.solution, whole.solution)
    np.testing.assert_array_equal(resumed.history["mean"], whole.history["mean"])


def test_the_greedy_search_finds_one_graph_however_often_it_pauses(monkeypatch):
    scorer = GaussianScorer(np.random.default_rng(0).normal(size=(200, 7)).cumsum(axis=1))
    graph, pauses = greedy.greedy_parents(scorer, 3), itertools.count()
    monkeypatch.setattr(greedy, "SCORES_PER_CALL", 1)
    assert greedy.greedy_parents(scorer, 3, pauses.__next__) == graph
    assert next(pauses) == 7 + len(greedy.arcs_of(graph)) >= 13
