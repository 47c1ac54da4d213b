import numpy as np

import edakit as ek


def children(model, space, parents, count=3000):
    rng = np.random.default_rng(0)
    guide = model.update(model.start(space, space.uniform()), np.array(parents, space.dtype), rng)
    return model.sample(guide, count, rng)


def test_without_exchanges_or_more_changes_one_variable_changes():
    space = ek.Categorical([1, 2, 5, 3])
    drawn = children(ek.GuidedMutation(exchange=0, another=0), space, [[0, 1, 4, 0]])
    assert set((space.check(drawn, "sample") != [0, 1, 4, 0]).sum(axis=1)) == {1}
    assert set(drawn[:, 2]) == set(range(5))


def test_exchanges_keep_the_count_of_each_label():
    parent = [0, 1, 2] * 3
    drawn = children(ek.GuidedMutation(exchange=1), ek.Categorical([3] * 9), [parent])
    assert (np.sort(drawn) == sorted(parent)).all(axis=1).mean() > 0.99
    assert (drawn != parent).any(axis=1).mean() > 0.9


def test_an_exchange_gives_no_variable_a_label_that_it_lacks():
    space = ek.Categorical([2, 9] * 3)
    drawn = children(ek.GuidedMutation(exchange=1), space, [[0, 8, 1, 7, 0, 6]])
    assert (drawn < space.sizes).all()


def test_changes_fall_mostly_where_the_selected_differ():
    model = ek.GuidedMutation(learning_rate=1, exchange=0, another=0)
    drawn = children(model, ek.Binary(4), [[0, 0, 0, 0], [1, 1, 0, 0]])
    assert 0.02 < drawn[:, 2:].any(axis=1).mean() < 0.1
