import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edakit.compiled import below, draw, next_word, shuffle, uniform


def plain_splitmix(state):
    while True:
        word = state = (state + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            word = (word ^ word >> shift) * factor % 2**64
        yield word ^ word >> 31


@given(st.integers(0, 2**64 - 1), st.integers(1, 10**6))
def test_draws_match_plain_splitmix(seed, limit):
    stream, words = np.array([seed], np.uint64), plain_splitmix(seed)
    first = next(words)
    assert next_word(stream) == first
    assert draw(np.uint64(seed), 1) == first >> 32
    assert uniform(stream) == (next(words) >> 11) / 2**53
    assert below(stream, limit) == int((next(words) >> 11) / 2**53 * limit)


def test_every_order_is_shuffled_alike():
    stream, orders = np.array([1], np.uint64), np.tile(np.arange(3), (6000, 1))
    for order in orders:
        shuffle(stream, order)
    np.testing.assert_allclose(
        np.unique(orders, axis=0, return_counts=True)[1], [1000] * 6, rtol=0.1
    )
