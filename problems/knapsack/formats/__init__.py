"""Knapsacks from files: a user's table of items, or a benchmark file."""

import os
from collections.abc import Sequence
from typing import Any

from edakit.checks import check_whole
from problems.knapsack.formats.item_table import ItemTable, read_items
from problems.knapsack.formats.or_library import Numbers, holds_instances, read_instances


def read_fields(path: str | os.PathLike[str], index: int, **options: Any) -> dict[str, Any]:
    """The arguments of a knapsack, from a file of either kind."""
    check_whole("index", index, 0)
    instances: Sequence[Numbers | ItemTable]
    if not holds_instances(path):
        instances = [read_items(path, **options)]
    elif options:
        raise ValueError(f"{path} is no table of items, so it takes no {', '.join(options)}")
    else:
        instances = read_instances(path)
    if index >= len(instances):
        raise ValueError(f"{path} has no index {index}: its last is {len(instances) - 1}")
    return instances[index]._asdict()
