import math
import pickle

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

from edakit.dag import AIC, MixedScorer, Scorer

ROWS = 400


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


def stratified_aic(child, parents):
    """Each stratum's variance is drawn to the common one, as if by three rows."""
    categories = [parent for parent in parents if parent.dtype.kind == "i"]
    inputs = design([parent for parent in parents if parent.dtype.kind == "f"])
    strata, width = math.prod(each.max() + 1 for each in categories), inputs.shape[1]
    if not 1 < strata <= ROWS / width / 5:
        return -math.inf
    keys = np.unique(categories, axis=1, return_inverse=True)[1].ravel()
    counts = np.bincount(keys)
    rows = keys == np.arange(len(counts))[:, None]
    squares = np.array([np.sum(residuals(child[own], inputs[own]) ** 2) for own in rows])
    freedom = (counts - width).clip(0)
    variances = (squares + 3 * squares.sum() / freedom.sum()) / (freedom + 3)
    fit = -(counts * np.log(2 * math.pi * variances) + squares / variances).sum() / 2
    return fit - strata * (width + 1)


def counted_aic(child, parents):
    columns = [child, *parents]
    scorer = Scorer(np.column_stack(columns), [c.max() + 1 for c in columns], "aic")
    return scorer.family(0, range(1, len(columns)))


def plain_aic(child, parents):
    if child.dtype.kind == "f":
        return max(regression_aic(child, design(parents)), stratified_aic(child, parents))
    categories = [parent for parent in parents if parent.dtype.kind == "i"]
    indicators = design([child])[:, 1:]
    before, after = (residuals(indicators, design(given)) for given in (categories, parents))
    wilks = np.linalg.det(after.T @ after) / np.linalg.det(before.T @ before)
    slopes = child.max() * (len(parents) - len(categories))
    return counted_aic(child, categories) - ROWS / 2 * math.log(wilks) - slopes


@st.composite
def families(draw):
    """Columns that share one mild cause, so that no fit comes near certainty."""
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
    assert scorer.family(child, parents) == pytest.approx(
        plain_aic(columns[child], given), abs=0.01
    )
    expected = [
        -math.inf if extra in (child, *parents) else plain_aic(columns[child], [*given, column])
        for extra, column in enumerate(columns)
    ]
    own, found = scorer.family(child, parents), scorer.extensions(child, parents)
    assert np.maximum(found, own) == pytest.approx(np.maximum(expected, own), abs=0.1)


@pytest.mark.parametrize("score", ["sparse", "bic"])
def test_a_family_of_categories_is_scored_by_its_counts(score):
    rng = np.random.default_rng(1)
    codes = rng.integers(0, [3, 4, 2, 1], (ROWS, 4))
    codes[::2, 0] = codes[::2, 2]
    mixed = scorer_of([*codes.T[:3], rng.normal(size=ROWS)], score)
    expected = Scorer(codes, [3, 4, 2, 1], score).family(0, [1, 2])
    assert mixed.family(0, [1, 2]) == pytest.approx(expected)


def gain(scorer, child, parents):
    return scorer.family(child, parents) - scorer.family(child, [])


LONG = 20_000


def test_a_curve_and_a_product_gain_what_the_true_model_does():
    a, b, noise = np.random.default_rng(2).normal(size=(3, LONG))
    child = np.sin(2 * a) + a * b + noise / 2
    true = -LONG / 2 * (math.log(2 * math.pi / 4) + np.mean(noise**2))
    assert scorer_of([child, a, b], "sparse").family(0, [1, 2]) == pytest.approx(true, abs=100)


def test_a_spread_for_each_state_gains_what_the_true_model_does():
    rng = np.random.default_rng(2)
    state, noise = rng.integers(0, 3, LONG), rng.normal(size=LONG)
    true = -LONG / 2 * (math.log(2 * math.pi) + np.mean(noise**2)) - np.log(1 + 3 * state).sum()
    scorer = scorer_of([(1 + 3 * state) * noise, state], "sparse")
    assert scorer.family(0, [1]) == pytest.approx(true, abs=50)


