"""Small networks with curves, products, spreads, shapes and gates, and their posteriors."""

import math

import numpy as np

from edakit.dag import Warp
from problems.bayesnet import Network
from problems.bayesnet.network.distributions import (
    NOT_APPLICABLE,
    Axis,
    Gate,
    Measurement,
    Softmax,
    Sum,
    Term,
)

KNOTS = np.linspace(-4, 4, 33)
HEAVY = Warp([-12, -3, -1, 1, 4, 20], [-3, -2, -1.1, 1.1, 2, 3])
RIDES = [50, 30, 20, 10, 6, 20, 80, 210, 360, 220, 170, 210]
RIDES += [250, 250, 240, 250, 310, 460, 420, 310, 230, 170, 130, 88]


def curve(knots, values, parent=0):
    return Term([Axis(parent, knots)], np.reshape(values, (-1, 1)))


def around(*terms, sd=1.0, **fields):
    return Measurement(Sum(terms), Sum.linear(math.log(sd)), **fields)


def level(mean):
    return Term((), [mean])


def chain(*distributions):
    count = len(distributions)
    parents = [[], *([at] for at in range(count - 1))]
    return Network("xyz"[:count], [()] * count, parents, distributions)


def square(sd, steeper=1.0):
    heights = KNOTS**2 * np.where(KNOTS < 0, steeper, 1)
    return chain(around(level(0.3)), around(curve(KNOTS, heights), sd=sd))


def hours(sd, **fields):
    even = Warp([-0.5, 0, 3, 8, 15, 20, 23, 23.5], [-4, -2, -1.05, -0.37, 0.37, 1.05, 2, 4])
    return chain(around(level(0), warp=even), around(curve(range(24), RIDES), sd=sd, **fields))


def fan():
    """The spread alone depends on the parent, and is narrow on both sides."""
    spread = Sum([curve([-3, -2, 0, 1, 3], [-3, -3, 1, -2, -2])])
    return chain(around(level(0), shape=HEAVY), Measurement(Sum.linear(0), spread))


def gated():
    """x may be 0 or skipped, and y sees both."""
    gate = Gate([0, NOT_APPLICABLE], Softmax(Sum.linear(np.log([0.2, 0.3, 0.5]))))
    effect = Term([Axis(0, [0, 1, 3], can_skip=True)], [[0], [2], [1], [1.5]])
    spike = Gate([0], Softmax(Sum([Term([Axis(0, [0, 1], True)], [[1, 0], [0, 0], [-1, 0]])])))
    return chain(around(level(2), gate=gate), around(effect, sd=0.5, gate=spike))


def product(sd):
    both = Term([Axis(0, [0, 1]), Axis(1, [0, 1])], [[[0], [0]], [[0], [1]]])
    distributions = [around(level(0.5)), around(level(0.2)), around(both, sd=sd)]
    return Network("xwy", [()] * 3, [[], [], [0, 1]], distributions)


def posterior(network, y, points=400_000):
    """The first variable's values at equally likely points, and y's likelihood at each."""
    x = network.distributions[0].draw((np.arange(points) + 0.5) / points, np.empty((points, 0)))
    return x, np.exp(network.distributions[1].log_probability(np.full(points, y), x[:, None]))


CASES = {
    "two peaks": (square(0.3), 2.0),
    "two narrow peaks": (square(0.002), 2.0),
    "a wide and a narrow peak": (square(0.05, steeper=30), 1.5),
    "four hours": (hours(3), 330.0),
    "a tall hour": (hours(5), 355.0),
    "heavy tails": (hours(10, shape=HEAVY), 200.0),
    "spread": (fan(), 0.05),
    "gates": (gated(), 1.4),
    "a spike": (gated(), 0.0),
}
