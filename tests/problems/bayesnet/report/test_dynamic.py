import numpy as np

from problems.bayesnet import learn


def test_the_edges_of_a_dynamic_network_can_be_searched_and_followed(reader):
    x, y, z = np.random.default_rng(0).normal(size=(3, 300))
    data = {"<x>": x, "y": y + np.roll(x, 1), "z": z + np.roll(x, 2)}
    learn(data, time=True, seed=1).save(reader.path)
    reader.page.goto(reader.path.as_uri())
    assert reader.texts("article h3") == [*data]
    reader.page.click("#edges th button")
    reader.page.fill("#search", "t-2")
    assert reader.texts("#found") == ["1 of 2 edges"]
    reader.page.click("#edges tr:not([hidden]) td a")
    assert reader.texts("article:target h3") == ["<x>"]
