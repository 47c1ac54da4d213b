"""Rows that are read for a network that is already there."""

import numpy as np
import pytest

from problems.bayesnet import Network, Table, TableWarning


@pytest.mark.parametrize("follows", [0.5, 1])
def test_a_network_reads_its_own_sample_whose_labels_are_its_names(tmp_path, follows):
    tables = [[[0.5, 0.5]], [[follows, 1 - follows], [0.1, 0.9]]]
    network = Network(["Milk", "Bread"], [["Milk", "no"], ["Bread", "no"]], [[], [0]], tables)
    sample = network.sample(50, seed=1)
    sample.write(path := tmp_path / "basket.csv")
    assert Table.read(path, like=network) == sample
    assert network.log_likelihood(path) == network.log_likelihood(sample)
    assert network.save_predicted("Bread", path, tmp_path / "out.csv") == 50


@pytest.fixture
def network():
    tables = [[[0.25] * 4], [[0.9, 0.1], [0.7, 0.3], [0.4, 0.6], [0.2, 0.8]]]
    return Network(["children", "car"], [["0", "1", "2", "4"], ["no", "yes"]], [[], [0]], tables)


def test_an_unseen_count_is_predicted_from_the_nearest(network, tmp_path):
    (path := tmp_path / "new.csv").write_text("children\n1\n2.0\n5\n30\n")
    with pytest.warns(TableWarning, match="no state '5', '30', so the nearest was used: '4'"):
        network.save_predicted("car", path, out := tmp_path / "out.csv")
    rows = [line.split(",") for line in out.read_text().splitlines()[1:]]
    assert [(row[0], row[-1]) for row in rows] == [
        ("1", "0.3"),
        ("2.0", "0.6"),
        ("5", "0.8"),
        ("30", "0.8"),
    ]
    assert list(network.predict("car", {"children": np.array([0, 7])})) == ["no", "yes"]


def test_imputing_keeps_an_unseen_count_and_does_not_copy_it(network):
    filled = network.impute({"children": [5, None], "car": [None, "yes"]})
    assert filled == {"children": [5, 4], "car": ["yes", "yes"]}


def test_an_unseen_count_has_no_likelihood_and_a_missing_code_no_neighbour(network):
    with pytest.raises(ValueError, match="'5' in column 'children' is none of its states"):
        network.log_likelihood({"children": [5], "car": ["no"]})
    with pytest.raises(ValueError, match="'-99' in column 'children' is none of its states"):
        network.predict("car", {"children": [1, -99]})
