import math

import numpy as np
import pandas as pd
import pytest

from problems.bayesnet import Network, example_network, example_table


def doses(seed, rows=3000):
    rng = np.random.default_rng(seed)
    dose = rng.uniform(-2, 2, rows)
    effect = dose**2 + rng.normal(size=rows)
    is_ill = rng.random(rows) < np.where(abs(dose) > 1, 0.8, 0.2)
    return pd.DataFrame({"dose": dose, "effect": effect, "ill": np.where(is_ill, "yes", "no")})


def test_curves_fit_new_rows():
    check = Network.fit(doses(1), [[], [0], [0]]).check(doses(2))
    variables = pd.DataFrame(check.variables).set_index("variable")
    assert variables.rows.tolist() == [3000] * 3
    assert variables.explained.tolist() == pytest.approx([0, 64 / 109, 0.36], abs=0.04)
    assert variables.coverage[:2].tolist() == pytest.approx([0.9, 0.9], abs=0.02)
    assert variables.log_likelihood["effect"] == pytest.approx(-1.419, abs=0.04)
    assert pd.DataFrame(check.edges).gap.max() < 0.1


def test_it_says_where_a_line_misses_a_curve():
    check = Network.fit(doses(1), [[], [0], [0]], "bic").check(doses(2))
    worst, other = check.edges
    assert (worst.child, worst.state, other.child) == ("effect", None, "ill")
    assert abs(float(worst.where.split()[0])) > 1.7
    assert (worst.observed, worst.expected) == pytest.approx((3.6, 4 / 3), abs=0.3)
    assert worst.gap > 1 > other.gap > 0.25
    lines = str(check).splitlines()
    assert lines[0].split() == ["variable", "rows", "explained", "coverage", "log_likelihood"]
    assert lines[6].split()[:2] == ["dose", "effect"]


def test_rows_count_only_where_the_family_is_known():
    network, rows = Network.fit(doses(1), [[], [0], [0]]), doses(2)
    rows.loc[:999, "dose"], rows["ill"] = np.nan, None
    check = network.check(rows)
    assert [each.rows for each in check.variables] == [2000, 2000, 0]
    assert math.isnan(check.variables[2].explained)
    assert [edge.child for edge in check.edges] == ["effect"]


def test_a_network_that_was_not_fitted_can_be_checked():
    network, table = example_network(), example_table()
    check = network.check(table)
    total = sum(each.rows * each.log_likelihood for each in check.variables)
    assert total == pytest.approx(network.log_likelihood(table))
    assert len(check.edges) == len(network.edges)
    assert check.edges[0].gap < 0.05
