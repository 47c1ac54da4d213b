import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edakit as ek

TOWNS = ["Oslo", "Bergen", "Molde", "Oslo"]
MIXED = ek.Mixed(
    {
        "rate": ek.Real(1e-6, 1, log=True),
        "depth": ek.Integer(1, 24),
        "solver": ["cg", None, 1, 1.0],
        "step": range(10, 50, 5),
        "place": ek.Real([0, -1], [1, 0]),
        "route": ek.Permutation(TOWNS),
        "flags": ek.Binary(2),
    }
)
SPACES = [
    ek.Real(-5, 5, size=3),
    ek.Real([0.1, 2, 1e-300], [0.3, 2, 1e300], log=[False, True, True]),
    ek.Real(0, 1),
    ek.Integer([-3, 7, 1], [4, 7, 2**51], log=[False, False, True]),
    ek.Permutation(6),
    ek.Permutation(TOWNS),
    MIXED,
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_codes_stay_in_the_space_and_survive_decoding(space):
    rng = np.random.default_rng(1)
    codes = space.check(space.neighbours(space.random(40, rng), rng), "the test")
    decoded = [space.decode(row) for row in codes]
    np.testing.assert_equal([space.decode(row) for row in space.encode(decoded)], decoded)
    assert len(space.decode_batch(codes)) == 40
    assert len(np.unique(space.keys(codes), axis=0)) == len(np.unique(codes, axis=0))


@pytest.mark.parametrize("space", [s for s in SPACES if isinstance(s, ek.BoxSpace)], ids=str)
@given(data=st.data())
def test_every_point_has_a_code_within_the_bounds(space, data):
    point = data.draw(st.lists(st.floats(-2, 3), min_size=len(space), max_size=len(space)))
    codes = space.check(space.from_unit(np.array([point])), "the test")
    np.testing.assert_allclose(space.from_unit(space.to_unit(codes)), codes, 1e-12, 1e-15)


def test_each_whole_number_and_each_decade_is_as_likely():
    rng = np.random.default_rng(1)
    counts = np.bincount(ek.Integer(0, 3).random(8000, rng).ravel())
    decades = np.bincount(np.log10(ek.Real(1, 1e4, log=True).random(8000, rng)).astype(int).ravel())
    np.testing.assert_allclose([counts, decades], 2000, atol=150)


@pytest.mark.parametrize(
    "space",
    [
        ek.Integer([-1, 5], [1, 8]),
        ek.Permutation(4),
        ek.Mixed({"a": ["x", "y"], "b": range(3), "c": ek.Real(2, 2)}),
    ],
)
def test_a_finite_space_numbers_all_its_solutions(space):
    every = space.check([space.numbered(number) for number in range(int(space.size))], "the test")
    assert len(np.unique(every, axis=0)) == space.size


def test_the_function_gets_plain_values():
    codes = MIXED.random(2, np.random.default_rng(1))
    one, batch = MIXED.decode(codes[0]), MIXED.decode_batch(codes)
    assert [type(one[name]) for name in ("rate", "depth", "step")] == [float, int, int]
    assert sorted(one["route"]) == sorted(TOWNS)
    assert (batch["depth"].dtype, batch["place"].shape) == (np.int64, (2, 2))
    np.testing.assert_equal(
        [list(batch[name][0]) for name in ("route", "flags")], [one["route"], list(one["flags"])]
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ek.Real(1, 0), "lowest first"),
        (lambda: ek.Real(0, 1e301), "be within 1e.300 of 0, or infinite"),
        (lambda: ek.Real(np.nan, 1), "be within"),
        (lambda: ek.Real(0, 1, log=True), "above 0 on a log scale"),
        (lambda: ek.Real([0, 0], 1, size=3), "one length"),
        (lambda: ek.Real("0", 1), "must be numbers"),
        (lambda: ek.Integer(0, 1.5), "whole numbers"),
        (lambda: ek.Permutation({1, 2}), "must be a list"),
        (lambda: ek.Permutation(0), "number of items"),
        (lambda: ek.Mixed({"rate": (0.1, 1)}), "give Mixed a Real"),
        (lambda: ek.Mixed({"rate": 0.1}), "'rate' must be a list"),
        (lambda: ek.Mixed({}), "takes a dict"),
        (lambda: ek.Real(0, 1, 2).encode([[0.5, 1.5]]), "1.5 for variable 1, which takes"),
        (lambda: ek.Integer(0, 9, 1).encode([[0.5]]), "takes a whole number"),
        (lambda: ek.Permutation(3).encode([[0, 1, 1]]), "each item once"),
        (lambda: ek.Permutation(TOWNS).encode([["Oslo"] * 4]), "no label 'Oslo'"),
        (lambda: ek.Mixed({"x": ek.Real(0, 1)}).encode([{"x": 2}]), "'x': .* from 0 to 1"),
        (lambda: ek.maximize(sum, ek.Real(0, 1, 2), ek.ebna_bic()), "does not serve"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
