import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edakit.dag import MixedScorer, Scorer

ROWS = 400


class Logarithm:
    forward = staticmethod(np.log)

    def log_slope(self, values):
        return -np.log(values)


def scorer_of(columns, score="aic", counts=None, **options):
    """Whole numbers are categories, and floats are measurements."""
    is_category = [column.dtype.kind == "i" for column in columns]
    table = np.column_stack(columns)
    codes = np.where(is_category, table, 0).astype(int)
    sizes = np.where(is_category, codes.max(axis=0) + 1, 0)
    return MixedScorer(codes, sizes, table[:, sizes == 0], score, counts, **options)


def design(columns):
    blocks = [np.eye(c.max() + 1)[c][:, 1:] if c.dtype.kind == "i" else c for c in columns]
    return np.column_stack([np.ones(ROWS), *blocks])


def residuals(outputs, inputs):
    return outputs - inputs @ np.linalg.lstsq(inputs, outputs, rcond=None)[0]


def regression_aic(child, inputs):
    variance = np.mean(residuals(child, inputs) ** 2)
    return -len(child) / 2 * math.log(2 * math.pi * math.e * variance) - inputs.shape[1] - 1


def counted_aic(child, parents):
    columns = [child, *parents]
    scorer = Scorer(np.column_stack(columns), [c.max() + 1 for c in columns], "aic")
    return scorer.family(0, range(1, len(columns)))


def plain_aic(child, parents):
    if child.dtype.kind == "f":
        return regression_aic(child, design(parents))
    categories = [parent for parent in parents if parent.dtype.kind == "i"]
    indicators = design([child])[:, 1:]
    before, after = (residuals(indicators, design(given)) for given in (categories, parents))
    wilks = np.linalg.det(after.T @ after) / np.linalg.det(before.T @ before)
    slopes = child.max() * (len(parents) - len(categories))
    return counted_aic(child, categories) - ROWS / 2 * math.log(wilks) - slopes


