import numpy as np
import pytest

import edakit as ek

SETTINGS = ek.Categorical({"solver": ["cg", None, (1, 2)], "depth": range(1, 300)})


def test_labels_of_any_kind_decode_and_encode():
    codes = SETTINGS.random(50, np.random.default_rng(1))
    decoded = [SETTINGS.decode(row) for row in codes]
    np.testing.assert_equal(SETTINGS.encode(decoded), codes)
    np.testing.assert_equal(SETTINGS.encode([[None, 299]]), [[1, 298]])
    assert SETTINGS.decode_batch(codes).tolist() == [tuple(one.values()) for one in decoded]


def test_a_vectorised_function_gets_columns_by_name():
    result = ek.minimize(
        lambda batch: abs(batch["depth"] - 200) + (batch["solver"] != "cg"),
        SETTINGS,
        ek.umda(),
        vectorized=True,
        generations=3,
        seed=1,
    )
    assert result.best == {"solver": "cg", "depth": 200}


def test_a_batch_keeps_whole_numbers_whole_beside_fractions():
    space = ek.Categorical({"features": [1, 0.5, True]})
    labels = space.decode_batch(np.array([[0], [1], [2]]))["features"].tolist()
    assert [type(label) for label in labels] == [int, float, bool]


def test_arithmetic_on_a_vector_does_not_wrap():
    assert ek.minimize(lambda x: (-200 * x).sum(), ek.Binary(3), seed=1).value == -600


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ek.Binary(0), "number of variables must be a whole number"),
        (lambda: ek.Binary("abc"), "number of variables must be a whole number"),
        (lambda: ek.Binary(10**12), "more than the limit"),
        (lambda: ek.Binary(["a", "a"]), "'a' is used 2 times"),
        (lambda: ek.Categorical({}), "number of variables"),
        (lambda: ek.Categorical({"a": []}), "'a' has no labels"),
        (lambda: ek.Categorical({"a": "xyz"}), "labels of 'a' must be a list"),
        (lambda: ek.Categorical({"a": {"x", "y"}}), "labels of 'a' must be a list"),
        (lambda: ek.Categorical({"a": range(10**12)}), "more than the limit"),
        (lambda: ek.Categorical([2, 0]), "number of labels"),
        (lambda: SETTINGS.encode([{"solver": "cg"}]), "unknown variable: 'depth'"),
        (lambda: SETTINGS.encode([["lu", 1]]), "'solver' has no label 'lu'"),
        (lambda: ek.Binary(2).encode([0, 1]), "a list of solutions of 2 values"),
    ],
)
def test_bad_input_is_refused_by_name(make, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        make()
