import pytest

from problems.bayesnet import Network

DATA = {"rain": [0, 1, 1, 0], "hose": [0, 0, 1, 1], "wet": [0, 1, 1, 1]}


@pytest.mark.parametrize(
    ("edges", "parents"),
    [
        ([("hose", "wet"), ("rain", "wet")], ((), (), (0, 1))),
        ({("rain", "wet")}, ((), (), (0,))),
        ([["wet", "rain"]] * 3, ((2,), (), ())),
        ([], ((), (), ())),
    ],
)
def test_a_graph_can_be_given_by_its_edges(edges, parents):
    network = Network.fit(DATA, edges)
    assert network.parents == Network.fit(DATA, network.edges).parents == parents


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([("rian", "wet")], "no variable 'rian'.*rain"),
        (("rain", "wet"), "pair of names"),
        ({"wet": ["rain"]}, "pair of names"),
        ([[], [], ["rain"]], "pair of names"),
        ([("rain", "wet"), ("wet", "rain")], "cycle"),
    ],
)
def test_bad_edges_are_refused_by_name(edges, cause):
    with pytest.raises(ValueError, match=cause):
        Network.fit(DATA, edges)
