"""A network to try things on."""

from pathlib import Path

from problems.bayesnet.data.table import Table
from problems.bayesnet.interface import Network


def example_network() -> Network:
    """An invented network of why the customers of an internet provider leave."""
    return Network.read(Path(__file__).with_name("example.bif"))


def example_table(rows: int = 5000, seed: int | None = 1) -> Table:
    """Customers drawn from `example_network()`."""
    return example_network().sample(rows, seed)