@pytest.mark.parametrize(("noise", "entropy"), [("exponential", 1), ("laplace", 1 + math.log(2))])
def test_noise_of_another_shape_gains_nearly_what_the_true_model_does(noise, entropy):
    cause, error = getattr(np.random.default_rng(2), noise)(size=(2, LONG))
    scorer = scorer_of([cause + error, cause], "sparse")
    assert scorer.family(0, [1]) / LONG == pytest.approx(-entropy, abs=0.04)
    assert scorer.graph([[1], []]) > scorer.graph([[], [0]]) + 100


@pytest.mark.parametrize("shares", [[0.5, 0.5], [0.95, 0.05], [0.5, 0.3, 0.2]])
def test_a_category_gains_nearly_its_information(shares):
    rng = np.random.default_rng(3)
    state = rng.choice(len(shares), LONG, p=shares)
    value = 1.5 * state + rng.normal(size=LONG)
    densities = np.exp(-((value[:, None] - 1.5 * np.arange(len(shares))) ** 2) / 2)
    true = np.log(densities[np.arange(LONG), state] / (densities @ shares)).sum()
    assert gain(scorer_of([state, value], "sparse"), 0, [1]) == pytest.approx(true, abs=25)


@pytest.mark.parametrize("states", [2, 4])
def test_a_category_gains_what_its_true_softmax_does(states):
    rng = np.random.default_rng(states)
    (a, b), group = rng.normal(size=(2, LONG)), rng.integers(0, 3, LONG)
    odds = np.column_stack([a, b, np.eye(3)[group]]) @ rng.normal(0, 1.5, (5, states))
    child = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
    true = scipy.special.log_softmax(odds, axis=1)[np.arange(LONG), child].sum()
    scorer = scorer_of([child, a, b, group, a * b + rng.normal(size=LONG)], "sparse")
    assert true - 60 < scorer.family(0, [1, 2, 3]) < true
    assert scorer.family(0, [1, 2, 3, 4]) < scorer.family(0, [1, 2, 3])


def test_a_cause_of_many_states_does_not_pass_for_the_effect():
    rng = np.random.default_rng(0)
    cause = rng.integers(0, 16, LONG)
    means, spreads = rng.normal(0, 1, (4, 16)), rng.uniform(0.7, 1.4, (4, 16))
    scorer = scorer_of([cause, *rng.normal(means[:, cause], spreads[:, cause])], "sparse")
    backwards = [(1, 2, 3, 4), (), (1,), (1, 2), (1, 2, 3)]
    assert scorer.graph(backwards) < scorer.graph([(), (0,), (0,), (0,), (0,)])


def test_a_rating_that_follows_another_in_a_line_shows_no_direction():
    cause, noise = np.random.default_rng(5).normal(size=(2, LONG))
    first = np.digitize(cause, [-1.5, -1, 0.2, 0.5, 1])
    second = np.digitize(first / first.std() + noise, [0, 0.5, 2, 2.4, 3.5])
    scorer = scorer_of([first, second], "sparse", ordered=[0, 1])
    assert scorer.graph([[1], []]) == pytest.approx(scorer.graph([[], [0]]))


def test_a_spike_is_a_state_and_the_rest_a_number():
    rng = np.random.default_rng(3)
    state, cause = rng.integers(0, 3, ROWS), rng.normal(size=ROWS)
    is_off = rng.random(ROWS) < 0.3 + 0.1 * state
    child = is_off * (5 + state / 2 + cause + rng.normal(size=ROWS))
    expected = counted_aic(is_off.astype(int), [state])
    expected += regression_aic(child[is_off], design([state])[is_off])
    scorer = scorer_of([child, state], AIC(flexible=True))
    assert scorer.family(0, [1]) == pytest.approx(expected)


def test_each_family_takes_the_better_scale():
    cause, noise, other = np.random.default_rng(4).lognormal(size=(3, LONG))
    product, total = cause * noise**0.3, cause + other + 0.01 * np.log(noise)
    scorer = scorer_of([cause, other, product, total], "sparse")
    by_logs = math.log(0.3) + np.log(product).mean()
    for child, parents, log_spread in (2, [0], by_logs), (3, [0, 1], math.log(0.01)):
        expected = -log_spread - math.log(2 * math.pi * math.e) / 2
        assert scorer.family(child, parents) / LONG == pytest.approx(expected, abs=0.02)


