"""What the default score finds in tables whose true graph is known."""

import attrs
import numpy as np
import pytest

import edakit as ek
from edakit.dag import as_score
from problems.bayesnet import StructureLearning, Table, compare
from problems.bayesnet.data.scoring import scorer_for

pytestmark = pytest.mark.filterwarnings("ignore::problems.bayesnet.TableWarning")

ROWS = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def learn(columns, threads=1):
    return ek.optimize(StructureLearning(columns), seed=1, generations=4, threads=threads).best


def skeleton(columns):
    return {"".join(sorted(edge)) for edge in learn(columns).edges}


def labels(states):
    return np.char.add("s", np.asarray(states, int).astype(str))


def rating(values):
    return np.digitize(values / values.std(), [-1.3, -0.6, 0, 0.5, 1.2])


def test_measurements_may_cause_a_category(rng):
    a, b, noise = rng.normal(size=(3, ROWS))
    ill = a + b + rng.logistic(size=ROWS) > 0
    network = learn({"a": a, "b": b, "c": labels(ill), "d": ill + noise})
    assert compare(network, [("a", "c"), ("b", "c"), ("c", "d")]).shd == 0


def test_a_category_may_change_only_a_slope_or_a_spread(rng):
    a, (b, noise, other) = rng.integers(0, 2, ROWS), rng.normal(size=(3, ROWS))
    columns = {"a": labels(a), "b": b, "c": (2 * a - 1) * b + noise / 2, "d": (1 + 4 * a) * other}
    assert skeleton(columns) == {"ac", "ad", "bc"}


def test_a_rating_may_have_more_parents_than_a_table_could_hold(rng):
    columns = {name: rating(rng.normal(size=ROWS)) for name in "abcde"}
    columns["y"] = rating(sum(columns.values()) - 12.5 + rng.normal(0, 3, ROWS))
    assert compare(learn(columns), [(name, "y") for name in "abcde"]).shd == 0


def test_a_u_shaped_dependence_on_a_rating_is_kept(rng):
    a, c = rng.integers(0, 6, (2, ROWS))
    bend = (a - 2.5) ** 2
    b = rating(bend - bend.mean() + rng.normal(0, 4, ROWS))
    assert skeleton({"a": a, "b": b, "c": c}) == {"ab"}


@pytest.mark.parametrize("band", [lambda b: np.digitize(b, [-1, 0, 1]), lambda b: abs(b) > 1])
def test_a_function_of_a_measurement_hangs_from_it_alone(rng, band):
    a, b, c = rng.normal(size=(3, ROWS)).cumsum(axis=0)
    assert skeleton({"a": a, "b": b, "c": c, "d": labels(band(b))}) == {"ab", "bc", "bd"}


def test_a_copy_adds_one_edge(rng):
    a, b = rng.normal(size=(2, ROWS)).cumsum(axis=0)
    assert len(skeleton({"a": a, "b": b, "c": 2 * b + 1, "d": labels(rng.random(ROWS) < 0.5)})) == 2


def test_a_category_of_hundreds_of_states_explains_its_children(rng):
    a = rng.integers(0, 200, ROWS)
    b, c = rng.normal(size=200)[a] + rng.normal(size=(2, ROWS))
    assert skeleton({"a": labels(a), "b": b, "c": c, "d": rng.normal(size=ROWS)}) == {"ab", "ac"}


def test_more_columns_than_rows(rng):
    columns = {f"m{i}": rng.normal(size=30) for i in range(40)}
    columns |= {f"c{i}": labels(rng.integers(0, 3, 30)) for i in range(20)}
    assert skeleton(columns | {"x": columns["m0"] + rng.normal(0, 0.1, 30)}) == {"m0x"}


@pytest.mark.parametrize("rows", [20, 100, 1000])
@pytest.mark.parametrize("has_measurements", [False, True])
def test_independent_columns_seldom_get_an_edge(rng, rows, has_measurements):
    def categories():
        yield from (labels(rng.integers(0, size, rows)) for size in (2, 3, 6, 12))
        yield from (labels(rng.geometric(share, rows)) for share in (0.5, 0.7, 0.95))

    def measurements():
        yield from (rng.standard_cauchy(rows), rng.lognormal(0, 2, rows), rng.poisson(0.5, rows))
        yield from (rng.lognormal(size=rows) * (rng.random(rows) < share) for share in (0.05, 0.5))

    joined = 0
    for _ in range(20):
        columns = [*categories(), *(measurements() if has_measurements else categories())]
        joined += bool(skeleton({f"x{i}": column for i, column in enumerate(columns)}))
    assert joined <= 2


def test_threads_change_nothing(rng):
    values = rng.normal(size=(12, 500)).cumsum(axis=0)
    columns = {f"x{i}": labels(v > 0) if i % 3 else np.maximum(v, 0) for i, v in enumerate(values)}
    assert learn(columns, threads=3).edges == learn(columns).edges


@pytest.mark.parametrize("score", ["sparse", "bic", "bdeu"])
def test_survey_weights_do_not_inflate_the_sample(rng, score):
    table = Table(["a", "b"], ["xyz"] * 2, rng.integers(0, 3, (ROWS, 2)))
    plain = scorer_for(table, as_score(score))
    equal = scorer_for(attrs.evolve(table, weights=np.full(ROWS, 812.5)), as_score(score))
    assert equal.family(0, [1]) == pytest.approx(plain.family(0, [1]))
    weights = 1000 * rng.lognormal(size=ROWS)
    unequal = scorer_for(attrs.evolve(table, weights=weights), as_score(score))
    assert unequal.rows == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert unequal.family(0, [1]) < unequal.family(0, [])


@pytest.mark.parametrize("score", ["bdeu", "k2"])
def test_a_score_for_categories_bins_the_measurements(rng, score):
    columns = {"a": rng.normal(size=50), "b": labels(rng.integers(0, 2, 50))}
    with pytest.warns(UserWarning, match="'a' went into 4 bins"):
        assert StructureLearning(columns, score).table.sizes.tolist() == [4, 2]
