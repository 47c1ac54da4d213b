"""From a table to a network in one call."""

from functools import partial
from typing import Any

import attrs

import edakit as ek
from problems.bayesnet.data.options import TableOptions
from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network
from problems.bayesnet.learning.problem import StructureLearning
from problems.bayesnet.network.findings import Findings
from problems.sheets import suggestion

_READING = set(attrs.fields_dict(TableOptions))
_LEARNING = {field.alias for field in attrs.fields(StructureLearning) if field.init} - {"data"}
_SEARCHING = {"algorithm", *ek.Options.__annotations__}


def learn(data: Any, **options: Any) -> Network:
    """The best network for a file, a frame or a `Table`.

    It takes the options of `Table.read`, of `StructureLearning` and of `edakit.optimize`.

    >>> data = {"rain": ["yes", "no"] * 20, "street": ["wet", "dry"] * 20}
    >>> learn(data, tiers=["rain", "street"]).edges
    [('rain', 'street')]
    """
    known = _READING | _LEARNING | _SEARCHING
    for name in sorted(options.keys() - known):
        raise TypeError(f"learn has no option {name!r}: {suggestion(name, sorted(known))}")

    def among(names: set[str]) -> dict[str, Any]:
        return {name: value for name, value in options.items() if name in names}

    check_exact(options.get("exact"), options.get("algorithm"))
    problem = StructureLearning(Table.read(data, **among(_READING)), **among(_LEARNING))
    result = ek.optimize(problem, **among(_SEARCHING))
    return with_seed(result.best, result.seed)


def check_exact(exact: bool | None, algorithm: ek.Algorithm | None) -> None:
    """A published algorithm runs as published, so it would leave the network unproven."""
    if exact and isinstance(algorithm, ek.Algorithm) and not algorithm.guided:
        raise ValueError("an exact search is part of the default search, so it takes no algorithm")


def with_seed(network: Network, seed: int) -> Network:
    """The learned network, with the seed of its run in its findings."""
    return attrs.evolve(network, findings=partial(_findings_with_seed, network, seed))


def _findings_with_seed(network: Network, seed: int) -> Findings:
    assert network.findings is not None
    return attrs.evolve(network.findings, seed=seed)