@st.composite
def families(draw):
    """Columns that share one mild cause, so that no family is worth grouping."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    cause, columns = rng.normal(size=ROWS), []
    for size in rng.choice([0, 0, 2, 3], 6):
        values = 7 + 3 * (cause / 2 + rng.normal(size=ROWS))
        columns.append(np.digitize(values, [6, 8][: size - 1]) if size else values)
    child, *parents = rng.permutation(6)[: rng.integers(1, 5)].tolist()
    return columns, child, parents


@given(families())
def test_families_and_extensions_match_the_definition(family):
    columns, child, parents = family
    scorer, given = scorer_of(columns), [columns[parent] for parent in parents]
    assert scorer.family(child, parents) == pytest.approx(plain_aic(columns[child], given))
    expected = [
        -math.inf if extra in (child, *parents) else plain_aic(columns[child], [*given, column])
        for extra, column in enumerate(columns)
    ]
    assert scorer.extensions(child, parents) == pytest.approx(expected)


@pytest.mark.parametrize("score", ["sparse", "bic"])
def test_a_family_of_categories_is_scored_by_its_counts(score):
    rng = np.random.default_rng(1)
    codes = rng.integers(0, [3, 4, 2, 1], (ROWS, 4))
    mixed = scorer_of([*codes.T[:3], rng.normal(size=ROWS)], score)
    expected = Scorer(codes, [3, 4, 2, 1], score).family(0, [1, 2])
    assert mixed.family(0, [1, 2]) == pytest.approx(expected)


def test_a_regression_for_each_state_matches_the_definition():
    rng = np.random.default_rng(2)
    state, cause = rng.integers(0, 3, ROWS), rng.normal(size=ROWS)
    child = 2 * state * cause + (0.1 + state) * rng.normal(size=ROWS)
    inputs = design([cause])
    errors = [residuals(child[state == s], inputs[state == s]) for s in range(3)]
    pooled, expected = sum(e @ e for e in errors) / (ROWS - 6), -9 - 0.1 * ROWS
    for error in errors:
        variance = (error @ error + 3 * pooled) / (len(error) - 2 + 3)
        expected -= (len(error) * math.log(2 * math.pi * variance) + error @ error / variance) / 2
    scorer = scorer_of([child, state, cause])
    assert scorer.family(0, [1, 2]) == pytest.approx(expected)
    assert scorer.extensions(0, [1])[2] == pytest.approx(expected)


def test_a_spike_is_a_state_and_the_rest_a_number():
    rng = np.random.default_rng(3)
    state, cause = rng.integers(0, 3, ROWS), rng.normal(size=ROWS)
    is_off = rng.random(ROWS) < 0.3 + 0.1 * state
    child = is_off * (5 + state + cause + rng.normal(size=ROWS))
    expected = plain_aic(is_off.astype(int), [state, cause])
    expected += regression_aic(child[is_off], design([state, cause])[is_off])
    scorer = scorer_of([child, state, cause])
    assert scorer.family(2, [1]) == pytest.approx(plain_aic(cause, [state]))  # on all the rows
    assert scorer.family(0, [1, 2]) == pytest.approx(expected)


def test_each_family_takes_the_better_scale():
    rng = np.random.default_rng(4)
    cause, noise, other = rng.lognormal(size=(3, ROWS))
    product, total = cause * noise**0.3, cause + other + 0.01 * noise
    scorer = scorer_of([cause, other, product, total], fit_warp=lambda *_: Logarithm())
    warped = regression_aic(np.log(product), design([np.log(cause)])) - np.log(product).sum()
    assert scorer.family(2, [0]) == pytest.approx(warped)
    assert scorer.family(3, [0, 1]) == pytest.approx(regression_aic(total, design([cause, other])))


def test_a_category_of_many_states_gives_each_its_mean():
    rng = np.random.default_rng(5)
    state = np.arange(ROWS) % 60
    child = rng.normal(size=60)[state] + rng.normal(size=ROWS)
    expected = regression_aic(child, design([state]))
    assert scorer_of([child, state]).family(0, [1]) == pytest.approx(expected)


def test_a_step_function_costs_its_steps_unless_it_splits_a_tie():
    values = np.arange(ROWS) // 2 * 1.0
    bands, split = np.digitize(values, [50, 120]) % 2, np.digitize(np.arange(ROWS), [101, 241]) % 2
    scorer = scorer_of([values, bands, split])
    assert scorer.family(1, [0]) == pytest.approx(-1 - 3 * math.log(2 * ROWS))
    assert scorer.family(2, [0]) == pytest.approx(plain_aic(split, [values]))


@pytest.mark.parametrize("score", ["sparse", "bic"])
@given(families())
def test_counts_and_a_scale_weigh_as_repeated_rows(score, family):
    columns, child, parents = family
    counts = np.arange(ROWS) % 3
    repeated = scorer_of([np.repeat(column, counts) for column in columns], score)
    weighted = scorer_of(columns, score, 4 * counts, scale=0.25)
    assert weighted.family(child, parents) == pytest.approx(repeated.family(child, parents))


@given(families())
def test_a_score_does_not_depend_on_what_was_scored_before(family):
    columns, child, parents = family
    used = scorer_of(columns, "sparse")
    for variable in range(6):
        used.extensions(variable, [parent for parent in parents if parent != variable])
    assert used.family(child, parents) == pickle.loads(pickle.dumps(used)).family(child, parents)


@pytest.mark.parametrize("score", ["sparse", "bic"])
@pytest.mark.parametrize("rows", [1, 2, 5, 60])
def test_degenerate_columns_and_huge_families_score_finitely(score, rows):
    rng = np.random.default_rng(6)
    values, states = rng.normal(size=rows), np.arange(rows)
    columns = [values, values.copy(), 1e300 * values, 1e-300 * values, 0 * values, 0 * states]
    columns += [states, states % 2, values * (states < 3), *rng.normal(size=(300, rows))]
    scorer = scorer_of(columns, score)
    for child in range(10):
        others = [variable for variable in range(len(columns)) if variable != child]
        for size in (0, 1, 8, 300):
            assert np.isfinite(scorer.family(child, others[:size]))
            assert np.isfinite(scorer.extensions(child, others[:size])[others[size:]]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[0, 0]], [2, 0], [[1.0]], "bdeu"), "bins="),
        (([[0, 0]], [2, 0], [[1.0]], "k2"), "categories only"),
        (([[0, 0]], [2, 0], [[math.nan]]), "finite"),
        (([[0, 0]], [2, 0], [[1.0, 2.0]]), "each measurement"),
        (([[2, 0]], [2, 0], [[1.0]]), "each code"),
        ((np.zeros((1, 400), int), [50] * 400, np.empty((1, 0))), "limit"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        MixedScorer(*arguments)


def test_the_smallest_spikes_are_plain_values_when_memory_is_short(monkeypatch):
    monkeypatch.setattr("edakit.dag.mixed.embedding.MAX_SPIKE_CELLS", 5**2)
    rng = np.random.default_rng(7)
    small, large = rng.normal(5, 1, (2, ROWS)) * (rng.random((2, ROWS)) < [[0.8], [0.3]])
    scorer, is_off = scorer_of([small, large]), large != 0
    assert scorer.family(0, []) == pytest.approx(regression_aic(small, design([])))
    expected = counted_aic(is_off * 1, []) + regression_aic(large[is_off], design([])[is_off])
    assert scorer.family(1, []) == pytest.approx(expected)
