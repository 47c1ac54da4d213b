"""Tables with a known graph whose relations are curves, products or categories."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gaussian_networks import Sample, standardised
from numpy.typing import NDArray

from edakit.arrays import Floats

Shape = Callable[[Floats, np.random.Generator], Floats]


def _random_features(x: Floats, rng: np.random.Generator) -> Floats:
    """A draw from a Gaussian process with a length scale of 1, as in the benchmarks of CAM."""
    return np.cos(np.outer(x, rng.normal(size=30)) + rng.uniform(0, 7, 30)) @ rng.normal(size=30)


TUNING_SHAPES: list[Shape] = [
    lambda x, rng: np.tanh(2 * x),
    lambda x, rng: np.logaddexp(0, 3 * x),
    lambda x, rng: np.minimum(x**2, 6),
    lambda x, rng: np.sin(2 * x),
    lambda x, rng: np.exp(-(x**2)),
]
HELD_OUT_SHAPES: list[Shape] = [
    _random_features,
    lambda x, rng: np.abs(x - rng.uniform(-1, 1)),
    lambda x, rng: np.clip(x, rng.uniform(-1, -0.3), rng.uniform(0.3, 1)),
    lambda x, rng: np.cos(rng.uniform(1, 2.5) * x + rng.uniform(0, 3)),
    lambda x, rng: x / (1 + x**2),
    lambda x, rng: np.exp(np.clip(x, -3, 2.5) * 0.8),
]
KINDS = "curved", "half straight", "products", "categories"


def sample_curved_graph(
    variables: int, rows: int, seed: int, kind: str = "curved", held_out: bool = True
) -> Sample:
    """There are 1.25 edges a variable, each a function of variance 0.36 to 1 of its standardised
    parent, and the noise is normal with a deviation of 0.4 to 0.8.

    With "products", half of the variables that have two parents also follow their product. With
    "categories", a quarter of the variables have two to four states, which follow a softmax.
    The graph and its functions do not depend on the number of rows.
    """
    rng, noise = np.random.default_rng(seed), np.random.default_rng([seed, rows])
    shapes = HELD_OUT_SHAPES if held_out else TUNING_SHAPES
    pairs = np.transpose(np.triu_indices(variables, 1))
    pairs = pairs[rng.choice(len(pairs), round(1.25 * variables), replace=False)]
    sizes = rng.integers(2, 5, variables) * (rng.random(variables) < 0.25) * (kind == "categories")
    drawn: list[NDArray[Any]] = []

    def effect(parent: int) -> Floats:
        values = drawn[parent]
        if sizes[parent]:
            values = rng.permutation(sizes[parent])[values]
        elif kind != "half straight" or rng.random() < 0.5:
            values = shapes[rng.integers(len(shapes))](values, rng)
        return rng.choice([-1, 1]) * rng.uniform(0.6, 1) * standardised(values)

    for child, size in enumerate(sizes):
        parents = pairs[pairs[:, 1] == child, 0]
        sums = np.array([sum(map(effect, parents), np.zeros(rows)) for _ in range(size or 1)])
        if size:
            drawn.append((1.5 * sums + noise.gumbel(size=sums.shape)).argmax(axis=0))
            continue
        if kind == "products" and len(parents) > 1 and rng.random() < 0.5:
            sums += 0.7 * standardised(drawn[parents[0]] * drawn[parents[1]])
        drawn.append(standardised(sums[0] + noise.normal(0, rng.uniform(0.4, 0.8), rows)))
    names = [f"x{place}" for place in rng.permutation(variables)]
    columns = {
        name: np.array(list("abcd"))[values] if size else values
        for name, size, values in zip(names, sizes, drawn, strict=True)
    }
    return Sample(dict(sorted(columns.items())), [(names[a], names[b]) for a, b in pairs])
