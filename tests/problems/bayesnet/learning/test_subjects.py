import attrs
import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import StructureLearning, Table, learn
from problems.bayesnet.learning.resampling import resample

SUBJECTS, VISITS = 150, 10
QUICK = {"seed": 1, "generations": 6, "progress": False}
TRUE_PAIRS = {frozenset(("t0", "effect")), frozenset(("x", "y"))}
pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.TableWarning")


def panel(categories):
    """Traits, of which one has an effect; a half-stable column; and a weak link within visits."""
    rng, subject = np.random.default_rng(1), np.repeat(np.arange(SUBJECTS), VISITS)
    columns = {f"t{number}": rng.normal(size=SUBJECTS)[subject] for number in range(6)}
    columns["effect"] = columns["t0"] + rng.normal(0, 0.8, SUBJECTS)[subject]
    columns["half"] = rng.normal(size=SUBJECTS)[subject] + rng.normal(size=len(subject))
    columns["x"] = rng.normal(size=len(subject))
    columns["y"] = 0.25 * columns["x"] + rng.normal(size=len(subject))
    for name in list(columns)[categories]:
        columns[name] = np.where(columns[name] > 0, "high", "low")
    return pd.DataFrame({**columns, "id": subject})


def pairs(network):
    return set(map(frozenset, network.edges))


@pytest.mark.parametrize("categories", [slice(None), slice(None, None, 2)], ids=["all", "some"])
def test_traits_are_judged_by_subjects_and_visits_by_rows(categories):
    data = panel(categories)
    assert (
        len(pairs(learn(data.sample(frac=1, random_state=0), exclude="id", **QUICK)) - TRUE_PAIRS)
        > 2
    )
    network = learn(data, subject="id", **QUICK)
    assert pairs(network) == TRUE_PAIRS
    assert min(edge.confidence for edge in network.edge_details) > 0.9
    assert network.findings.subjects == SUBJECTS


def test_repeating_each_row_adds_no_strength():
    once = panel(slice(None))[::VISITS][["t0", "effect", "id"]]
    single, repeated = (
        learn(data, subject="id", **QUICK).edge_details[0].strength
        for data in (once, pd.concat([once] * VISITS))
    )
    assert repeated == pytest.approx(single, abs=2)


def test_blanks_do_not_blur_the_subjects():
    data = panel(slice(None))
    is_blank = (np.random.default_rng(3).random(data.shape) < 0.1) & (data.columns != "id")
    assert pairs(learn(data.mask(is_blank), subject="id", **QUICK)) == TRUE_PAIRS


def test_correlations_and_scores():
    table = Table.read(panel(slice(0, 1))[["t0", "t1", "half", "x", "id"]], subject="id")
    size, correlations, *_ = StructureLearning(table).clusters
    assert size == pytest.approx(VISITS)
    assert correlations == pytest.approx([1, 1, 0.5, 0], abs=0.08)
    assert StructureLearning(attrs.evolve(table, subjects=np.arange(table.rows))).clusters is None

    data = panel(slice(None))[["t0", "half", "effect", "id"]]
    scorer = StructureLearning(Table.read(data, subject="id")).scorer
    assert scorer.graph([[], [0], [0, 1]]) == pytest.approx(scorer.graph([[1, 2], [2], []]))
    assert scorer.extensions(2, [0])[1] == pytest.approx(scorer.family(2, [0, 1]))


def test_the_bootstrap_draws_whole_subjects():
    table = Table.read(panel(slice(0)), subject="id")
    drawn = resample(table, np.random.default_rng(1))
    traits = pd.Series(drawn.numbers(0)).groupby(drawn.subjects)
    assert traits.size().tolist() == [VISITS] * SUBJECTS
    assert traits.nunique().max() == 1
    assert traits.first().nunique() < 0.8 * SUBJECTS