def test_a_variable_is_scored_on_the_rows_to_which_it_applies():
    rng = np.random.default_rng(5)
    cause, noise = rng.normal(size=(2, ROWS))
    state, applies = np.digitize(cause + noise, [0]), np.ones((ROWS, 4), bool)
    columns = [cause + noise, cause, state, np.digitize(cause, [-1, 1])]
    applies[:, 0] = applies[:, 2] = asked = rng.random(ROWS) < 0.6
    scorer = scorer_of(columns, applies=applies)
    expected = regression_aic(columns[0][asked], design([cause])[asked])
    assert scorer.family(0, [1]) == pytest.approx(expected)
    assert scorer.family(2, [3]) == pytest.approx(counted_aic(state[asked], [columns[3][asked]]))
    centred = np.where(asked, columns[0] - columns[0][asked].mean(), 0)
    assert scorer.family(1, [0]) == pytest.approx(regression_aic(cause, design([centred])))


def test_a_skipped_parent_of_a_category_is_counted_with_one_more_state():
    rng = np.random.default_rng(2)
    parent = rng.integers(0, 4, ROWS)
    child, is_asked = (parent + rng.integers(0, 3, ROWS)) % 5, parent < 3
    applies = np.column_stack([np.ones(ROWS, bool), is_asked])
    scorer = scorer_of([child, parent * is_asked], applies=applies)
    assert scorer.family(0, [1]) == pytest.approx(counted_aic(child, [parent]))


def test_a_category_of_many_states_gives_each_its_mean():
    rng = np.random.default_rng(5)
    state = np.arange(ROWS) % 60
    child = rng.normal(size=60)[state] + rng.normal(size=ROWS)
    expected = regression_aic(child, design([state]))
    assert scorer_of([child, state]).family(0, [1]) == pytest.approx(expected)


@pytest.mark.parametrize("score", ["sparse", "bic"])
@given(families())
def test_counts_and_a_scale_weigh_as_repeated_rows(score, family):
    columns, child, parents = family
    counts = np.arange(ROWS) % 3
    repeated = scorer_of([np.repeat(column, counts) for column in columns], score)
    weighted = scorer_of(columns, score, 4 * counts, scale=0.25)
    expected = repeated.family(child, parents)  # a softmax is fitted only to a fraction of a nat
    assert weighted.family(child, parents) == pytest.approx(expected, abs=0.2)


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
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        MixedScorer(*arguments)


def test_too_many_columns_are_refused(monkeypatch):
    monkeypatch.setattr("edakit.dag.mixed.lines.MAX_CELLS", 8)
    with pytest.raises(ValueError, match=r"takes 3 columns .* the limit is 2"):
        scorer_of(list(np.random.default_rng(7).normal(size=(3, ROWS))))


def test_the_smallest_spikes_are_plain_values_when_memory_is_short(monkeypatch):
    monkeypatch.setattr("edakit.dag.mixed.lines.WANTED_CELLS", 2 * 17**2)
    rng = np.random.default_rng(7)
    small, large = rng.normal(5, 1, (2, ROWS)) * (rng.random((2, ROWS)) < [[0.8], [0.3]])
    assert scorer_of([small, large], "sparse").design.rests.tolist() == [-1, 2]


def test_a_sample_of_the_rows_gains_nothing_by_chance(monkeypatch):
    rng, rows = np.random.default_rng(0), 20_000
    group, values = rng.integers(2, size=rows), rng.normal(size=(rows, 8))
    values[:, 1::2] += values[:, ::2] + group[:, None]
    codes, sizes = np.column_stack([0 * values, group]).astype(int), [0] * 8 + [2]
    families = [(child, []) for child in (0, 2, 4, 6)]
    families += [(child, [child - 1, 8]) for child in (1, 3, 5, 7)]
    whole = MixedScorer(codes, sizes, values, "sparse")
    monkeypatch.setattr("edakit.dag.mixed.screening.spreads.MAX_CELLS", 2**15)
    thinned = MixedScorer(codes, sizes, values, "sparse")
    assert thinned.noise.thinning > 5
    for family in families:
        assert thinned.family(*family) == pytest.approx(whole.family(*family), abs=0.01)
