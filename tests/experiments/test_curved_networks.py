from curved_networks import main, wrong_edges
from gaussian_networks import Sample


def test_a_reversed_edge_counts_once():
    truth = Sample({}, [("a", "b"), ("b", "c"), ("c", "d")])
    assert wrong_edges([("a", "b"), ("c", "b"), ("a", "d")], truth) == 3


def test_the_quick_form_runs(capsys):
    main(["--quick"])
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "curved" in line)
    assert float(row.split("|")[5]) <= 2
